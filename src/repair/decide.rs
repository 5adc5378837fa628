//! Takes one reply through `classify`, `step`, `words` and the ledger.

use serde::{Deserialize, Serialize};

use super::classify::{Kind, classify};
use super::facts::Facts;
use super::incident::{Closed, End, Incident};
use super::ledger::{Ledger, Posting, Repairs};
use super::reason::Reason;
use super::reply::{RealCall, Reply};
use super::step::{Action, Asked, Topic, step};
use super::words::{self, Lesson, Occasion, Words};
use crate::messages::{self, model::GO_ON_TOOL};

/// All that is remembered of one agent between its replies.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    pub asked: Asked,
    pub ledger: Ledger,
}

pub struct Decision {
    pub action: Action,
    pub words: Words,
    /// For the notes.
    pub closed: Closed,
}

/// What the caller adds to the facts.
pub struct Setting<'a> {
    /// Who wrote the reply and when, as the incident that it would start.
    pub origin: Incident,
    /// Why the model may not be asked once more, if it may not.
    pub limit: Option<String>,
    pub lessons: &'a [Lesson],
}

impl Memory {
    pub fn is_empty(&self) -> bool {
        self.asked == Asked::default() && !self.ledger.is_open()
    }

    pub fn decide(&mut self, reply: &Reply, facts: &Facts, setting: &Setting) -> Decision {
        let limit = setting.limit.as_deref();
        let (action, asked) = step(classify(reply, facts), self.asked, facts.person, limit.is_some());
        let tools = tools_in(reply, facts);
        let occasion = Occasion {
            tools: &tools,
            times_asked: self.asked.times,
            limit,
            person: facts.person,
            lessons: setting.lessons,
            detector: reply.detector,
        };
        let words = words::words(&action, &occasion);
        let posting = Posting { reply, facts, origin: &setting.origin };
        let closed = self.ledger.post(&action, &posting, limit.unwrap_or_default());
        if let (Some(incident), Some(tip)) = (&mut self.ledger.incident, &words.tip) {
            incident.last_advice = Some(tip.clone());
        }
        self.asked = if ends_streak(&action, reply) { Asked::default() } else { asked };
        Decision { action, words, closed }
    }

    /// Only records the reply, and tells the user what is wrong with it. `why` says why nothing may be changed.
    pub fn observe(&mut self, reply: &Reply, facts: &Facts, origin: &Incident, why: &str) -> Decision {
        let posting = Posting { reply, facts, origin };
        let reason = match classify(reply, facts) {
            Kind::Healthy => None,
            Kind::Call(reason) | Kind::Markerless(reason) | Kind::Suspect(reason) => Some(reason),
            Kind::BesideRealCall(reason) => Some(reason),
            Kind::InventedTurn | Kind::ForgedTurn => Some(Reason::InventedTurn),
            Kind::Runaway => Some(Reason::Flood),
            Kind::Proven(_) => Some(Reason::CannotRun),
        };
        let closed = match &reason {
            Some(reason) => self.ledger.observe(reason, &posting, why),
            None => self.ledger.post(&Action::Pass, &posting, ""),
        };
        let for_user = reason.map(|it| messages::turn_ends(words::trouble(&it, &tools_in(reply, facts)), why));
        self.asked = Asked::default();
        Decision { action: Action::Pass, words: Words { for_user, ..Words::default() }, closed }
    }

    /// Takes in a real call that came since the last reply that was decided.
    pub fn real_call(&mut self, call: &RealCall) -> Closed {
        self.asked = Asked::default();
        self.ledger.real_call(call)
    }

    /// `end`, if given, is that of the incident that we were asking the model about.
    pub fn end_turn(&mut self, end: Option<End>) -> Closed {
        self.asked = Asked::default();
        self.ledger.end_turn(end)
    }

    /// Takes in what the host did with the calls that we made. One that ran ends the streak, as a real call does.
    pub fn finish_repairs(&mut self, repairs: &Repairs) -> Closed {
        if !self.ledger.repairing.is_empty() {
            self.asked = if repairs.lack_verdict { self.asked.once_more(Topic::Call) } else { Asked::default() };
        }
        self.ledger.finish_repairs(repairs)
    }
}

/// A streak of questions ends with the turn, or with a real call that runs.
fn ends_streak(action: &Action, reply: &Reply) -> bool {
    let is_models_own = |call: &RealCall| call.name != GO_ON_TOOL;
    match action {
        Action::Pass | Action::Show(_) | Action::ShowWithoutCalls => {
            reply.ends_turn() || reply.real_calls.iter().any(is_models_own)
        }
        Action::Warn(_) | Action::Lose(_) => true,
        Action::Run(_) | Action::AskModel(..) | Action::AskPerson => false,
    }
}

fn tools_in(reply: &Reply, facts: &Facts) -> Vec<String> {
    let calls = reply.own_leaks().flat_map(|placed| placed.calls());
    calls.filter(|call| call.name != GO_ON_TOOL).map(|call| facts.tools.spelling(&call.name).into()).collect()
}
