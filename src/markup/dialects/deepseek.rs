//! DeepSeek's tokens (V3, V3.1) and DSML tags (V3.2, V4), and Step 3, which borrows the tokens.

use super::claude::{INVOKE, PARAMETERS};
use crate::markup::dialect::{Body, Dialect, JSON_ARGUMENTS};
use crate::markup::tagged::{Framing, Tags};

/// A DSML tag. Gateways double its bars, make them ASCII or space them out.
macro_rules! dsml {
    ($bracket:literal, $rest:literal) => {
        concat!($bracket, r" [|｜]+ DSML [|｜]+ ", $rest)
    };
}

const DSML: &[&str] = &["<｜DSML", "<｜｜DSML", "<|DSML", "<||DSML", "< | DSML"];
const DSML_OPENER: &str = dsml!("<", r"(?:\w*calls|tool_use)>");
const DSML_CLOSER: &str = dsml!("</", r"(?:\w*calls|tool_use)>");
const DSML_INVOKE: &str = dsml!("<", r#"invoke\s+name="%" >"#);
const DSML_TAIL: &str = dsml!("</", "invoke>");
static DSML_TAGS: Tags = Tags::new(
    dsml!("<", r#"parameter\s+name="%"(?: string="\w+")? >"#),
    dsml!("</", "parameter>"),
    Framing::None,
);

const TOKENS: &[&str] = &["<｜tool▁call", "<|tool▁call"];
const OPENER: &str = "<[|｜]tool▁calls▁begin[|｜]>";
const TAIL: &str = "<[|｜]tool▁call▁end[|｜]>";
const CLOSER: &str = "<[|｜]tool▁calls▁end[|｜]>";

#[rustfmt::skip]
pub static ROWS: [Dialect; 15] = [
    Dialect::wrapped("deepseek", DSML, DSML_OPENER, (DSML_INVOKE, Body::Tagged(&DSML_TAGS), DSML_TAIL), DSML_CLOSER),
    Dialect::wrapped("deepseek", DSML, DSML_OPENER, (DSML_INVOKE, JSON_ARGUMENTS, DSML_TAIL), DSML_CLOSER),
    Dialect::wrapped("deepseek", DSML, DSML_OPENER,
        (dsml!("<", r#"invoke\s+name="%""#), Body::Tagged(&DSML_TAGS), "/>"), DSML_CLOSER),
    Dialect::wrapped("deepseek", &[], DSML_OPENER, (INVOKE.0, Body::Tagged(&DSML_TAGS), DSML_TAIL), DSML_CLOSER)
        .lacking_token(),
    Dialect::remnant("deepseek", DSML, dsml!("<", r"tool_?call>%"), "").on_own_line(),
    // The tool's name stands in a tag for an argument, or the arguments have lost their call.
    Dialect::remnant("deepseek", DSML, concat!(dsml!("<", r#"parameter\s+name="%" > "#), dsml!("<", "parameter")), DSML_TAIL)
        .on_own_line(),
    Dialect::remnant("deepseek", DSML, dsml!("<", r"parameter\s+name="), DSML_TAIL).on_own_line(),
    Dialect::remnant("deepseek", DSML, r"< [|｜]+ DSML(?: [|｜]+ \w*)? $", "").on_own_line(),
    Dialect::wrapped("deepseek", TOKENS, OPENER,
        ("<[|｜]tool▁call▁begin[|｜]> function <[|｜]tool▁sep[|｜]> % ```(?:json)?", JSON_ARGUMENTS, TAIL), CLOSER),
    Dialect::wrapped("deepseek", TOKENS, OPENER,
        ("<[|｜]tool▁call▁begin[|｜]> (?:function <[|｜]tool▁sep[|｜]> %|% <[|｜]tool▁sep[|｜]>)", JSON_ARGUMENTS, TAIL),
        CLOSER),
    Dialect::new("deepseek", &["<｜tool▁sep"], ("% <｜tool▁sep｜>", JSON_ARGUMENTS, TAIL)).after(&["%"]).lacking_token(),
    Dialect::remnant("deepseek", TOKENS,
        "<[|｜]tool▁calls?▁begin[|｜]> (?:function <[|｜]tool▁sep[|｜]> %|% <[|｜]tool▁sep[|｜]>)", "<[|｜][a-z▁]+end[|｜]>"),
    Dialect::remnant("deepseek", TOKENS, r"<｜tool▁calls▁begin｜>[\x20\r]*(?m:$)", "").on_own_line(),
    Dialect::wrapped("step", &["<｜tool_call"], "<｜tool_calls_begin｜>",
        (r#"(?:<｜tool_sep｜>)? <｜tool_call_begin｜> (?:function <｜tool_sep｜>)? <\w+:invoke\s+name="%">"#, Body::Tagged(&PARAMETERS),
         r"</\w+:invoke> <｜tool_call_end｜>"), "<｜tool_calls_end｜>"),
    Dialect::remnant("step", &["<｜tool_call"], r"<｜tool_call_begin｜> (?:function <｜tool_sep｜>|<\w+:invoke)", "<｜tool_call_end｜>"),
];
