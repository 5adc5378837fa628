//! Llama's tokens, and the other dialects that put Python calls between markers.

use crate::markup::dialect::{Body, Dialect, JSON_CALLS};

const LFM: &[&str] = &["<|tool_call_start|>"];
const PYTHON_TAG: &[&str] = &["<|python_tag|>"];
const END_OF_MESSAGE: &str = r"(?:<\|eo[mt]_id\|>)?";

pub static ROWS: [Dialect; 6] = [
    Dialect::new(
        "llama",
        PYTHON_TAG,
        (r"<\|python_tag\|>", JSON_CALLS, END_OF_MESSAGE),
    ),
    Dialect::new(
        "llama",
        PYTHON_TAG,
        (r"<\|python_tag\|>", Body::Python, END_OF_MESSAGE),
    ),
    Dialect::new(
        "llama",
        &["<|python_start|>"],
        (r"<\|python_start\|>", Body::Python, r"<\|python_end\|>"),
    ),
    Dialect::new(
        "lfm",
        LFM,
        (
            r"<\|tool_call_start\|>",
            Body::Python,
            r"<\|tool_call_end\|>",
        ),
    ),
    Dialect::new(
        "lfm",
        LFM,
        (r"<\|tool_call_start\|>", JSON_CALLS, r"<\|tool_call_end\|>"),
    ),
    Dialect::new(
        "olmo",
        &["<function_calls>"],
        ("<function_calls>", Body::Python, "</function_calls>"),
    ),
];
