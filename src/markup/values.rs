//! Finds where the values of a call lie, even in a call that is too broken to be parsed.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::objects::{IDLE_KEYS, NAME_KEYS};
use super::{line, tokens, tools};

/// Matches what opens a value. A group is a quotation mark or a token that also closes it; otherwise a tag does.
static OPENER: LazyLock<Regex> = LazyLock::new(|| {
    let tag = concat!(
        r"<[\w:|｜ ]*param(?:eter)?[\s=][^<>]*>|<arg_value[^<>]*>|argument key=[^<>]*<\|sep\|>|minimax\[>\[<\w+>",
        r"|<(?:command|path|file_path|pattern|content|diff)>"
    );
    let quote = r#"(<\|"\|>|<escape>)|[:=,\[(]\s*("""|'''|"|')"#;
    Regex::new(&format!("{tag}|{quote}")).expect("the pattern is valid")
});

pub struct WrittenValue {
    pub range: Range<usize>,
    /// It stands between quotation marks, and so may hold escapes.
    pub is_escaped: bool,
}

/// The values in `written`, in order. `tool_names` tell a tool's name from the value of an argument called `name`.
pub fn find<'a>(
    written: &'a str,
    tool_names: &'a [&str],
) -> impl Iterator<Item = WrittenValue> + 'a {
    let mut from = 0;
    std::iter::from_fn(move || {
        loop {
            let opener = OPENER.captures_at(written, from)?;
            let opening = opener.get(0)?;
            let start = opening.end();
            let rest = &written[start..];
            // MiniMax M3 writes a call's own tags as it does an argument's.
            if opening.as_str().ends_with("tool_call>") {
                from = start;
                continue;
            }
            let quote = opener.get(2).map(|quote| quote.as_str());
            let closer = quote.or(opener.get(1).map(|token| token.as_str()));
            let length = match closer {
                Some(closer) => length_before(rest, closer, quote.is_some()),
                None => tokens::openings(rest)
                    .find(|&at| tokens::is_at(rest, at))
                    .unwrap_or(rest.len()),
            };
            from = written
                .len()
                .min(start + length + closer.map_or(0, str::len));
            let is_key = quote.is_some() && written[from..].trim_start().starts_with(':');
            if !is_key
                && (quote.is_none()
                    || !is_name(&written[..opening.start()], &rest[..length], tool_names))
            {
                return Some(WrittenValue {
                    range: start..start + length,
                    is_escaped: quote.is_some(),
                });
            }
        }
    })
}

/// The length of `rest` up to the first `closer`, or all of it.
fn length_before(rest: &str, closer: &str, has_escapes: bool) -> usize {
    let is_escaped = |at: usize| {
        rest[..at]
            .bytes()
            .rev()
            .take_while(|&byte| byte == b'\\')
            .count()
            % 2
            == 1
    };
    let mut closers = rest.match_indices(closer).map(|(at, _)| at);
    closers
        .find(|&at| !has_escapes || !is_escaped(at))
        .unwrap_or(rest.len())
}

/// Whether `quoted`, which follows `before`, names the tool or the call.
fn is_name(before: &str, quoted: &str, tool_names: &[&str]) -> bool {
    let key = line::last_identifier(before.trim_end_matches(['"', '\'', ' '])).unwrap_or_default();
    let names_tool =
        tool_names.iter().any(|tool| quoted.ends_with(tool)) || tools::built_in(quoted).is_some();
    let is_id = quoted == "function"
        || quoted.starts_with("call")
        || quoted.bytes().all(|byte| byte.is_ascii_digit());
    NAME_KEYS.contains(&key) && names_tool || IDLE_KEYS.contains(&key) && is_id
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_found_in_each_notation_even_if_the_call_is_cut_off() {
        let calls = [
            "‹invoke name=\"Bash\">\n‹parameter name=\"a\">x: \"1\"‹/parameter>\n‹parameter name=\"name\">y",
            r#"{"id": "call_1", "name": "Bash", "arguments": {"a": "x: \"1\"", "name": "y"#,
            r#"Bash(a='x: "1"', name="y"#,
            r#"‹|tool_call>call:Bash{a:‹|"|>x: "1"‹|"|>,name:‹|"|>y"#,
        ];
        for call in calls.map(|call| call.replace('‹', "<")) {
            let values: Vec<_> = find(&call, &[])
                .map(|value| call[value.range].replace('\\', ""))
                .collect();
            assert_eq!(values, ["x: \"1\"", "y"], "{call}");
        }
    }
}
