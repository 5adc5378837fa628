//! Plans the cleaning of a running session, from the messages that the host hands the mod.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::basics::error::Result;
use crate::detect::{Detector, Place};
use crate::host::transcript::entry;
use crate::host::transcript::rewrite::PLACEHOLDER;
use crate::messages;
use crate::record::Store;
use crate::repair::plan::Plan;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LiveMessage {
    role: String,
    text: String,
    has_tools: bool,
    /// Our advice is attached to it. The host lists no such attachment, and drops it when the message is edited.
    is_advised: bool,
}

/// Gives one message a new text. An empty text drops the message.
#[derive(Serialize)]
struct LiveEdit {
    index: usize,
    text: String,
}

#[derive(Default)]
struct Cleaning {
    edits: Vec<LiveEdit>,
    /// A line about each.
    leaks: Vec<String>,
    /// Every text that changes, as it was.
    originals: Vec<String>,
}

/// The edits, and the words for the user. The original text is kept first: if that fails, nothing is cleaned.
pub fn answer(messages: &[LiveMessage], detector: &Detector) -> Result<Value> {
    let Cleaning { edits, leaks, originals } = plan(messages, detector);
    if edits.is_empty() {
        return Ok(json!({"edits": [], "text": messages::session_is_clean()}));
    }
    let id = (!originals.is_empty()).then(|| Store::locate()?.withhold(&originals.join("\n\n"))).transpose()?;
    let advice = messages.iter().filter(|message| message.is_advised || is_our_wake(message)).count();
    let summary = messages::removed(leaks.len(), advice);
    let lines = [vec![summary], leaks, Vec::from_iter(id.map(messages::cleaned_in_place))].concat();
    Ok(json!({"edits": edits, "text": lines.join("\n")}))
}

fn is_our_wake(message: &LiveMessage) -> bool {
    message.role != "assistant" && entry::is_our_wake(&message.text)
}

fn is_our_failure(message: &LiveMessage) -> bool {
    message.text == messages::model::turn_was_lost()
}

fn plan(messages: &[LiveMessage], detector: &Detector) -> Cleaning {
    let mut cleaning = Cleaning::default();
    let mut plan = Plan::default();
    for (index, message) in messages.iter().enumerate() {
        // The host gives each block as a message of its own, and thinking as one with no text.
        let is_thinking =
            |message: &LiveMessage| message.role == "assistant" && message.text.is_empty() && !message.has_tools;
        let text = if message.role != "assistant" {
            plan = Plan::default();
            is_our_wake(message).then(String::new)
        } else if is_our_failure(message)
            || entry::is_giving_up(&message.text) && messages[..index].last().is_some_and(is_our_failure)
        {
            // The host's error after ours holds the model's last answer, and would be sent once the session is rewritten.
            Some(String::new())
        } else if is_thinking(message) {
            // The API rejects signed thinking once anything before it has changed.
            (!cleaning.edits.is_empty()).then(String::new)
        } else {
            let block = plan.add_text(&message.text, Place::default(), detector);
            cleaning.leaks.extend(block.removed().map(|leak| {
                format!("  {} ({})", leak.tool.map_or_else(messages::no_tool_named, String::from), leak.signature)
            }));
            let follows_thinking = cleaning.edits.is_empty() && messages[..index].last().is_some_and(is_thinking);
            (!block.cuts.is_empty() && !message.text.is_empty()).then(|| {
                cleaning.originals.push(message.text.clone());
                Some(block.kept())
                    .filter(|kept| !kept.trim().is_empty())
                    .unwrap_or(if follows_thinking { PLACEHOLDER } else { "" }.into())
            })
        };
        let text = text.or_else(|| message.is_advised.then(|| message.text.clone()));
        cleaning.edits.extend(text.map(|text| LiveEdit { index, text }));
    }
    cleaning
}
