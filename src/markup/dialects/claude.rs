//! Claude's own tags, and the dialects that copy them. Telling them from ordinary XML takes `detect::invoke`.

use crate::markup::dialect::{Body, Dialect};
use crate::markup::tagged::{Framing, Tags};

/// Where one of these tags can be noticed, even with its bracket missing.
#[rustfmt::skip]
pub const TAG_NEEDLES: &[&str] = &[
    "<invoke", ":invoke", "invoke name=", "invoke>", "<parameter", ":parameter", "parameter>",
    "function_calls>", "tool_call>", "tool_calls>",
];

pub static PARAMETERS: Tags =
    Tags::new(r#"<(?:\w+:)?parameter\s+name = ["']%["'] >"#, r"</(?:\w+:)?parameter>", Framing::None);
static PARAMS: Tags = Tags::new(r#"<param\s+name = ["']%["'] >"#, "</param>", Framing::Cdata);

pub const INVOKE: (&str, Body, &str) =
    (r#"<(?:\w+:)?invoke\s+name = ["']%["'] >"#, Body::Tagged(&PARAMETERS), r"</(?:\w+:)?invoke>");

pub static ROWS: [Dialect; 3] = [
    Dialect::wrapped(
        "invoke",
        &[],
        r"<(?:\w+[:_])?(?:function|tool)_calls?>",
        INVOKE,
        r"</(?:\w+[:_])?(?:function|tool)_calls?>",
    ),
    Dialect::new(
        "minicpm",
        &["<function "],
        (r#"<function\s+name = ["']%["'] >"#, Body::Tagged(&PARAMS), "</function>"),
    ),
    // Some servers lose the spaces, or leave the tokenizer's letter for one.
    Dialect::remnant("minicpm", &["<functionname", "<functionĠ"], r#"<functionĠ?name="%">"#, "</function>"),
];
