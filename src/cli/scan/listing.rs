//! The leaks as a person reads them: by session, one line each.

use crate::basics::clock::Time;
use crate::basics::error::Result;
use crate::cli::console::Console;
use crate::host::transcript::scan::Leak;

#[derive(Default)]
pub struct Listing {
    file: String,
}

impl Listing {
    pub fn print(&mut self, file: &str, session: &str, leak: &Leak, console: &Console) -> Result<()> {
        if self.file != file {
            let gap = if self.file.is_empty() { "" } else { "\n" };
            console.say(format!("{gap}Session {session}\n  {file}"))?;
            file.clone_into(&mut self.file);
        }
        let time = leak.time.as_deref().and_then(Time::parse);
        let time = time.map_or("no time".into(), |time| format!("{} {}", time.date(), time.of_day()));
        let [model, tool] = [&leak.model, &leak.tool].map(|name| name.as_deref().unwrap_or("-"));
        let row =
            console.defuse(&format!("line {:<5} {time:<20}  {model:<18} {tool:<10} {:<12}", leak.line, leak.signature));
        let alarm = anstyle::AnsiColor::Red.on_default().bold();
        match leak.recovered {
            true => console.say_styled(&format!("  {row} a real call followed")),
            false => console.say_styled(&format!("{alarm}! {row} NO REAL CALL FOLLOWED{alarm:#}")),
        }
    }
}
