//! Kimi K2's tokens around JSON, and K3's around each value.

use crate::markup::dialect::{Body, Dialect, JSON_ARGUMENTS};
use crate::markup::tagged::{Framing, Tags};

const K2: &[&str] = &["<|tool_call_begin|>", "<|tool_calls_section_begin|>"];
const K2_END: &str = r"<\|\w+_end\|>";

static ARGUMENTS: Tags = Tags::new(
    r#"<\|open\|>argument key="%"(?: type="\w+")?<\|sep\|>"#,
    r"<\|close\|>argument<\|sep\|>",
    Framing::None,
);

#[rustfmt::skip]
pub static ROWS: [Dialect; 5] = [
    Dialect::wrapped("kimi", K2, r"<\|tool_calls_section_begin\|>",
        (r"<\|tool_call_begin\|> (?:functions\.)?%(?::\d+)? <\|tool_call_argument_begin\|>", JSON_ARGUMENTS, r"<\|tool_call_end\|>"),
        r"<\|tool_calls_section_end\|>"),
    Dialect::remnant("kimi", K2, r"<\|tool_call_begin\|> %(?::| <\|tool_call_argument_begin\|>)", K2_END),
    Dialect::new("kimi", &["<|tool_call_argument_begin|>"],
        (r"%?(?::\d+)?<\|tool_call_argument_begin\|>", JSON_ARGUMENTS, r"<\|tool_call_end\|>"))
        .after(&["%", "functions."]).lacking_token(),
    Dialect::remnant("kimi", K2, r"<\|tool_calls_section_begin\|>[\x20\r]*(?m:$)", "").on_own_line(),
    Dialect::wrapped("kimi", &["<|open|>", "<|close|>response"], r"(?:<\|close\|>response<\|sep\|>)? <\|open\|>tools<\|sep\|>",
        (r#"<\|open\|>call tool="%"(?: index="\d+")?<\|sep\|>"#, Body::Tagged(&ARGUMENTS), r"<\|close\|>call<\|sep\|>"),
        r"<\|close\|>tools<\|sep\|>(?:<\|close\|>message<\|sep\|>)?"),
];
