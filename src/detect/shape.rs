//! Decides what a hit is, and how far the leak around it reaches.

use memchr::memmem;

use super::candidate::{Candidate, Ending};
use super::invoke::TagReader;
use super::search::Hit;
use super::{marker, mention, stray};
use crate::markup::dialect::{Dialect, Parsed};
use crate::markup::dialects::{self, claude};
use crate::markup::finding::{Finding, Leak, Strength};
use crate::markup::tag::Tag;
use crate::markup::{line, tools};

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
    tags: TagReader<'a>,
    /// The end of the last whole call, which a later one must not reach back over.
    floor: usize,
}

impl<'a> Shapes<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            tags: TagReader::default(),
            floor: 0,
        }
    }

    pub fn read(
        &mut self,
        &Hit {
            start: hit,
            learned,
        }: &Hit<'a>,
    ) -> Reading<'a> {
        let text = self.text;
        let rest = &text[hit..];
        let built_in = match stray::word_at(text, hit) {
            Some(word) => stray::read(text, hit, word).map_or(Reading::Nothing, Reading::Leak),
            None if rest.starts_with(marker::OPENING) => {
                marker::read(text, hit).map_or(Reading::Nothing, Reading::Leak)
            }
            None => self.read_markup(hit),
        };
        if matches!(&built_in, Reading::Leak(leak) if leak.strength == Strength::Call) {
            return built_in;
        }
        match learned {
            Some(literal)
                if !mention::is_in_quotation_marks(text, hit..hit + literal.text.len()) =>
            {
                let end = hit + line::after(text, hit).len().max(literal.text.len());
                Reading::Leak(Candidate::call(&literal.id, hit..end, None, Ending::Head))
            }
            _ => built_in,
        }
    }

    /// The call whose needle is at `hit`, whether or not a sentence is about it.
    pub fn markup_at(&mut self, hit: usize) -> Option<Candidate<'a>> {
        let text = self.text;
        let has_one_of = |needles: &[&str]| {
            needles
                .iter()
                .any(|needle| line::begins_with(&text[hit..], needle))
        };
        let mut rows = dialects::marked().filter(|row| has_one_of(row.needles));
        let by_row = rows.find_map(|row| notice(row, text, hit));
        by_row.or_else(|| has_one_of(claude::TAG_NEEDLES).then(|| self.tags.read(text, hit + 1))?)
    }

    fn read_markup(&mut self, hit: usize) -> Reading<'a> {
        let text = self.text;
        let Some(candidate) = self.markup_at(hit) else {
            return Reading::Nothing;
        };
        let start = self.wrapped_start(candidate.head.start);
        let line_end = candidate.head.start + line::after(text, candidate.head.start).len();
        let end = loose_end(&candidate, &text[..line_end]);
        if candidate.anchor > line_end || !mention::is_mention(text, start, end) {
            return Reading::Leak(candidate);
        }
        if end.is_some() {
            self.tags.forget_open();
        }
        Reading::Mention {
            end: end.unwrap_or(line_end),
        }
    }

    /// Turns a candidate into findings that cover all of the leak: one for each call, if they can be parsed.
    pub fn accept(&mut self, candidate: &Candidate<'a>) -> Vec<Leak<'a>> {
        let Candidate {
            signature,
            strength,
            tool,
            ..
        } = *candidate;
        let head_start = candidate.head.start.max(self.floor);
        let unparsed = || {
            let end = loose_end(candidate, self.text).unwrap_or(self.text.len());
            vec![
                Finding {
                    signature,
                    strength,
                    range: head_start..end,
                    tool,
                }
                .into(),
            ]
        };
        if strength != Strength::Call || signature == marker::CALL_SIGNATURE {
            return unparsed();
        }
        let start = self.wrapped_start(head_start);
        let mut leaks = self.parse(candidate, start).unwrap_or_else(unparsed);
        let lead_start = self.floor + stray::lead_start(&self.text[self.floor..start]);
        leaks[0].finding.range.start = lead_start;
        let end = leaks[leaks.len() - 1].finding.range.end;
        let is_only_a_wrapper = leaks[0].calls.is_empty()
            && Tag::before(self.text, end).is_some_and(|tag| tag.opens_wrapper());
        self.floor = if is_only_a_wrapper { lead_start } else { end };
        self.tags.forget_open();
        leaks
    }

    fn parse(&self, candidate: &Candidate<'a>, start: usize) -> Option<Vec<Leak<'a>>> {
        let readable = dialects::marked().filter(|row| row.is_readable());
        let mut readings = readable.filter_map(|row| Some((row, row.parse(self.text, start)?)));
        // A row that reads the text as it stands is preferred to one that mends it.
        let is_exact = |(_, group): &(_, Vec<Parsed>)| group.iter().all(|parsed| !parsed.is_mended);
        let first = readings.next()?;
        let (row, group) = if is_exact(&first) {
            first
        } else {
            readings.find(is_exact).unwrap_or(first)
        };
        // MiniMax writes Claude's tags, and only the wrapper tells them apart.
        let signature = if candidate.signature == "minimax" {
            candidate.signature
        } else {
            row.id
        };
        let covers_head = group.last()?.range.end >= candidate.head.end;
        let leak = |parsed: Parsed| parsed.into_leak(self.text, signature, Strength::Call);
        covers_head.then(|| group.into_iter().map(leak).collect())
    }

    fn wrapped_start(&self, start: usize) -> usize {
        let wrapper = Tag::before(self.text, start)
            .filter(|tag| tag.opens_wrapper() && tag.range.start >= self.floor);
        wrapper.map_or(start, |tag| tag.range.start)
    }
}

fn notice<'a>(row: &'static Dialect, text: &'a str, hit: usize) -> Option<Candidate<'a>> {
    let sighting = row.notice(text, hit)?;
    let is_in_place = !row.needs_own_line || line::opens_at(text, sighting.head.start);
    let names_enough = match sighting.tool {
        Some(tool) => !row.needs_host_tool || tools::is_host_tool(tool),
        None => !row.needs_host_tool && !row.needs_tool,
    };
    let call = Candidate::call(row.id, sighting.head, sighting.tool, Ending::As(row));
    (is_in_place && names_enough).then_some(Candidate {
        anchor: hit,
        ..call
    })
}

/// Where `candidate` seems to end, if it does so within `text`.
fn loose_end(candidate: &Candidate, text: &str) -> Option<usize> {
    let from = candidate.head.end;
    let rest = text.get(from..)?;
    let mut end = match candidate.ending {
        Ending::Head => from,
        Ending::Repeats(word) => return Some(stray::end_of_repeats(text, from, word)),
        Ending::Closer(closer) => {
            from + memmem::find(rest.as_bytes(), closer.as_bytes())? + closer.len()
        }
        Ending::As(row) => row.loose_end(text, from)?,
    };
    while let Some(closer) = Tag::after(text, end).filter(Tag::ends_call) {
        end = closer.range.end;
    }
    Some(end)
}
