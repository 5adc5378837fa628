//! Turns cleared calls into what the mod sends the host.

use serde_json::Value;

use super::protocol::Repaired;
use crate::detect::Call;
use crate::host::call_id;
use crate::markup::call::Input;
use crate::markup::dialect::PYTHON_WORDS;
use crate::markup::{number, tools};
use crate::messages::{self, model};
use crate::repair::gates::Cleared;

pub fn calls(cleared: &Cleared, signature: &str) -> Vec<Repaired> {
    let repaired = |((call, needs_approval), id): ((&Call, bool), String)| {
        let (mut call, mut as_written, mut text_only) = (call.clone(), Input::new(), Input::new());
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
        Repaired { id, call, approval_reason: needs_approval.then(messages::approve_repaired), as_written, text_only }
    };
    cleared.calls().zip(call_id::new_ids(signature)).map(repaired).collect()
}
