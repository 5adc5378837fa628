//! `notes`: prints the entries of `notes.md`.

use super::Status;
use super::console::Console;
use crate::basics::error::Result;
use crate::record::Store;

/// Print the recorded incidents
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolcall-recover notes --pending")]
pub struct Args {
    /// Only those that no improvement has handled yet
    #[arg(long)]
    pending: bool,
}

pub fn run(args: &Args, console: &Console) -> Result<Status> {
    let store = Store::locate()?;
    let notes = if args.pending { store.pending_notes() } else { store.notes() }?;
    if notes.is_empty() {
        console.aside(format!(
            "No {}notes in {}",
            if args.pending { "pending " } else { "" },
            store.notes_path().display()
        ));
    } else {
        console.say(notes.iter().map(|note| &*note.text).collect::<Vec<_>>().join("\n\n"))?;
    }
    Ok(Status::Fine)
}
