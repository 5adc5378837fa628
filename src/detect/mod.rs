//! Text in, findings out. Pure: no I/O, and nothing imported from the rest of the crate.
//!
//! `search` finds needles, `shape` tells a call from a mention or ordinary XML, and `quoted` drops
//! what is shown as an example. Every step does bounded work per hit, so the whole is linear.

mod defuse;
mod dialect;
mod fences;
mod invoke;
pub mod marker;
mod mention;
pub mod poison;
mod quoted;
mod search;
mod shape;
mod signatures;
mod stray;
pub mod stream;

use std::cell::LazyCell;
use std::ops::Range;

use serde::{Deserialize, Serialize};

pub(crate) use crate::markup::line::identifier;
pub use defuse::defuse;
pub(crate) use fences::closed as closed_fences;
use quoted::Quoted;
use search::Search;
use shape::{Reading, Shapes};
pub(crate) use signatures::TELLTALE;

/// How sure a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Strength {
    /// A stray word with no markup.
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

/// A literal that a user taught: a call wherever it stands unquoted.
#[derive(Clone, Debug)]
pub struct Literal {
    pub id: String,
    pub text: String,
}

/// The built-in signatures, and any learned ones.
///
/// ```
/// let detector = toolcall_recover::detect::Detector::default();
/// assert_eq!(detector.find("Opening it.\n\ncourt")[0].signature, "stray-word");
/// assert!(detector.find("The court is closed.").is_empty());
/// ```
pub struct Detector {
    search: Search,
}

impl Default for Detector {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}

impl Detector {
    pub fn new(learned: Vec<Literal>) -> Self {
        Self { search: Search::new(learned) }
    }

    /// Every leak in `text`, in order and not overlapping.
    pub fn find<'a>(&'a self, text: &'a str) -> Vec<Finding<'a>> {
        let quoted = LazyCell::new(|| Quoted::new(text));
        let mut shapes = Shapes::new(text);
        let mut findings = Vec::new();
        let mut from = 0;
        while let Some(hit) = self.search.next(text, from) {
            from = hit + 1;
            match shapes.read(hit, self.search.learned()) {
                Reading::Nothing => {}
                Reading::Mention { end } => from = from.max(end),
                Reading::Leak(candidate) if quoted.contains(candidate.anchor) => {}
                Reading::Leak(candidate) => {
                    let finding = shapes.accept(&candidate);
                    from = from.max(finding.range.end);
                    append(&mut findings, finding, text);
                }
            }
        }
        findings
    }
}

/// The finding that speaks for a reply: its first call, or else its first suspect.
pub fn gravest<'f, 'a>(findings: &'f [Finding<'a>]) -> Option<&'f Finding<'a>> {
    findings.iter().find(|finding| finding.strength == Strength::Call).or(findings.first())
}

/// Adds a finding, joining the pieces of one call: a stray word, a wrapper, further arguments.
fn append<'a>(findings: &mut Vec<Finding<'a>>, mut new: Finding<'a>, text: &str) {
    while let Some(last) = findings.pop_if(|last| last.range.end > new.range.start) {
        new.range.start = new.range.start.min(last.range.start);
    }
    match findings.last_mut() {
        Some(last)
            if new.tool.is_none()
                && last.signature == new.signature
                && text[last.range.end..new.range.start].trim().is_empty() =>
        {
            last.range.end = new.range.end;
        }
        _ => findings.push(new),
    }
}
