//! One incident, from a leak to its outcome. It holds no text of any reply.
//!
//! `streaks/` stores this type, so a field keeps its name and a new one needs a default.

use serde::{Deserialize, Serialize};

use super::awaited::{ANY_TOOL, Awaited};
use super::reason::Reason;
use crate::basics::clock::Time;
use crate::basics::text;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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
    /// The calls that have yet to be made. One to a tool that the agent lacks is not among them.
    pub awaited: Vec<Awaited>,
    /// How often the model was asked.
    pub blocks: usize,
    pub wakes: usize,
    pub last_advice: Option<String>,
    /// The words of the last reason.
    pub reason: Option<String>,
    /// What the user can do about that reason.
    pub remedy: Option<String>,
    /// The id under which the text of the first leak is kept.
    pub withheld: Option<String>,
}

/// What ended an incident.
#[derive(Clone, Debug, PartialEq)]
pub enum End {
    /// With the number of calls that the host refused as invalid or denied.
    Repaired {
        failed: usize,
    },
    /// The model made the call, to this tool.
    RealCall(String),
    /// The model answered, and no call was awaited.
    Answered,
    /// The model went on without the call.
    WentOn,
    /// Each awaited call may have run in another form, or may have been no call.
    Unsure,
    /// The user ended the turn before the call could be made.
    Interrupted,
    Fenced,
    /// A suspect came again, or the model said that it was right.
    Repeated,
    PersonSaidText,
    /// With the reason.
    Lost(String),
    Observed(String),
}

pub type Closed = Vec<(Incident, End)>;

impl Incident {
    /// One that starts now, for a leak by this agent.
    pub fn starting(session: Option<&str>, subagent: Option<&str>, model: Option<&str>) -> Self {
        Self {
            id: text::random_id(),
            started: Time::now(),
            session: session.map(String::from),
            subagent: subagent.map(String::from),
            model: model.map(text::without_account),
            ..Self::default()
        }
    }

    pub fn set_reason(&mut self, reason: &Reason) {
        (self.reason, self.remedy) = (Some(reason.words()), reason.remedy());
    }

    /// Awaits the calls of one more reply, unless an earlier one had the very same.
    pub fn await_reply(&mut self, calls: Vec<Awaited>) {
        let is_repeat = self
            .awaited
            .chunk_by(|one, next| one.reply == next.reply)
            .any(|earlier| {
                earlier.len() == calls.len()
                    && earlier
                        .iter()
                        .zip(&calls)
                        .all(|(one, other)| one.is_same_call(other))
            });
        if !is_repeat {
            let reply = self
                .awaited
                .last()
                .map_or(self.blocks.min(1), |last| last.reply + 1);
            self.awaited
                .extend(calls.into_iter().map(|call| call.in_reply(reply)));
        }
    }

    /// Takes note that these calls have passed as text.
    pub fn doubt(&mut self, shown: &[Awaited]) {
        for call in self
            .awaited
            .iter_mut()
            .filter(|call| shown.iter().any(|it| it.is_same_call(call)))
        {
            call.is_doubtful = true;
        }
    }

    pub fn awaits_named_call(&self) -> bool {
        self.awaited.iter().any(|call| call.tool != ANY_TOOL)
    }

    /// How it ends if the turn does, with no further call.
    pub fn end_without_call(&self) -> End {
        if self.awaited.is_empty() {
            End::Answered
        } else if self.awaited.iter().all(|call| call.is_doubtful) {
            End::Unsure
        } else {
            End::WentOn
        }
    }
}
