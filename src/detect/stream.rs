//! Judges a text that is still arriving.

use super::Detector;
use super::Finding;
use super::fences;
use super::poison;
use super::signatures::{STRAY_WORDS, markup_needles};
use super::stray;

/// The characters that must follow a needle before its shape is known.
pub const SETTLED_AFTER: usize = 160;
/// Far more repeats than any table or poem has, and far fewer than a flood.
pub const RUNAWAY_REPEATS: usize = 256;

impl Detector {
    /// The literals at which a stream must be held: no call is without one.
    pub fn needles(&self) -> impl Iterator<Item = &str> {
        let learned = self.search.learned().iter().map(|literal| literal.text.as_str());
        markup_needles().map(|needle| needle as &str).chain(learned)
    }

    /// The words that may lead into a call.
    pub fn stray_words(&self) -> &[&str] {
        STRAY_WORDS
    }

    /// How much of `text` is no call, whatever follows. The first `shown` bytes are past holding.
    pub fn clear_length(&self, text: &str, shown: usize) -> usize {
        // Closers would turn parameters that look like everyday XML into a call.
        let completed = [text, "\n</", "parameter>\n</", "invoke>"].concat();
        let first_call = |text| {
            let is_held_call = |finding: &Finding| poison::is_markup(finding) && finding.range.end > shown;
            self.find(text).into_iter().find(is_held_call).map(|call| call.range.start)
        };
        let recent = text.char_indices().nth_back(SETTLED_AFTER).map_or(0, |(at, _)| at);
        let unsettled = self.needles().filter_map(|needle| {
            let from = text.floor_char_boundary(recent.saturating_sub(needle.len()));
            Some(from + text[from..].find(needle)?)
        });
        unsettled.chain(first_call(text)).chain(first_call(&completed)).fold(text.len(), usize::min).max(shown)
    }

    /// The flood that `text` ends in, if it is not worth waiting for its end.
    pub fn runaway<'a>(&'a self, text: &'a str) -> Option<Finding<'a>> {
        self.find(text).pop().filter(|last| {
            last.signature == stray::FLOOD_SIGNATURE
                && text[last.range.end..].split_whitespace().count() <= 1
                && text[last.range.clone()].split_whitespace().count() >= RUNAWAY_REPEATS
                && !fences::is_open(text)
        })
    }
}
