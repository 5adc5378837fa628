//! A call that has been parsed.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{line, tokens};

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
        let call = Self { name: tool_name(name)?.into(), input };
        let is_plain = call.texts().iter().all(|(_, text)| tokens::find(text).is_none());
        is_plain.then_some(call)
    }

    /// Every string in the arguments, however deep, with the key that it stands under.
    pub(crate) fn texts(&self) -> Vec<(&str, &str)> {
        let mut pending: Vec<(&String, &Value)> = self.input.iter().collect();
        let mut texts = Vec::new();
        while let Some((key, value)) = pending.pop() {
            match value {
                Value::String(text) => texts.push((key.as_str(), text.as_str())),
                Value::Array(items) => pending.extend(items.iter().map(|item| (key, item))),
                Value::Object(fields) => pending.extend(fields),
                _ => {}
            }
        }
        texts
    }
}

/// `written` without the namespace that some dialects add, if it is a plain identifier.
pub fn tool_name(written: &str) -> Option<&str> {
    let name = ["functions.", "default_api."].iter().find_map(|prefix| written.strip_prefix(prefix)).unwrap_or(written);
    line::identifier(name).filter(|&identifier| identifier == name)
}

/// Adds an argument, unless it was given before.
pub(super) fn insert_once(input: &mut Input, key: String, value: Value) -> Option<()> {
    input.insert(key, value).is_none().then_some(())
}
