//! Marks what a reply shows as an example: code blocks, code spans, block quotes and `pre`.

use std::ops::Range;

use memchr::memmem;
use pulldown_cmark::{Event, Parser, Tag};

use super::fences;
use crate::markup::line;

/// Markers further right than this are prose. The limit keeps the parser's nesting shallow.
const DEEPEST_MARKER: usize = 64;

pub struct Quoted<'a> {
    text: &'a str,
    /// Sorted and disjoint.
    ranges: Vec<Range<usize>>,
}

impl<'a> Quoted<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut ranges = fences::closed(text);
        let outline = outline(text, &ranges);
        let mut quote_end = 0;
        for (event, range) in Parser::new(&outline).into_offset_iter() {
            match event {
                Event::Code(_) => ranges.push(deliberate_part(text, range)),
                Event::Start(Tag::BlockQuote(_)) if range.start >= quote_end => {
                    quote_end = range.end;
                    ranges.extend(marked_lines(text, range));
                }
                _ => {}
            }
        }
        let mut quoted = Self { text, ranges: merge(ranges) };
        let html = [("<pre", "</pre>"), ("<code", "</code>"), ("<!--", "-->")];
        let elements: Vec<_> = html.iter().flat_map(|(opener, closer)| quoted.elements(opener, closer)).collect();
        quoted.ranges = merge([quoted.ranges, elements].concat());
        quoted
    }

    pub fn contains(&self, offset: usize) -> bool {
        let next = self.ranges.partition_point(|range| range.end <= offset);
        // A person takes any deep indent for code, even where CommonMark sees a paragraph going on.
        self.ranges.get(next).is_some_and(|range| range.start <= offset)
            || line::indentation(line::before(self.text, offset)) >= 4
    }

    /// The closed HTML elements of one kind.
    fn elements(&self, opener: &str, closer: &str) -> Vec<Range<usize>> {
        let bytes = self.text.as_bytes();
        let mut elements: Vec<Range<usize>> = Vec::new();
        for start in memmem::find_iter(bytes, opener) {
            let is_longer_name = !opener.ends_with('-') && !self.text[start + opener.len()..].starts_with(['>', ' ']);
            if is_longer_name || elements.last().is_some_and(|last| start < last.end) || self.contains(start) {
                continue;
            }
            let Some(length) = memmem::find(&bytes[start..], closer.as_bytes()) else { break };
            elements.push(start..start + length + closer.len());
        }
        elements
    }
}

/// `text` with only the Markdown left that the parser is asked about, every offset unchanged.
///
/// Fences are paired already. Tags would start HTML blocks, which hide the code spans within.
fn outline(text: &str, fences: &[Range<usize>]) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for fence in fences {
        bytes[fence.clone()].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    for line in bytes.split_mut(|&byte| byte == b'\n') {
        let runs = line.chunk_by_mut(|a, b| a == b);
        let mut column = 0;
        for run in runs {
            let is_shallow = column + run.len() <= DEEPEST_MARKER;
            match run[0] {
                b'`' if run.len() < 3 => {}
                // An unpaired fence must not open a block, but three backticks in a sentence are a span.
                b'`' if column >= 4 => {}
                b' ' | b'\t' | b'\r' | b'\\' => {}
                b'*' if is_shallow => run.fill(b'-'),
                b'>' | b'-' | b'+' | b'#' | b'.' | b')' | b'0'..=b'9' if is_shallow => {}
                _ => run.fill(b'x'),
            }
            column += run.len();
        }
    }
    String::from_utf8(bytes).expect("only ASCII is left")
}

/// A span that starts in mid-sentence and runs over lines comes from two stray backticks.
fn deliberate_part(text: &str, span: Range<usize>) -> Range<usize> {
    let Some((first_line, _)) = text[span.clone()].split_once('\n') else { return span };
    let is_deliberate = first_line.contains('<') || !first_line.trim_end().contains(' ') && first_line.is_ascii();
    if is_deliberate { span } else { span.start..span.start + first_line.len() }
}

/// The lines of a block quote that carry its marker. The others only look quoted to a parser.
fn marked_lines(text: &str, quote: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut end = quote.start;
    text[quote].split_inclusive('\n').filter_map(move |line| {
        end += line.len();
        line.trim_start().starts_with('>').then_some(end - line.len()..end)
    })
}

fn merge(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    ranges
}
