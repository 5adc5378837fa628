//! The leaks as a person reads them: by session, one line each.

use crate::basics::clock::Time;
use crate::basics::error::Result;
use crate::cli::console::Console;
use crate::cli::table::pad_right;
use crate::host::transcript::scan::{Handling, PastLeak};
use crate::messages;

#[derive(Default)]
pub struct Listing {
    file: String,
}

impl Listing {
    pub fn print(&mut self, file: &str, session: &str, leak: &PastLeak, console: &Console) -> Result<()> {
        if self.file != file {
            let gap = if self.file.is_empty() { "" } else { "\n" };
            console.say(format!("{gap}{}\n  {file}", messages::session(session)))?;
            file.clone_into(&mut self.file);
        }
        let time = leak.time.as_deref().and_then(Time::parse);
        let time = time.map_or_else(messages::no_time, |time| format!("{} {}", time.date(), time.of_day()));
        let [model, tool] = [&leak.model, &leak.tool].map(|name| name.as_deref().unwrap_or("-"));
        let cells = [(&*messages::line(leak.line), 10), (&time, 21), (model, 18), (tool, 10), (&leak.signature, 12)];
        let row = console.defuse(&cells.map(|(cell, width)| pad_right(cell, width)).join(" "));
        let alarm = anstyle::AnsiColor::Red.on_default().bold();
        console.say_styled(&match (leak.recovered, leak.handling) {
            (true, Some(Handling::Repaired)) => format!("  {row} {}", messages::leak_repaired()),
            (true, Some(_)) => format!("  {row} {}", messages::leak_rescued()),
            (true, None) => format!("  {row} {}", messages::leak_recovered()),
            (false, _) => format!("{alarm}! {row} {}{alarm:#}", messages::leak_never_ran()),
        })
    }
}
