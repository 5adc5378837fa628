//! Labels in square brackets. Gateways write past calls that way, and the model copies them.

use crate::markup::dialect::{Body, Dialect, JSON_ARGUMENTS, JSON_CALLS};

macro_rules! label {
    ($rest:literal) => {
        concat!(
            r"\[(?i:(?:tool|function)[\x20_]?(?:call|use)|call(?:ing|ed)?(?:\x20(?:tool|function))?)[:\x20] ",
            $rest
        )
    };
}

#[rustfmt::skip]
const LABELS: &[&str] = &[
    "[Tool Call", "[Tool call", "[tool call", "[tool_call", "[Tool Use", "[Tool use", "[tool_use",
    "[Calling ", "[Called ", "[Function call", "[Function Call",
];
const TOOL_CALL: &[&str] = &["[TOOL_CALL]"];

#[rustfmt::skip]
pub static ROWS: [Dialect; 8] = [
    Dialect::new("bracketed", LABELS, (label!(r"%\("), JSON_ARGUMENTS, r"\) \]")).on_own_line(),
    Dialect::new("bracketed", LABELS, (label!(r"%\] (?i:arguments:|args:|input:)?"), JSON_ARGUMENTS, "")).on_own_line(),
    Dialect::new("bracketed", LABELS,
        (label!(r"%,?(?:\s+with)? (?i:arguments|args|input|parameters)? :?"), JSON_ARGUMENTS, r"\]")).on_own_line(),
    Dialect::new("bracketed", LABELS, (label!(""), Body::Python, r"\]")).on_own_line().naming_host_tool(),
    Dialect::remnant("bracketed", LABELS, r"\[[Tt]ool\x20[Cc]all: %(?:\][\x20\r]*(?m:$)|\] Arg.*|\(.*)", "").on_own_line(),
    Dialect::remnant("bracketed", LABELS, label!(r"%\b.*\][\x20\r]*(?m:$)"), "").on_own_line().naming_host_tool(),
    Dialect::new("bracketed", TOOL_CALL, (r"\[TOOL_CALL\]", JSON_CALLS, r"\[/TOOL_CALL\]")),
    Dialect::remnant("bracketed", TOOL_CALL, r"\[TOOL_CALL\][\x20\r]*(?m:$)", r"\[/TOOL_CALL\]").on_own_line(),
];
