//! Matches a row of the dialect table at a hit.

use super::shape::Candidate;
use super::signatures::{Dialect, Preamble};
use crate::markup::line;

pub fn read<'a>(dialect: &Dialect, text: &'a str, hit: usize) -> Option<Candidate<'a>> {
    let needle = dialect.needles.iter().find(|&needle| text[hit..].starts_with(needle))?;
    let from = hit + needle.len();
    let (end, tool) = dialect.follows.iter().find_map(|template| follow(template, text, hit, from))?;
    let (start, tool_before) = preamble(&dialect.preamble, text, hit);
    let tool = tool.or(tool_before).or_else(|| json_name(line::ahead(text, end)));
    let tool = tool.map(|tool| tool.strip_prefix("functions.").unwrap_or(tool));
    Some(Candidate { anchor: hit, ..Candidate::call(dialect.id, start..end, tool, dialect.ending) })
}

/// Matches `template` at `from`. Gives where it ends, which is before any JSON, and the tool.
pub fn follow<'a>(template: &str, text: &'a str, hit: usize, from: usize) -> Option<(usize, Option<&'a str>)> {
    let (mut at, mut tool) = (from, None);
    for symbol in template.chars() {
        let rest = &text[at..];
        match symbol {
            '^' => line::opens_at(text, hit).then_some(())?,
            '$' => line::ends_at(text, at).then_some(())?,
            '{' => rest.strip_prefix('{')?.trim_start().starts_with(['"', '\'', '}']).then_some(())?,
            ' ' => at = line::skip_space(text, at),
            '~' => at += line::identifier(rest)?.len(),
            '%' => at += tool.insert(line::identifier(rest)?).len(),
            literal => at += rest.starts_with(literal).then_some(literal.len_utf8())?,
        }
    }
    Some((at, tool))
}

/// Where the call begins, and the tool if it is named there.
fn preamble<'a>(preamble: &Preamble, text: &'a str, hit: usize) -> (usize, Option<&'a str>) {
    let before = line::before(text, hit);
    let line_start = hit - before.len();
    match preamble {
        Preamble::None => (hit, None),
        Preamble::ToolName => {
            let unnumbered = before.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(':').unwrap_or(before);
            let tool = line::last_identifier(unnumbered);
            (tool.map_or(hit, |tool| line_start + unnumbered.len() - tool.len()), tool)
        }
        Preamble::AnyOf(pieces) => {
            let mut rest = before;
            while let Some(shorter) = pieces.iter().find_map(|piece| rest.trim_end().strip_suffix(piece)) {
                rest = shorter;
            }
            (line_start + rest.len(), None)
        }
    }
}

/// The tool in a JSON call whose first key is `name`.
fn json_name(json: &str) -> Option<&str> {
    follow("\"name\" : \"%\"", json.strip_prefix('{')?.trim_start(), 0, 0)?.1
}
