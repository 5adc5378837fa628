//! The policy's memory: one agent's incidents that have no outcome yet. It holds no text of any reply.
//!
//! `streaks/` stores these types, so a field keeps its name and a new one needs a default.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::reply::RealCall;
use crate::basics::clock::Time;
use crate::basics::text;
use crate::detect::swallowed;
use crate::markup::line;

/// Stands for the tool of a call that names none, or one that the agent lacks. A call to any tool makes it good.
pub const ANY_TOOL: &str = "*";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Streak {
    /// The incident that the model is being asked about. Further leaks belong to it until a real call comes.
    pub incident: Option<Incident>,
    /// Incidents after which the model called only other tools. Their calls may still come in this turn.
    pub awaiting: Vec<Incident>,
    /// Incidents whose calls we have made real. They are closed once the host has taken those calls.
    pub repairing: Vec<Incident>,
    /// For the Stop hook: the agent's transcript, and its length when we last stepped in.
    pub transcript: Option<PathBuf>,
    pub offset: u64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Incident {
    pub id: String,
    pub started: Time,
    pub session: Option<String>,
    /// The type of the subagent, if it was one.
    pub subagent: Option<String>,
    pub model: Option<String>,
    pub signature: String,
    /// The tool of the first leak.
    pub tool: Option<String>,
    /// The tools that have yet to be called. Earlier releases stored only `tool`.
    pub awaited: Option<Vec<String>>,
    pub evidence: Evidence,
    pub blocks: usize,
    pub wakes: usize,
    /// What the model has been asked about.
    pub concerns: Vec<Concern>,
    /// The tools for which the last advice said that a repeat may run the call.
    pub confirmable: Vec<String>,
    /// The length and the fingerprint of a flood that was questioned. Given in full, it may no longer end in repeats.
    pub flood: Option<(usize, String)>,
    pub last_advice: Option<String>,
    /// The words of the policy's last reason.
    #[serde(rename = "refusal")]
    pub reason: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    /// How many findings were markup, and so more than a suspect.
    pub calls: usize,
}

/// What a question to the model was about.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Concern {
    Call,
    Doubt,
    Markerless,
    StrayWord,
    Flood,
    InventedTurn,
}

/// What ended an incident.
#[derive(Clone, Debug, PartialEq)]
pub enum End {
    /// With the number of calls that the host refused as invalid or denied.
    Repaired {
        failed: usize,
    },
    RealCall(String),
    /// The model answered, and no call was awaited.
    Answered,
    WentOn,
    FencedExample,
    /// The model gave the same again, so it was meant as it stood.
    Repeated,
    /// With the reason.
    Lost(String),
    Observed(String),
}

pub type Closed = Vec<(Incident, End)>;

/// What the host did with an agent's calls since its last reply.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Aftermath {
    pub repairs_taken: usize,
    pub repairs_failed: usize,
    /// The tools of the real calls that we refused for swallowed arguments.
    pub swallowed: Vec<String>,
}

impl Incident {
    pub fn awaited(&mut self) -> &mut Vec<String> {
        self.awaited.get_or_insert_with(|| vec![self.tool.as_deref().unwrap_or(ANY_TOOL).into()])
    }

    /// Takes note of a call to `tool`, and says whether every awaited tool has now been called.
    fn is_made_good_by(&mut self, tool: &str) -> bool {
        let is_agent = |name: &str| name.eq_ignore_ascii_case("Agent") || name.eq_ignore_ascii_case("Task");
        let is_called = |it: &str| it == ANY_TOOL || it.eq_ignore_ascii_case(tool) || is_agent(it) && is_agent(tool);
        self.awaited().retain(|awaited| !is_called(awaited));
        self.awaited().is_empty()
    }

    /// Whether the model has been asked about `concern`. If only a count of the questions is left, it may have been.
    pub fn has_raised(&self, concern: Concern) -> bool {
        self.concerns.contains(&concern) || self.concerns.is_empty() && self.tries() > 0
    }

    /// Whether `reply` starts with the flood that was questioned.
    pub fn is_given_again(&self, reply: &str) -> bool {
        self.flood
            .as_ref()
            .is_some_and(|(length, print)| reply.get(..*length).is_some_and(|it| text::fingerprint(it) == *print))
    }

    pub fn tries(&self) -> usize {
        self.blocks + self.wakes
    }
}

impl Streak {
    pub fn is_open(&self) -> bool {
        self.incident.is_some() || !self.awaiting.is_empty() || !self.repairing.is_empty()
    }

    /// Takes out the incidents that a call to `tool` makes good. Any call ends the streak of questions.
    pub fn take_made_good(&mut self, tool: &str) -> Vec<Incident> {
        self.awaiting.extend(self.incident.take());
        self.awaiting.extract_if(.., |incident| incident.is_made_good_by(tool)).collect()
    }

    pub fn real_call(&mut self, call: &RealCall) -> Closed {
        let close = |incident: Incident| match call.is_repeat && incident.signature == swallowed::SIGNATURE {
            true => (incident, End::Repeated),
            false => (incident, End::RealCall(line::identifier(&call.name).unwrap_or("tool").into())),
        };
        self.take_made_good(&call.name).into_iter().map(close).collect()
    }

    /// Closes the repairs that the host has now seen, and opens an incident for each call that we refused.
    /// `new_incident` makes one for a tool; `interrupted` is the reason for a repair that never reached the host.
    pub fn catch_up(
        &mut self,
        aftermath: &Aftermath,
        new_incident: impl Fn(&str) -> Incident,
        interrupted: &str,
    ) -> Closed {
        self.awaiting.extend(aftermath.swallowed.iter().map(|tool| new_incident(tool)));
        let mut failed = aftermath.repairs_failed;
        let close = |incident| match aftermath.repairs_taken {
            0 => (incident, End::Lost(interrupted.into())),
            _ => (incident, End::Repaired { failed: std::mem::take(&mut failed) }),
        };
        self.repairing.drain(..).map(close).collect()
    }

    /// Closes every incident, since the turn is over. `end` is that of the one that the model was being asked about.
    pub fn end(&mut self, end: End) -> Closed {
        let repaired = self.repairing.drain(..).map(|incident| (incident, End::Repaired { failed: 0 }));
        let dropped = self.awaiting.drain(..).map(|incident| (incident, End::WentOn));
        repaired.chain(dropped).chain(self.incident.take().map(|incident| (incident, end))).collect()
    }
}
