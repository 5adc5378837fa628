//! Finds where a needle may start, with SIMD where the processor has it.

use aho_corasick::automaton::Automaton;
use aho_corasick::nfa::noncontiguous::NFA;
use aho_corasick::{Input, MatchKind, packed};
use memchr::memchr_iter;

use super::stray::STRAY_WORDS;
use super::{invented, marker};
use crate::markup::{dialects, tools};

/// The SIMD searcher looks at this many bytes of a needle, and slows down with the number of needles.
const PREFIX: usize = 4;
const NEEDLES_PER_ENGINE: usize = 64;

/// A literal that a user taught: a call wherever it stands unquoted.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(default)]
pub struct Literal {
    pub id: String,
    pub text: String,
}

/// All are quick to build, which matters because the hook builds them to read one reply.
enum Engine {
    Simd(packed::Searcher),
    /// For a processor without SIMD.
    Automaton(Box<NFA>),
    /// For needles that start with a less-than sign, which is quicker to find alone. They are sorted.
    Tags(Vec<[u8; PREFIX]>),
}

impl Engine {
    fn new(needles: &[&[u8]]) -> Self {
        packed::Searcher::new(needles).map(Self::Simd).unwrap_or_else(|| {
            let automaton = NFA::builder().match_kind(MatchKind::LeftmostFirst).dense_depth(1).build(needles);
            Self::Automaton(Box::new(automaton.expect("an automaton holds gigabytes of needles")))
        })
    }

    fn find(&self, text: &str, from: usize) -> Option<usize> {
        let found = match self {
            Self::Simd(searcher) => searcher.find_in(text, (from..text.len()).into()),
            Self::Automaton(automaton) => {
                automaton.try_find(&Input::new(text).range(from..)).expect("an unanchored search cannot fail")
            }
            Self::Tags(prefixes) => {
                let is_needle = |bytes: &[u8]| bytes.first_chunk().is_some_and(|it| prefixes.binary_search(it).is_ok());
                let rest = &text.as_bytes()[from..];
                return memchr_iter(b'<', rest).find(|&at| is_needle(&rest[at..])).map(|at| from + at);
            }
        };
        found.map(|hit| hit.start())
    }
}

pub struct Search {
    engines: Vec<Engine>,
    /// How many of `engines`, counted from the end, look for the learned literals.
    taught_engines: usize,
    learned: Vec<Literal>,
}

impl Search {
    pub fn new(mut learned: Vec<Literal>) -> Self {
        learned.retain(|literal| !literal.text.is_empty());
        let signs = [marker::OPENING, tools::MCP_PREFIX].into_iter().chain(invented::needles());
        let built_in = distinct(dialects::needles().chain(signs).chain(STRAY_WORDS.iter().copied()));
        let (tags, words): (Vec<_>, Vec<_>) = built_in.into_iter().partition(|needle| needle[0] == b'<');
        let tags = Engine::Tags(tags.into_iter().filter_map(|tag| tag.first_chunk().copied()).collect());
        let taught = distinct(learned.iter().map(|literal| literal.text.as_str()));
        let others = words.chunks(NEEDLES_PER_ENGINE).chain(taught.chunks(NEEDLES_PER_ENGINE)).map(Engine::new);
        let taught_engines = taught.chunks(NEEDLES_PER_ENGINE).len();
        Self { engines: [tags].into_iter().chain(others).collect(), taught_engines, learned }
    }

    pub fn learned(&self) -> &[Literal] {
        &self.learned
    }

    pub fn hits<'a>(&'a self, text: &'a str, may_have_tags: bool) -> Hits<'a> {
        let engines = self.engines.iter().filter(|engine| may_have_tags || !matches!(engine, Engine::Tags(_)));
        Hits { search: self, text, next: engines.map(|engine| (engine, engine.find(text, 0))).collect() }
    }
}

/// Shortens each needle that starts with a mark to its prefix, which many share and prose seldom has.
fn distinct<'a>(needles: impl Iterator<Item = &'a str>) -> Vec<&'a [u8]> {
    let shorten = |needle: &'a str| match needle.as_bytes() {
        marked @ [first, ..] if first.is_ascii_punctuation() => &marked[..marked.len().min(PREFIX)],
        word => word,
    };
    let mut needles: Vec<_> = needles.map(shorten).collect();
    needles.sort_unstable();
    needles.dedup();
    needles
}

/// The search of one text. It keeps each engine's next hit, so no engine reads a byte twice.
pub struct Hits<'a> {
    search: &'a Search,
    text: &'a str,
    next: Vec<(&'a Engine, Option<usize>)>,
}

impl<'a> Hits<'a> {
    pub fn next_from(&mut self, from: usize) -> Option<usize> {
        for (engine, hit) in self.next.iter_mut().filter(|(_, hit)| hit.is_some_and(|hit| hit < from)) {
            *hit = engine.find(self.text, from);
        }
        self.next.iter().filter_map(|(_, hit)| *hit).min()
    }

    /// The learned literals that may start at the latest hit. Most hits are built-in words, where none can.
    pub fn learned_at(&self, hit: usize) -> &'a [Literal] {
        let mut taught = self.next.iter().rev().take(self.search.taught_engines);
        if taught.any(|(_, next)| *next == Some(hit)) { self.search.learned() } else { &[] }
    }
}
