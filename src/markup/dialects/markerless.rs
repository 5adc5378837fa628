//! Calls with no marker. They count only where a line or a sentence starts, and a row that can be parsed only if
//! it does parse.

use crate::markup::dialect::{Body, Dialect, JSON_ARGUMENTS, JSON_CALLS};
use crate::markup::literal::Notation;
use crate::markup::objects::{IDLE_KEYS, INPUT_KEYS, LIST_KEY, NAME_KEYS};
use crate::markup::pattern::Pattern;
use crate::markup::{line, tools};

/// Counts only as the whole reply, and is never run: a fence is where examples belong.
pub const FENCED: &str = "fenced-json";

/// How a call in JSON starts, up to the quote that opens its first value.
pub static BROKEN_JSON: Pattern =
    Pattern::new(r#"(?:\[? \{ "\w*name" : "%" , "\w+" :|%) \{ "[\w-]+" : ""#);

const QUOTES: [char; 2] = ['"', '\''];
const FENCE: &str = "```json";

/// Cline names a tag after the tool. A macro, because the patterns are put together at compile time.
macro_rules! cline_tools {
    () => {
        "execute_command|read_file|write_to_file|replace_in_file|list_files|search_files|use_mcp_tool|Bash|Read|Write|Edit|Grep|Glob"
    };
}
const CLINE_TOOLS: &str = cline_tools!();

const LABEL_STARTS: [&str; 10] = [
    "[Previous assistant",
    "[Tool:",
    "Tool:",
    "Tool call:",
    "Tool Call:",
    "Action:",
    "functions.",
    "call:",
    "**Tool ",
    "**Function ",
];

#[rustfmt::skip]
pub static ROWS: [Dialect; 13] = [
    Dialect::new("bare-json", &[], ("", JSON_CALLS, "")),
    Dialect::new(FENCED, &[], (FENCE, JSON_CALLS, "")),
    Dialect::new("pythonic", &[], ("", Body::Python, "")),
    Dialect::new("name-json", &[], (r"(?:>>>)?%(?::\d+)?", JSON_ARGUMENTS, "")),
    Dialect::new("name-json", &[], ("%", Body::Arguments(Notation::Gemma("'")), "")),
    Dialect::new("name-json", &[], ("function% ```json", JSON_ARGUMENTS, "")).lacking_token(),
    Dialect::new("name-json", &[], ("call:%", Body::Arguments(Notation::Gemma("<|\"|>")), "")).lacking_token(),
    Dialect::remnant("name-json", &[], r"call:%\{", r"\}").naming_host_tool(),
    Dialect::new("labelled", &[],
        (r"(?:\[Previous assistant.*\])? (?:Tool(?: [Cc]all)?|Action): % (?:Action|Tool)? (?:Input|Arguments|Args):",
         JSON_ARGUMENTS, "")),
    Dialect::new("labelled", &[], (r"\[Tool: %\]", JSON_ARGUMENTS, "")),
    Dialect::new("labelled", &[],
        (r"\*\*(?i:tool\x20(?:use|call)|function\x20call)(?::|:\*\*|\*\*:) `?%`?(?:\*\*)? (?:```(?:json)?)?",
         JSON_ARGUMENTS, "")),
    Dialect::new("name-tag", &[], ("<%>", JSON_ARGUMENTS, "</%>")),
    Dialect::remnant("name-tag", &[],
        concat!("<(?:", cline_tools!(), ")> <(?:command|path|file_path|pattern|server_name)>"),
        concat!("</(?:", cline_tools!(), ")>")),
];

fn keys() -> impl Iterator<Item = &'static str> {
    NAME_KEYS
        .into_iter()
        .chain(INPUT_KEYS)
        .chain(IDLE_KEYS)
        .chain([LIST_KEY])
}

/// Whether a line that starts with `text` is worth trying the rows on. It runs on every line, so it is cheap.
pub fn may_start(text: &str) -> bool {
    let is_tool_before = |text: &str, marks: &[char]| {
        let (word, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
        rest.starts_with(marks) && tools::is_host_tool(word)
            || line::begins_with(text, tools::MCP_PREFIX)
    };
    let is_labelled = || {
        LABEL_STARTS
            .iter()
            .any(|label| line::begins_with(text, label))
    };
    match text.as_bytes() {
        [b'A'..=b'Z' | b'm' | b'f' | b'c', ..] => {
            is_tool_before(
                text.strip_prefix("function").unwrap_or(text),
                &['(', '{', '\n', '\r'],
            ) || is_labelled()
        }
        [b'{' | b'[' | b'<', ..] | [b'>', b'>', b'>', ..] => {
            let inside = text[..text.floor_char_boundary(64)]
                .trim_start_matches(['[', '<', '>'])
                .trim_start();
            let object = inside.strip_prefix('{').map(str::trim_start);
            let key = object.and_then(|object| object.strip_prefix(QUOTES)?.split(QUOTES).next());
            let is_cline_tag = line::identifier(inside)
                .is_some_and(|tag| CLINE_TOOLS.split('|').any(|tool| tool == tag));
            key.is_some_and(|key| keys().any(|known| known == key))
                || is_tool_before(inside, &['(', '>', '\n', '\r'])
                || is_cline_tag
                || is_labelled()
        }
        [b'*', ..] => is_labelled(),
        _ => line::begins_with(text, FENCE),
    }
}

/// Where a call would start whose object opens at `brace` in mid-line. A server that strips the token before a call
/// glues it to the last sentence, or to the call before it. A model may also put it straight after a tag.
pub fn glued_start(text: &str, brace: usize) -> Option<usize> {
    text[brace + 1..].starts_with(QUOTES).then_some(())?;
    let before = line::before(text, brace);
    let unnumbered = before
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .strip_suffix(':')
        .unwrap_or(before);
    let named = line::last_identifier(unnumbered).and_then(|name| unnumbered.strip_suffix(name));
    let prose = named
        .map(|rest| rest.strip_suffix("functions.").unwrap_or(rest))
        .or(before.strip_suffix('['));
    let prose = prose.unwrap_or(before);
    let start = brace - before.len() + prose.len();
    let follows_end = line::ends_sentence(prose) || prose.ends_with(['>', '}']);
    (follows_end && may_start(&text[start..])).then_some(start)
}

/// [`may_start`] and [`glued_start`] as a regular expression, for the shield to hold text at.
pub fn beginning() -> String {
    let tools = tools::BUILT_IN.join("|");
    let tool = format!(
        r"(?:function)?(?:{tools})(?:[({{>]|\s*\n\s*[{{`])|{}",
        tools::MCP_PREFIX
    );
    let object = format!(
        r#"\{{\s*["'](?:{})["']"#,
        keys().collect::<Vec<_>>().join("|")
    );
    let labels = LABEL_STARTS.map(regex_lite::escape).join("|");
    let at_line_start = format!(
        r"(?:\n|think>)(?:(?:{FENCE}\s*)?[\[<>]*\s*(?:{object}|{tool}|(?:{CLINE_TOOLS})>)|{labels})"
    );
    format!(
        r#"{at_line_start}|[.!?。！？…>] *(?:\[?{object}|(?:{tools}|mcp__[\w-]+)(?::\d+)?\{{["'])"#
    )
}
