//! The `function=` tags of Qwen3-Coder and Seed-OSS, and Functionary's, which hold JSON.

use crate::markup::dialect::{Body, Dialect, JSON_ARGUMENTS};
use crate::markup::tagged::{Framing, Tags};

const NEEDLES: &[&str] = &["<function=", "<tool_call>", "<seed:"];
const OPENER: &str = r"<(?:\w+[:_])?tool_call>";
const CLOSER: &str = r"</(?:\w+[:_])?tool_call>";

static PARAMETERS: Tags = Tags::new("<parameter=%>", "</parameter>", Framing::Newlines);

/// Seed-OSS writes no newline around a value, so one that is there belongs to the value.
static SEED_PARAMETERS: Tags = Tags::new("<parameter=%>", "</parameter>", Framing::None);

#[rustfmt::skip]
pub static ROWS: [Dialect; 6] = [
    Dialect::wrapped("qwen", NEEDLES, "<seed:tool_call>",
        ("<function=%>", Body::Tagged(&SEED_PARAMETERS), "</function>"), "</seed:tool_call>").only_wrapped(),
    Dialect::wrapped("qwen", NEEDLES, OPENER, ("<function=%>", Body::Tagged(&PARAMETERS), "</function>"), CLOSER),
    Dialect::wrapped("qwen", NEEDLES, OPENER, ("<function=%>", JSON_ARGUMENTS, "</function>"), CLOSER),
    // Llama 3.1 has this tag too, and breaks it in many ways.
    Dialect::new("qwen", &["<function=", "<function>", "<function/"],
        (r"<function[=>/]%(?:</function>|[>,=])? \(?", JSON_ARGUMENTS, r"\)? >? (?:</function>)?")).lacking_token(),
    Dialect::remnant("qwen", &["<function="], r"<function=%>(?:[\x20\r]*(?m:$)| <parameter)", "</function>")
        .on_own_line(),
    Dialect::remnant("qwen", &["<parameter="], r"<parameter=[\w.-]+>", "</parameter>").on_own_line(),
];
