//! Mistral's bracketed tokens.

use crate::markup::dialect::{Dialect, JSON_ARGUMENTS, JSON_CALLS};

const TOOL_CALLS: &[&str] = &["[TOOL_CALLS]"];

pub static ROWS: [Dialect; 4] = [
    Dialect::new("mistral", TOOL_CALLS, (r"\[TOOL_CALLS\]", JSON_CALLS, "")),
    Dialect::new(
        "mistral",
        TOOL_CALLS,
        (
            r"\[TOOL_CALLS\] %(?:\[CALL_ID\]\w+)?(?:\[ARGS\])?",
            JSON_ARGUMENTS,
            "",
        ),
    ),
    Dialect::new("mistral", &["[ARGS]"], (r"%?\[ARGS\]", JSON_ARGUMENTS, "")).after(&["%"]),
    Dialect::remnant("mistral", TOOL_CALLS, r"\[TOOL_CALLS\] %\[CALL_ID\]", r"\}"),
];
