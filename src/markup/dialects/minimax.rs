//! MiniMax M3, which puts a token before every tag. M2 only wraps Claude's tags, so `claude` reads it.

use crate::markup::dialect::{Body, Dialect};
use crate::markup::tagged::{Framing, Tags};

const M3: &[&str] = &["]<]minimax[>["];

static KEY_TAGS: Tags = Tags::new(
    r"\]<\]minimax\[>\[<%>",
    r"<\]minimax\[>\[</%>",
    Framing::EndsWith("]"),
);

pub static ROWS: [Dialect; 2] = [
    Dialect::wrapped(
        "minimax",
        M3,
        r"\]<\]minimax\[>\[<tool_call>",
        (
            r#"\]<\]minimax\[>\[<invoke\s+name="%">"#,
            Body::Tagged(&KEY_TAGS),
            r"\]<\]minimax\[>\[</invoke>",
        ),
        r"\]<\]minimax\[>\[</tool_call>",
    ),
    Dialect::remnant("minimax", M3, r"\]<\]minimax\[>\[</?\w", r"</tool_call>"),
];
