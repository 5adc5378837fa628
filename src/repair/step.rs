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
    /// The shield has asked about a clear invented turn, so a doubtful one may be that turn in other words.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    had_clear_turn: bool,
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
    owed: Owed,
    /// One of the withdrawn replies had a proven call.
    has_proof: bool,
}

/// What comes back of the first reply that was withdrawn, if words end the ask.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Owed {
    /// Its prose. What followed was surely a slip.
    #[default]
    Prose,
    /// All of it, unless the model has written it again. It may have been right as it stood.
    Reply,
    /// All of it, in place of those words. It was only a suspect, and the model was told not to write it again.
    Suspect,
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

    /// Absent unless an ask is open.
    pub fn owed(self) -> Option<Owed> {
        self.bet.map(|bet| bet.owed)
    }

    /// Whether real calls after a doubtful invented turn run: the reply has come again, or the model cannot be asked.
    pub fn spares_doubtful_turn(self, is_at_limit: bool) -> bool {
        let was_asked = self.is_about(Topic::InventedTurn) || self.is_about(Topic::Released);
        (was_asked || is_at_limit) && !self.had_clear_turn
    }

    /// Whether the next reply may have to be shown whole, so that a flood in it must be let run to its end.
    pub fn may_show_next(self, is_at_limit: bool) -> bool {
        match self.about {
            _ if self.owed() == Some(Owed::Suspect) => false,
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
            ..self
        }
    }
}

pub fn step(event: Event, asked: Asked) -> (Action, Asked) {
    match event {
        Event::Reply(kind, situation) => on_reply(kind, asked, situation),
        Event::TurnEnded => (Action::Pass, Asked::default()),
        // An ask outlasts a call only in a safety refusal, which the host may run. Its words are still owed.
        Event::CallRan => {
            let bet = asked.bet.map(|bet| Bet {
                has_proof: false,
                ..bet
            });
            (
                Action::Pass,
                Asked {
                    bet,
                    ..Asked::default()
                },
            )
        }
        Event::CallRefused => (Action::Pass, asked.once_more(Topic::RefusedCall, asked.bet)),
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
    let Bet { owed, has_proof } = asked.bet.unwrap_or_default();
    let is_on_suspect = owed == Owed::Suspect;
    let is_clear_turn = matches!(kind, InventedTurn { is_clear: true, .. });
    let asked = Asked {
        had_clear_turn: asked.had_clear_turn || is_clear_turn && way != Way::StopHook,
        ..asked
    };
    let stake = Stake::of(&kind);
    let settle = |action| (action, Asked { bet: None, ..asked });
    let show = |reason| match is_on_suspect {
        true => settle(GiveBack { was_answered: true }),
        false => settle(Show(reason)),
    };
    let ask = |topic, reason, promise| ask(topic, reason, promise, stake, asked, way);
    let ask_up_to_limit = |topic, reason| match is_at_limit {
        true => settle(Lose(reason)),
        false => ask(topic, reason, Promise::None),
    };
    let ask_once = |topic, reason| match is_at_limit || asked.is_about(topic) {
        true => show(reason),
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
        // The host's own retry would order a call, where our advice left a choice.
        Malformed if asked.is_open() => ask_up_to_limit(Topic::Call, Reason::NotParsed),
        Words | Silence | Failure | Malformed => settle(Pass),

        Call { reason, .. } | PossibleCall(reason) if person == Person::SaidText => show(reason),
        Call { reason, .. } | PossibleCall(reason)
            if reason.is_only_lack_of_proof()
                && asked.is_about(Topic::Call)
                && person == Person::NotAskedYet =>
        {
            (AskPerson, asked)
        }
        Call { reason, .. } => ask_up_to_limit(Topic::Call, reason),
        // Whatever we asked about, we named the fence as the place for an example.
        PossibleCall(Reason::Fenced) if asked.times > 0 => show(Reason::Fenced),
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
        InventedTurn { .. } => ask_once(Topic::InventedTurn, Reason::InventedTurn),
        Suspect(reason) => ask_once(Topic::Suspect, reason),
        IdleSuspect(reason) => settle(Show(reason)),
    }
}

/// What withdrawing one reply would put at stake.
#[derive(Clone, Copy)]
struct Stake {
    /// The bet that it would start.
    bet: Bet,
    /// The host's order to make a call would be right.
    is_call_meant: bool,
}

impl Stake {
    fn of(kind: &Kind) -> Self {
        let has_proof = matches!(
            kind,
            Kind::Call {
                is_proven: true,
                ..
            }
        );
        let owed = match kind {
            Kind::Suspect(_) => Owed::Suspect,
            Kind::Call { reason, .. } if !has_proof && *reason != Reason::Echo => Owed::Reply,
            Kind::PossibleCall(_)
            | Kind::InventedTurn {
                is_clear: false, ..
            } => Owed::Reply,
            _ => Owed::Prose,
        };
        Self {
            bet: Bet { owed, has_proof },
            is_call_meant: has_proof || *kind == Kind::Malformed,
        }
    }
}

/// Asks the model, unless this `way` could cost a reply or order a call that was not meant.
fn ask(
    topic: Topic,
    reason: Reason,
    promise: Promise,
    stake: Stake,
    asked: Asked,
    way: Way,
) -> (Action, Asked) {
    let earlier = asked.bet.unwrap_or(stake.bet);
    let bet = Bet {
        has_proof: earlier.has_proof || stake.bet.has_proof,
        ..earlier
    };
    let is_on_suspect = bet.owed == Owed::Suspect;
    let may_withdraw = match way {
        Way::StopHook => {
            return (
                Action::AskModel(reason, promise),
                asked.once_more(topic, None),
            );
        }
        Way::Retry => true,
        Way::RetryWithOrder => stake.is_call_meant && reason.invites_call(),
        Way::RetryWithNoCopy => is_on_suspect,
    };
    if !may_withdraw {
        return (Action::Release, asked.once_more(Topic::Released, None));
    }
    let promise = match (is_on_suspect, asked.is_open()) {
        (true, false) => Promise::IsGivenBack,
        // An earlier suspect would be given back in this reply's place.
        (true, true) => Promise::None,
        (false, _) => promise,
    };
    (
        Action::AskModel(reason, promise),
        asked.once_more(topic, Some(bet)),
    )
}
