//! Says what a reply is. It knows nothing of the replies before it.

use super::facts::{Facts, Repair};
use super::gates::{self, Cleared};
use super::proof;
use super::reason::Reason;
use super::reply::{PlacedLeak, Reply, Stop};
use crate::detect::{flood, marker, markerless, poison};

#[derive(Debug, PartialEq)]
pub enum Kind {
    /// A healthy reply with a call.
    RealCall,
    /// A healthy reply with none.
    Words,
    /// No words and no call: nothing at all, thinking alone, or the API's safety refusal.
    Silence,
    /// The request failed, or its stream broke with nothing in it to act on.
    Failure,
    /// The API claims a call, and the reply holds none in any form. The host asks again by itself.
    Malformed,
    /// Calls that pass the gates and have a proof.
    Proven(Cleared),
    /// Markup that cannot run as it is, though it has a proof or names one of the agent's tools.
    Call { reason: Reason, is_proven: bool },
    /// A call that is never worth a lost turn: bare JSON and the like, one with no proof that prose follows, or any call by
    /// an agent with no tools.
    PossibleCall(Reason),
    /// Any other markup, or a stray word alone.
    Suspect(Reason),
    /// A suspect that no ask could improve on: the agent has no tools, or the host will have the reply continued.
    IdleSuspect(Reason),
    /// Something repeats to the end of the reply.
    Flood,
    /// A flood of a stray word, or one that ran out of tokens.
    Runaway,
    /// The reply goes on as the user or the host.
    InventedTurn { is_clear: bool, has_calls: bool },
    /// A call, an invented turn or a runaway, in a reply whose real calls run whatever we do.
    BesideRealCall(Reason),
}

impl Kind {
    /// Whether the model seems to have tried a call that has not run.
    pub fn is_call(&self) -> bool {
        match self {
            Self::PossibleCall(reason) => *reason != Reason::Fenced,
            Self::InventedTurn {
                is_clear,
                has_calls,
            } => *has_calls && !is_clear,
            kind => matches!(kind, Self::Proven(_) | Self::Call { .. }),
        }
    }

    /// What is wrong with the reply, if anything is.
    pub fn trouble(self) -> Option<Reason> {
        match self {
            Self::RealCall | Self::Words | Self::Silence | Self::Failure | Self::Malformed => None,
            Self::Proven(_) => Some(Reason::CannotRun),
            Self::Call { reason, .. }
            | Self::PossibleCall(reason)
            | Self::BesideRealCall(reason) => Some(reason),
            Self::Suspect(reason) | Self::IdleSuspect(reason) => Some(reason),
            Self::Flood | Self::Runaway => Some(Reason::Flood),
            Self::InventedTurn { .. } => Some(Reason::InventedTurn),
        }
    }
}

pub fn classify(reply: &Reply, facts: &Facts) -> Kind {
    let has_real_call = reply.calls_before_cut().next().is_some();
    let kind = match reply.stop {
        Stop::Failed => Kind::Failure,
        // The host has told the model not to repeat this reply, so what it holds is not looked at.
        Stop::Refusal => Kind::Silence,
        _ => classify_text(reply, facts),
    };
    if has_real_call {
        beside_real_call(kind, reply.stop)
    } else {
        alone(kind, reply, facts)
    }
}

fn beside_real_call(kind: Kind, stop: Stop) -> Kind {
    match kind {
        Kind::Call { reason, .. } => Kind::BesideRealCall(reason),
        Kind::PossibleCall(_) => Kind::PossibleCall(Reason::BesideRealCall),
        Kind::InventedTurn { .. } => Kind::BesideRealCall(Reason::InventedTurn),
        Kind::Runaway => Kind::BesideRealCall(Reason::Flood),
        _ if stop == Stop::CutShort => Kind::BesideRealCall(Reason::Flood),
        // The turn moves on with those calls, so the model would never give a text again that we cut by mistake.
        _ => Kind::RealCall,
    }
}

