//! Text with the shape of a leak, before it is known to be unquoted and how far it reaches.

use std::ops::Range;

use crate::markup::dialect::Dialect;
use crate::markup::finding::Strength;

#[derive(Clone)]
pub struct Candidate<'a> {
    pub signature: &'a str,
    pub strength: Strength,
    /// The part that has been matched.
    pub head: Range<usize>,
    /// The offset that decides whether it is quoted.
    pub anchor: usize,
    pub tool: Option<&'a str>,
    pub ending: Ending,
}

/// Where a candidate ends. One whose ending never comes runs to the end of the text.
#[derive(Clone, Copy)]
pub enum Ending {
    /// With the part that was matched.
    Head,
    /// With this text.
    Closer(&'static str),
    /// Where a call in this dialect would.
    As(&'static Dialect),
    /// With the last repeat of this word.
    Repeats(&'static str),
}

impl<'a> Candidate<'a> {
    pub fn call(
        signature: &'a str,
        head: Range<usize>,
        tool: Option<&'a str>,
        ending: Ending,
    ) -> Self {
        Self {
            signature,
            strength: Strength::Call,
            anchor: head.start,
            head,
            tool,
            ending,
        }
    }

    pub fn suspect(signature: &'a str, head: Range<usize>, ending: Ending) -> Self {
        Self {
            strength: Strength::Suspect,
            ..Self::call(signature, head, None, ending)
        }
    }
}
