//! The proofs that a call which was written as text is meant to run.

use super::facts::{Facts, Person, Repair};
use super::hearsay::{self, Speaker};
use super::reason::Reason;
use super::reply::{LeakedCalls, PlacedLeak, Reply, Stop};
use crate::detect::{Leak, poison, stray, thinking};
use crate::markup::dialects::claude;

/// Succeeds if the reply's calls are proven, or the user has spared them the proof.
pub fn check(reply: &Reply, leaked: &LeakedCalls, facts: &Facts) -> Result<(), Reason> {
    let by_api = api_claims_call(reply) && leaked.are_all_marked();
    let is_waived = facts.repair == Repair::Always || are_granted(leaked, facts);
    let needs_none = is_waived && (leaked.are_all_marked() || stand_apart(leaked));
    if by_api || needs_none || facts.person == Person::SaidRun {
        return Ok(());
    }
    // The first call decides: without the word, it may be an example that a real leak follows.
    let word = leaked
        .leaks
        .first()
        .and_then(stray_word)
        .ok_or(Reason::NoProof)?;
    who_speaks_of(word, leaked, facts).map_or(Ok(()), |speaker| Err(Reason::SpokenOf(speaker)))
}

/// Whether the API said that the reply ends in a call, and sent none.
pub fn api_claims_call(reply: &Reply) -> bool {
    matches!(reply.stop, Stop::ToolUse | Stop::HostGaveUp) && reply.real_calls.is_empty()
}

/// Whether this leak has a stray word that the model cannot be quoting.
pub fn by_stray_word(placed: &PlacedLeak, leaked: &LeakedCalls, facts: &Facts) -> bool {
    stray_word(placed).is_some_and(|word| who_speaks_of(word, leaked, facts).is_none())
}

/// The stray word that stands where Claude's token for a call would.
pub fn stray_word<'a>(placed: &PlacedLeak<'a>) -> Option<&'a str> {
    let finding = &placed.leak.finding;
    let has_claudes_tags =
        poison::is_markup(finding) && claude::SIGNATURES.contains(&finding.signature);
    stray::before_call(placed.block, finding.range.start).filter(|_| has_claudes_tags)
}

/// Whether the telltale word stands before this leak's tags where it proves nothing, as under the label "Example:".
pub fn quotes_stray_word(placed: &PlacedLeak) -> bool {
    let start = placed.leak.finding.range.start;
    let tags = placed.written().find('<').map(|offset| start + offset);
    stray_word(placed).is_none() && tags.is_some_and(|at| stray::telltale_before(placed.block, at))
}

/// Whether a stored text block has nothing to prove its calls: no stray word, or prose that speaks of the bug.
pub fn is_lacking_in(block: &str, leaks: &[Leak]) -> bool {
    let mut calls = leaks.iter().filter(|leak| poison::is_call(&leak.finding));
    let (Some(first), last) = (calls.next(), calls.next_back()) else {
        return true;
    };
    let prose = [
        &block[..first.finding.range.start],
        &block[last.unwrap_or(first).finding.range.end..],
    ];
    stray_word(&PlacedLeak { leak: first, block })
        .is_none_or(|word| prose.iter().any(|text| hearsay::speaks_of_bug(text, word)))
}

fn who_speaks_of(word: &str, leaked: &LeakedCalls, facts: &Facts) -> Option<Speaker> {
    let earlier = facts
        .passages
        .iter()
        .map(|passage| (passage.speaker, &*passage.text));
    let is_thought = leaked
        .leaks
        .first()
        .is_some_and(|first| first.leak.is_in_thinking);
    let own_prose = (!is_thought).then(|| (Speaker::Model, thinking::after(&leaked.before)));
    earlier
        .chain(own_prose)
        .find(|(_, text)| hearsay::speaks_of_bug(text, word))
        .map(|(speaker, _)| speaker)
        .or_else(|| {
            facts
                .spoken_of
                .iter()
                .any(|it| it == word)
                .then_some(Speaker::Model)
        })
}

fn are_granted(leaked: &LeakedCalls, facts: &Facts) -> bool {
    let is_granted = |placed: &PlacedLeak| {
        facts
            .granted_dialects
            .iter()
            .any(|it| it == placed.leak.finding.signature)
    };
    leaked.leaks.iter().all(is_granted)
}

/// Whether calls with no marker are the whole reply, thinking aside, or each stands in tags.
fn stand_apart(leaked: &LeakedCalls) -> bool {
    thinking::after(&leaked.before).trim().is_empty()
        || leaked.leaks.iter().all(|it| it.written().starts_with('<'))
}
