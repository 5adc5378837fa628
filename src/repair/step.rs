//! Says what to do about a reply, given what we last asked the model. One `match` holds the whole policy.

use serde::{Deserialize, Serialize};

use super::classify::Kind;
use super::facts::Person;
use super::gates::Cleared;
use super::reason::Reason;

/// What we last asked the model about, and how often we have asked since its last real call or the user's prompt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Asked {
    /// Absent before the first question, and where only the number of questions is known.
    pub about: Option<Topic>,
    pub times: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topic {
    Call,
    Suspect,
    InventedTurn,
    ForgedTurn,
    Runaway,
}

#[derive(Debug, PartialEq)]
pub enum Action {
    /// The reply is healthy.
    Pass,
    Run(Cleared),
    /// The reply is cut, and the turn goes on so that the model can answer our advice.
    AskModel(Reason, IfRepeated),
    /// Nothing happens until the person has answered. Then the reply is decided again.
    AskPerson,
    /// The reply is cut. The turn goes on anyway, and our advice goes with the results of the real calls.
    Warn(Reason),
    /// The reply stays whole, and none of its text runs.
    Show(Reason),
    /// The text stays whole, and the real calls after the invented turn are dropped.
    ShowWithoutCalls,
    /// The reply is cut, and the turn fails.
    Lose(Reason),
}

/// What we may promise the model about the same reply given again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IfRepeated {
    NoPromise,
    IsShown,
    IsShownWithoutCalls,
}

impl Asked {
    /// Whether a reply about `topic` comes again.
    fn was_about(self, topic: Topic) -> bool {
        self.times > 0 && self.about.is_none_or(|about| about == topic)
    }

    pub fn once_more(self, about: Topic) -> Self {
        Self { about: Some(about), times: self.times + 1 }
    }

    /// Whether the next reply may have to be shown whole, so that a flood in it must be let run to its end.
    pub fn may_show_next(self, is_at_limit: bool) -> bool {
        match self.about {
            Some(Topic::Suspect | Topic::InventedTurn | Topic::ForgedTurn) => true,
            Some(Topic::Runaway) => false,
            Some(Topic::Call) | None => is_at_limit,
        }
    }
}

/// `is_at_limit` says that the model may not be asked once more.
pub fn step(kind: Kind, asked: Asked, person: Person, is_at_limit: bool) -> (Action, Asked) {
    use {Action::*, IfRepeated::*};
    let ask = |topic, reason, promise| (AskModel(reason, promise), asked.once_more(topic));
    let ask_up_to_limit =
        |topic, reason| if is_at_limit { (Lose(reason), asked) } else { ask(topic, reason, NoPromise) };
    let call_came_again = asked.was_about(Topic::Call);

    match kind {
        Kind::Healthy => (Pass, asked),
        Kind::Proven(cleared) => (Run(cleared), asked),
        Kind::BesideRealCall(reason) => (Warn(reason), asked),

        Kind::Call(reason) | Kind::Markerless(reason) if person == Person::SaidText => (Show(reason), asked),
        Kind::Call(Reason::NoProof) | Kind::Markerless(Reason::NoProof)
            if call_came_again && person == Person::NotAskedYet =>
        {
            (AskPerson, asked)
        }
        Kind::Call(reason) => ask_up_to_limit(Topic::Call, reason),

        Kind::Markerless(Reason::BesideRealCall) => (Show(Reason::BesideRealCall), asked),
        // Whatever we asked about, we named the fence as the place for an example.
        Kind::Markerless(Reason::Fenced) if asked.times > 0 => (Show(Reason::Fenced), asked),
        Kind::Markerless(reason) if is_at_limit || call_came_again && person != Person::Silent => (Show(reason), asked),
        Kind::Markerless(reason) => ask(Topic::Call, reason, IsShown),

        Kind::Runaway => ask_up_to_limit(Topic::Runaway, Reason::Flood),
        // After a runaway we end a flood early, so this one has had no chance to run out of tokens.
        Kind::Suspect(Reason::Flood) if asked.about == Some(Topic::Runaway) => {
            ask_up_to_limit(Topic::Runaway, Reason::Flood)
        }
        Kind::Suspect(reason) if is_at_limit || asked.was_about(Topic::Suspect) => (Show(reason), asked),
        Kind::Suspect(reason) => ask(Topic::Suspect, reason, IsShown),

        Kind::InventedTurn if asked.was_about(Topic::InventedTurn) => (Show(Reason::InventedTurn), asked),
        Kind::InventedTurn if is_at_limit => (ShowWithoutCalls, asked),
        Kind::InventedTurn => ask(Topic::InventedTurn, Reason::InventedTurn, IsShown),

        Kind::ForgedTurn if is_at_limit || asked.was_about(Topic::ForgedTurn) => (ShowWithoutCalls, asked),
        Kind::ForgedTurn => ask(Topic::ForgedTurn, Reason::InventedTurn, IsShownWithoutCalls),
    }
}
