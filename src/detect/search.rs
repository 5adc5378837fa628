//! Finds the places in a text at which a needle starts.

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};

use super::marker;
use super::stray::STRAY_WORDS;
use crate::markup::dialects;

/// A literal that a user taught: a call wherever it stands unquoted.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(default)]
pub struct Literal {
    pub id: String,
    pub text: String,
}

pub struct Search {
    /// The learned literals come first, so one of them wins over a built-in needle at the same place.
    needles: AhoCorasick,
    learned: Vec<Literal>,
}

pub struct Hit<'a> {
    pub start: usize,
    /// The learned literal that starts here, if one does.
    pub learned: Option<&'a Literal>,
}

impl Search {
    pub fn new(mut learned: Vec<Literal>) -> Self {
        learned.retain(|literal| !literal.text.is_empty());
        let built_in = dialects::needles()
            .chain([marker::OPENING])
            .chain(STRAY_WORDS.iter().copied());
        let mut prefixes: Vec<&[u8]> = built_in.map(telling_prefix).collect();
        prefixes.sort_unstable();
        prefixes.dedup();
        let taught = learned.iter().map(|literal| literal.text.as_bytes());
        let needles = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostFirst)
            // This kind is the quickest to build, and the hook builds it to read one reply.
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .build(taught.chain(prefixes))
            .expect("an automaton holds gigabytes of needles");
        Self { needles, learned }
    }

    pub fn learned(&self) -> &[Literal] {
        &self.learned
    }

    pub fn next_hit(&self, text: &str, from: usize) -> Option<Hit<'_>> {
        let found = self.needles.find(Input::new(text).range(from..))?;
        Some(Hit {
            start: found.start(),
            learned: self.learned.get(found.pattern().as_usize()),
        })
    }
}

/// Prose seldom has the first bytes of a needle that starts with a mark, and many needles share them. With few
/// needles, the library searches with SIMD.
fn telling_prefix(needle: &str) -> &[u8] {
    const LENGTH: usize = 4;
    let starts_with_mark = needle.starts_with(|c: char| c.is_ascii_punctuation());
    if starts_with_mark {
        &needle.as_bytes()[..LENGTH]
    } else {
        needle.as_bytes()
    }
}
