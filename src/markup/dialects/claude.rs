//! Claude's own tags, and the dialects that copy them. Telling them from ordinary XML takes `detect::invoke`.

use crate::markup::dialect::{Body, Dialect};
use crate::markup::tagged::{Framing, Tags};

/// Where one of these tags can be noticed, even with its bracket missing.
#[rustfmt::skip]
pub const TAG_NEEDLES: &[&str] = &[
    "<invoke", ":invoke", "invoke name=", "invoke>", "<parameter", ":parameter", "parameter>",
    "function_calls>", "tool_call>", "tool_calls>", " calls>",
];

/// The signatures of Claude's own calls, and of what is left of one.
pub const SIGNATURES: [&str; 4] = ["invoke", "parameter", "closers", "wrapper"];

pub static PARAMETERS: Tags = Tags::new(
    r#"<(?:\w+:)?parameter\s+name = ["']%["'] >"#,
    r"</(?:\w+:)?parameter>",
    Framing::None,
);
/// DeepSeek's, once a server has stripped their token.
static TYPED_PARAMETERS: Tags = Tags::new(
    r#"<parameter\s+name="%" string="\w+">"#,
    "</parameter>",
    Framing::None,
);
static PARAMS: Tags = Tags::new(r#"<param\s+name = ["']%["'] >"#, "</param>", Framing::Cdata);

pub const INVOKE: (&str, Body, &str) = (
    r#"<(?:\w+:)?invoke\s+name = ["']%["'] >"#,
    Body::Tagged(&PARAMETERS),
    r"</(?:\w+:)?invoke>",
);

/// In pieces, because a model that reads this file must not meet the real prefix.
pub const PREFIX: &str = concat!("ant", "ml:");
const GLUED_NAME: &str = concat!(
    r"\w+:(?:(Bash|PowerShell|Read|Write|Edit|Grep|Glob|Agent|Skill|WebFetch|WebSearch|NotebookEdit)|[A-Z]|mcp__)",
    r"[\w-]*(?::|\r?\n\w+:).*"
);

const OPENER: &str = r"<(?:\w+[:_])?(?:function|tool)_calls?>";
const CLOSER: &str = r"</(?:\w+[:_])?(?:function|tool)_calls?>";

pub static ROWS: [Dialect; 5] = [
    Dialect::wrapped("invoke", &[], OPENER, INVOKE, CLOSER),
    Dialect::wrapped(
        "deepseek",
        &[],
        OPENER,
        (INVOKE.0, Body::Tagged(&TYPED_PARAMETERS), INVOKE.2),
        CLOSER,
    )
    .lacking_token(),
    // The tags are gone, and their prefix is glued to the tool's name, as that is to its first argument.
    Dialect::remnant("invoke", &[PREFIX], GLUED_NAME, "").on_own_line(),
    Dialect::new(
        "minicpm",
        &["<function "],
        (
            r#"<function\s+name = ["']%["'] >"#,
            Body::Tagged(&PARAMS),
            "</function>",
        ),
    ),
    // Some servers lose the spaces, or leave the tokenizer's letter for one.
    Dialect::remnant(
        "minicpm",
        &["<functionname", "<functionĠ"],
        r#"<functionĠ?name="%">"#,
        "</function>",
    ),
];
