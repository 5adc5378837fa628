//! Pairs code fences as a person reads them, which is not how CommonMark does.
//!
//! A fence counts wherever it stands: under an HTML line, or in a list with its body flush left.
//! One that never closes quotes nothing.

use std::ops::Range;

use crate::markup::line;

/// Unclosed fences to look past. Each costs another pass over the rest.
const MOST_UNCLOSED: usize = 16;
/// Later ones are ignored, which bounds the memory.
const MOST_FENCE_LINES: usize = 1 << 20;

/// A line that could open or close a fence.
struct Fence<'a> {
    /// The backticks or tildes.
    marks: Range<usize>,
    symbol: char,
    column: usize,
    quote_depth: usize,
    info: &'a str,
    /// It is glued to the end of a line of code, so it can only close.
    follows_code: bool,
}

impl<'a> Fence<'a> {
    fn read(line: &'a str, offset: usize) -> Option<Self> {
        let line = line.trim_end();
        let mut rest = line.trim_start();
        while let Some(inner) = rest
            .strip_prefix('>')
            .or_else(|| line::strip_list_marker(rest))
        {
            rest = inner.trim_start();
        }
        let margin = &line[..line.len() - rest.len()];
        rest = after_introduction(rest).unwrap_or(rest);
        let code = rest.trim_end_matches('`');
        let follows_code =
            !rest.starts_with(['`', '~']) && !code.contains('`') && !code.ends_with(' ');
        if follows_code {
            rest = &rest[code.len()..];
        }
        let symbol = rest.chars().next().filter(|c| matches!(c, '`' | '~'))?;
        let info = rest.trim_start_matches(symbol);
        let marks = offset + line.len() - rest.len()..offset + line.len() - info.len();
        let column = line::indentation(margin) + margin.trim_start().len();
        let quote_depth = margin.matches('>').count();
        (marks.len() >= 3).then_some(Self {
            marks,
            symbol,
            column,
            quote_depth,
            info: info.trim(),
            follows_code,
        })
    }

    fn can_open(&self) -> bool {
        let is_code_span = self.symbol == '`' && self.info.contains('`');
        !self.follows_code && !is_code_span
    }

    fn matches(&self, opener: &Self) -> bool {
        self.symbol == opener.symbol
            && self.marks.len() >= opener.marks.len()
            && self.quote_depth == opener.quote_depth
            && self.column < opener.column + 4
    }

    /// Whether it is bare, or has the next sentence glued to it.
    fn can_close(&self) -> bool {
        let starts_sentence = self
            .info
            .starts_with(|c: char| c.is_uppercase() || !c.is_ascii());
        self.info.is_empty() || starts_sentence && line::ends_sentence_or_lead_in(self.info)
    }

    /// Whether its language is one in which a person would show another fence.
    fn may_hold_fences(&self) -> bool {
        let language = self
            .info
            .split(' ')
            .next()
            .unwrap_or_default()
            .to_ascii_lowercase();
        matches!(
            &*language,
            "" | "markdown" | "md" | "mdx" | "text" | "txt" | "plaintext" | "xml" | "html" | "diff"
        )
    }
}

/// The opener in a line such as "Like this: ```xml".
fn after_introduction(line: &str) -> Option<&str> {
    let (words, opener) = line.split_at(line.find('`')?);
    let language = opener.trim_start_matches('`');
    let names_language =
        !language.is_empty() && language.bytes().all(|byte| byte.is_ascii_lowercase());
    (names_language && line::ends_sentence_or_lead_in(words)).then_some(opener)
}

fn fence_lines(text: &str) -> Vec<Fence<'_>> {
    let mut offset = 0;
    let read = |line| {
        let start = offset;
        offset += str::len(line);
        Fence::read(line, start)
    };
    text.split_inclusive('\n')
        .filter_map(read)
        .take(MOST_FENCE_LINES)
        .collect()
}

#[derive(Default)]
pub struct Fences {
    /// In order, each with its marks.
    pub closed: Vec<Range<usize>>,
    /// Where the first fence that never closes starts.
    pub unclosed: Option<usize>,
}

pub fn find(text: &str) -> Fences {
    let lines = fence_lines(text);
    let mut fences = Fences::default();
    let mut rest = &lines[..];
    for _ in 0..=MOST_UNCLOSED {
        let Some(unclosed) = pair(rest, &mut fences.closed) else {
            break;
        };
        fences.unclosed.get_or_insert(rest[unclosed].marks.start);
        rest = &rest[unclosed + 1..];
    }
    fences
}

/// Adds pairs to `ranges`. Gives the index of an opener that nothing closes, if there is one.
fn pair(fences: &[Fence], ranges: &mut Vec<Range<usize>>) -> Option<usize> {
    let mut open: Option<usize> = None;
    let (mut holds_fence, mut last_held_fence) = (false, false);
    for (index, fence) in fences.iter().enumerate() {
        let Some(opener) = open.map(|open| &fences[open]) else {
            open = fence.can_open().then_some(index);
            continue;
        };
        if !fence.matches(opener) {
            continue;
        }
        if fence.can_close() {
            ranges.push(opener.marks.start..fence.marks.end);
            (open, last_held_fence) = (None, std::mem::take(&mut holds_fence));
        } else if opener.may_hold_fences() {
            holds_fence = true;
        } else if fence.can_open() {
            // A second block starts, so the first was never closed.
            open = Some(index);
        }
    }
    // A spare closer belongs to a block that an inner fence of the same length cut short.
    let spare = &fences[open?];
    if let Some(last) = ranges
        .last_mut()
        .filter(|_| last_held_fence && spare.info.is_empty())
    {
        last.end = spare.marks.end;
    }
    open
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fence_closes_only_on_its_own_kind_and_length() {
        let text = "````md\n```\ninner\n```\n````\n\n~~~\nnever closed\n```";
        let fences = find(text);
        assert_eq!(
            fences
                .closed
                .iter()
                .map(|range| &text[range.clone()])
                .collect::<Vec<_>>(),
            [&text[..25]]
        );
        assert_eq!(fences.unclosed, text.find('~'));
    }
}
