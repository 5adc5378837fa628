//! A call that has been parsed.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{line, tokens, tools};

pub type Input = Map<String, Value>;

/// A tool's name and its arguments, exactly as they were written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Call {
    pub name: String,
    pub input: Input,
}

impl Call {
    /// Refuses a name that is no identifier, and a value that holds call markup.
    pub(super) fn new(name: &str, input: Input) -> Option<Self> {
        let call = Self {
            name: tool_name(name)?.into(),
            input,
        };
        let is_plain = call.texts().iter().all(|text| tokens::find(text).is_none());
        is_plain.then_some(call)
    }

    /// Reads Python's `True`, `False` and `None` where a built-in tool takes no text, and says whether there was one.
    /// The host's tools take no null, so an argument that is `None` is left out.
    pub(super) fn read_python_words(&mut self) -> bool {
        let written = self.input.clone();
        self.input.retain(|key, value| {
            match value
                .as_str()
                .filter(|_| tools::takes_no_text(&self.name, key))
            {
                Some(word @ ("True" | "False")) => {
                    *value = Value::Bool(word == "True");
                    true
                }
                word => word != Some("None"),
            }
        });
        self.input != written
    }

    /// Every string in the arguments, however deep.
    fn texts(&self) -> Vec<&str> {
        let mut pending: Vec<&Value> = self.input.values().collect();
        let mut texts = Vec::new();
        while let Some(value) = pending.pop() {
            match value {
                Value::String(text) => texts.push(text.as_str()),
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => pending.extend(fields.values()),
                _ => {}
            }
        }
        texts
    }
}

/// `written` without the namespace that some dialects add, if it is a plain identifier.
pub fn tool_name(written: &str) -> Option<&str> {
    const NAMESPACES: [&str; 5] = ["functions", "function", "tools", "tool", "default_api"];
    let in_namespace = written
        .split_once(['.', ':'])
        .filter(|(space, _)| NAMESPACES.contains(space));
    // A gateway may turn the punctuation of Kimi's `functions.Read:1` into underscores.
    let numbered = written
        .strip_prefix("functions_")
        .and_then(|rest| rest.rsplit_once('_'));
    let unnumbered = numbered
        .filter(|(_, number)| number.parse::<u32>().is_ok())
        .map(|(name, _)| name);
    let name = in_namespace
        .map(|(_, name)| name)
        .or(unnumbered)
        .unwrap_or(written);
    line::identifier(name).filter(|&identifier| identifier == name)
}

/// Adds an argument, unless it was given before.
pub(super) fn insert_once(input: &mut Input, key: String, value: Value) -> Option<()> {
    input.insert(key, value).is_none().then_some(())
}
