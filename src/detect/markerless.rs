//! Calls with no marker: bare JSON, Python style, a label. Data looks the same, so these are only suspects.

use memchr::{memchr_iter, memchr3};
use serde::de::IgnoredAny;

use super::{mention, quoted};
use crate::markup::call::Call;
use crate::markup::dialect::{Dialect, Parsed};
pub use crate::markup::dialects::markerless::FENCED;
use crate::markup::dialects::markerless::{BROKEN_JSON, ROWS, glued_start, may_start};
use crate::markup::finding::{Finding, Leak, MOST_FINDINGS, Strength};
use crate::markup::tag::{Tag, TagKind};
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
    memchr_iter(b'{', &text.as_bytes()[from..])
        .filter_map(move |brace| glued_start(text, from + brace))
}

/// The tag that a call at `start` stands in, unless that tag makes it a quotation or a result.
pub(super) fn opening_tag(text: &str, start: usize) -> Option<Tag<'_>> {
    let is_neutral =
        |written: &str| !quoted::opens_quotation(written) && !tokens::opens_result(written);
    Tag::before(text, start)
        .filter(|tag| tag.kind == TagKind::Opening && is_neutral(&text[tag.range.clone()]))
}

/// The markerless calls in `text` that start a line or a sentence, in order.
pub(super) fn find(text: &str, is_prose: impl Fn(usize) -> bool) -> Vec<Leak<'_>> {
    // Arguments need one of these marks, and most prose has none.
    if memchr3(b'<', b'{', b'(', text.as_bytes()).is_none() {
        return Vec::new();
    }
    let at_line_starts = line::starts(text, 0).filter(|&start| may_start(&text[start..]));
    let mut starts: Vec<_> = at_line_starts
        .chain(glued_starts(text, 0))
        .take(MOST_FINDINGS)
        .collect();
    starts.sort_unstable();
    let first_word = line::skip_space(text, 0);
    let mut calls = Vec::new();
    let mut end_of_last = 0;
    for start in starts {
        let opens_fence = start == first_word && text[start..].starts_with('`');
        if start < end_of_last || !(opens_fence || is_prose(start)) {
            continue;
        }
        let Some(call) = read(text, start) else {
            continue;
        };
        end_of_last = call.finding.range.end;
        if call.finding.strength == Strength::Call || !mention::is_taught(text, &call.finding.range)
        {
            calls.push(call);
        }
    }
    calls
}

/// The markerless calls that start at any bracket or word of `text`, whatever stands around them.
pub(super) fn anywhere(text: &str) -> impl Iterator<Item = Leak<'_>> {
    let is_in_word = |at: usize| {
        let is_letter = |c: char| c.is_ascii_alphanumeric();
        text[..at].ends_with(is_letter) && text[at..].starts_with(is_letter)
    };
    let starts = text.char_indices().map(|(at, _)| at);
    let starts = starts.filter(move |&at| !is_in_word(at) && may_start(&text[at..]));
    starts.filter_map(|start| {
        let parse = |row: &'static Dialect| {
            let parsed = row.parse(text, start)?.pop()?;
            are_requests(&parsed, text).then(|| parsed.into_leak(text, row.id, Strength::Suspect))
        };
        let by_row = |row: &'static Dialect| {
            if row.is_readable() {
                parse(row)
            } else {
                notice(row, text, start)
            }
        };
        ROWS.iter()
            .find_map(by_row)
            .or_else(|| broken_json(text, start))
    })
}

/// The call that starts at `start` and ends a line, if it names a tool of the host or has a closer.
fn read(text: &str, start: usize) -> Option<Leak<'_>> {
    let by_row = |row: &'static Dialect| {
        if row.is_readable() {
            parse(row, text, start)
        } else {
            notice(row, text, start)
        }
    };
    ROWS.iter()
        .find_map(by_row)
        .or_else(|| broken_json(text, start))
}

