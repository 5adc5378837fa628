//! A call that was written as text and has yet to be made, and how to know it when it is.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::reply::PlacedLeak;
use crate::basics::text;
use crate::markup::call::Input;
use crate::markup::{tools, values};

/// Stands for the tool of a call that names none. A call to any tool will do for it.
pub const ANY_TOOL: &str = "*";
/// How much of a broken call is searched for its first value.
const LONGEST_HEAD: usize = 4096;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Awaited {
    pub tool: String,
    pub first_value: Option<HashedValue>,
    /// It may have run or may be no call: its tool was called with another first value, or it passed as text.
    pub is_doubtful: bool,
}

/// Tells a value again without holding it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HashedValue {
    hash: String,
    /// Set if only this many bytes of the value are known.
    prefix: Option<usize>,
}

impl Awaited {
    pub fn call_to(tool: &str) -> Self {
        Self { tool: tool.into(), ..Self::default() }
    }

    /// One for each call of the leak that names its tool.
    pub fn all_in(placed: &PlacedLeak) -> Vec<Self> {
        let awaited = |tool: &str, first_value| Self { first_value, ..Self::call_to(tool) };
        if let (Some(tool), []) = (placed.leak.finding.tool, &placed.leak.calls[..]) {
            let start = first_value(placed);
            return vec![awaited(tool, start.map(|it| HashedValue { hash: hash(&it), prefix: Some(it.len()) }))];
        }
        let whole = |value: &Value| HashedValue { hash: hash(&as_text(value)), prefix: None };
        placed.leak.calls.iter().map(|call| awaited(&call.name, call.input.values().next().map(whole))).collect()
    }

    pub fn is_for(&self, tool: &str) -> bool {
        self.tool == ANY_TOOL || tools::is_same(&self.tool, tool)
    }

    /// A real call may give its arguments in another order, so any of them can be the first value.
    pub fn is_made_by(&self, tool: &str, input: &Input) -> bool {
        let has_value = |first: &HashedValue| input.values().any(|value| first.matches(&as_text(value)));
        self.is_for(tool) && self.first_value.as_ref().is_none_or(has_value)
    }
}

impl HashedValue {
    fn matches(&self, value: &str) -> bool {
        value.get(..self.prefix.unwrap_or(value.len())).is_some_and(|known| hash(known) == self.hash)
    }
}

/// What a leaked call was aimed at, in a few words for the user.
pub fn target(placed: &PlacedLeak) -> Option<String> {
    first_value(placed).map(|value| as_target(&value))
}

/// The same for a real call.
pub fn target_of(input: &Input) -> Option<String> {
    input.values().next().map(|value| as_target(&as_text(value)))
}

fn as_target(value: &str) -> String {
    const LONGEST: usize = 80;
    text::shortened(&text::one_line(&value[..value.floor_char_boundary(LONGEST_HEAD)]), LONGEST)
}

/// The first value of a leak, as far as it was written and can be read.
fn first_value(placed: &PlacedLeak) -> Option<String> {
    if let Some(call) = placed.leak.calls.first() {
        return call.input.values().next().map(as_text);
    }
    let written = placed.written();
    let head = &written[..written.floor_char_boundary(LONGEST_HEAD)];
    let tool = Vec::from_iter(placed.leak.finding.tool);
    let value = values::find(head, &tool).next()?;
    // An escape may be cut off, a lone brace may be the call's own, and a tag may be a closer that is broken.
    let doubtful_marks: &[char] = if value.is_escaped { &['\\', '}'] } else { &['<'] };
    let certain = head[value.range].split(doubtful_marks).next()?.trim();
    Some(certain.to_owned()).filter(|it| !it.is_empty())
}

/// A value between tags is text, and the same value in a real call may have any type.
fn as_text(value: &Value) -> String {
    let Some(text) = value.as_str() else { return value.to_string() };
    let structure = serde_json::from_str::<Value>(text).ok().filter(|it| it.is_object() || it.is_array());
    structure.map_or_else(|| text.trim().to_owned(), |it| it.to_string())
}

fn hash(value: &str) -> String {
    text::fingerprint(value)
}
