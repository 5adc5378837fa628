//! Reads arguments that stand between tags. Each value stays a string, which the host converts by the tool's schema.

use super::call::{Input, insert_once};
use super::pattern::Pattern;
use super::tokens;

/// What a dialect puts around a value without meaning it.
#[derive(Clone, Copy)]
pub enum Framing {
    None,
    /// One newline at each end.
    Newlines,
    Cdata,
    /// The start of the closer, which stands before its first less-than sign.
    EndsWith(&'static str),
}

pub struct Tags {
    /// Captures the key.
    pub opener: Pattern,
    /// If it captures a key, that must be the opener's.
    closer: Pattern,
    framing: Framing,
}

impl Tags {
    pub const fn new(opener: &'static str, closer: &'static str, framing: Framing) -> Self {
        Self {
            opener: Pattern::new(opener),
            closer: Pattern::new(closer),
            framing,
        }
    }

    /// Reads every argument from `at` on, and gives them with their end.
    pub fn read(&self, text: &str, mut at: usize) -> Option<(Input, usize)> {
        let mut input = Input::new();
        while let Some(opener) = self.opener.next(text, at) {
            let rest = &text[opener.end..];
            let is_markup = |&offset: &usize| {
                self.closer.at(rest, offset).is_some()
                    || self.opener.at(rest, offset).is_some()
                    || tokens::is_at(rest, offset)
            };
            // The first markup must be the closer. Anything else gives the value a second reading.
            let length = tokens::openings(rest).find(is_markup)?;
            let closer = self
                .closer
                .at(rest, length)
                .filter(|it| it.name.is_none() || it.name == opener.name)?;
            let value = self.unframed(&rest[..length])?;
            insert_once(&mut input, opener.name?.into(), value.into())?;
            at = opener.end + closer.end;
        }
        Some((input, at))
    }

    fn unframed<'a>(&self, value: &'a str) -> Option<&'a str> {
        match (self.framing, value.strip_prefix("<![CDATA[")) {
            (Framing::Cdata, Some(inside)) => inside
                .strip_suffix("]]>")
                .filter(|inside| !inside.contains("]]>")),
            (Framing::Newlines, _) => {
                let value = value.strip_prefix('\n').unwrap_or(value);
                Some(value.strip_suffix('\n').unwrap_or(value))
            }
            (Framing::EndsWith(end), _) => value.strip_suffix(end),
            _ => Some(value),
        }
    }
}
