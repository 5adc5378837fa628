//! Marks what a reply shows as an example: code blocks, code spans, block quotes and `pre`.

use std::ops::Range;

use memchr::memmem;
use pulldown_cmark::{Event, Parser, Tag};

use super::fences::{self, Fences};
use super::mention::OPENING_MARKS;
use crate::basics::text;
use crate::markup::line;

/// Markers further right than this are prose. The limit keeps the parser's nesting shallow.
const DEEPEST_MARKER: usize = 64;
/// Markdown is parsed this far, since the parser needs many times the text's size in memory.
const LONGEST_PARSED: usize = 4 * 1024 * 1024;
const HTML: [(&str, &str); 3] = [("<pre", "</pre>"), ("<code", "</code>"), ("<!--", "-->")];
/// Text in which a model rehearses or cites. A call there is still a leak, but it may not be meant.
const ASIDES: [(&str, &str); 4] = [
    ("<think", "</think"),
    ("<blockquote", "</blockquote"),
    ("<example", "</example"),
    ("<![CDATA[", "]]>"),
];
const QUOTATION_MARKS: [(&str, &str); 3] = [("「", "」"), ("『", "』"), ("“", "”")];

/// Whether `tag` opens something in which a call is shown or rehearsed, and not made.
pub(super) fn opens_quotation(tag: &str) -> bool {
    HTML.iter()
        .chain(&ASIDES)
        .any(|(opener, _)| tag.starts_with(opener))
}

pub struct Quoted<'a> {
    text: &'a str,
    /// Sorted and disjoint.
    ranges: Vec<Range<usize>>,
    unclosed_fence: usize,
}

impl<'a> Quoted<'a> {
    pub fn new(text: &'a str) -> Self {
        let Fences {
            closed: mut ranges,
            unclosed,
        } = fences::find(text);
        let outline = outline(&text[..text.floor_char_boundary(LONGEST_PARSED)], &ranges);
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
        let mut quoted = Self {
            text,
            ranges: merge(ranges),
            unclosed_fence: unclosed.unwrap_or(text.len()),
        };
        let elements: Vec<_> = HTML
            .iter()
            .flat_map(|(opener, closer)| quoted.elements(opener, closer))
            .collect();
        quoted.ranges = merge([quoted.ranges, elements].concat());
        quoted
    }

    /// Whether marks quote `offset`: a fence, a code span, a block quote or an element.
    pub fn is_marked(&self, offset: usize) -> bool {
        text::is_in(&self.ranges, offset)
    }

    pub fn contains(&self, offset: usize) -> bool {
        let offset = self.text.floor_char_boundary(offset);
        // A person takes any deep indent for code, even where CommonMark sees a paragraph going on.
        self.is_marked(offset) || line::indentation(line::before(self.text, offset)) >= 4
    }

    /// As [`contains`](Self::contains), but a fence that never closes quotes the rest. Suspects are held to this.
    pub fn may_contain(&self, offset: usize) -> bool {
        offset > self.unclosed_fence || self.contains(offset)
    }

    /// Whether no reading at all puts `offset` in code or a quotation. A call must meet this to be run.
    pub fn surely_excludes(&self, offset: usize) -> bool {
        if offset > LONGEST_PARSED || self.may_contain(offset) {
            return false;
        }
        let before = &self.text[..offset];
        let unquoted = |mark| {
            before
                .match_indices(mark)
                .map(|(at, _)| at)
                .filter(|&at| !self.contains(at))
        };
        let mut pairs = HTML.iter().chain(&ASIDES).chain(&QUOTATION_MARKS);
        let is_in_pair =
            pairs.any(|(opener, closer)| unquoted(*opener).last() > before.rfind(closer));
        let paragraph = before
            .rfind("\n\n")
            .max(before.rfind("\n\r\n"))
            .map_or(before, |blank| &before[blank..]);
        let is_odd = |mark| paragraph.matches(mark).count() % 2 == 1;
        let is_in_block_quote = paragraph
            .lines()
            .any(|line| line.trim_start().starts_with('>'));
        let last_word = before.split_whitespace().next_back().unwrap_or_default();
        let is_after_opening_mark =
            !last_word.is_empty() && last_word.chars().all(|c| OPENING_MARKS.contains(&c));
        let is_after_closed_fence =
            self.contains(line::skip_space_back(before, offset).saturating_sub(1));
        let is_opened = (is_odd('`') || is_after_opening_mark) && !is_after_closed_fence;
        !(is_in_pair
            || is_in_block_quote
            || is_opened
            || before.trim_end().ends_with('"') && is_odd('"'))
    }

    /// The closed HTML elements of one kind.
    fn elements(&self, opener: &str, closer: &str) -> Vec<Range<usize>> {
        let bytes = self.text.as_bytes();
        let mut elements: Vec<Range<usize>> = Vec::new();
        for start in memmem::find_iter(bytes, opener) {
            let is_longer_name = !opener.ends_with('-')
                && !self.text[start + opener.len()..].starts_with(['>', ' ']);
            if is_longer_name
                || elements.last().is_some_and(|last| start < last.end)
                || self.contains(start)
            {
                continue;
            }
            let Some(length) = memmem::find(&bytes[start..], closer.as_bytes()) else {
                break;
            };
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
    for fence in fences.iter().take_while(|fence| fence.start < text.len()) {
        bytes[fence.start..fence.end.min(text.len())]
            .iter_mut()
            .filter(|byte| **byte != b'\n')
            .for_each(|byte| *byte = b' ');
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
    let Some((first_line, _)) = text[span.clone()].split_once('\n') else {
        return span;
    };
    let is_deliberate =
        first_line.contains('<') || !first_line.trim_end().contains(' ') && first_line.is_ascii();
    if is_deliberate {
        span
    } else {
        span.start..span.start + first_line.len()
    }
}

/// The lines of a block quote that carry its marker. The others only look quoted to a parser.
fn marked_lines(text: &str, quote: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut end = quote.start;
    text[quote].split_inclusive('\n').filter_map(move |line| {
        end += line.len();
        line.trim_start()
            .starts_with('>')
            .then_some(end - line.len()..end)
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

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(text: &str) -> (bool, bool) {
        let (quoted, offset) = (Quoted::new(text), text.find('@').unwrap());
        (quoted.contains(offset), quoted.surely_excludes(offset))
    }

    #[test]
    fn code_and_block_quotes_are_quoted() {
        for text in ["```\n@\n```", "a `@` b", "> @", "    @", "<pre>\n@\n</pre>"] {
            assert_eq!(judge(text), (true, false), "{text}");
        }
    }

    #[test]
    fn a_quotation_that_never_closes_leaves_doubt() {
        for text in [
            "```\n@",
            "a `b\n@",
            "> said\n@",
            "<pre>\n@",
            "<think>\n\n@",
            "「\n@",
            "He wrote \"\n@",
            "\"\"\"\n\n@",
        ] {
            assert_eq!(judge(text), (false, false), "{text}");
        }
    }

    #[test]
    fn what_is_closed_leaves_none() {
        for text in [
            "@",
            "```\ncode\n```\n@",
            "Run `ls`.\n@",
            "<think>a</think>\n@",
            "「設定」を見ます。@",
            "> said\n\n@",
        ] {
            assert_eq!(judge(text), (false, true), "{text}");
        }
    }
}
