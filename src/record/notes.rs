//! `notes.md`: one entry per incident, ours and hand-written ones side by side.

use super::entry::{self, Entry};
use super::files;
use super::outcome::Outcome;
use super::store::Store;
use crate::basics::clock::Time;
use crate::basics::error::Result;
use crate::basics::text;
use crate::detect::defuse;
use crate::messages;

pub struct Note {
    pub id: String,
    pub time: Time,
    pub title: String,
    /// Only the plugin's own notes have one.
    pub outcome: Option<Outcome>,
    pub symptom: String,
    pub cause: String,
    pub fix: String,
    pub prevention: String,
}

impl Store {
    pub fn notes(&self) -> Result<Vec<Entry>> {
        Ok(entry::parse(&files::read_text(&self.notes_path())?))
    }

    /// Appends `note`. If its id is there already, a repair is counted in that entry. Any other note is left out,
    /// since two sessions may settle the same abandoned streak.
    pub fn add_note(&self, note: &Note) -> Result<()> {
        let id = format!("{} ({})", note.id, note.time.of_day());
        let fields = [
            ("Id", &*id),
            ("Outcome", note.outcome.map_or("", Outcome::name)),
            ("Symptom", &note.symptom),
            ("Likely cause", &note.cause),
            ("What worked", &note.fix),
            ("Prevention", &note.prevention),
        ];
        let new_entry = self.lay_out(note.time, &note.title, &fields);
        let _lock = self.lock()?;
        files::edit_text(&self.notes_path(), |content| match content.find(&format!("\n- Id: {} ", note.id)) {
            None => files::append_entry(content, &messages::notes_heading(), &new_entry),
            Some(at) if note.outcome == Some(Outcome::Repaired) => count_again(content, at),
            Some(_) => {}
        })
    }

    /// Lays out an entry. Each value is one defused line, so none can forge an entry or a field.
    /// It builds a detector, so call it before taking the lock that other writers wait for.
    pub(super) fn lay_out(&self, time: Time, title: &str, fields: &[(&str, &str)]) -> String {
        let detector = self.learned().unwrap_or_default().detector();
        let inert = |value: &str| defuse(&text::one_line(value), &detector);
        let heading = format!("## {} — {}\n\n", time.date(), inert(title));
        let given = fields.iter().filter(|(_, value)| !value.is_empty());
        given.fold(heading, |entry, (name, value)| format!("{entry}- {name}: {}\n", inert(value)))
    }
}

/// Raises the count of the entry that holds the offset `inside`.
fn count_again(content: &mut String, inside: usize) {
    let Some(range) = entry::ranges(content).into_iter().find(|range| range.contains(&inside)) else { return };
    let text = &content[range.clone()];
    let Some(old) = entry::field(text, "Outcome") else { return };
    let new = format!("- Outcome: {} ×{}", Outcome::Repaired.name(), entry::count_in(old).saturating_add(1));
    content.replace_range(range, &text.replacen(&format!("- Outcome: {old}"), &new, 1));
}
