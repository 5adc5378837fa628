//! `note`: appends an entry to `notes.md`.

use super::Status;
use super::console::{Console, not_blank};
use crate::basics::clock::Time;
use crate::basics::error::Result;
use crate::basics::text;
use crate::record::Store;
use crate::record::notes::Note;

const LONGEST_TITLE: usize = 60;

/// Append an entry to notes.md
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  toolcall-recover note --symptom 'Edit leaked twice' --cause 'a 300-line argument' \\\n    \
    --fix 'three small edits' --prevention 'keep edits short'"
)]
pub struct Args {
    /// What was seen; its start becomes the title
    #[arg(long, value_parser = not_blank, allow_hyphen_values = true)]
    symptom: String,
    /// The likely cause
    #[arg(long, value_parser = not_blank, allow_hyphen_values = true)]
    cause: String,
    /// What worked
    #[arg(long, value_parser = not_blank, allow_hyphen_values = true)]
    fix: String,
    /// What would prevent it
    #[arg(long, value_parser = not_blank, allow_hyphen_values = true)]
    prevention: String,
}

pub fn run(Args { symptom, cause, fix, prevention }: Args, console: &Console) -> Result<Status> {
    let mut title = text::one_line(&symptom);
    if let Some((cut, _)) = title.char_indices().nth(LONGEST_TITLE) {
        title.replace_range(cut.., "…");
    }
    let note = Note { id: text::random_id(), time: Time::now(), title, symptom, cause, fix, prevention };
    let store = Store::locate()?;
    store.add_note(&note)?;
    console.say(format!("Added note {} to {}", note.id, store.notes_path().display()))?;
    Ok(Status::Fine)
}
