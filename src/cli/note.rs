//! `note`: appends an entry to `notes.md`.

use super::console::{Console, Status, not_blank};
use crate::basics::clock::Time;
use crate::basics::error::Result;
use crate::basics::text;
use crate::messages;
use crate::record::Store;
use crate::record::notes::Note;

const LONGEST_TITLE: usize = 60;

#[derive(clap::Args)]
#[command(about = messages::about_note(), after_help = messages::example("note --symptom 'Edit leaked twice' --cause 'a 300-line argument' \\\n    --fix 'three small edits' --prevention 'keep edits short'"))]
pub struct Args {
    #[arg(long, value_parser = not_blank, allow_hyphen_values = true, help = messages::help_note_symptom())]
    symptom: String,
    #[arg(long, value_parser = not_blank, allow_hyphen_values = true, help = messages::help_note_cause())]
    cause: String,
    #[arg(long, value_parser = not_blank, allow_hyphen_values = true, help = messages::help_note_fix())]
    fix: String,
    #[arg(long, value_parser = not_blank, allow_hyphen_values = true, help = messages::help_note_prevention())]
    prevention: String,
}

pub fn run(
    Args {
        symptom,
        cause,
        fix,
        prevention,
    }: Args,
    console: &Console,
) -> Result<Status> {
    let title = text::shortened(&text::one_line(&symptom), LONGEST_TITLE);
    let fields = vec![
        ("Symptom", symptom),
        ("Likely cause", cause),
        ("What worked", fix),
        ("Prevention", prevention),
    ];
    let note = Note {
        id: text::random_id(),
        time: Time::now(),
        title,
        outcome: None,
        failed: 0,
        fields,
    };
    let store = Store::locate()?;
    store.add_note(&note)?;
    console.say(messages::added_note(&note.id, store.notes_path().display()))?;
    Ok(Status::Fine)
}
