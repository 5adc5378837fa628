//! What has to go from a reply so that nothing is left to imitate.

use std::ops::Range;

use super::Finding;
use super::Strength;
use super::marker;

/// How a text block starts when the model goes on to invent the call's result.
const RESULT_OPENINGS: [&str; 7] =
    ["<function_result", "<tool_result", "<tool_response", "<result", "<output", "<system", "Human: <"];

/// Whether `finding` is markup, as opposed to a stray word or the shield's marker.
pub fn is_markup(finding: &Finding) -> bool {
    finding.strength == Strength::Call && !marker::is_marker(finding)
}

/// Whether a text block that follows a leak in the same reply is an invented result.
pub fn is_invented_result(text: &str) -> bool {
    RESULT_OPENINGS.iter().any(|opening| text.trim_start().starts_with(opening))
}

/// The parts of one text block to remove, each with the white space before it.
///
/// Markup takes the rest of its block along: an invented result cannot be told from other prose,
/// and all of that was written in the belief that the call ran.
pub fn ranges(text: &str, findings: &[Finding]) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for finding in findings {
        let start = text[..finding.range.start].trim_end().len();
        if is_markup(finding) {
            ranges.push(start..text.len());
            break;
        }
        ranges.push(start..finding.range.end);
    }
    ranges
}
