//! Runs the detector's three passes: marked calls by their needles, then line starts, then the end of the text.

use std::cell::LazyCell;

use memchr::{memchr_iter, memchr3};

use super::quoted::Quoted;
use super::search::{Literal, Search};
use super::shape::{Reading, Shapes};
use super::{flood, invented, markerless, stray};
use crate::markup::dialects;
use crate::markup::finding::{Finding, Leak};
use crate::markup::line;

/// The search of one text ends here, which bounds its memory.
const MOST_FINDINGS: usize = 100_000;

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

impl Default for Detector {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}

impl Detector {
    pub fn new(learned: Vec<Literal>) -> Self {
        Self { search: Search::new(learned) }
    }

    /// Every leak in `text`, in order and not overlapping.
    pub fn find<'a>(&'a self, text: &'a str) -> Vec<Finding<'a>> {
        self.leaks(text).into_iter().map(|leak| leak.finding).collect()
    }

    /// As [`find`](Self::find), with the calls that each finding spells out.
    ///
    /// ```
    /// let detector = toolcall_recover::detect::Detector::default();
    /// let leaks = detector.leaks(r#"[Read(file_path="notes.md")]"#);
    /// assert_eq!(leaks[0].calls[0].input["file_path"], "notes.md");
    /// ```
    pub fn leaks<'a>(&'a self, text: &'a str) -> Vec<Leak<'a>> {
        self.leaks_in_block(text, false)
    }

    /// A real call after the block is evidence that a doubtful last line is an invented order.
    pub(crate) fn leaks_in_block<'a>(&'a self, text: &'a str, is_before_call: bool) -> Vec<Leak<'a>> {
        let quoted = LazyCell::new(|| Quoted::new(text));
        // A markerless call's arguments need one of these marks. Most prose has none, and no needle either.
        let has_marks = memchr3(b'<', b'{', b'=', text.as_bytes()).is_some();
        let (mut leaks, has_needles) = self.marked(text, has_marks, |offset| quoted.contains(offset));
        let is_prose = |offset, leaks: &[Leak]| !is_within(leaks, offset) && !quoted.may_contain(offset);

        let (mut turn_lines, mut unmarked) = (Vec::new(), Vec::<Leak>::new());
        let worth_reading = if has_marks || has_needles || invented::may_start(text) { text } else { "" };
        let line_starts = memchr_iter(b'\n', worth_reading.as_bytes()).map(|newline| newline + 1);
        for start in [0].into_iter().chain(line_starts) {
            let rest = &text[start..];
            let is_turn_line = invented::may_start(rest);
            if is_turn_line && turn_lines.len() < MOST_FINDINGS {
                turn_lines.push(start);
            }
            let may_be_call = dialects::markerless::may_start(rest) && unmarked.len() < MOST_FINDINGS;
            if may_be_call && !is_within(&leaks, start) && !is_within(&unmarked, start) {
                let call = markerless::read(text, start);
                unmarked.extend(call.filter(|call| markerless::is_fenced(&call.finding) || is_prose(start, &leaks)));
            }
        }
        leaks.extend(unmarked);
        leaks.sort_by_key(|leak| leak.finding.range.start);

        let turn = invented::find(text, &turn_lines, is_before_call, |offset| is_prose(offset, &leaks));
        for suspect in turn.into_iter().chain(flood::find(text)) {
            if is_prose(suspect.range.start, &leaks) {
                let at = leaks.partition_point(|leak| leak.finding.range.start < suspect.range.start);
                leaks.insert(at, suspect.into());
            }
        }
        separate(&mut leaks, text);
        leaks
    }

    /// The leaks that needles lead to, and whether there was any needle but a stray word.
    fn marked<'a>(
        &'a self,
        text: &'a str,
        has_marks: bool,
        is_quoted: impl Fn(usize) -> bool,
    ) -> (Vec<Leak<'a>>, bool) {
        let mut has_needles = false;
        let mut shapes = Shapes::new(text);
        let mut hits = self.search.hits(text, has_marks);
        let mut leaks = Vec::new();
        let mut from = 0;
        while let Some(hit) = hits.next_from(from).filter(|_| leaks.len() < MOST_FINDINGS) {
            from = hit + 1;
            has_needles |= stray::word_at(text, hit).is_none();
            match shapes.read(hit, hits.learned_at(hit)) {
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
        (leaks, has_needles)
    }
}

fn is_within(leaks: &[Leak], offset: usize) -> bool {
    let next = leaks.partition_point(|leak| leak.finding.range.end <= offset);
    leaks.get(next).is_some_and(|leak| leak.finding.range.start <= offset)
}

/// Adds a leak, joining the pieces of one call: a stray word, a wrapper, further arguments.
fn append<'a>(leaks: &mut Vec<Leak<'a>>, mut leak: Leak<'a>, text: &str) {
    let new = &mut leak.finding;
    while let Some(last) = leaks.pop_if(|last| last.finding.range.end > new.range.start) {
        new.range.start = new.range.start.min(last.finding.range.start);
    }
    let is_more_of = |last: &Finding| {
        new.tool.is_none() && last.signature == new.signature && text[last.range.end..new.range.start].trim().is_empty()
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
            leak.finding.range.end = line::skip_space_back(text, next_start).max(leak.finding.range.start);
            leak.calls.clear();
        }
    }
}
