//! Dialects that address a message to the tool: gpt-oss's Harmony, Muse Glimmer's ATEM and Inkling.

use super::claude::INVOKE;
use crate::markup::dialect::{Dialect, JSON_ARGUMENTS, JSON_CALLS};

const HARMONY: &[&str] = &["<|start|>", "<|channel|>", "to=functions."];
const CHANNEL_WORDS: &[&str] = &["commentary", "analysis", "assistant"];

#[rustfmt::skip]
pub static ROWS: [Dialect; 5] = [
    Dialect::new("harmony", HARMONY, (
        concat!(
            r"(?:<\|channel\|>analysis<\|message\|>[^<]*<\|end\|>)? (?:<\|start\|>)?(?:assistant)? (?:<\|channel\|>)?",
            // Stripped tokens and junk leave plain words where the channel and the content type belong.
            r"(?:commentary|analysis)? to=functions\.%(?:\s+[^\s<{]+){0,2}(?: <\|(?:channel|constrain)\|> \w+(?:\s+json)?)* (?:<\|message\|>)?"
        ),
        JSON_ARGUMENTS,
        r"<\|call\|>",
    )).after(CHANNEL_WORDS),
    // With no namespace before the name, only the tokens show that it is a tool's.
    Dialect::new("harmony", HARMONY, (
        concat!(
            r"(?:<\|start\|>assistant|(?:<\|start\|>assistant )?<\|channel\|>(?:commentary|analysis))\s+to=%(?:\s+\w+)?",
            r"(?: <\|(?:channel|constrain)\|> \w+(?:\s+json)?)* <\|message\|>"
        ),
        JSON_ARGUMENTS,
        r"<\|call\|>",
    )),
    Dialect::remnant("harmony", HARMONY, r"(?:assistant)? (?:commentary|analysis)? to=functions\.% \w* <\|", r"<\|call\|>")
        .after(CHANNEL_WORDS),
    Dialect::wrapped("atem", &["<|start|>", "<|message|>", "<atem:"],
        r"(?:<\|start\|>assistant )?(?:to=[\w.-]+<\|message\|>)? <atem:\w+_calls>",
        (r#"<atem:\w+\s+name="%">"#, INVOKE.1, INVOKE.2),
        r"</atem:\w+_calls>(?:<\|eo[mt]\|>)?").after(&["%", "to="]),
    Dialect::new("inkling", &["<|message_model|>", "<|content_invoke"], (
        r"(?:<\|message_model\|>)?%?<\|content_invoke_tool_json\|>",
        JSON_CALLS,
        r"<\|end_message\|>(?:<\|content_model_end_sampling\|>)?",
    )).after(&["%"]),
];
