//! `history`: prints `history.md`, or logs an improvement there.

use super::console::{Console, Status, not_blank};
use crate::basics::error::Result;
use crate::messages;
use crate::record::Store;

#[derive(clap::Args)]
#[command(about = messages::about_history(), after_help = messages::example("history --change 'Learned advice' --why 'It worked twice' --notes 1a2b3c4d"))]
pub struct Args {
    #[arg(long, value_parser = not_blank, requires_all = ["why", "notes"], help = messages::help_history_change())]
    change: Option<String>,
    #[arg(long, value_parser = not_blank, requires = "change", help = messages::help_history_why())]
    why: Option<String>,
    #[arg(long, value_name = "ID", value_parser = not_blank, num_args = 1.., value_delimiter = ',', requires = "change", help = messages::help_history_notes())]
    notes: Vec<String>,
}

pub fn run(args: &Args, console: &Console) -> Result<Status> {
    let store = Store::locate()?;
    let path = store.history_path();
    let (Some(change), Some(why)) = (&args.change, &args.why) else {
        match store.history()?.trim_end() {
            "" => console.aside(messages::no_improvements(path.display())),
            history => console.say(history)?,
        }
        return Ok(Status::Fine);
    };
    if let Err(id) = store.add_history(change, why, &args.notes)? {
        return Ok(console.refuse(messages::not_pending(id)));
    }
    console.say(messages::logged(path.display(), args.notes.len()))?;
    Ok(Status::Fine)
}
