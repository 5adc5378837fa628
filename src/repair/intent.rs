//! Whether a call that passes the gates is meant to run. An example can end a reply too.

use super::abilities::{Facts, HostCheck, Repair};
use super::doubt::{self, Doubt};
use super::reply::{LeakedCalls, Stop};
use super::streak::{Concern, Incident};
use crate::markup::dialects::claude;
use crate::markup::tools;

/// Tools that read this machine and change nothing.
const LOCAL_READERS: [&str; 5] = ["Read", "Grep", "Glob", "LS", "NotebookRead"];
const CLAUDES_NAMES: [&str; 5] = ["claude", "opus", "sonnet", "haiku", "fable"];

/// What lets a call run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sign {
    /// The API said that the reply ends in a call, or the option `repair` is `always`.
    NoneNeeded,
    OnlyReads,
    /// The call may run only once a person has approved it.
    PersonDecides,
    Confirmed,
    ServerParsesNothing,
}

/// What is known of the reply as a whole.
pub struct Intent<'a> {
    pub doubt: Option<Doubt>,
    /// The model is not Claude, writes a marked dialect of its own, and has never got a real call through.
    pub server_parses_nothing: bool,
    needs_no_sign: bool,
    /// The tools for which a repeat confirms.
    confirmable: &'a [String],
}

impl<'a> Intent<'a> {
    /// `incident` is the open one, or else a new one for this reply.
    pub fn of(leaked: &LeakedCalls, stop: Stop, repair: Repair, facts: &Facts, incident: &'a Incident) -> Self {
        let is_marked = !leaked.is_markerless();
        let claims_call = is_marked && matches!(stop, Stop::ToolUse | Stop::HostGaveUp);
        let needs_no_sign = claims_call || repair == Repair::Always && (is_marked || stands_apart(leaked));
        let doubt = match () {
            () if claims_call || repair == Repair::Always => None,
            () if doubt::in_prompt(&facts.typed) => Some(Doubt::Typed),
            () if doubt::in_prose(&leaked.before) => Some(Doubt::Offered),
            () => incident.concerns.contains(&Concern::Doubt).then_some(Doubt::Earlier),
        };
        let is_claudes = leaked.leaks.iter().any(|(leak, _)| claude::SIGNATURES.contains(&leak.finding.signature));
        let is_other_model = incident.model.as_deref().is_some_and(|model| !is_claude(model));
        Self {
            doubt,
            server_parses_nothing: is_marked && !is_claudes && is_other_model && !facts.has_server_called,
            needs_no_sign,
            confirmable: if is_marked { &incident.confirmable } else { &[] },
        }
    }

    /// The sign that lets a call to `tool` run, if it has one. Approval comes last, because it binds the call.
    pub fn sign(&self, tool: &str, check: &HostCheck) -> Option<Sign> {
        let signs = [
            (self.needs_no_sign, Sign::NoneNeeded),
            // The host also calls a fetch or a subagent read-only, so its word counts for the shell alone.
            (LOCAL_READERS.contains(&tool) || tools::SHELLS.contains(&tool) && check.is_read_only, Sign::OnlyReads),
            (self.confirmable.iter().any(|asked| asked == tool), Sign::Confirmed),
            (self.server_parses_nothing, Sign::ServerParsesNothing),
            (check.asks_person, Sign::PersonDecides),
        ];
        signs.into_iter().find(|(holds, _)| *holds).map(|(_, sign)| sign)
    }
}

pub fn is_claude(model: &str) -> bool {
    CLAUDES_NAMES.iter().any(|name| model.to_lowercase().contains(name))
}

/// Whether calls with no marker are the whole reply, thinking aside, or each stands in tags.
fn stands_apart(leaked: &LeakedCalls) -> bool {
    let spoken = leaked.before.rsplit("</think>").next().unwrap_or_default();
    spoken.trim().is_empty() || leaked.leaks.iter().all(|(_, written)| written.starts_with('<'))
}
