//! The proofs that a call which was written as text is meant to run.

use super::facts::{Facts, Person, Repair};
use super::reply::{LeakedCalls, PlacedLeak, Reply, Stop};
use crate::detect::{poison, stray};
use crate::markup::dialects::claude;

/// Whether the reply's calls are proven, or the user's options spare them the proof.
pub fn holds(reply: &Reply, leaked: &LeakedCalls, facts: &Facts) -> bool {
    let by_api = api_claims_call(reply) && leaked.are_all_marked();
    // The first call decides: without the word, it may be an example that a real leak follows.
    let by_stray_word = leaked.leaks.first().is_some_and(has_stray_word);
    let by_person = facts.person == Person::SaidRun || are_granted(leaked, facts);
    let needs_none = facts.repair == Repair::Always && (leaked.are_all_marked() || stand_apart(leaked));
    by_api || by_stray_word || by_person || needs_none
}

/// Whether the API said that the reply ends in a call, and sent none.
pub fn api_claims_call(reply: &Reply) -> bool {
    matches!(reply.stop, Stop::ToolUse | Stop::HostGaveUp) && reply.real_calls.is_empty()
}

/// Whether a stray word stands where Claude's token for a call would.
pub fn has_stray_word(placed: &PlacedLeak) -> bool {
    let finding = &placed.leak.finding;
    let has_claudes_tags = poison::is_markup(finding) && claude::SIGNATURES.contains(&finding.signature);
    has_claudes_tags && stray::proves_call(placed.block, finding.range.start)
}

fn are_granted(leaked: &LeakedCalls, facts: &Facts) -> bool {
    let is_granted = |placed: &PlacedLeak| facts.granted_dialects.iter().any(|it| it == placed.leak.finding.signature);
    leaked.leaks.iter().all(is_granted)
}

/// Whether calls with no marker are the whole reply, thinking aside, or each stands in tags.
fn stand_apart(leaked: &LeakedCalls) -> bool {
    let spoken = leaked.before.rsplit("</think>").next().unwrap_or_default();
    spoken.trim().is_empty() || leaked.leaks.iter().all(|placed| placed.written().starts_with('<'))
}
