//! `history`: prints `history.md`, or logs an improvement there.

use super::Status;
use super::console::{Console, not_blank};
use crate::basics::error::Result;
use crate::basics::text::counted;
use crate::record::Store;

/// Print past improvements, or log one and mark its notes as handled
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  toolcall-recover history --change 'Learned advice' --why 'It worked twice' --notes 1a2b3c4d"
)]
pub struct Args {
    /// What was changed
    #[arg(long, value_parser = not_blank, requires_all = ["why", "notes"])]
    change: Option<String>,
    /// Why the notes justify it
    #[arg(long, value_parser = not_blank, requires = "change")]
    why: Option<String>,
    /// The ids of the pending notes that it handles
    #[arg(long, value_name = "ID", value_parser = not_blank, num_args = 1.., value_delimiter = ',', requires = "change")]
    notes: Vec<String>,
}

pub fn run(args: &Args, console: &Console) -> Result<Status> {
    let store = Store::locate()?;
    let path = store.history_path();
    let (Some(change), Some(why)) = (&args.change, &args.why) else {
        match store.history()?.trim_end() {
            "" => console.aside(format!("No improvements in {}", path.display())),
            history => console.say(history)?,
        }
        return Ok(Status::Fine);
    };
    if let Err(id) = store.add_history(change, why, &args.notes)? {
        return Ok(console.refuse(format!("no pending note has the id {id}; see `notes --pending`")));
    }
    console.say(format!("Logged in {}; {} handled.", path.display(), counted(args.notes.len(), "note")))?;
    Ok(Status::Fine)
}
