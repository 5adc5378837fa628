//! Calls with no marker: bare JSON, Python style, a label. Data looks the same, so these are only suspects.

use crate::markup::call::Call;
use crate::markup::dialect::Dialect;
use crate::markup::dialects::markerless::{FENCED, ROWS};
use crate::markup::finding::{Finding, Leak, Strength};
use crate::markup::{line, tools};

pub fn is_markerless(finding: &Finding) -> bool {
    finding.strength == Strength::Suspect && ROWS.iter().any(|row| row.id == finding.signature)
}

pub fn is_fenced(finding: &Finding) -> bool {
    finding.signature == FENCED
}

/// The call that starts the line at `start` and ends a line, if it names a tool of the host.
pub(super) fn read(text: &str, start: usize) -> Option<Leak<'_>> {
    let is_in_place = |row: &&Dialect| row.id != FENCED || line::skip_space_back(text, start) == 0;
    ROWS.iter().filter(is_in_place).find_map(|row| {
        if !row.is_readable() {
            let head = row.notice(text, start)?.head;
            return Some(Finding::suspect(row.id, start..row.loose_end(text, head.end).unwrap_or(text.len())).into());
        }
        let parsed = row.parse(text, start)?.pop()?;
        let are_calls = parsed.calls.iter().all(|call| tools::is_host_tool(&call.name) && is_request(call));
        (are_calls && line::ends_at(text, parsed.range.end)).then(|| parsed.into_leak(text, row.id, Strength::Suspect))
    })
}

/// A name with no arguments is a label, and one with a JSON schema is the tool's definition.
fn is_request(call: &Call) -> bool {
    let is_schema = call.input.get("properties").is_some_and(|it| it.is_object()) && call.input.contains_key("type");
    !is_schema && (!call.input.is_empty() || call.name.starts_with(tools::MCP_PREFIX))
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
