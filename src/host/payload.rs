//! What the host sends on stdin. Every field is optional, since each host version sends its own set.

use std::env;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::transcript::entry;
use crate::basics::error::{Error, Result};
use crate::basics::json::{self, Field};
use crate::basics::text;

const LARGEST: usize = 8 * text::MEBIBYTE;

pub fn read(mut input: impl Read) -> Result<Vec<u8>> {
    text::read_at_most(&mut input, LARGEST).map_err(|cause| {
        // Draining spares the host a broken pipe.
        let _ = io::copy(&mut input.take(128 * LARGEST as u64), &mut io::sink());
        Error::PayloadUnreadable(cause)
    })
}

/// A file name's worth of a session's id, whatever that holds.
pub fn session_key(id: &str) -> String {
    text::fingerprint(&serde_json::Value::from(id).to_string())
}

#[derive(Clone, Copy, PartialEq)]
pub enum HookEvent {
    /// An agent's turn is about to end.
    Stop,
    HostGaveUp,
    SessionStart,
    SessionEnd,
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Payload<'a> {
    hook_event_name: Field<'a>,
    pub session_id: Field<'a>,
    agent_id: Field<'a>,
    agent_type: Field<'a>,
    transcript_path: Field<'a>,
    agent_transcript_path: Field<'a>,
    stop_hook_active: Field<'a>,
    source: Field<'a>,
    pub model: Field<'a>,
    pub last_assistant_message: Field<'a>,
}

impl<'a> Payload<'a> {
    pub fn parse(json: &'a str) -> Result<Self> {
        json::object(json).map_err(Error::PayloadNotJson)
    }

    pub fn event(&self) -> HookEvent {
        // An HTTP error has the same `error` field, so only the sentence tells.
        let is_giving_up = || entry::is_giving_up(self.last_assistant_message.raw());
        match self.hook_event_name.text().as_deref() {
            None | Some("Stop" | "SubagentStop" | "StopFailure") if self.is_judged_by_shield() => {
                HookEvent::Other
            }
            None | Some("Stop") => HookEvent::Stop,
            // An empty type marks a job of the host's own, such as compaction, which may make no call.
            Some("SubagentStop") if !self.agent_type.is("") => HookEvent::Stop,
            Some("StopFailure") if is_giving_up() => HookEvent::HostGaveUp,
            // Compaction can happen in the middle of a streak.
            Some("SessionStart") if !self.source.is("compact") => HookEvent::SessionStart,
            Some("SessionEnd") => HookEvent::SessionEnd,
            _ => HookEvent::Other,
        }
    }

    /// Whether the shield has had the last word on this agent's reply. The mod lists such agents in the environment,
    /// which works where managed settings keep it away from the payload, and where no file can be written.
    fn is_judged_by_shield(&self) -> bool {
        let [session, agent] =
            [self.session_id, self.agent_id].map(|id| id.text().unwrap_or_default());
        let judged = env::var("TOOLCALL_RECOVER_JUDGED").unwrap_or_default();
        judged
            .split(' ')
            .any(|entry| entry.split_once('/') == Some((&session, &agent)))
    }

    /// The type of the subagent that this is about, if it is about one.
    pub fn subagent(&self) -> Option<String> {
        let is_subagent = self.agent_id.text().is_some() || self.hook_event_name.is("SubagentStop");
        is_subagent.then(|| {
            self.agent_type
                .text()
                .map_or("unknown type".into(), String::from)
        })
    }

    /// The agent's own transcript.
    pub fn transcript(&self) -> Option<PathBuf> {
        let path = if self.subagent().is_some() {
            self.agent_transcript_path
        } else {
            self.transcript_path
        };
        path.text().map(|path| PathBuf::from(&*path))
    }

    /// Under `--agent`, a job of the host's own has that agent's type. Unlike a subagent, it leaves no files.
    pub fn is_hosts_job(&self) -> bool {
        let has_no_files =
            |own: PathBuf| !own.exists() && !own.with_extension("meta.json").exists();
        let is_session_stored = self
            .session_transcript()
            .is_some_and(|path| Path::new(&path).exists());
        self.subagent().is_some()
            && is_session_stored
            && self.transcript().is_some_and(has_no_files)
    }

    /// The transcript of the whole session, which is the parent's for a subagent.
    pub fn session_transcript(&self) -> Option<String> {
        self.transcript_path.text().map(String::from)
    }

    /// Whether no hook has blocked in this turn. The opposite says nothing about our own blocks.
    pub fn is_first_stop(&self) -> bool {
        self.stop_hook_active.raw() == "false"
    }

    /// The same as [`session_key`] gives for its id.
    pub fn session_key(&self) -> String {
        text::fingerprint(self.session_id.raw())
    }

    pub fn agent_key(&self) -> String {
        format!(
            "{}-{}",
            self.session_key(),
            text::fingerprint(self.agent_id.raw())
        )
    }
}
