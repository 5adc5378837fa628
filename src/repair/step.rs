//! Says what to do about whatever happens to an agent. It alone changes the count of asks.

use serde::{Deserialize, Serialize};

use super::classify::Kind;
use super::facts::Person;
use super::gates::Cleared;
use super::reason::Reason;

pub enum Event {
    Reply(Kind, Situation),
    /// A call ran, whether the model made it or we did.
    CallRan,
    /// The host refused a call that we made, or we refused one that the model made. Either way the model answers again.
    CallRefused,
    /// Whatever comes next follows a prompt.
    TurnEnded,
    /// The transcript shows this many asks, which the record may have failed to keep.
    Recounted(usize),
}

#[derive(Clone, Copy)]
pub struct Situation {
    pub person: Person,
    /// The model may not be asked once more.
    pub is_at_limit: bool,
    pub way: Way,
}

/// How the model can be asked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    /// The reply has been shown and stays, so there is nothing to give back.
    StopHook,
    /// The host withdraws the reply and requests again, with our advice.
    Retry,
    /// The same, but the host's own order to make the call cannot be replaced.
    RetryWithOrder,
    /// The same, but no copy of the reply can be kept for `show`.
    RetryWithNoCopy,
}

/// One agent's asks since its last prompt or call that ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Asked {
    /// Absent before the first ask, and where only their number is known.
    about: Option<Topic>,
    times: usize,
    /// Set from the time that a reply is withdrawn until one stays.
    bet: Option<Bet>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topic {
    Call,
    Suspect,
    Flood,
    InventedTurn,
    Runaway,
    RefusedCall,
    /// The Stop hook asked, in the shield's place.
    Released,
}

/// An ask is a bet that a call was meant. This says what the user is owed if none comes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Bet {
    /// The first reply that was withdrawn was only a suspect, and the model was told not to write it again.
    is_on_suspect: bool,
    /// One of the withdrawn replies had a proven call.
    has_proof: bool,
}

#[derive(Debug, PartialEq)]
pub enum Action {
    /// Nothing needs doing.
    Pass,
    Run(Cleared),
    AskModel(Reason, Promise),
    /// Nothing happens until the person has answered. Then the reply is decided again.
    AskPerson,
    /// The reply is cut. The turn goes on anyway, and our advice goes with the results of the real calls.
    Warn(Reason),
    /// The text stays whole and none of it runs. Real calls after an invented turn are dropped.
    Show(Reason),
    /// The same, and the Stop hook asks the model.
    Release,
    /// The first reply that was withdrawn takes this one's place.
    GiveBack {
        was_answered: bool,
    },
    /// The reply is cut, and the turn fails.
    Lose(Reason),
}

/// What we may promise the model about the reply that we ask about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Promise {
    None,
    IsShownIfRepeated,
    IsGivenBack,
}

impl Asked {
    pub fn times(self) -> usize {
        self.times
    }

    pub fn is_about(self, topic: Topic) -> bool {
        self.times > 0 && self.about.is_none_or(|about| about == topic)
    }

    /// Whether a withdrawn reply waits for the model's answer.
    pub fn is_open(self) -> bool {
        self.bet.is_some()
    }

    /// Whether the next reply may have to be shown whole, so that a flood in it must be let run to its end.
    pub fn may_show_next(self, is_at_limit: bool) -> bool {
        match self.about {
            _ if self.bet.is_some_and(|bet| bet.is_on_suspect) => false,
            Some(Topic::Flood | Topic::InventedTurn | Topic::Released) => true,
            Some(Topic::Runaway) => false,
            _ => is_at_limit,
        }
    }

    fn once_more(self, about: Topic, bet: Option<Bet>) -> Self {
        Self {
            about: Some(about),
            times: self.times + 1,
            bet,
        }
    }
}

pub fn step(event: Event, asked: Asked) -> (Action, Asked) {
    match event {
        Event::Reply(kind, situation) => on_reply(kind, asked, situation),
        Event::CallRan | Event::TurnEnded => (Action::Pass, Asked::default()),
        Event::CallRefused => (Action::Pass, asked.once_more(Topic::RefusedCall, None)),
        Event::Recounted(times) => (
            Action::Pass,
            Asked {
                times: times.max(asked.times),
                ..asked
            },
        ),
    }
}

