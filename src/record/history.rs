//! `history.md`: what each improvement changed, and which notes it handled.

use std::collections::HashSet;
use std::path::PathBuf;

use super::notes::Entry;
use super::{Store, files};
use crate::basics::clock::Time;
use crate::basics::error::Result;

const HEADING: &str = "# toolcall-recover history\n\nA note is pending until an entry here lists its id.\n";

impl Store {
    pub fn history_path(&self) -> PathBuf {
        self.folder.join("history.md")
    }

    pub fn history(&self) -> Result<String> {
        files::read_text(&self.history_path())
    }

    pub fn pending_notes(&self) -> Result<Vec<Entry>> {
        let history = self.history()?;
        let lists = history.lines().filter_map(|line| line.strip_prefix("- Notes:"));
        let handled: HashSet<&str> = lists.flat_map(|ids| ids.split([',', ' '])).collect();
        Ok(self.notes()?.into_iter().filter(|note| !handled.contains(&*note.id)).collect())
    }

    /// Logs an improvement. If one of `notes` is not pending, logs nothing and gives that id.
    pub fn add_history<'a>(&self, change: &str, why: &str, notes: &'a [String]) -> Result<Result<(), &'a str>> {
        let entry = self.entry(Time::now(), change, &[("Why", &why.into()), ("Notes", &notes.join(", "))]);
        let _lock = self.lock()?;
        let pending = self.pending_notes()?;
        if let Some(id) = notes.iter().find(|&id| pending.iter().all(|note| note.id != *id)) {
            return Ok(Err(id));
        }
        files::append_entry(&self.history_path(), HEADING, &entry).map(Ok)
    }
}
