//! `notes.md`: one entry per incident, ours and hand-written ones side by side.

use std::path::PathBuf;

use super::{Store, files};
use crate::basics::clock::Time;
use crate::basics::error::Result;
use crate::basics::text;
use crate::detect::{defuse, fences};

const HEADING: &str = "# toolcall-recover notes\n\nOne entry per incident. Edit freely, and add your own.\n";
const ID_FIELD: &str = "- Id: ";

pub struct Note {
    pub id: String,
    pub time: Time,
    pub title: String,
    pub symptom: String,
    pub cause: String,
    pub fix: String,
    pub prevention: String,
}

/// An entry as it stands in the file.
pub struct Entry {
    /// A hand-written entry is known by its text, so an edit makes it pending again.
    pub id: String,
    pub text: String,
}

impl Entry {
    fn new(text: &str) -> Self {
        let text = text.trim_end();
        match text.lines().find_map(|line| line.strip_prefix(ID_FIELD)?.split_whitespace().next()) {
            Some(id) => Self { id: id.into(), text: text.into() },
            None => {
                let id = text::fingerprint(text);
                let (heading, body) = text.split_once('\n').unwrap_or((text, ""));
                Self { text: format!("{heading}\n{ID_FIELD}{id}\n{body}").trim_end().into(), id }
            }
        }
    }
}

impl Store {
    pub fn notes_path(&self) -> PathBuf {
        self.folder.join("notes.md")
    }

    pub fn notes(&self) -> Result<Vec<Entry>> {
        let content = files::read_text(&self.notes_path())?;
        let fences = fences::find(&content).closed;
        let is_heading =
            |&at: &usize| (at == 0 || content[..at].ends_with('\n')) && !fences.iter().any(|fence| fence.contains(&at));
        let mut bounds: Vec<usize> = content.match_indices("## ").map(|(at, _)| at).filter(is_heading).collect();
        bounds.push(content.len());
        Ok(bounds.windows(2).map(|pair| Entry::new(&content[pair[0]..pair[1]])).collect())
    }

    /// Appends `note`, unless it is there already: two sessions may settle the same abandoned streak.
    pub fn add_note(&self, note: &Note) -> Result<()> {
        let id = format!("{} ({})", note.id, note.time.of_day());
        let fields = [
            ("Id", &id),
            ("Symptom", &note.symptom),
            ("Likely cause", &note.cause),
            ("What worked", &note.fix),
            ("Prevention", &note.prevention),
        ];
        let entry = self.entry(note.time, &note.title, &fields);
        let _lock = self.lock()?;
        if files::read_text(&self.notes_path())?.contains(&format!("\n{ID_FIELD}{}", note.id)) {
            return Ok(());
        }
        files::append_entry(&self.notes_path(), HEADING, &entry)
    }

    /// Lays out an entry. Each value is one defused line, so none can forge an entry or a field.
    /// It builds a detector, so call it before taking the lock that other writers wait for.
    pub(super) fn entry(&self, time: Time, title: &str, fields: &[(&str, &String)]) -> String {
        let detector = self.learned().unwrap_or_default().detector();
        let inert = |value: &str| defuse(&text::one_line(value), &detector);
        let heading = format!("## {} — {}\n\n", time.date(), inert(title));
        fields.iter().fold(heading, |entry, (name, value)| format!("{entry}- {name}: {}\n", inert(value)))
    }
}
