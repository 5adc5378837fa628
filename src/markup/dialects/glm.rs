//! The `arg_key` and `arg_value` tags of GLM and Hunyuan.

use crate::markup::dialect::{Body, Dialect};
use crate::markup::tagged::{Framing, Tags};

static PAIRS: Tags = Tags::new(
    r"<arg_key(?::\w+)?>%</arg_key(?::\w+)?> <arg_value(?::\w+)?>",
    r"</arg_value(?::\w+)?>",
    Framing::None,
);

#[rustfmt::skip]
pub static ROWS: [Dialect; 5] = [
    Dialect::wrapped("hunyuan", &["<tool_call"], r"<tool_calls(?::\w+)?>",
        (r"<tool_call(?::\w+)?> % <tool_sep(?::\w+)?>", Body::Tagged(&PAIRS), r"</tool_call(?::\w+)?>"),
        r"</tool_calls(?::\w+)?>"),
    Dialect::new("glm", &["<tool_call>"], ("<tool_call> %", Body::Tagged(&PAIRS), "</tool_call>")),
    Dialect::new("glm", &["<arg_key>"], ("%", Body::Tagged(&PAIRS), "</tool_call>"))
        .after(&["%\n", "%"]).lacking_token(),
    Dialect::remnant("glm", &["<tool_call>"], "<tool_call> % </?arg_key>", "</tool_call>"),
    Dialect::remnant("glm", &["<arg_key>"], r"<arg_key>[\w.-]+</arg_key> <arg_value>", "</arg_value>"),
];
