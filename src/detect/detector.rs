//! Runs the detector's three passes: marked calls by their needles, then line starts, then the end of the text.

use std::cell::LazyCell;
use std::ops::Range;

use super::quoted::Quoted;
use super::search::{Literal, Search};
use super::shape::{Reading, Shapes};
use super::{flood, invented, markerless, thinking};
use crate::markup::call::Call;
use crate::markup::finding::{Finding, Leak, MOST_FINDINGS, Strength};
use crate::markup::line;

/// The built-in signatures, and any learned ones.
///
/// ```
/// let detector = toolcall_recover::detect::Detector::default();
/// assert_eq!(detector.find("Opening it.\n\ncourt")[0].signature, "stray-word");
/// assert!(detector.find("The court is closed.").is_empty());
/// ```
pub struct Detector {
    pub(super) search: Search,
}

/// Where a text block stands in its reply.
#[derive(Clone, Copy, Default)]
pub(crate) struct Place<'a> {
    /// A real call follows, which is evidence that a doubtful last line is an invented order.
    pub is_before_call: bool,
    /// The reply has no other text and no real call.
    pub is_whole_reply: bool,
    /// Those of the reply's [`invented::passages`] that stand in a prompt or a tool result.
    pub quotations: &'a [String],
    /// Only a clear invented turn is a finding.
    pub spares_doubtful_turn: bool,
}

impl Default for Detector {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}

impl Detector {
    pub fn new(learned: Vec<Literal>) -> Self {
        Self {
            search: Search::new(learned),
        }
    }

    /// Every leak in `text`, in order and not overlapping.
    pub fn find<'a>(&'a self, text: &'a str) -> Vec<Finding<'a>> {
        self.leaks(text)
            .into_iter()
            .map(|leak| leak.finding)
            .collect()
    }

    /// As [`find`](Self::find), with the calls that each finding spells out.
    ///
    /// ```
    /// let detector = toolcall_recover::detect::Detector::default();
    /// let leaks = detector.leaks(r#"[Read(file_path="notes.md")]"#);
    /// assert_eq!(leaks[0].calls[0].input["file_path"], "notes.md");
    /// ```
    pub fn leaks<'a>(&'a self, text: &'a str) -> Vec<Leak<'a>> {
        self.leaks_in_block(
            text,
            Place {
                is_whole_reply: true,
                ..Place::default()
            },
        )
    }

    pub(crate) fn is_learned(&self, signature: &str) -> bool {
        self.search
            .learned()
            .iter()
            .any(|literal| literal.id == signature)
    }

    /// Thinking is left alone, unless it is all that the reply has and ends in a whole call.
    pub(crate) fn leaks_in_block<'a>(&'a self, text: &'a str, place: Place) -> Vec<Leak<'a>> {
        let leaks = self.leaks_in_prose(text, place);
        let sections = thinking::sections(text, &leaks);
        let Some(last) = sections.last() else {
            return leaks;
        };
        let spoken = || thinking::spoken(&sections, text.len());
        if place.is_whole_reply && spoken().all(|part| text[part].trim().is_empty()) {
            let mut calls = shifted(
                self.calls_ending_thought(&text[last.inner.clone()]),
                &last.inner,
            );
            calls
                .last_mut()
                .into_iter()
                .for_each(|call| call.finding.range.end = last.outer.end);
            return calls;
        }
        spoken()
            .flat_map(|part| shifted(self.leaks_in_prose(&text[part.clone()], place), &part))
            .collect()
    }

    /// All the calls in `thought`, if it ends in a whole one.
    pub(crate) fn calls_ending_thought<'a>(&'a self, thought: &'a str) -> Vec<Leak<'a>> {
        let mut calls = self.leaks_in_prose(thought, Place::default());
        calls.retain(|leak| leak.finding.strength == Strength::Call || !leak.calls.is_empty());
        let ends_thought = |last: &Leak| {
            !last.calls.is_empty() && thought[last.finding.range.end..].trim().is_empty()
        };
        if !calls.last().is_some_and(ends_thought) {
            return Vec::new();
        }
        calls
            .into_iter()
            .map(|leak| Leak {
                is_in_thinking: true,
                ..leak
            })
            .collect()
    }

