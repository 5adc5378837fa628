//! What the detector reports.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::call::Call;

/// The search of one text ends here, which bounds its memory.
pub const MOST_FINDINGS: usize = 100_000;

/// How sure a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Strength {
    /// A sign that a healthy reply could also show: a stray word, a flood, a markerless call or an invented turn.
    Suspect,
    /// Markup in the shape of a call.
    Call,
}

/// One leak.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding<'a> {
    /// The stable id of the signature that matched.
    pub signature: &'a str,
    pub strength: Strength,
    /// Byte offsets of the leak, its stray word included.
    pub range: Range<usize>,
    /// The tool's name. It is always a plain identifier, so it is safe to show to a model.
    pub tool: Option<&'a str>,
}

/// A finding, with the calls that it spells out.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Leak<'a> {
    pub finding: Finding<'a>,
    /// Empty unless the text has exactly one reading.
    pub calls: Vec<Call>,
    pub(crate) is_mended: bool,
    /// It ends the thinking of a reply that holds nothing else.
    pub(crate) is_in_thinking: bool,
}

impl Leak<'_> {
    /// Whether the calls are misspelt, in a way that still leaves every name and value with one reading.
    pub fn is_mended(&self) -> bool {
        self.is_mended && !self.calls.is_empty()
    }
}

impl<'a> From<Finding<'a>> for Leak<'a> {
    fn from(finding: Finding<'a>) -> Self {
        Self {
            finding,
            calls: Vec::new(),
            is_mended: false,
            is_in_thinking: false,
        }
    }
}

impl<'a> Finding<'a> {
    pub(crate) fn suspect(signature: &'a str, range: Range<usize>) -> Self {
        Self {
            signature,
            strength: Strength::Suspect,
            range,
            tool: None,
        }
    }
}

/// The finding that speaks for a reply: its first call, or else its first suspect.
pub fn gravest<'f, 'a>(findings: &'f [Finding<'a>]) -> Option<&'f Finding<'a>> {
    findings
        .iter()
        .find(|finding| finding.strength == Strength::Call)
        .or(findings.first())
}
