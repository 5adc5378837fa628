//! The one pass over the text: where does any needle start?

use aho_corasick::automaton::Automaton;
use aho_corasick::nfa::noncontiguous::NFA;
use aho_corasick::{Input, MatchKind, packed};

use super::Literal;
use super::marker;
use super::signatures::{STRAY_WORDS, markup_needles};

/// Chosen for the time to build it, since the hook builds one to read one reply.
enum Engine {
    Simd(packed::Searcher),
    /// For more needles than the SIMD searcher takes, or a processor without SIMD.
    Automaton(Box<NFA>),
}

pub struct Search {
    engine: Engine,
    learned: Vec<Literal>,
}

impl Search {
    pub fn new(mut learned: Vec<Literal>) -> Self {
        learned.retain(|literal| !literal.text.is_empty());
        let mut needles: Vec<&str> = markup_needles().collect();
        needles.push(marker::OPENING);
        needles.extend(STRAY_WORDS);
        needles.extend(learned.iter().map(|literal| literal.text.as_str()));
        let engine = packed::Searcher::new(&needles).map(Engine::Simd).unwrap_or_else(|| {
            let automaton = NFA::builder().match_kind(MatchKind::LeftmostFirst).dense_depth(1).build(&needles);
            Engine::Automaton(Box::new(automaton.expect("an automaton holds gigabytes of needles")))
        });
        Self { engine, learned }
    }

    pub fn learned(&self) -> &[Literal] {
        &self.learned
    }

    /// The first offset at or after `from` where a needle starts.
    pub fn next(&self, text: &str, from: usize) -> Option<usize> {
        let found = match &self.engine {
            Engine::Simd(searcher) => searcher.find_in(text, (from..text.len()).into()),
            Engine::Automaton(automaton) => {
                automaton.try_find(&Input::new(text).range(from..)).expect("an unanchored search cannot fail")
            }
        };
        found.map(|hit| hit.start())
    }
}
