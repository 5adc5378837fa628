//! The calls that the mod adds to a reply: those that leaked, or the one with which the turn goes on.

use serde_json::Value;

use super::protocol::{AddedCall, Repaired};
use crate::detect::Call;
use crate::host::call_id;
use crate::markup::call::Input;
use crate::markup::dialect::PYTHON_WORDS;
use crate::markup::{number, tools};
use crate::messages::model;
use crate::repair::gates::Cleared;

pub fn repaired(cleared: &Cleared, signature: &str) -> Vec<Repaired> {
    let with_ids = cleared.calls().iter().zip(call_id::new_ids(signature));
    with_ids.map(|(call, id)| repaired_call(call.clone(), id, signature)).collect()
}

fn repaired_call(mut call: Call, id: String, signature: &str) -> Repaired {
    let mut as_written = Input::new();
    let mut text_only = Input::new();
    // The parser has mended these words for the built-in tools, whose arguments it knows.
    let may_mean_boolean = signature == PYTHON_WORDS && tools::built_in(&call.name).is_none();
    for (key, value) in &mut call.input {
        match value.as_str() {
            Some(word @ ("True" | "False")) if may_mean_boolean => {
                let convertible = Value::from(word.to_lowercase());
                as_written.insert(key.clone(), std::mem::replace(value, convertible));
            }
            Some(text) if number::would_be_rounded(text) => {
                text_only.insert(key.clone(), model::would_be_rounded(key).into());
            }
            _ => {}
        }
    }
    Repaired { if_unjudged: model::lacks_verdict(&call.name), added: AddedCall { id, call }, as_written, text_only }
}

/// A reply with a call never ends the turn, on any plan and in any mode, and no Stop hook hears of it. The host
/// answers that it has no such tool, so nothing runs and no permission is asked for.
pub fn go_on() -> AddedCall {
    let id = call_id::new_ids(call_id::GO_ON).next().expect("there is no end to the ids");
    AddedCall { id, call: Call { name: model::GO_ON_TOOL.into(), input: Input::new() } }
}
