//! Decides what a hit is, and how far the leak around it reaches.

use std::ops::Range;

use memchr::memmem;
use serde::de::IgnoredAny;

use super::Finding;
use super::Literal;
use super::Strength;
use super::dialect;
use super::invoke::Tags;
use super::marker;
use super::mention;
use super::signatures::{DIALECTS, Ending, STRAY_WORDS, TAG_NEEDLES};
use super::stray;
use crate::markup::line;
use crate::markup::tag::Tag;

/// Text with the shape of a leak. It is one unless it turns out to be quoted.
#[derive(Clone)]
pub struct Candidate<'a> {
    pub signature: &'a str,
    pub strength: Strength,
    /// The part that has been matched.
    pub head: Range<usize>,
    /// The offset that decides whether it is quoted.
    pub anchor: usize,
    pub tool: Option<&'a str>,
    pub ending: Ending,
}

impl<'a> Candidate<'a> {
    pub fn call(signature: &'a str, head: Range<usize>, tool: Option<&'a str>, ending: Ending) -> Self {
        Self { signature, strength: Strength::Call, anchor: head.start, head, tool, ending }
    }

    pub fn suspect(signature: &'a str, head: Range<usize>, ending: Ending) -> Self {
        Self { strength: Strength::Suspect, ..Self::call(signature, head, None, ending) }
    }

    /// Where it ends, if it does so within `text`.
    fn end(&self, text: &str) -> Option<usize> {
        let rest = text.get(self.head.end..)?;
        let length = match self.ending {
            Ending::Head => 0,
            Ending::Repeats(word) => return Some(stray::end_of_repeats(text, self.head.end, word)),
            Ending::Closer(closer) => memmem::find(rest.as_bytes(), closer.as_bytes())? + closer.len(),
            Ending::Json => json_length(rest)?,
        };
        let mut end = self.head.end + length;
        while let Some(closer) = Tag::after(text, end).filter(Tag::ends_call) {
            end = closer.range.end;
        }
        Some(end)
    }
}

/// The length of `text` up to the end of its first JSON object and the brackets around that.
fn json_length(text: &str) -> Option<usize> {
    let start = line::ahead(text, 0).find('{')?;
    let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    Some(text.len() - text[start + values.byte_offset()..].trim_start_matches([')', ']']).len())
}

pub enum Reading<'a> {
    Nothing,
    /// A sentence about markup. Hits before `end` are part of it.
    Mention {
        end: usize,
    },
    Leak(Candidate<'a>),
}

/// Reads the hits of one text, in order.
pub struct Shapes<'a> {
    text: &'a str,
    tags: Tags<'a>,
    /// The end of the last whole call, which a later one must not reach back over.
    floor: usize,
}

impl<'a> Shapes<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, tags: Tags::default(), floor: 0 }
    }

    pub fn read(&mut self, hit: usize, learned: &'a [Literal]) -> Reading<'a> {
        let (text, rest) = (self.text, &self.text[hit..]);
        let built_in = match STRAY_WORDS.iter().find(|&word| rest.starts_with(word)) {
            Some(word) => stray::read(text, hit, word).map_or(Reading::Nothing, Reading::Leak),
            None if rest.starts_with(marker::OPENING) => {
                marker::read(text, hit).map_or(Reading::Nothing, Reading::Leak)
            }
            None => self.read_markup(hit),
        };
        if matches!(&built_in, Reading::Leak(leak) if leak.strength == Strength::Call) {
            return built_in;
        }
        match learned.iter().find(|literal| rest.starts_with(&literal.text)) {
            Some(literal) if !mention::is_in_quotation_marks(text, hit..hit + literal.text.len()) => {
                let end = hit + line::after(text, hit).len().max(literal.text.len());
                Reading::Leak(Candidate::call(&literal.id, hit..end, None, Ending::Head))
            }
            _ => built_in,
        }
    }

    fn read_markup(&mut self, hit: usize) -> Reading<'a> {
        let text = self.text;
        let candidate = DIALECTS.iter().find_map(|row| dialect::read(row, text, hit)).or_else(|| {
            TAG_NEEDLES.iter().find(|&needle| text[hit..].starts_with(needle))?;
            self.tags.read(text, hit + 1)
        });
        let Some(candidate) = candidate else { return Reading::Nothing };
        let start = self.wrapped_start(candidate.head.start);
        let line_end = candidate.head.start + line::after(text, candidate.head.start).len();
        let end = candidate.end(&text[..line_end]);
        if candidate.anchor > line_end || !mention::is_mention(text, start, end) {
            return Reading::Leak(candidate);
        }
        if end.is_some() {
            self.tags.forget_open();
        }
        Reading::Mention { end: end.unwrap_or(line_end) }
    }

    /// Turns a candidate into a finding that covers all of the leak.
    pub fn accept(&mut self, candidate: &Candidate<'a>) -> Finding<'a> {
        let Candidate { signature, strength, tool, .. } = *candidate;
        let mut range = candidate.head.start.max(self.floor)..candidate.end(self.text).unwrap_or(self.text.len());
        if strength == Strength::Call && signature != marker::CALL_SIGNATURE {
            let start = self.wrapped_start(range.start);
            range.start = self.floor + stray::lead_start(&self.text[self.floor..start]);
            self.tags.forget_open();
            let is_only_a_wrapper = Tag::before(self.text, range.end).is_some_and(|tag| tag.opens_wrapper());
            self.floor = if is_only_a_wrapper { range.start } else { range.end };
        }
        Finding { signature, strength, range, tool }
    }

    fn wrapped_start(&self, start: usize) -> usize {
        let wrapper = Tag::before(self.text, start).filter(|tag| tag.opens_wrapper() && tag.range.start >= self.floor);
        wrapper.map_or(start, |tag| tag.range.start)
    }
}