/// A call to a tool of the host whose JSON starts well and then breaks, most often at a quote within a value.
fn broken_json(text: &str, start: usize) -> Option<Leak<'_>> {
    let head = BROKEN_JSON.at(text, start)?;
    let tool = head.name.filter(|name| tools::is_host_tool(name))?;
    let object_start = start + text[start..].find('{')?;
    let mut values =
        serde_json::Deserializer::from_str(&text[object_start..]).into_iter::<IgnoredAny>();
    let error = values.next()?.err()?;
    let first_line = text[start..].lines().next()?.trim_end();
    let ends_in_brace = |part: &str| part.trim_end().ends_with(['}', ']']);
    let end = if ends_in_brace(first_line) {
        start + first_line.len()
    } else if error.is_eof() || ends_in_brace(text) {
        text.len()
    } else {
        return None;
    };
    let signature = if text[start..].starts_with(['{', '[']) {
        "bare-json"
    } else {
        "name-json"
    };
    Some(
        Finding {
            tool: Some(tool),
            ..Finding::suspect(signature, start..end)
        }
        .into(),
    )
}

fn notice<'a>(row: &'static Dialect, text: &'a str, start: usize) -> Option<Leak<'a>> {
    let sighting = row
        .notice(text, start)
        .filter(|it| !row.needs_host_tool || it.tool.is_some_and(tools::is_host_tool))?;
    let range = start..row.loose_end(text, sighting.head.end).unwrap_or(text.len());
    Some(
        Finding {
            tool: sighting.tool,
            ..Finding::suspect(row.id, range)
        }
        .into(),
    )
}

fn parse<'a>(row: &'static Dialect, text: &'a str, start: usize) -> Option<Leak<'a>> {
    let mut parsed = row.parse(text, start)?.pop()?;
    let has_closer = tokens::has_closer(&text[parsed.range.clone()]);
    let is_whole_reply =
        text[..start].trim().is_empty() && text[parsed.range.end..].trim().is_empty();
    parsed.is_mended |= !line::opens_at(text, start);
    take_in_tags(&mut parsed, text);
    let end = parsed.range.end;
    let is_set_apart =
        line::ends_at(text, end) || glued_starts(line::ahead(text, end - 1), 0).next() == Some(1);
    if !is_set_apart || row.id == FENCED && !is_whole_reply {
        return None;
    }
    if has_closer {
        return Some(parsed.into_leak(text, NO_OPENER, Strength::Call));
    }
    are_requests(&parsed, text).then(|| parsed.into_leak(text, row.id, Strength::Suspect))
}

/// Whether each call names a tool of the host and asks something of it.
fn are_requests(parsed: &Parsed, text: &str) -> bool {
    let written = &text[parsed.range.clone()];
    // Code has functions named `read` and `write`, so only an object may give a tool's name in another case.
    let first_mark = written.find(['{', '(']).map(|at| written.split_at(at));
    let is_object = first_mark
        .is_some_and(|(before, _)| !before.ends_with(|c: char| c.is_ascii_alphanumeric()));
    let is_tool =
        |name: &str| tools::is_host_tool(name) || is_object && tools::built_in(name).is_some();
    parsed
        .calls
        .iter()
        .all(|call| is_tool(&call.name) && is_request(call, written))
}

/// Widens a call to the tags that it stands in, whatever their name.
fn take_in_tags(parsed: &mut Parsed, text: &str) {
    let Some(opening) = opening_tag(text, parsed.range.start) else {
        return;
    };
    let closing = Tag::after(text, parsed.range.end).filter(|tag| tag.closes(opening.name));
    let end = closing.map_or(parsed.range.end, |tag| {
        tokens::skip_spare(text, tag.range.end)
    });
    if text[..end].ends_with('>') || text[end..].trim().is_empty() {
        parsed.range = opening.range.start..end;
        parsed.is_mended = true;
    }
}

/// A name with no list of arguments is a label, and one with a JSON schema is the tool's definition.
fn is_request(call: &Call, written: &str) -> bool {
    if call.input.is_empty() {
        let has_empty_list = ["{}", "{ }", "()"]
            .iter()
            .any(|list| written.contains(list));
        return call.name.starts_with(tools::MCP_PREFIX)
            || has_empty_list && tools::needs_no_arguments(&call.name);
    }
    !objects::is_schema(&call.input.clone().into())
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
