//! Markup inside a real call: a value was closed with the wrong tag, and swallowed the arguments or the call after it.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::LazyLock;

use memchr::{memchr_iter, memmem};
use regex_lite::Regex;

use super::quoted::Quoted;
use crate::markup::call::Input;
use crate::markup::dialects::claude;
use crate::markup::{line, tools};

pub const SIGNATURE: &str = "swallowed";
/// A JavaScript pattern that matches an argument's name, a newline and its value wherever [`argument`] may find one.
pub const ALARM: &str = concat!(
    r"</[\w:-]+>\s*<(?:\w+:)?parameter\s+name=|</\w+:parameter>|^(.+)\n[\s\S]*</\1>",
    r#"|invoke\s+name="[^"]+">\s*<|DSML[|｜]"#
);

/// A pattern in which `~` stands for a tag's namespace or DeepSeek's marker, if it has one.
fn pattern(source: &str) -> Regex {
    let source = source.replace('~', r"(?:\w+:|[|｜]+DSML[|｜]+ ?)?");
    Regex::new(&source).expect("the pattern is valid")
}

static OPENER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^<~([\w-]+)"));
static CLOSER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^</~([\w-]+)>"));
static ARGUMENT_OPENER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^<~parameter\s+name="([\w-]+)"(?: string="\w+")?>"#));
/// The closer of a value or of a call, or a tag that is named after a further argument.
static REST_OF_CALL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:</~(?:parameter|invoke|\w*calls)>|<~parameter\s|<~invoke\s|<[a-z_]+>)")
});
static CALL_OPENER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^(?:<~\w*calls>)?<~invoke\s+name="[\w.-]+">"#));

/// A quick test on a call as JSON: whether [`argument`] could find anything in it.
pub fn may_be_in(json: &[u8]) -> bool {
    memchr_iter(b'<', json).any(|at| json[at + 1..].starts_with(b"/"))
        || memmem::find(json, b"invoke name=").is_some()
}

/// The argument whose value holds the rest of this call to `tool`. A tool that only reads can do no harm with it.
pub fn argument<'a>(tool: &str, input: &'a Input) -> Option<&'a str> {
    if tools::READERS.contains(&tool) {
        return None;
    }
    let is_lacking = |other: &str| !input.contains_key(other) && tools::may_take(tool, other);
    let is_damaged = |key, value: &str| has_swallowed(key, value, is_lacking);
    let (key, _) = input
        .iter()
        .find(|(key, value)| value.as_str().is_some_and(|value| is_damaged(key, value)))?;
    line::identifier(key)
}

/// XML is balanced, and a page about XML quotes it. A value that was closed with the wrong tag is neither.
fn has_swallowed(key: &str, value: &str, is_lacking: impl Fn(&str) -> bool) -> bool {
    let quoted = LazyCell::new(|| Quoted::new(value));
    let mut open_elements = HashMap::<&str, usize>::new();
    // A call of which the first value has opened, and nothing has closed.
    let mut open_call = None;
    for (at, _) in value.match_indices('<') {
        let Some(closer) = CLOSER.captures(line::ahead(value, at)) else {
            if let Some(name) = OPENER
                .captures(line::ahead(value, at))
                .and_then(|it| it.get(1))
            {
                *open_elements.entry(name.as_str()).or_default() += 1;
            }
            open_call = opens_call(value, at).then_some(at).or(open_call);
            continue;
        };
        open_call.take_if(|_| matches!(&closer[1], "parameter" | "invoke"));
        if let Some(count @ 1..) = open_elements.get_mut(&closer[1]) {
            *count -= 1;
            continue;
        }
        let next = line::ahead(value, line::skip_space(value, at + closer[0].len()));
        // No other XML has Claude's prefix or DeepSeek's marker, while any other closer alone may be a piece of XML.
        let is_models = &closer[1] == "parameter" && closer[0][2..].starts_with(claude::PREFIX)
            || closer[0].contains("DSML");
        let is_own = is_models || &closer[1] == key && (at > 0 || !next.is_empty());
        let ends_own_argument = is_own && (next.is_empty() || REST_OF_CALL.is_match(next));
        let precedes_lacking_argument = ARGUMENT_OPENER
            .captures(next)
            .is_some_and(|opener| is_lacking(&opener[1]));
        if (ends_own_argument || precedes_lacking_argument) && !quoted.is_marked(at) {
            return true;
        }
    }
    // The closer of that first value is what ended this one.
    open_call.is_some_and(|at| !quoted.is_marked(at))
}

