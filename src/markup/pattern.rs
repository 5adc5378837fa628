//! The patterns that the dialect table is written in.

use std::sync::OnceLock;

use regex_lite::Regex;

use super::line;

/// A regular expression that matches at one offset. It has two shorthands: a space stands for any white space or
/// none, and `%` for a name, which is captured. Write `\x20` for a real space.
///
/// It is compiled on first use, so a clean reply pays for none.
pub struct Pattern {
    source: &'static str,
    regex: OnceLock<Regex>,
}

pub struct Match<'a> {
    pub end: usize,
    pub name: Option<&'a str>,
}

impl Pattern {
    pub const fn new(source: &'static str) -> Self {
        Self {
            source,
            regex: OnceLock::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.source.is_empty()
    }

    fn expanded(&self) -> String {
        self.source
            .replace(' ', r"\s*")
            .replace('%', r"(-?[A-Za-z_][\w.-]*)")
    }

    /// Matches at `start`, looking no further than [`line::ahead`].
    pub fn at<'a>(&self, text: &'a str, start: usize) -> Option<Match<'a>> {
        if self.is_empty() {
            return Some(Match {
                end: start,
                name: None,
            });
        }
        let compile =
            || Regex::new(&format!("^(?:{})", self.expanded())).expect("the pattern is valid");
        let groups = self
            .regex
            .get_or_init(compile)
            .captures(line::ahead(text, start))?;
        let name = groups
            .iter()
            .skip(1)
            .flatten()
            .next()
            .map(|name| name.as_str());
        Some(Match {
            end: start + groups.get(0)?.end(),
            name,
        })
    }

    /// Matches after any white space at `offset`. A match of nothing leaves that white space alone.
    pub fn next<'a>(&self, text: &'a str, offset: usize) -> Option<Match<'a>> {
        let start = line::skip_space(text, offset);
        self.at(text, start).map(|found| {
            if found.end == start {
                Match {
                    end: offset,
                    ..found
                }
            } else {
                found
            }
        })
    }
}
