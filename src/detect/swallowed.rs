//! Markup inside a real call: a value was closed with the wrong tag, and swallowed the arguments after it.

use std::sync::LazyLock;

use memchr::memchr_iter;
use regex_lite::Regex;

use super::quoted::Quoted;
use crate::markup::call::Input;
use crate::markup::line;

pub const SIGNATURE: &str = "swallowed";
/// A JavaScript pattern that matches an argument's name, a newline and its value wherever [`argument`] may find one.
pub const ALARM: &str = r#"<(?:\w+:)?parameter\s+name=|</(?:\w+:)?(?:parameter|invoke)>|^(.+)\n[\s\S]*</\1>"#;

/// A quick test on a call as JSON: whether [`argument`] could find anything in it.
pub fn may_be_in(json: &[u8]) -> bool {
    memchr_iter(b'<', json).any(|at| json[at + 1..].starts_with(b"/") || json[at + 1..].starts_with(b"parameter"))
}

/// The argument whose value holds the rest of the call.
pub fn argument(input: &Input) -> Option<&str> {
    let is_damaged = |key, value: &str| value.contains('<') && has_swallowed(key, value);
    let (key, _) = input.iter().find(|(key, value)| value.as_str().is_some_and(|value| is_damaged(key, value)))?;
    line::identifier(key)
}

/// XML that uses these names is balanced, and a page about them quotes them. The rest of a call is neither.
fn has_swallowed(key: &str, value: &str) -> bool {
    static TAG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^<(/?)(?:\w+:)?([\w-]+)([^<>]*)>").expect("the pattern is valid"));
    let names = [key, "parameter", "invoke"];
    let mentions = value.match_indices('<').map(|(at, _)| at).filter(|&at| {
        let tag = &value[at..value.floor_char_boundary(at + key.len() + 24)];
        names.iter().any(|name| tag.contains(name))
    });
    let quoted = std::cell::LazyCell::new(|| Quoted::new(value));
    let mut depths = [0_usize; 3];
    let mut ends_in_open_argument = false;
    for (at, tag) in mentions.filter_map(|at| Some((at, TAG.captures(line::ahead(value, at))?))) {
        let Some(kind) = names.iter().position(|&name| name == &tag[2]) else { continue };
        let (before, after) = (value[..at].trim_end(), value[at + tag[0].len()..].trim_start());
        if tag[3].ends_with('/') || quoted.is_marked(at) {
            continue;
        } else if tag[1].is_empty() {
            depths[kind] += 1;
            let is_argument = names[kind] == "parameter" && tag[3].split_whitespace().count() == 1;
            ends_in_open_argument = is_argument && (before.ends_with('>') || line::opens_at(value, at));
        } else if depths[kind] > 0 {
            depths[kind] -= 1;
            ends_in_open_argument = false;
        } else if !before.is_empty() && (after.is_empty() || after.starts_with('<')) {
            return true;
        }
    }
    ends_in_open_argument
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn is_found(content: &str) -> bool {
        let input = json!({"title": "A", "content": content.replace('‹', "<")});
        argument(input.as_object().unwrap()).inspect(|&key| assert_eq!(key, "content")).is_some()
    }

    #[test]
    fn the_rest_of_a_call_is_found_after_any_wrong_closer() {
        let damaged = [
            "The text.‹/content>\n‹parameter name=\"tags\">[\"a\"]",
            "本文。‹/text>\n‹parameter name=\"tags\">a‹/parameter>\n‹parameter name=\"kind\">note",
            "The text.‹/parameter>\n‹parameter name=\"tags\">a‹/parameter>",
            "The text.‹/content>\n‹tags>a‹/tags>\n‹/invoke>",
            "The text.‹/content>\n",
            "def f():\n    return 1‹/content>\n‹parameter name=\"tags\">a",
            "```\nan open fence‹/content>\n‹parameter name=\"tags\">a",
        ];
        for content in damaged {
            assert!(is_found(content), "{content}");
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
        ];
        for content in healthy {
            assert!(!is_found(content), "{content}");
        }
    }
}
