//! Gemma 4, FunctionGemma, and the Python of Gemma 3 and Gemini.

use crate::markup::dialect::{Body, Dialect};
use crate::markup::literal::Notation;

const GEMMA_4: &[&str] = &["<|tool_call>"];
const FUNCTION_GEMMA: &[&str] = &["<start_function_call>"];

#[rustfmt::skip]
pub static ROWS: [Dialect; 7] = [
    Dialect::new("gemma", GEMMA_4,
        (r"<\|tool_call> (?:call)?:%", Body::Arguments(Notation::Gemma("<|\"|>")), r"<tool_call\|>")),
    Dialect::remnant("gemma", GEMMA_4, r"<\|tool_call> (?:call)?:%", r"<tool_call\|>"),
    Dialect::new("gemma", FUNCTION_GEMMA,
        ("<start_function_call> call:%", Body::Arguments(Notation::Gemma("<escape>")), "<end_function_call>")),
    Dialect::remnant("gemma", FUNCTION_GEMMA, "<start_function_call> call:%", "<end_function_call>"),
    Dialect::new("tool-code", &["<tool_code>"], ("<tool_code>", Body::Python, "</tool_code>")),
    Dialect::remnant("gemini", &[":default_api:"], r"\w*:default_api:%[{(]", r"[})][\x20\r]*(?m:$)").after(&["%"]),
    Dialect::remnant("gemini", &["(default_api."], r"print\(default_api\.%\(", r"\)\)").after(&["print"]).on_own_line(),
];
