//! Calls with no marker. They count only at the start of a line, and a row that can be parsed only if it does parse.

use crate::markup::dialect::{Body, Dialect, JSON_ARGUMENTS, JSON_CALLS};
use crate::markup::literal::Notation;
use crate::markup::objects::{IDLE_KEYS, INPUT_KEYS, LIST_KEY, NAME_KEYS};
use crate::markup::{line, tools};

/// Counts only as the whole reply, and is never run: a fence is where examples belong.
pub const FENCED: &str = "fenced-json";

const FENCE: &str = "```json";

/// Cline names a tag after the tool. A macro, because the patterns are put together at compile time.
macro_rules! cline_tools {
    () => {
        "execute_command|read_file|write_to_file|replace_in_file|list_files|search_files|use_mcp_tool|Bash|Read|Write|Edit|Grep|Glob"
    };
}
const CLINE_TOOLS: &str = cline_tools!();

const LABEL_STARTS: [&str; 7] =
    ["[Previous assistant", "[Tool:", "Tool:", "Tool call:", "Tool Call:", "Action:", "functions."];

#[rustfmt::skip]
pub static ROWS: [Dialect; 9] = [
    Dialect::new("bare-json", &[], ("", JSON_CALLS, "")),
    Dialect::new(FENCED, &[], (FENCE, JSON_CALLS, "``` $")),
    Dialect::new("pythonic", &[], ("", Body::Python, "")),
    Dialect::new("name-json", &[], (r"(?:>>>)?%(?::\d+)?", JSON_ARGUMENTS, "")),
    Dialect::new("name-json", &[], ("%", Body::Arguments(Notation::Gemma("'")), "")),
    Dialect::new("labelled", &[],
        (r"(?:\[Previous assistant.*\])? (?:Tool(?: [Cc]all)?|Action): % (?:Action|Tool)? (?:Input|Arguments|Args):",
         JSON_ARGUMENTS, "")),
    Dialect::new("labelled", &[], (r"\[Tool: %\]", JSON_ARGUMENTS, "")),
    Dialect::new("name-tag", &[], ("<%>", JSON_ARGUMENTS, "</%>")),
    Dialect::remnant("name-tag", &[],
        concat!("<(?:", cline_tools!(), ")> <(?:command|path|file_path|pattern|server_name)>"),
        concat!("</(?:", cline_tools!(), ")>")),
];

fn keys() -> impl Iterator<Item = &'static str> {
    NAME_KEYS.into_iter().chain(INPUT_KEYS).chain(IDLE_KEYS).chain([LIST_KEY])
}

/// Whether a line that starts with `text` is worth trying the rows on. It runs on every line, so it is cheap.
pub fn may_start(text: &str) -> bool {
    let is_tool_before = |text: &str, marks: &[char]| {
        let (word, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
        rest.starts_with(marks) && tools::is_host_tool(word) || line::begins_with(text, tools::MCP_PREFIX)
    };
    let is_labelled = || LABEL_STARTS.iter().any(|label| line::begins_with(text, label));
    match text.as_bytes() {
        [b'A'..=b'Z' | b'm' | b'f', ..] => is_tool_before(text, &['(', '{', '\n', '\r']) || is_labelled(),
        [b'{' | b'[' | b'<', ..] | [b'>', b'>', b'>', ..] => {
            let inside = text[..text.floor_char_boundary(64)].trim_start_matches(['[', '<', '>']).trim_start();
            let key =
                inside.strip_prefix('{').and_then(|object| object.trim_start().strip_prefix('"')?.split('"').next());
            let is_cline_tag =
                line::identifier(inside).is_some_and(|tag| CLINE_TOOLS.split('|').any(|tool| tool == tag));
            key.is_some_and(|key| keys().any(|known| known == key))
                || is_tool_before(inside, &['(', '>', '\n', '\r'])
                || is_cline_tag
                || is_labelled()
        }
        _ => line::begins_with(text, FENCE),
    }
}

/// [`may_start`] as a regular expression, for the shield to hold text at.
pub fn beginning() -> String {
    let tool = format!(r"(?:{})(?:[({{>]|\s*\n\s*\{{)|{}", tools::BUILT_IN.join("|"), tools::MCP_PREFIX);
    let keys = keys().collect::<Vec<_>>().join("|");
    let labels = LABEL_STARTS.map(regex_lite::escape).join("|");
    format!(r#"(?:{FENCE}\s*)?[\[<>]*\s*(?:\{{\s*"(?:{keys})"|{tool}|(?:{CLINE_TOOLS})>)|{labels}"#)
}
