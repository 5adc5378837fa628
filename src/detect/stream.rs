//! Judges a text that is still arriving.

use std::collections::BTreeSet;

use super::detector::Detector;
use super::flood::{self, Run};
use super::quoted::Quoted;
use super::stray::{STRAY_WORDS, TELLTALE};
use super::{Place, invented, marker, markerless, poison};
use crate::markup::finding::Finding;
use crate::markup::{dialects, line};

/// The characters that must follow a needle before its shape is known.
pub const SETTLED_AFTER: usize = 160;
/// A leak can start this many characters before its needle, so the screen stays that far behind the stream.
pub(crate) const LONGEST_LEAD: usize = 128;
/// Matches text up to its last line that ends a sentence, which no leak reaches back over.
pub(crate) const BEFORE_LEAD: &str = r"^[\s\S]*[.!?。！？](?=\r?\n)";
/// This many repeats of the telltale are a runaway. Any other flood must be much longer.
const RUNAWAY_REPEATS: usize = 256;

impl Detector {
    /// The literals at which a stream must be held: every marked call holds one.
    pub(super) fn needles(&self) -> impl Iterator<Item = &str> {
        let learned = self
            .search
            .learned()
            .iter()
            .map(|literal| literal.text.as_str());
        dialects::needles()
            .map(|needle| needle as &str)
            .chain(learned)
    }

    /// A regular expression that matches near the start of every finding but a flood, if a newline precedes the text.
    pub(crate) fn alarm(&self) -> String {
        let needles: BTreeSet<_> = self
            .needles()
            .chain([marker::OPENING])
            .map(regex_lite::escape)
            .collect();
        let needles = Vec::from_iter(needles).join("|");
        let calls = dialects::markerless::beginning();
        let turns = invented::alarm();
        let stray = STRAY_WORDS.join("|");
        format!(r"{needles}|{calls}|{turns}|\n[ \t]*{TELLTALE}[ \t\r]*\n|\b(?:(?:{stray})\s+){{3}}")
    }

    /// How much of `text` is no leak, whatever follows. The user has seen the first `shown` bytes, so the
    /// answer is never less.
    pub(crate) fn clear_length(&self, text: &str, shown: usize) -> usize {
        // Closers would turn parameters that look like everyday XML into a call.
        let completed = [text, "\n</", "parameter>\n</", "invoke>"].concat();
        let first_leak = |text| {
            let is_held = |finding: &Finding| {
                poison::takes_the_rest(finding, text) && finding.range.end > shown
            };
            // A call in thinking is held too, because it is the reply if nothing follows it.
            let findings = self
                .leaks_in_prose(text, Place::default())
                .into_iter()
                .map(|leak| leak.finding);
            findings
                .into_iter()
                .find(is_held)
                .map(|leak| leak.range.start)
        };
        let recent = text
            .char_indices()
            .nth_back(SETTLED_AFTER)
            .map_or(0, |(at, _)| at);
        let unsettled = self.needles().filter_map(|needle| {
            let from = text.floor_char_boundary(recent.saturating_sub(needle.len()));
            Some(text.floor_char_boundary(
                (from + text[from..].find(needle)?).saturating_sub(LONGEST_LEAD),
            ))
        });
        let doubts = [
            first_leak(text),
            first_leak(&completed),
            unfinished_call(text),
            unproven_turn(text, shown),
        ];
        let repeats = self.open_run(text).map(|run| run.start);
        let first_doubt = unsettled
            .chain(doubts.into_iter().flatten())
            .chain(repeats)
            .min();
        first_doubt
            .map_or(text.len(), |doubt| {
                text[..doubt.min(text.len())].trim_end().len()
            })
            .max(shown)
    }

    /// Where the words end before a leak that `text` would hold past its first `clear` bytes, if it ended here. One in a
    /// fence that is still open does not count, since the reply has had no chance to close it.
    pub(crate) fn sure_leak_start(&self, text: &str, clear: usize) -> Option<usize> {
        let is_held =
            |finding: &Finding| finding.range.end > clear && poison::takes_the_rest(finding, text);
        let start = self.find(text).into_iter().find(is_held)?.range.start;
        (!Quoted::new(text).may_contain(start)).then(|| line::skip_space_back(text, start))
    }

    /// How many more bytes would make the repeats at the end of `text` a runaway. It is 0 only if they are found as a
    /// flood, so a stream is never ended over repeats that `check` would pass.
    pub(crate) fn bytes_to_runaway(&self, text: &str) -> Option<usize> {
        let run = self.open_run(text)?;
        let mut words = text[run.start..].split_whitespace();
        let missing = match words.clone().take(2).eq([TELLTALE; 2]) {
            true => (TELLTALE.len() + 1) * RUNAWAY_REPEATS.saturating_sub(words.by_ref().count()),
            false => run.bytes_to_runaway(),
        };
        let is_flood = |last: Finding| {
            last.signature == flood::SIGNATURE && poison::takes_the_rest(&last, text)
        };
        (missing > 0 || self.find(text).pop().is_some_and(is_flood)).then_some(missing)
    }

    /// The repeats that `text` ends in, unless they are quoted or the content of one call.
    fn open_run<'a>(&self, text: &'a str) -> Option<Run<'a>> {
        let run = Run::ending(text)
            .filter(|run| unfinished_call(text).is_none_or(|call| call >= run.start))?;
        let holds_run = |call: &Finding| {
            poison::is_markup(call) && call.range.start < run.start && call.range.end == text.len()
        };
        (!Quoted::new(text).may_contain(run.start) && !self.find(text).iter().any(holds_run))
            .then_some(run)
    }
}

/// A markerless call is found only once it is whole, so its beginning is held until its paragraph ends.
fn unfinished_call(text: &str) -> Option<usize> {
    let paragraph = text.rfind("\n\n").unwrap_or(0);
    let at_line_start = line::starts(text, paragraph)
        .find(|&start| dialects::markerless::may_start(&text[start..]));
    let start = at_line_start
        .into_iter()
        .chain(markerless::glued_starts(text, paragraph).next())
        .min()?;
    let with_tag = markerless::opening_tag(text, start).map_or(start, |tag| tag.range.start);
    (!Quoted::new(text).may_contain(start)).then_some(with_tag)
}

/// The line that proves a turn to be invented comes after the turn's first line.
fn unproven_turn(text: &str, shown: usize) -> Option<usize> {
    let from = text
        .len()
        .saturating_sub(invented::REACH + SETTLED_AFTER)
        .max(shown.saturating_sub(1));
    let mut lines = line::starts(text, from)
        .filter(|&start| invented::may_start(text, start))
        .peekable();
    let quoted = lines.peek().map(|_| Quoted::new(text))?;
    lines.find(|&start| !quoted.may_contain(start))
}
