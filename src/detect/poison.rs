//! What has to go from a text block so that nothing is left for the model to imitate.

use std::ops::Range;

use super::{flood, invented, marker, markerless, stray};
use crate::markup::finding::{Finding, Strength};
use crate::markup::tag::Tag;
use crate::markup::tokens;

/// Whether `finding` is markup, as opposed to a suspect or the shield's marker.
pub fn is_markup(finding: &Finding) -> bool {
    finding.strength == Strength::Call && !marker::is_marker(finding)
}

/// Whether the model wrote `finding` as a call, with or without a marker.
pub fn is_call(finding: &Finding) -> bool {
    is_markup(finding) || markerless::is_markerless(finding)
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

/// The parts of one text block to remove, each with the white space before it. The prose after a finding that
/// `is_example` stays.
pub fn ranges(
    text: &str,
    findings: &[Finding],
    is_example: impl Fn(&Finding) -> bool,
) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for finding in findings {
        let floor = ranges.last().map_or(0, |last| last.end);
        if markerless::is_fenced(finding) || finding.range.end <= floor {
            continue;
        }
        let start = text[..finding.range.start].trim_end().len().max(floor);
        let end = match takes_the_rest(finding, text) {
            true if is_example(finding) => start_of_prose(text, finding.range.end),
            true => text.len(),
            false => finding.range.end,
        };
        ranges.push(start..end);
    }
    ranges
}

/// Where prose goes on after a call that ends at `offset`. An invented result with no closing tag has no known end.
fn start_of_prose(text: &str, mut offset: usize) -> usize {
    while is_invented_result(&text[offset..]) {
        let closer = Tag::after(text, offset).map(|tag| format!("</{}{}>", tag.prefix, tag.name));
        let length = closer.and_then(|closer| Some(text[offset..].find(&closer)? + closer.len()));
        offset = length.map_or(text.len(), |length| offset + length);
    }
    if text[offset..].trim().is_empty() {
        text.len()
    } else {
        offset
    }
}
