//! `history.md`: what each improvement changed, and which notes it handled.

use std::collections::HashSet;

use super::entry::NoteEntry;
use super::files;
use super::store::Store;
use crate::basics::clock::Time;
use crate::basics::error::Result;
use crate::messages;

impl Store {
    pub fn history(&self) -> Result<String> {
        files::read_text(&self.history_path())
    }

    /// The notes that no improvement lists.
    pub fn unhandled_notes(&self) -> Result<Vec<NoteEntry>> {
        let history = self.history()?;
        let lists = history
            .lines()
            .filter_map(|line| line.strip_prefix("- Notes:"));
        let handled: HashSet<&str> = lists.flat_map(|ids| ids.split([',', ' '])).collect();
        Ok(self
            .notes()?
            .into_iter()
            .filter(|note| !handled.contains(&*note.id))
            .collect())
    }

    /// Logs an improvement. If one of `notes` is unknown or handled, logs nothing and gives that id.
    pub fn add_history<'a>(
        &self,
        change: &str,
        why: &str,
        notes: &'a [String],
    ) -> Result<Result<(), &'a str>> {
        let entry = self.lay_out(
            Time::now(),
            change,
            &[("Why", why), ("Notes", &notes.join(", "))],
        );
        let _lock = self.lock()?;
        let pending = self.unhandled_notes()?;
        if let Some(id) = notes
            .iter()
            .find(|&id| pending.iter().all(|note| note.id != *id))
        {
            return Ok(Err(id));
        }
        files::edit_text(&self.history_path(), |content| {
            files::append_entry(content, &messages::history_heading(), &entry)
        })
        .map(Ok)
    }
}
