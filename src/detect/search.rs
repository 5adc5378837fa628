//! The one pass over the text: where does any needle start?

use aho_corasick::automaton::Automaton;
use aho_corasick::nfa::noncontiguous::NFA;
use aho_corasick::{Input, MatchKind};

use super::signatures::{STRAY_WORDS, markup_needles};
use super::{Literal, marker};

pub struct Search {
    // The automaton that is cheapest to build, since the hook builds one to read one reply.
    // Its SIMD prefilter does nearly all the searching.
    automaton: NFA,
    learned: Vec<Literal>,
}

impl Search {
    pub fn new(mut learned: Vec<Literal>) -> Self {
        learned.retain(|literal| !literal.text.is_empty());
        let mut needles: Vec<&str> = markup_needles().collect();
        needles.push(marker::OPENING);
        needles.extend(STRAY_WORDS);
        needles.extend(learned.iter().map(|literal| literal.text.as_str()));
        let automaton = NFA::builder()
            .match_kind(MatchKind::LeftmostFirst)
            .dense_depth(1)
            .build(needles)
            .expect("an automaton holds gigabytes of needles");
        Self { automaton, learned }
    }

    pub fn learned(&self) -> &[Literal] {
        &self.learned
    }

    /// The first offset at or after `from` where a needle starts.
    pub fn next(&self, text: &str, from: usize) -> Option<usize> {
        let found = self.automaton.try_find(&Input::new(text).range(from..));
        found.expect("an unanchored search cannot fail").map(|hit| hit.start())
    }
}
