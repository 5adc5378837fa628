//! Takes one reply through `classify`, `step`, `words` and the ledger.

use serde::{Deserialize, Serialize};

use super::classify::classify;
use super::facts::Facts;
use super::incident::{Closed, End, Incident};
use super::ledger::{Ledger, Posting};
use super::reply::{Reply, Stop};
use super::step::{Action, Asked, Event, Situation, Way, step};
use super::withdrawn;
use super::words::{self, Lesson, Occasion, Words};
use crate::messages;

/// All that is remembered of one agent between its replies.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    asked: Asked,
    pub ledger: Ledger,
    /// While an ask is open: what was wrong with the first reply that was withdrawn, in words for the user.
    first_trouble: Option<String>,
    /// The stray words that prove nothing for the rest of the turn, because prose that we removed spoke of the bug.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    spoken_of: Vec<String>,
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
    pub way: Way,
    /// How many more asks can carry advice, if their number is limited.
    pub advice_left: Option<usize>,
    pub lessons: &'a [Lesson],
}

impl Memory {
    pub fn is_empty(&self) -> bool {
        self.asked == Asked::default() && !self.ledger.is_open() && self.spoken_of.is_empty()
    }

    /// All that is needed to record the incidents of a session that was killed.
    pub fn ledger_alone(&self) -> Self {
        Self {
            ledger: self.ledger.clone(),
            ..Self::default()
        }
    }

    pub fn asked(&self) -> Asked {
        self.asked
    }

    /// Puts an event to `step`. Nothing else changes what was asked.
    pub fn hear(&mut self, event: Event) -> Action {
        if matches!(event, Event::TurnEnded) {
            self.spoken_of.clear();
        }
        let action;
        (action, self.asked) = step(event, self.asked);
        self.first_trouble.take_if(|_| !self.asked.is_open());
        action
    }

    pub fn decide(&mut self, reply: &Reply, facts: &Facts, setting: &Setting) -> Decision {
        let limit = setting.limit.as_deref();
        let tools = tools_in(reply, facts);
        let first_trouble = self.first_trouble.clone();
        let occasion = Occasion {
            tools: &tools,
            times_asked: self.asked.times(),
            first_trouble: first_trouble.as_deref(),
            limit,
            person: facts.person,
            advice_left: setting.advice_left,
            lessons: setting.lessons,
            detector: reply.detector,
        };
        let situation = Situation {
            person: facts.person,
            is_at_limit: limit.is_some(),
            way: setting.way,
        };
        let kind = classify(
            reply,
            &Facts {
                spoken_of: &self.spoken_of,
                ..facts.clone()
            },
        );
        let action = self.hear(Event::Reply(kind, situation));
        if setting.way != Way::StopHook {
            let mut words = withdrawn::spoken_of(reply, &action);
            words.retain(|word| !self.spoken_of.contains(word));
            self.spoken_of.append(&mut words);
        }
        let words = words::words(&action, &occasion);
        let posting = Posting {
            reply,
            facts,
            origin: &setting.origin,
        };
        let closed = self
            .ledger
            .post(&action, &posting, limit.unwrap_or_default());
        if let (Some(incident), Some(tip)) = (&mut self.ledger.incident, &words.tip) {
            incident.last_advice = Some(tip.clone());
        }
        if let (Action::AskModel(reason, _), true, None) =
            (&action, self.asked.is_open(), &self.first_trouble)
        {
            let trouble = words::trouble(reason, &tools);
            self.first_trouble = Some(if reply.stop == Stop::CutShort {
                messages::cut_short(trouble)
            } else {
                trouble
            });
        }
        Decision {
            action,
            words,
            closed,
        }
    }

    /// Only records the reply, and gives what is wrong with it in words for the user. `end` says why no more is done.
    pub fn observe(&mut self, posting: &Posting, end: End) -> (Option<String>, Closed) {
        let Posting { reply, facts, .. } = posting;
        let reason = classify(reply, facts).trouble();
        let closed = match &reason {
            Some(reason) => self.ledger.observe(reason, posting, end),
            None => self.ledger.post(&Action::Pass, posting, ""),
        };
        self.hear(Event::TurnEnded);
        (
            reason.map(|reason| words::trouble(&reason, &tools_in(reply, facts))),
            closed,
        )
    }

    /// `end`, if given, is that of the incident that we were asking the model about.
    pub fn end_turn(&mut self, end: Option<End>) -> Closed {
        self.hear(Event::TurnEnded);
        self.ledger.end_turn(end)
    }
}

fn tools_in(reply: &Reply, facts: &Facts) -> Vec<String> {
    let calls = reply.own_leaks().flat_map(|placed| placed.calls());
    calls
        .map(|call| facts.tools.spelling(&call.name).into())
        .collect()
}
