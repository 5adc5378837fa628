//! `notes`: prints the entries of `notes.md`.

use serde_json::{Value, json};

use super::console::{Console, Status};
use crate::basics::clock::Time;
use crate::basics::error::Result;
use crate::messages;
use crate::record::Store;
use crate::record::entry::{self, NoteEntry};
use crate::record::outcome::Outcome;

#[derive(clap::Args)]
#[command(about = messages::about_notes(), after_help = messages::example("notes --pending"))]
pub struct Args {
    #[arg(long, help = messages::help_notes_pending())]
    pending: bool,
    #[arg(long, value_name = "ID", help = messages::help_report_session())]
    session: Option<String>,
    #[arg(long, help = messages::help_notes_json())]
    json: bool,
}

pub fn run(args: &Args, console: &Console) -> Result<Status> {
    let store = Store::locate()?;
    let mut notes = if args.pending {
        store.unhandled_notes()
    } else {
        store.notes()
    }?;
    notes.retain(|note| !args.pending || note.needs_attention());
    notes.retain(|note| {
        args.session
            .as_deref()
            .is_none_or(|session| note.fact("session") == Some(session))
    });
    let path = store.notes_path();
    if notes.is_empty() {
        console.aside(if args.pending {
            messages::no_pending_notes(path.display())
        } else {
            messages::no_notes(path.display())
        });
    } else if args.json {
        notes
            .iter()
            .try_for_each(|note| console.say_json(&as_json(note, console)))?;
    } else {
        console.say(
            notes
                .iter()
                .map(|note| &*note.text)
                .collect::<Vec<_>>()
                .join("\n\n"),
        )?;
    }
    Ok(Status::Fine)
}

fn as_json(note: &NoteEntry, console: &Console) -> Value {
    json!({
        "id": note.id,
        "time": note.time().map(Time::rfc3339),
        "session": note.fact("session"),
        "agent": note.fact("agent"),
        "model": note.fact("model"),
        "signature": note.fact("signature"),
        "tool": note.fact("tool"),
        "outcome": note.outcome().map(Outcome::name),
        "count": note.count(),
        "failed": note.failed(),
        "reason": entry::field(&note.text, "Reason").map(|reason| console.defuse(reason)),
        "text": console.defuse(&note.text),
    })
}
