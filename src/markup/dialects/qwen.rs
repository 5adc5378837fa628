//! The `function=` tags of Qwen3-Coder and Seed-OSS, and Functionary's, which hold JSON.

use crate::markup::dialect::{Body, Dialect, JSON_ARGUMENTS};
use crate::markup::tagged::{Framing, Tags};

const NEEDLES: &[&str] = &["<function=", "<tool_call>", "<seed:"];
const OPENER: &str = r"<(?:\w+[:_])?tool_call>";
const CLOSER: &str = r"</(?:\w+[:_])?tool_call>";

static PARAMETERS: Tags = Tags::new("<parameter=%>", "</parameter>", Framing::Newlines);

pub static ROWS: [Dialect; 4] = [
    Dialect::wrapped("qwen", NEEDLES, OPENER, ("<function=%>", Body::Tagged(&PARAMETERS), "</function>"), CLOSER),
    Dialect::wrapped("qwen", NEEDLES, OPENER, ("<function=%>", JSON_ARGUMENTS, "</function>"), CLOSER),
    Dialect::remnant("qwen", &["<function="], r"<function=%>(?:[\x20\r]*(?m:$)| <parameter)", "</function>")
        .on_own_line(),
    Dialect::remnant("qwen", &["<parameter="], r"<parameter=[\w.-]+>", "</parameter>").on_own_line(),
];
