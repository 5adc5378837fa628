//! A call that was written as text and has yet to be made, and how to know it when it is.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::aim::{self, Argument};
use super::reply::PlacedLeak;
use crate::basics::text;
use crate::markup::call::Input;
use crate::markup::tools;

/// Stands for the tool of a call that names none. A call to any tool will do for it.
pub const ANY_TOOL: &str = "*";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Awaited {
    pub tool: String,
    /// The arguments that say what it is aimed at, as far as they were written.
    aim: Vec<HashedArgument>,
    /// Tells the replies of one incident apart. The first has 0.
    pub reply: usize,
    /// It may have run or may be no call: its tool was aimed at something else, or it passed as text.
    pub is_doubtful: bool,
}

/// Tells an argument again without holding its value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct HashedArgument {
    /// If it is not known, any argument will do.
    name: Option<String>,
    hash: String,
    /// Set if only this many bytes of the value are known.
    prefix: Option<usize>,
}

impl Awaited {
    pub fn call_to(tool: &str) -> Self {
        Self {
            tool: tool.into(),
            ..Self::default()
        }
    }

    /// One for each call of the leak that names its tool.
    pub fn all_in(placed: &PlacedLeak) -> Vec<Self> {
        let hashed = |Argument {
                          name,
                          value,
                          is_whole,
                      }| HashedArgument {
            name,
            hash: text::fingerprint(&value),
            prefix: (!is_whole).then_some(value.len()),
        };
        let awaited = |(tool, aim): (&str, Vec<_>)| Self {
            aim: aim.into_iter().map(hashed).collect(),
            ..Self::call_to(tool)
        };
        aim::of_leak(placed).into_iter().map(awaited).collect()
    }

    pub fn in_reply(self, reply: usize) -> Self {
        Self { reply, ..self }
    }

    pub fn has_aim(&self) -> bool {
        self.aim.iter().any(|argument| argument.prefix != Some(0))
    }

    pub fn is_for(&self, tool: &str) -> bool {
        self.tool == ANY_TOOL || tools::is_same(&self.tool, tool)
    }

    pub fn is_same_call(&self, other: &Self) -> bool {
        tools::is_same(&self.tool, &other.tool)
            && self.aim.len() == other.aim.len()
            && self.aim.iter().all(|argument| other.aim.contains(argument))
    }

    pub fn is_made_by(&self, tool: &str, input: &Input) -> bool {
        let is_given = |argument: &HashedArgument| {
            input
                .iter()
                .any(|(name, value)| argument.matches(name, value))
        };
        self.is_for(tool) && self.aim.iter().all(is_given)
    }

    /// Orders calls by how much is known of them.
    fn precision(&self) -> (usize, usize) {
        let shortest = self
            .aim
            .iter()
            .map(|argument| argument.prefix.unwrap_or(usize::MAX))
            .min();
        (self.aim.len(), shortest.unwrap_or(0))
    }
}

impl HashedArgument {
    fn matches(&self, name: &str, value: &Value) -> bool {
        let has_value = || {
            let value = aim::as_text(value);
            value
                .get(..self.prefix.unwrap_or(value.len()))
                .is_some_and(|known| text::fingerprint(known) == self.hash)
        };
        self.name.as_ref().is_none_or(|own| own == name) && has_value()
    }
}

/// Takes in a call to `tool`. It clears one leak of each reply, since a later reply is a further try at the same work.
/// Where it clears none, it casts doubt on those to the same tool.
pub fn strike_off(awaited: &mut Vec<Awaited>, tool: &str, is_it: impl Fn(&Awaited) -> bool) {
    let mut replies: Vec<_> = awaited.iter().map(|call| call.reply).collect();
    replies.dedup();
    for reply in replies {
        let matching = awaited
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, call)| call.reply == reply && is_it(call));
        if let Some((position, _)) = matching.max_by_key(|(_, call)| call.precision()) {
            awaited.remove(position);
        } else {
            let alike = awaited
                .iter_mut()
                .filter(|call| call.reply == reply && call.is_for(tool));
            alike.for_each(|call| call.is_doubtful = true);
        }
    }
}
