//! Openers that are damaged, in whichever dialect.

use crate::markup::dialect::Dialect;

const OPENERS: &[&str] = &["<tool_ca", "<|tool_ca", "<｜tool", "<function_ca"];

pub static ROWS: [Dialect; 2] = [
    // The text ends inside the opener.
    Dialect::remnant(
        "wrapper",
        OPENERS,
        r"<[|｜]?(?:tool|function)[_▁]ca[\w▁]*[|｜]? $",
        "",
    ),
    // The call starts before the opener has been closed.
    Dialect::remnant(
        "wrapper",
        OPENERS,
        r#"<(?:tool|function)_calls? \[? \{ "name" : "%""#,
        r"</\w+>",
    ),
];