    /// The leaks in `text`, with no regard to think tags.
    pub(super) fn leaks_in_prose<'a>(&'a self, text: &'a str, place: Place) -> Vec<Leak<'a>> {
        let quoted = LazyCell::new(|| Quoted::new(text));
        let mut leaks = self.marked(text, |offset| quoted.contains(offset));
        let is_prose =
            |offset, leaks: &[Leak]| !is_within(leaks, offset) && !quoted.may_contain(offset);

        let unmarked = markerless::find(text, |offset| is_prose(offset, &leaks));
        // The tags around a call with no opener of its own were each taken for what is left of a call.
        leaks.retain(|leak| {
            leak.finding.tool.is_some() || !is_within(&unmarked, leak.finding.range.end - 1)
        });
        leaks.extend(unmarked);
        leaks.sort_by_key(|leak| leak.finding.range.start);

        let turn = invented::find(text, place, |offset| is_prose(offset, &leaks));
        for suspect in turn.into_iter().chain(flood::find(text)) {
            if is_prose(suspect.range.start, &leaks) {
                let at =
                    leaks.partition_point(|leak| leak.finding.range.start < suspect.range.start);
                leaks.insert(at, suspect.into());
            }
        }
        separate(&mut leaks, text);
        leaks
    }

    /// The leaks that needles lead to.
    fn marked<'a>(&'a self, text: &'a str, is_quoted: impl Fn(usize) -> bool) -> Vec<Leak<'a>> {
        let mut shapes = Shapes::new(text);
        let mut leaks = Vec::new();
        let mut from = 0;
        while let Some(hit) = self
            .search
            .next_hit(text, from)
            .filter(|_| leaks.len() < MOST_FINDINGS)
        {
            from = hit.start + 1;
            match shapes.read(&hit) {
                Reading::Nothing => {}
                Reading::Mention { end } => from = from.max(end),
                Reading::Leak(candidate) if is_quoted(candidate.anchor) => {}
                Reading::Leak(candidate) => {
                    for leak in shapes.accept(&candidate) {
                        from = from.max(leak.finding.range.end);
                        append(&mut leaks, leak, text);
                    }
                }
            }
        }
        leaks
    }

    /// Whether `text` holds a call, whole or broken, that is not among `known`. It counts wherever it stands: quoted,
    /// indented or in the middle of a sentence.
    pub(crate) fn holds_other_call(&self, text: &str, known: &[Call]) -> bool {
        let is_known = |leak: &Leak| {
            !leak.calls.is_empty() && leak.calls.iter().all(|call| known.contains(call))
        };
        let mut shapes = Shapes::new(text);
        let mut from = 0;
        while let Some(hit) = self.search.next_hit(text, from) {
            from = hit.start + 1;
            let Some(candidate) = shapes.markup_at(hit.start) else {
                continue;
            };
            for leak in shapes.accept(&candidate) {
                if !is_known(&leak) {
                    return true;
                }
                from = from.max(leak.finding.range.end);
            }
        }
        markerless::anywhere(text).any(|leak| !is_known(&leak))
    }
}

/// `leaks`, which were found in `part` of a text, with their offsets in all of it.
fn shifted<'a>(mut leaks: Vec<Leak<'a>>, part: &Range<usize>) -> Vec<Leak<'a>> {
    for Leak { finding, .. } in &mut leaks {
        finding.range = part.start + finding.range.start..part.start + finding.range.end;
    }
    leaks
}

fn is_within(leaks: &[Leak], offset: usize) -> bool {
    let next = leaks.partition_point(|leak| leak.finding.range.end <= offset);
    leaks
        .get(next)
        .is_some_and(|leak| leak.finding.range.start <= offset)
}

/// Adds a leak, joining the pieces of one call: a stray word, a wrapper, further arguments.
fn append<'a>(leaks: &mut Vec<Leak<'a>>, mut leak: Leak<'a>, text: &str) {
    let new = &mut leak.finding;
    while let Some(last) = leaks.pop_if(|last| last.finding.range.end > new.range.start) {
        new.range.start = new.range.start.min(last.finding.range.start);
    }
    let is_more_of = |last: &Finding| {
        new.tool.is_none()
            && last.signature == new.signature
            && text[last.range.end..new.range.start].trim().is_empty()
    };
    match leaks.last_mut() {
        Some(last) if is_more_of(&last.finding) => {
            last.finding.range.end = new.range.end;
            last.calls.clear();
        }
        _ => leaks.push(leak),
    }
}

/// Ends each leak where the next one starts. A call that loses its end has no single reading any more.
fn separate(leaks: &mut [Leak], text: &str) {
    for index in 1..leaks.len() {
        let next_start = leaks[index].finding.range.start;
        let leak = &mut leaks[index - 1];
        if leak.finding.range.end > next_start {
            leak.finding.range.end =
                line::skip_space_back(text, next_start).max(leak.finding.range.start);
            leak.calls.clear();
        }
    }
}
