//! What has to go from a text block so that nothing is left for the model to imitate.

use std::ops::Range;

use super::{flood, invented, marker, markerless, stray};
use crate::markup::finding::{Finding, Strength};
use crate::markup::tokens;

/// Whether `finding` is markup, as opposed to a suspect or the shield's marker.
pub fn is_markup(finding: &Finding) -> bool {
    finding.strength == Strength::Call && !marker::is_marker(finding)
}

/// Whether text that follows a leak in the same reply is an invented result.
pub fn is_invented_result(text: &str) -> bool {
    tokens::opens_result(text)
}

/// Whether the rest of the block goes with `finding`.
///
/// An invented result cannot be told from other prose, and all of that was written in the belief that the call ran.
pub(crate) fn takes_the_rest(finding: &Finding, text: &str) -> bool {
    let ends_text = text[finding.range.end..]
        .split_whitespace()
        .next()
        .is_none();
    is_markup(finding)
        || finding.signature == stray::SIGNATURE && ends_text
        || markerless::is_markerless(finding) && !markerless::is_fenced(finding)
        || finding.signature == invented::SIGNATURE
        || finding.signature == flood::SIGNATURE
            && text[finding.range.end..]
                .split_whitespace()
                .nth(1)
                .is_none()
}

/// The parts of one text block to remove, each with the white space before it.
pub fn ranges(text: &str, findings: &[Finding]) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for finding in findings
        .iter()
        .filter(|finding| !markerless::is_fenced(finding))
    {
        let start = text[..finding.range.start].trim_end().len();
        if takes_the_rest(finding, text) {
            ranges.push(start..text.len());
            break;
        }
        ranges.push(start..finding.range.end);
    }
    ranges
}
