//! Calls with no marker: bare JSON, Python style, a label. Data looks the same, so these are only suspects.

use memchr::memchr_iter;

use super::quoted;
use crate::markup::call::Call;
use crate::markup::dialect::{Dialect, Parsed};
use crate::markup::dialects::markerless::{FENCED, ROWS, glued_start};
use crate::markup::finding::{Finding, Leak, Strength};
use crate::markup::tag::{Kind, Tag};
use crate::markup::{line, objects, tokens, tools};

/// A call whose opener is missing and whose closer is not. The closer marks it, so it is no mere suspect.
const NO_OPENER: &str = "no-opener";

pub fn is_markerless(finding: &Finding) -> bool {
    finding.strength == Strength::Suspect && ROWS.iter().any(|row| row.id == finding.signature)
}

pub fn is_fenced(finding: &Finding) -> bool {
    finding.signature == FENCED
}

/// The offsets in mid-line, from `from` on, at which a call may start.
pub(super) fn glued_starts(text: &str, from: usize) -> impl Iterator<Item = usize> {
    memchr_iter(b'{', &text.as_bytes()[from..]).filter_map(move |brace| glued_start(text, from + brace))
}

/// The tag that a call at `start` stands in, unless that tag makes it a quotation or a result.
pub(super) fn opening_tag(text: &str, start: usize) -> Option<Tag<'_>> {
    let is_neutral = |written: &str| !quoted::opens_quotation(written) && !tokens::opens_result(written);
    Tag::before(text, start).filter(|tag| tag.kind == Kind::Opening && is_neutral(&text[tag.range.clone()]))
}

/// The call that starts at `start` and ends a line, if it names a tool of the host or has a closer.
pub(super) fn read(text: &str, start: usize) -> Option<Leak<'_>> {
    ROWS.iter().find_map(|row| if row.is_readable() { parse(row, text, start) } else { notice(row, text, start) })
}

fn notice<'a>(row: &'static Dialect, text: &'a str, start: usize) -> Option<Leak<'a>> {
    let sighting =
        row.notice(text, start).filter(|it| !row.needs_host_tool || it.tool.is_some_and(tools::is_host_tool))?;
    let range = start..row.loose_end(text, sighting.head.end).unwrap_or(text.len());
    Some(Finding { tool: sighting.tool, ..Finding::suspect(row.id, range) }.into())
}

fn parse<'a>(row: &'static Dialect, text: &'a str, start: usize) -> Option<Leak<'a>> {
    let mut parsed = row.parse(text, start)?.pop()?;
    let has_closer = tokens::has_closer(&text[parsed.range.clone()]);
    let is_whole_reply = text[..start].trim().is_empty() && text[parsed.range.end..].trim().is_empty();
    parsed.is_mended |= !line::opens_at(text, start);
    take_in_tags(&mut parsed, text);
    let end = parsed.range.end;
    let is_set_apart = line::ends_at(text, end) || glued_starts(line::ahead(text, end - 1), 0).next() == Some(1);
    if !is_set_apart || row.id == FENCED && !is_whole_reply {
        return None;
    }
    if has_closer {
        return Some(parsed.into_leak(text, NO_OPENER, Strength::Call));
    }
    // Code has functions named `read` and `write`, so only an object may give a tool's name in another case.
    let is_object = text[start..].trim_start_matches('[').trim_start().starts_with('{');
    let is_tool = |name: &str| tools::is_host_tool(name) || is_object && tools::built_in(name).is_some();
    let are_calls = parsed.calls.iter().all(|call| is_tool(&call.name) && is_request(call));
    are_calls.then(|| parsed.into_leak(text, row.id, Strength::Suspect))
}

/// Widens a call to the tags that it stands in, whatever their name.
fn take_in_tags(parsed: &mut Parsed, text: &str) {
    let Some(opening) = opening_tag(text, parsed.range.start) else { return };
    let closing = Tag::after(text, parsed.range.end).filter(|tag| tag.closes(opening.name));
    let end = closing.map_or(parsed.range.end, |tag| tokens::skip_spare(text, tag.range.end));
    if text[..end].ends_with('>') || text[end..].trim().is_empty() {
        parsed.range = opening.range.start..end;
        parsed.is_mended = true;
    }
}

/// A name with no arguments is a label, and one with a JSON schema is the tool's definition.
fn is_request(call: &Call) -> bool {
    let has_arguments = !call.input.is_empty() || call.name.starts_with(tools::MCP_PREFIX);
    has_arguments && !objects::is_schema(&call.input.clone().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_request_to_a_tool_of_the_host_counts() {
        assert!(read(r#"{"name": "Read", "arguments": {"file_path": "a"}}"#, 0).is_some());
        let data = [
            r#"{"name": "Ada", "arguments": {"file_path": "a"}}"#,
            r#"{"name": "Read"}"#,
            r#"{"name": "Read", "parameters": {"type": "object", "properties": {}}}"#,
            r#"Read(file_path="a") opens a file."#,
        ];
        for text in data {
            assert_eq!(read(text, 0), None, "{text}");
        }
    }
}
