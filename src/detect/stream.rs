//! Judges a text that is still arriving.

use std::collections::BTreeSet;

use super::detector::Detector;
use super::flood::{self, Run};
use super::quoted::Quoted;
use super::stray::{STRAY_WORDS, TELLTALE};
use super::{fences, invented, marker, poison};
use crate::markup::dialects;
use crate::markup::finding::Finding;

/// The characters that must follow a needle before its shape is known.
pub const SETTLED_AFTER: usize = 160;
/// A leak can start this many characters before its needle, so the screen stays that far behind the stream.
pub(crate) const LONGEST_LEAD: usize = 128;
/// Matches text up to its last line that ends a sentence, which no leak reaches back over.
pub(crate) const BEFORE_LEAD: &str = r"^[\s\S]*[.!?。！？](?=\r?\n)";
/// This many repeats of a stray word are a runaway. Any other flood must be much longer.
pub const RUNAWAY_REPEATS: usize = 256;

impl Detector {
    /// The literals at which a stream must be held: no marked call is without one.
    #[doc(hidden)]
    pub fn needles(&self) -> impl Iterator<Item = &str> {
        let learned = self.search.learned().iter().map(|literal| literal.text.as_str());
        dialects::needles().map(|needle| needle as &str).chain(learned)
    }

    /// The words that may lead into a call.
    #[doc(hidden)]
    pub fn stray_words(&self) -> &[&str] {
        STRAY_WORDS
    }

    /// A regular expression that matches near the start of every finding but a flood, if a newline precedes the text.
    pub(crate) fn alarm(&self) -> String {
        let any_of = |literals: &mut dyn Iterator<Item = &str>| {
            Vec::from_iter(literals.map(regex_lite::escape).collect::<BTreeSet<_>>()).join("|")
        };
        let needles = any_of(&mut self.needles().chain([marker::OPENING]));
        let turns = [&invented::USER_LABELS[..], &invented::SYSTEM_LABELS, &invented::HOST_OPENINGS].concat();
        let (turns, calls) = (any_of(&mut turns.into_iter()), dialects::markerless::beginning());
        let stray = STRAY_WORDS.join("|");
        format!(r"{needles}|\n(?:{turns}|{calls}|[ \t]*{TELLTALE}[ \t\r]*\n)|\b(?:(?:{stray})\s+){{3}}")
    }

    /// How much of `text` is no leak, whatever follows. The first `shown` bytes are past holding.
    #[doc(hidden)]
    pub fn clear_length(&self, text: &str, shown: usize) -> usize {
        // Closers would turn parameters that look like everyday XML into a call.
        let completed = [text, "\n</", "parameter>\n</", "invoke>"].concat();
        let first_leak = |text| {
            let is_held = |finding: &Finding| poison::takes_the_rest(finding, text) && finding.range.end > shown;
            self.find(text).into_iter().find(is_held).map(|leak| leak.range.start)
        };
        let recent = text.char_indices().nth_back(SETTLED_AFTER).map_or(0, |(at, _)| at);
        let unsettled = self.needles().filter_map(|needle| {
            let from = text.floor_char_boundary(recent.saturating_sub(needle.len()));
            Some(text.floor_char_boundary((from + text[from..].find(needle)?).saturating_sub(LONGEST_LEAD)))
        });
        let doubts = [first_leak(text), first_leak(&completed), unfinished_call(text), unproven_turn(text, shown)];
        let repeats = self.open_run(text).map(|run| run.start);
        let first_doubt = unsettled.chain(doubts.into_iter().flatten()).chain(repeats).min();
        first_doubt.map_or(text.len(), |doubt| text[..doubt.min(text.len())].trim_end().len()).max(shown)
    }

    /// The flood that `text` ends in, if it is not worth waiting for its end.
    #[doc(hidden)]
    pub fn runaway<'a>(&'a self, text: &'a str) -> Option<Finding<'a>> {
        let run = self.open_run(text)?;
        (bytes_to_runaway(&run, text) == 0).then(|| {
            let found = self.find(text).pop().filter(|last| last.signature == flood::SIGNATURE);
            found.unwrap_or_else(|| run.finding())
        })
    }

    /// How many more bytes would make the repeats at the end of `text` a runaway.
    pub(crate) fn bytes_to_runaway(&self, text: &str) -> Option<usize> {
        self.open_run(text).map(|run| bytes_to_runaway(&run, text))
    }

    /// The repeats that `text` ends in, unless they are the content of a fence or of one call.
    fn open_run<'a>(&self, text: &'a str) -> Option<Run<'a>> {
        let run = Run::ending(text).filter(|run| unfinished_call(text).is_none_or(|call| call >= run.start))?;
        let holds_run =
            |call: &Finding| poison::is_markup(call) && call.range.start < run.start && call.range.end == text.len();
        (!fences::is_open(text) && !self.find(text).iter().any(holds_run)).then_some(run)
    }
}

fn bytes_to_runaway(run: &Run, text: &str) -> usize {
    let repeats = &text[run.start..];
    match STRAY_WORDS.iter().find(|&&word| repeats.split_whitespace().take(2).eq([word; 2])) {
        Some(word) => (word.len() + 1) * RUNAWAY_REPEATS.saturating_sub(repeats.split_whitespace().count()),
        None => run.bytes_to_runaway(),
    }
}

fn line_starts(text: &str, from: usize) -> impl Iterator<Item = usize> {
    let later = memchr::memchr_iter(b'\n', &text.as_bytes()[from..]).map(move |newline| from + newline + 1);
    (from == 0).then_some(0).into_iter().chain(later)
}

/// A markerless call is found only once it is whole, so its beginning is held until its paragraph ends.
fn unfinished_call(text: &str) -> Option<usize> {
    let paragraph = text.rfind("\n\n").unwrap_or(0);
    let start = line_starts(text, paragraph).find(|&start| dialects::markerless::may_start(&text[start..]))?;
    (!Quoted::new(text).may_contain(start)).then_some(start)
}

/// The line that proves a turn to be invented comes after the turn's first line.
fn unproven_turn(text: &str, shown: usize) -> Option<usize> {
    let from = text.len().saturating_sub(invented::REACH + SETTLED_AFTER).max(shown.saturating_sub(1));
    let mut lines = line_starts(text, from).filter(|&start| invented::may_start(&text[start..])).peekable();
    let quoted = lines.peek().map(|_| Quoted::new(text))?;
    lines.find(|&start| !quoted.may_contain(start))
}
