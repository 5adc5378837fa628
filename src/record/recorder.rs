//! Uses the store in the middle of a rescue. A failure costs the note and is told to the user; the rescue goes on.

use super::incident;
use super::store::Store;
use crate::basics::error::{Error, Result};
use crate::detect::Detector;
use crate::host::stamp;
use crate::messages;
use crate::repair::awaited::ANY_TOOL;
use crate::repair::incident::{Closed, End, Incident};

pub struct Recorder<'a> {
    pub store: Option<&'a Store>,
    detector: &'a Detector,
    session_key: String,
    /// For the user.
    pub notices: Vec<String>,
    pub has_failed: bool,
}

impl<'a> Recorder<'a> {
    pub fn new(
        store: Option<&'a Store>,
        detector: &'a Detector,
        session_key: String,
        warning: Option<String>,
    ) -> Self {
        Self {
            store,
            detector,
            session_key,
            notices: Vec::from_iter(warning),
            has_failed: false,
        }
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

    /// Records what the end of a turn has closed. The model's last words may claim work that never ran, so the user is
    /// told of each call that it dropped.
    pub fn record_and_tell(&mut self, closed: Closed) {
        for (incident, _) in closed.iter().filter(|(_, end)| *end == End::WentOn) {
            let remedy = incident.remedy.as_deref().unwrap_or_default();
            let line = messages::call_never_ran(self.dropped_calls(incident)) + remedy;
            let kept_as = incident
                .withheld
                .as_ref()
                .map(messages::kept_as)
                .unwrap_or_default();
            self.tell(incident.subagent.as_deref(), line + &kept_as);
        }
        self.record(closed);
    }

    pub fn tell(&mut self, subagent: Option<&str>, line: String) {
        self.notices.push(
            subagent
                .map(|kind| messages::in_subagent(kind, &line))
                .unwrap_or(line),
        );
    }

    fn dropped_calls(&self, incident: &Incident) -> String {
        let dropped = incident
            .awaited
            .iter()
            .filter(|call| !call.is_doubtful && call.tool != ANY_TOOL);
        let dropped: Vec<_> = dropped.collect();
        let Some(first) = dropped.first() else {
            return messages::unnamed_call();
        };
        let is_only_call = dropped.iter().all(|call| call.is_same_call(first));
        let mut tools: Vec<_> = dropped.iter().map(|call| call.tool.as_str()).collect();
        tools.dedup();
        let named = messages::named_call(tools.join(", "));
        let kept = self
            .store
            .zip(incident.withheld.as_ref())
            .filter(|_| is_only_call);
        let target = kept.and_then(|(store, id)| store.withheld_target(id, first, self.detector));
        target
            .map(|target| messages::aimed_at(&named, target))
            .unwrap_or(named)
    }
}