fn alone(kind: Kind, reply: &Reply, facts: &Facts) -> Kind {
    let is_claimed = proof::api_claims_call(reply);
    let could_call = !facts.tools.is_empty()
        || reply
            .own_leaks()
            .any(|placed| names_agents_tool(&placed, facts));
    let is_continued = matches!(reply.stop, Stop::OutOfTokens | Stop::Broken);
    let is_guide = || {
        let leaked = reply.leaked_calls();
        facts.repair != Repair::Always && !leaked.leaks.is_empty() && !leaked.end_the_reply()
    };
    match kind {
        Kind::Call { reason, is_proven } if !could_call || !is_proven && is_guide() => {
            Kind::PossibleCall(reason)
        }
        Kind::Suspect(reason) if !could_call || is_continued => Kind::IdleSuspect(reason),
        Kind::Words | Kind::Silence if reply.stop == Stop::Broken => Kind::Failure,
        kind if !is_claimed || !could_call => kind,
        // With no plugin, the host would fail a turn in which such a reply kept coming.
        Kind::PossibleCall(reason) => Kind::Call {
            reason,
            is_proven: false,
        },
        Kind::Suspect(_) => Kind::Call {
            reason: Reason::NotParsed,
            is_proven: true,
        },
        Kind::Words | Kind::Silence => Kind::Malformed,
        kind => kind,
    }
}

/// The gravest thing in the reply decides.
fn classify_text(reply: &Reply, facts: &Facts) -> Kind {
    let leaked = reply.leaked_calls();
    let markup: Vec<_> = reply
        .own_leaks()
        .filter(|placed| poison::is_markup(&placed.leak.finding))
        .collect();
    let has_stray_word = markup
        .iter()
        .any(|placed| proof::by_stray_word(placed, &leaked, facts));
    let is_proven = proof::api_claims_call(reply) || has_stray_word;
    let is_taught = |placed: &PlacedLeak| reply.detector.is_learned(placed.leak.finding.signature);
    // The host knows aliases that no list of tools holds.
    let has_alias = facts.checks.iter().any(|check| {
        check
            .tool
            .as_ref()
            .is_some_and(|tool| facts.tools.has(tool))
    });
    let is_call = |placed: &PlacedLeak| {
        is_proven || has_alias || names_agents_tool(placed, facts) || is_taught(placed)
    };
    let call = |reason| Kind::Call { reason, is_proven };
    let through_gates = |refused: &dyn Fn(Reason) -> Kind| match gates::clear(reply, &leaked, facts)
    {
        Ok(cleared) => Kind::Proven(cleared),
        Err(Reason::CannotRun) if reply.stop == Stop::HostGaveUp => call(Reason::NotParsed),
        Err(reason) => refused(reason),
    };

    if reply
        .own_leaks()
        .any(|placed| placed.leak.finding.signature == marker::CALL_SIGNATURE)
    {
        return call(Reason::Echo);
    }
    if markup.iter().any(is_call) {
        return through_gates(&call);
    }
    if reply.stop == Stop::HostGaveUp {
        return call(Reason::NotParsed);
    }
    if reply.is_runaway() {
        return Kind::Runaway;
    }
    if reply.invented_turn.is_some() {
        return Kind::InventedTurn {
            is_clear: reply.has_clear_turn,
            has_calls: reply.has_obeying_calls(),
        };
    }
    if reply.has_signature(flood::SIGNATURE) || reply.has_signature(marker::FLOOD_SIGNATURE) {
        return Kind::Flood;
    }
    if !markup.is_empty() {
        return Kind::Suspect(
            gates::known(&leaked.calls(), &facts.tools)
                .err()
                .unwrap_or(Reason::Markup),
        );
    }
    if leaked
        .leaks
        .iter()
        .any(|placed| placed.leak.finding.tool.is_none() || names_agents_tool(placed, facts))
    {
        return through_gates(&Kind::PossibleCall);
    }
    // What is left is a stray word, or markerless calls to tools that the agent lacks, which are data.
    if reply
        .leaks()
        .any(|placed| !markerless::is_markerless(&placed.leak.finding))
    {
        return Kind::Suspect(Reason::StrayWord);
    }
    if reply.has_words() {
        Kind::Words
    } else {
        Kind::Silence
    }
}

fn names_agents_tool(placed: &PlacedLeak, facts: &Facts) -> bool {
    placed
        .calls()
        .iter()
        .any(|call| facts.tools.may_have(&call.name))
}
