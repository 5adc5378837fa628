//! Says what a reply is. It knows nothing of the replies before it.

use super::facts::Facts;
use super::gates::{self, Cleared};
use super::proof;
use super::reason::Reason;
use super::reply::{LeakedCalls, PlacedLeak, Reply, Stop};
use crate::detect::{flood, marker, markerless, poison};
use crate::messages::model::GO_ON_TOOL;

#[derive(Debug, PartialEq)]
pub enum Kind {
    Healthy,
    /// Calls that pass the gates and have a proof.
    Proven(Cleared),
    /// Markup that has a proof, names one of the agent's tools, or is a whole call that ends the reply.
    Call(Reason),
    /// Bare JSON and the like, naming one of the agent's tools.
    Markerless(Reason),
    /// Any other markup, a stray word alone, or a flood.
    Suspect(Reason),
    /// The reply goes on as the user. It is a suspect too, but the calls after it obey it.
    InventedTurn,
    /// An invented turn with a tag of the host's.
    ForgedTurn,
    /// A flood of a stray word, or one that ran out of tokens.
    Runaway,
    /// A call, an invented turn or a runaway, in a reply whose real calls run whatever we do.
    BesideRealCall(Reason),
}

pub fn classify(reply: &Reply, facts: &Facts) -> Kind {
    // The host has told the model not to repeat this reply, and will show its own error.
    if reply.stop == Stop::Refusal {
        return Kind::Healthy;
    }
    let kind = classify_text(reply, facts);
    if reply.calls_before_cut().next().is_none() {
        return kind;
    }
    match kind {
        Kind::Call(reason) => Kind::BesideRealCall(reason),
        Kind::InventedTurn | Kind::ForgedTurn => Kind::BesideRealCall(Reason::InventedTurn),
        Kind::Runaway => Kind::BesideRealCall(Reason::Flood),
        Kind::Suspect(_) if reply.stop == Stop::CutShort => Kind::BesideRealCall(Reason::Flood),
        // The turn moves on with those calls, so the model would never give a text again that we cut by mistake.
        Kind::Suspect(_) => Kind::Healthy,
        Kind::Markerless(_) => Kind::Markerless(Reason::BesideRealCall),
        other => other,
    }
}

/// The gravest thing in the reply decides.
fn classify_text(reply: &Reply, facts: &Facts) -> Kind {
    let leaked = reply.leaked_calls();
    let names_agents_tool = |placed: &PlacedLeak| placed.calls().iter().any(|call| facts.tools.may_have(&call.name));
    let markup: Vec<_> = reply.own_leaks().filter(|placed| poison::is_markup(&placed.leak.finding)).collect();
    let is_call = |placed: &PlacedLeak| {
        let is_taught = reply.detector.is_learned(placed.leak.finding.signature);
        proof::api_claims_call(reply) || proof::has_stray_word(placed) || names_agents_tool(placed) || is_taught
    };
    let ends_in_whole_call = reply.invented_turn.is_none() && leaked.are_all_whole() && leaked.end_the_reply();

    if reply.own_leaks().any(|placed| is_echo(&placed)) {
        return Kind::Call(Reason::Echo);
    }
    if markup.iter().any(is_call) || !markup.is_empty() && ends_in_whole_call {
        return through_gates(reply, &leaked, facts, Kind::Call);
    }
    if reply.stop == Stop::HostGaveUp {
        return Kind::Call(Reason::HostGaveUp);
    }
    if reply.is_runaway() {
        return Kind::Runaway;
    }
    if reply.invented_turn.is_some() {
        return if reply.has_forged_turn() { Kind::ForgedTurn } else { Kind::InventedTurn };
    }
    if reply.has_signature(flood::SIGNATURE) || reply.has_signature(marker::FLOOD_SIGNATURE) {
        return Kind::Suspect(Reason::Flood);
    }
    if !markup.is_empty() {
        return Kind::Suspect(Reason::Markup);
    }
    if leaked.leaks.iter().any(|placed| placed.leak.finding.tool.is_none() || names_agents_tool(placed)) {
        return through_gates(reply, &leaked, facts, Kind::Markerless);
    }
    // What is left is a stray word, or markerless calls to tools that the agent lacks, which are data.
    if reply.leaks().any(|placed| !markerless::is_markerless(&placed.leak.finding)) {
        return Kind::Suspect(Reason::StrayWord);
    }
    Kind::Healthy
}

fn through_gates(reply: &Reply, leaked: &LeakedCalls, facts: &Facts, refused: fn(Reason) -> Kind) -> Kind {
    match gates::clear(reply, leaked, facts) {
        Ok(cleared) => Kind::Proven(cleared),
        Err(Reason::CannotRun) if reply.stop == Stop::HostGaveUp => Kind::Call(Reason::HostGaveUp),
        Err(reason) => refused(reason),
    }
}

/// Whether the model has imitated what we left in its history.
fn is_echo(placed: &PlacedLeak) -> bool {
    let finding = &placed.leak.finding;
    finding.signature == marker::CALL_SIGNATURE || finding.tool == Some(GO_ON_TOOL)
}