/// Whether a line starts at `offset` with a call's opening, up to its first value.
fn opens_call(value: &str, offset: usize) -> bool {
    let is_line_start = offset == 0 || value[..offset].ends_with('\n');
    is_line_start
        && CALL_OPENER
            .find(line::ahead(value, offset))
            .is_some_and(|head| {
                ARGUMENT_OPENER.is_match(line::ahead(
                    value,
                    line::skip_space(value, offset + head.end()),
                ))
            })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn is_found(content: &str) -> bool {
        let input = json!({"title": "A", "content": content.replace('‹', "<")});
        argument("mcp__notes__save", input.as_object().unwrap())
            .inspect(|&key| assert_eq!(key, "content"))
            .is_some()
    }

    #[test]
    fn the_rest_of_a_call_is_found_after_any_wrong_closer() {
        let damaged = [
            "The text.‹/content>\n‹parameter name=\"tags\">[\"a\"]",
            "本文。‹/text>\n‹parameter name=\"tags\">a‹/parameter>\n‹parameter name=\"kind\">note",
            "The text.‹/parameter>\n‹parameter name=\"tags\">a‹/parameter>",
            "The text.‹/content>\n‹tags>a‹/tags>\n‹/invoke>",
            "The text.‹/content>\n",
            "The text.\n\n‹function_calls>\n‹invoke name=\"mcp__db__query\">\n‹parameter name=\"sql\">a ‹ b",
            "The text.\n‹invoke name=\"Read\">\n‹parameter name=\"file_path\">",
            "The text.\n‹/｜DSML｜ parameter>\n‹/｜DSML｜ invoke>\n‹/｜DSML｜ calls>",
            "The text.‹/｜DSML｜ parameter>\n‹｜DSML｜ parameter name=\"tags\" string=\"true\">a",
            "The text.\n‹/｜DSML｜ invoke>",
            "def f():\n    return 1‹/content>\n‹parameter name=\"tags\">a",
            "```\nan open fence‹/content>\n‹parameter name=\"tags\">a",
        ];
        for content in damaged {
            assert!(is_found(content), "{content}");
        }
    }

    #[test]
    fn every_real_call_is_judged_as_it_is_labelled() {
        for line in include_str!("../../tests/cases/real-calls.jsonl").lines() {
            let call: serde_json::Value = serde_json::from_str(line).unwrap();
            let found = argument(
                call["name"].as_str().unwrap(),
                call["input"].as_object().unwrap(),
            );
            assert_eq!(
                found.is_some(),
                call["expect"] == "refuse",
                "{}",
                call["id"]
            );
        }
    }

    #[test]
    fn xml_and_quotations_are_not() {
        let healthy = [
            "‹entry>‹content type=\"html\">Hi‹/content>‹/entry>",
            "‹service>\n‹parameter name=\"a\">1‹/parameter>\n‹parameter name=\"b\" value=\"2\"/>\n‹/service>",
            "So:\n\n```\ntext‹/content>\n‹parameter name=\"tags\">a\n```\n",
            "It ends with `‹/content>`, and a ‹parameter name=\"x\"> tag opens a value.",
            "a ‹ b",
            "So:\n\n```\n‹invoke name=\"Bash\">\n‹parameter name=\"command\">ls\n```\n",
            "So:\n\n‹invoke name=\"Bash\">\n‹parameter name=\"command\">ls‹/parameter>\n‹/invoke>",
            "const head = '‹invoke name=\"Bash\">‹parameter name=\"command\">';",
            "‹｜DSML｜ invoke name=\"Bash\">\n‹｜DSML｜ parameter name=\"command\">ls‹/｜DSML｜ parameter>\n‹/｜DSML｜ invoke>",
            "It ends with `‹/｜DSML｜ invoke>`",
        ];
        for content in healthy {
            assert!(!is_found(content), "{content}");
        }
    }
}
