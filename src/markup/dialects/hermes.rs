//! JSON calls between two markers, as Hermes began it.

use crate::markup::dialect::{Body, Dialect, JSON_ARGUMENTS, JSON_CALLS};
use crate::markup::objects;

const TOOL_CALL: &[&str] = &["<tool_call>", "<tool_calls>"];

#[rustfmt::skip]
pub static ROWS: [Dialect; 17] = [
    Dialect::wrapped("hermes", TOOL_CALL, "<tool_calls>", ("<tool_call>", JSON_CALLS, "</tool_call>"), "</tool_calls>"),
    Dialect::new("hermes", TOOL_CALL, ("<tool_call> %", JSON_ARGUMENTS, "</tool_call>")),
    Dialect::new("hermes", TOOL_CALL, ("<tool_call>", Body::Python, "</tool_call>")).on_own_line(),
    Dialect::new("jamba", &["<tool_calls>"], ("<tool_calls>", JSON_CALLS, "</tool_calls>")),
    Dialect::new("nemotron", &["<TOOLCALL>"], ("<TOOLCALL>", JSON_CALLS, "</TOOLCALL>")),
    Dialect::new("longcat", &["<longcat_"], ("<longcat_tool_call>", JSON_CALLS, "</longcat_tool_call>")),
    Dialect::new("granite", &["<|tool_call|>"], (r"<\|tool_call\|>", JSON_CALLS, "")),
    Dialect::new("granite", &["<function_call>"], ("<function_call>", JSON_CALLS, "(?:</function_call>)?")),
    Dialect::new("functools", &["functools["], ("functools", JSON_CALLS, "")),
    Dialect::new("cohere", &["<|START_ACTION|>"], (r"<\|START_ACTION\|>", JSON_CALLS, r"<\|END_ACTION\|>")),
    // Command R+ has a label and a fence where its successor has tokens.
    Dialect::new("cohere", &["Action: `", "Action:\n`"], ("Action: ```json", JSON_CALLS, ""))
        .on_own_line().naming_a_tool(),
    Dialect::wrapped("solar", &["<|tool_calls|>", "<|tool_call:"], r"<\|tool_calls\|>",
        (r"<\|tool_call:begin\|>[\w-]*<\|tool_call:name\|>%<\|tool_call:args\|>", JSON_ARGUMENTS, r"<\|tool_call:end\|>"),
        r"(?:<\|calls\|>)?"),
    Dialect::remnant("solar", &["<|tool_call:"], r"<\|tool_call:begin\|>[\w-]*<\|tool_call:name\|>%", r"<\|tool_call:end\|>"),
    Dialect::new("apertus", &["<|tools_prefix|>"],
        (r"<\|tools_prefix\|>", Body::Objects(objects::keyed_by_name), r"<\|tools_suffix\|>")),
    Dialect::new("internlm", &["<|action_start|>"], (r"<\|action_start\|> <\|plugin\|>", JSON_CALLS, r"<\|action_end\|>")),
    Dialect::new("gigachat", &["<|message_sep|>", "<|role_sep|>", "<|function_call|>"],
        (r"(?:<\|message_sep\|>)? (?:function call<\|role_sep\|>|<\|function_call\|>)", JSON_CALLS, "(?:</s>)?"))
        .after(&["function call"]),
    // Tags that a model makes up when it half remembers the form.
    Dialect::remnant("hermes", &["<tool_call", "<tool_use", "<function>"],
        r#"<tool_(?:call|use)(?:\s+name="%"|> <(?:tool_)?name>%<)|<function> \{ "name" : "%""#,
        "</(?:tool_call|tool_use|function)>").on_own_line().naming_host_tool(),
];
