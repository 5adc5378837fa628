//! The leaks of one transcript, as a person or a program reads them: one line each.

use serde::Serialize;

use crate::basics::clock::Time;
use crate::basics::error::Result;
use crate::basics::text;
use crate::cli::console::Console;
use crate::cli::table;
use crate::host::transcript::files;
use crate::host::transcript::past::{Handling, PastLeak, Scanned};
use crate::messages;

#[derive(Serialize)]
struct LeakJson<'a> {
    file: &'a str,
    session: &'a str,
    #[serde(flatten)]
    leak: &'a PastLeak,
}

pub fn print(
    Scanned { path, leaks, .. }: &Scanned,
    as_json: bool,
    console: &Console,
) -> Result<()> {
    let file = &*path.to_string_lossy();
    let session = &*files::session_path(path)
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy();
    if as_json || leaks.is_empty() {
        return leaks.iter().try_for_each(|leak| {
            console.say_json(&LeakJson {
                file,
                session,
                leak,
            })
        });
    }
    console.say(format!("{}\n  {file}", messages::session(session)))?;
    let rows: Vec<_> = leaks
        .iter()
        .map(|leak| {
            cells(leak)
                .iter()
                .map(|cell| console.defuse(cell))
                .collect()
        })
        .collect();
    let alarm = anstyle::AnsiColor::Red.on_default().bold();
    for (leak, row) in leaks.iter().zip(table::lay_out(&rows).lines()) {
        let has_run = leak.recovered && !leak.unsure || leak.made_later;
        console.say_styled(&if has_run {
            format!("  {row}")
        } else {
            format!("{alarm}! {row}{alarm:#}")
        })?;
    }
    console.say("")
}

fn cells(leak: &PastLeak) -> [String; 8] {
    let time = leak.time.as_deref().and_then(Time::parse);
    let time = time.map_or_else(messages::no_time, |time| {
        format!("{} {}", time.date(), time.of_day())
    });
    let outcome = match (leak.recovered, leak.handling) {
        _ if leak.made_later => messages::leak_made_later(),
        _ if leak.unsure => messages::leak_unsure(),
        (true, Some(Handling::Repaired)) => messages::leak_repaired(),
        (true, Some(_)) => messages::leak_rescued(),
        (true, None) => messages::leak_recovered(),
        (false, _) => messages::leak_never_ran(),
    };
    let [model, tool, id, target] = [&leak.model, &leak.tool, &leak.id, &leak.target]
        .map(|cell| text::one_line(cell.as_deref().unwrap_or("-")));
    [
        messages::line(leak.line),
        time,
        model,
        tool,
        leak.signature.clone(),
        outcome,
        id,
        target,
    ]
}
