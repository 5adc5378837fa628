//! The leaked calls, as the mod adds them to a reply.

use serde_json::Value;

use super::verdict::Repaired;
use crate::detect::Call;
use crate::host::call_id;
use crate::markup::call::Input;
use crate::markup::dialect::PYTHON_WORDS;
use crate::markup::{number, tools};
use crate::messages::model;
use crate::repair::gates::Cleared;

pub fn repaired(cleared: &Cleared, signature: &str, serial: u64) -> Vec<Repaired> {
    let repaired = |(position, call): (usize, &Call)| Repaired {
        follows_denied_call: cleared.follows_denied_call(position),
        ..repaired_call(
            call.clone(),
            call_id::new(signature, serial + position as u64),
            signature,
        )
    };
    cleared.calls().iter().enumerate().map(repaired).collect()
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
    let if_unjudged = model::lacks_verdict(&call.name);
    Repaired {
        id,
        call,
        follows_denied_call: false,
        if_unjudged,
        as_written,
        text_only,
    }
}
