//! Uses the store in the middle of a rescue. A failure costs the note and is told to the user; the rescue goes on.

use super::incident;
use super::store::Store;
use crate::basics::error::{Error, Result};
use crate::host::stamp;
use crate::messages;
use crate::repair::streak::Closed;

pub struct Recorder<'a> {
    pub store: Option<&'a Store>,
    session_key: String,
    /// For the user.
    pub notices: Vec<String>,
    pub has_failed: bool,
}

impl<'a> Recorder<'a> {
    pub fn new(store: Option<&'a Store>, session_key: String, warning: Option<String>) -> Self {
        Self { store, session_key, notices: Vec::from_iter(warning), has_failed: false }
    }

    pub fn attempt<T>(&mut self, action: impl FnOnce(&Store) -> Result<T>) -> Option<T> {
        let outcome = self.store.ok_or(Error::NoHome).and_then(action);
        // The first failure names the cause. The rest would repeat it.
        if let Err(error) = &outcome
            && !std::mem::replace(&mut self.has_failed, true)
        {
            self.notices.push(messages::not_recorded(error));
            stamp::mark_unrecorded(&self.session_key);
        }
        outcome.ok()
    }

    pub fn record(&mut self, closed: Closed) {
        for (incident, end) in closed {
            self.attempt(|store| store.add_note(&incident::note(&incident, &end)));
        }
    }
}
