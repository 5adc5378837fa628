//! The line that the shield leaves in place of a leak. Transcripts store it, so its words never change.

use super::candidate::{Candidate, Ending};
use crate::markup::finding::{Finding, Strength};
use crate::markup::line;

pub(super) const OPENING: &str = "[toolcall-recover: ";
pub const CALL_SIGNATURE: &str = "withheld";
pub const FLOOD_SIGNATURE: &str = "withheld-flood";

const UNNAMED: &str = "tool";
const CALL: &str = " call written as text, did not run";
const FLOOD: &str = "repeated word cut short, no call ran";
pub const KEPT_AS: &str = "; withheld as ";

/// The fixed parts of a marker.
pub(super) const WORDS: [&str; 4] = [OPENING, CALL, FLOOD, KEPT_AS];

/// The marker for `leak`, whose text is kept under `id`.
pub fn write(leak: &Finding, id: &str) -> String {
    if leak.strength == Strength::Call || leak.tool.is_some() {
        format!(
            "{OPENING}{}{CALL}{KEPT_AS}{id}]",
            leak.tool.unwrap_or(UNNAMED)
        )
    } else {
        format!("{OPENING}{FLOOD}{KEPT_AS}{id}]")
    }
}

pub fn is_marker(finding: &Finding) -> bool {
    matches!(finding.signature, CALL_SIGNATURE | FLOOD_SIGNATURE)
}

pub(super) fn read(text: &str, hit: usize) -> Option<Candidate<'_>> {
    let line = Some(line::after(text, hit))
        .filter(|line| line.ends_with(']') && line::opens_at(text, hit))?;
    let head = hit..hit + line.len();
    if line[OPENING.len()..].starts_with(FLOOD) {
        return Some(Candidate::suspect(FLOOD_SIGNATURE, head, Ending::Head));
    }
    let name = line::identifier(&line[OPENING.len()..])?;
    let tool = Some(name).filter(|&name| name != UNNAMED);
    line[OPENING.len() + name.len()..]
        .starts_with(CALL)
        .then(|| Candidate::call(CALL_SIGNATURE, head, tool, Ending::Head))
}