/// One `match` holds the whole policy for a reply.
fn on_reply(
    kind: Kind,
    asked: Asked,
    Situation {
        person,
        is_at_limit,
        way,
    }: Situation,
) -> (Action, Asked) {
    use {Action::*, Kind::*};
    let Bet {
        is_on_suspect,
        has_proof,
    } = asked.bet.unwrap_or_default();
    let is_proven = matches!(
        kind,
        Call {
            is_proven: true,
            ..
        } | Malformed
    );
    let settle = |action| (action, Asked { bet: None, ..asked });
    let ask = |topic, reason, promise| ask(topic, reason, promise, is_proven, asked, way);
    let ask_up_to_limit = |topic, reason| match is_at_limit {
        true => settle(Lose(reason)),
        false => ask(topic, reason, Promise::None),
    };
    let ask_once = |topic, reason| match is_at_limit || asked.is_about(topic) {
        true => settle(Show(reason)),
        false => ask(topic, reason, Promise::IsShownIfRepeated),
    };

    match kind {
        RealCall => settle(Pass),
        BesideRealCall(reason) => settle(Warn(reason)),
        PossibleCall(Reason::BesideRealCall) => settle(Show(Reason::BesideRealCall)),
        Proven(_) if is_at_limit && asked.is_about(Topic::RefusedCall) => {
            settle(Lose(Reason::RepairsRefused))
        }
        Proven(cleared) => settle(Run(cleared)),

        // The host ends the turn with the error itself, which names the cause, or else it recovers and requests again.
        Failure if has_proof => (Pass, asked),
        Silence if has_proof => settle(Lose(Reason::NoAnswer)),
        Silence | Failure if asked.is_open() => settle(GiveBack {
            was_answered: false,
        }),
        kind if is_on_suspect && !kind.is_call() => settle(GiveBack { was_answered: true }),
        // We have spent the retries with which the host would have answered this.
        Malformed if asked.is_open() => ask_up_to_limit(Topic::Call, Reason::NotParsed),
        Words | Silence | Failure | Malformed => settle(Pass),

        Call { reason, .. } | PossibleCall(reason) if person == Person::SaidText => {
            settle(Show(reason))
        }
        Call { reason, .. } | PossibleCall(reason)
            if reason.is_only_lack_of_proof()
                && asked.is_about(Topic::Call)
                && person == Person::NotAskedYet =>
        {
            (AskPerson, asked)
        }
        Call { reason, .. } => ask_up_to_limit(Topic::Call, reason),
        // Whatever we asked about, we named the fence as the place for an example.
        PossibleCall(Reason::Fenced) if asked.times > 0 => settle(Show(Reason::Fenced)),
        PossibleCall(reason) if person == Person::Silent && !is_at_limit => {
            ask(Topic::Call, reason, Promise::IsShownIfRepeated)
        }
        PossibleCall(reason) => ask_once(Topic::Call, reason),

        Runaway => ask_up_to_limit(Topic::Runaway, Reason::Flood),
        // After a runaway we end a flood early, so this one has had no chance to run out of tokens.
        Flood if asked.about == Some(Topic::Runaway) => {
            ask_up_to_limit(Topic::Runaway, Reason::Flood)
        }
        Flood => ask_once(Topic::Flood, Reason::Flood),
        InventedTurn => ask_once(Topic::InventedTurn, Reason::InventedTurn),
        Suspect(reason) => ask_once(Topic::Suspect, reason),
        IdleSuspect(reason) => settle(Show(reason)),
    }
}

/// Asks the model, unless this `way` could cost a reply or order a call that was not meant.
fn ask(
    topic: Topic,
    reason: Reason,
    promise: Promise,
    is_proven: bool,
    asked: Asked,
    way: Way,
) -> (Action, Asked) {
    let starts_on_suspect = topic == Topic::Suspect && !asked.is_open();
    let earlier = asked.bet.unwrap_or(Bet {
        is_on_suspect: starts_on_suspect,
        has_proof: false,
    });
    let bet = Bet {
        has_proof: earlier.has_proof || is_proven,
        ..earlier
    };
    let may_withdraw = match way {
        Way::StopHook => {
            return (
                Action::AskModel(reason, promise),
                asked.once_more(topic, None),
            );
        }
        Way::Retry => true,
        Way::RetryWithOrder => is_proven && reason.invites_call(),
        Way::RetryWithNoCopy => bet.is_on_suspect,
    };
    if !may_withdraw {
        return (Action::Release, asked.once_more(Topic::Released, None));
    }
    let promise = match (starts_on_suspect, bet.is_on_suspect) {
        (true, _) => Promise::IsGivenBack,
        // An earlier suspect would be given back in this reply's place.
        (false, true) => Promise::None,
        (false, false) => promise,
    };
    (
        Action::AskModel(reason, promise),
        asked.once_more(topic, Some(bet)),
    )
}
