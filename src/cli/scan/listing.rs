//! The leaks of one transcript, as a person or a program reads them: one line each.

use serde::Serialize;

use crate::basics::clock::Time;
use crate::basics::error::Result;
use crate::cli::console::Console;
use crate::cli::table::pad_right;
use crate::host::transcript::files;
use crate::host::transcript::scan::{Handling, PastLeak, Scanned};
use crate::messages;

#[derive(Serialize)]
struct LeakJson<'a> {
    file: &'a str,
    session: &'a str,
    #[serde(flatten)]
    leak: &'a PastLeak,
}

pub fn print(Scanned { path, leaks, .. }: &Scanned, as_json: bool, console: &Console) -> Result<()> {
    let file = &*path.to_string_lossy();
    let session = &*files::session_path(path).file_stem().unwrap_or_default().to_string_lossy();
    if as_json || leaks.is_empty() {
        return leaks.iter().try_for_each(|leak| console.say_json(&LeakJson { file, session, leak }));
    }
    console.say(format!("{}\n  {file}", messages::session(session)))?;
    leaks.iter().try_for_each(|leak| console.say_styled(&row(leak, console)))?;
    console.say("")
}

fn row(leak: &PastLeak, console: &Console) -> String {
    let time = leak.time.as_deref().and_then(Time::parse);
    let time = time.map_or_else(messages::no_time, |time| format!("{} {}", time.date(), time.of_day()));
    let [model, tool] = [&leak.model, &leak.tool].map(|name| name.as_deref().unwrap_or("-"));
    let cells = [(&*messages::line(leak.line), 10), (&time, 21), (model, 18), (tool, 10), (&leak.signature, 12)];
    let row = console.defuse(&cells.map(|(cell, width)| pad_right(cell, width)).join(" "));
    let alarm = anstyle::AnsiColor::Red.on_default().bold();
    match (leak.recovered, leak.handling) {
        (true, Some(Handling::Repaired)) => format!("  {row} {}", messages::leak_repaired()),
        (true, Some(_)) => format!("  {row} {}", messages::leak_rescued()),
        (true, None) => format!("  {row} {}", messages::leak_recovered()),
        (false, _) => format!("{alarm}! {row} {}{alarm:#}", messages::leak_never_ran()),
    }
}
