//! Whether a call was copied from a text that the agent has read.
//!
//! A copy may be quoted, escaped, numbered by line or put in another dialect, so nothing is parsed here. The text must
//! name the tool as a call does and give every argument beside it, which a sentence or a permission rule does not.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use serde_json::Value;

use crate::detect::Call;
use crate::markup::line;

/// The marks that stand beside a name or a value in some dialect.
const MARKS: [char; 15] = [
    '"', '<', '‹', '>', '=', ':', ',', '(', ')', '[', ']', '{', '}', '\n', '|',
];
/// The most bytes between an argument's name and its value: a dialect's tags, and a line's number.
const LONGEST_GAP: usize = 64;
/// More would seldom rule out a further text, and each costs a search.
const MOST_CLUES: usize = 32;
/// The words that stand between a tool's name and its first argument in some dialect.
#[rustfmt::skip]
const JOINING_WORDS: [&str; 14] = [
    "arg", "args", "arguments", "param", "parameter", "parameters", "input", "json", "tool", "action", "dsml", "sep",
    "message", "constrain",
];

pub fn occurs_in(call: &Call, text: &str) -> bool {
    let lowered = text.to_ascii_lowercase();
    if !clues(call).iter().all(|clue| lowered.contains(clue)) {
        return false;
    }
    let text = plain(text);
    let lowered = text.to_ascii_lowercase();
    let reach = reach(call);
    lowered
        .match_indices(&call.name.to_ascii_lowercase())
        .any(|(at, name)| {
            let around = &text[text.ceil_char_boundary(at.saturating_sub(reach))
                ..text.floor_char_boundary(at + reach)];
            let (before, after) = (&lowered[..at], &lowered[at + name.len()..]);
            is_named_as_call(call, before, after)
                && arguments(call).all(|(key, value)| gives(around, key, value))
        })
}

/// Whether the tool's name, which stands between `before` and `after`, is the head of a call.
fn is_named_as_call(call: &Call, before: &str, after: &str) -> bool {
    static NAME_KEY: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:name|tool|function|action)"?[:=]"?$"#));
    static NO_ARGUMENTS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^[^{(]{0,48}(?:\{\s*\}|\(\))|^[^a-z]*/[^>]{0,16}(?:invoke|function|tool_call)>|^[^a-z]*/>",
        )
    });
    let (before, after) = (line::before(before, before.len()), line::ahead(after, 0));
    if !after.starts_with(MARKS) && !before.ends_with("functions.") {
        return false;
    }
    if call.input.is_empty() {
        return NO_ARGUMENTS.is_match(after);
    }
    let next = after.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
    let next_word = next
        .split(|c: char| !c.is_ascii_alphabetic())
        .next()
        .unwrap_or_default();
    let is_argument =
        |key: &str| next.starts_with(&key.trim_start_matches('-').to_ascii_lowercase());
    let has_argument_next = call
        .input
        .keys()
        .map(String::as_str)
        .chain(["description"])
        .any(is_argument);
    has_argument_next
        || JOINING_WORDS.contains(&next_word)
        || before.ends_with("functions.")
        || NAME_KEY.is_match(before)
}

/// How far from the tool's name a copy of `call` can reach, however it is escaped.
pub fn reach(call: &Call) -> usize {
    const LONGEST_ESCAPE: usize = 6;
    const MARKUP_AND_DESCRIPTION: usize = 512;
    LONGEST_ESCAPE * Value::from(call.input.clone()).to_string().len() + MARKUP_AND_DESCRIPTION
}

/// Words that any copy of `call` holds, since no escaping changes an ASCII letter. They are in lower case, and the
/// first is the tool's name.
pub fn clues(call: &Call) -> Vec<String> {
    let texts = arguments(call).flat_map(|(key, value)| [key, value.as_str().unwrap_or_default()]);
    // What follows one of these marks may be an escape, which the copy has in another form.
    let words = texts.flat_map(|it| {
        it.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '\\' | '&' | '#'))
    });
    let words = words.filter(|word| !word.is_empty() && !word.contains(['\\', '&', '#']));
    [&*call.name]
        .into_iter()
        .chain(words)
        .take(MOST_CLUES)
        .map(str::to_ascii_lowercase)
        .collect()
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// A model words the description afresh, and it does not change what runs.
fn arguments(call: &Call) -> impl Iterator<Item = (&str, &Value)> {
    let counts = |(key, _): &(&str, _)| *key != "description" || call.input.len() == 1;
    call.input
        .iter()
        .map(|(key, value)| (key.as_str(), value))
        .filter(counts)
}

/// Whether `text`, which is [`plain`], gives the argument `key` this value.
fn gives(text: &str, key: &str, value: &Value) -> bool {
    let nested = |(key, value)| gives(text, key, value);
    let written = match value {
        Value::Object(fields) => {
            return fields
                .iter()
                .map(|(key, value)| (key.as_str(), value))
                .all(nested);
        }
        Value::Array(items) if items.iter().all(Value::is_object) => {
            return items.iter().map(|it| (key, it)).all(nested);
        }
        Value::String(text) => plain(text),
        // Each item gets a line, so that it is found however the copy lays out its list.
        other => plain(&format!("{other:#}")),
    };
    let mut lines = written.split('\n').filter(|line| !line.is_empty());
    let first = lines.next().unwrap_or_default();
    text.match_indices(key)
        .map(|(at, _)| &text[at + key.len()..])
        .filter(|rest| rest.starts_with(MARKS))
        .any(|rest| {
            let near = rest
                .char_indices()
                .map(|(at, _)| at)
                .take_while(|&at| at <= LONGEST_GAP);
            let mut starts = near.filter(|&at| {
                at > 0
                    && rest[at..].starts_with(first)
                    && !rest[..at].ends_with(char::is_alphabetic)
            });
            // Each later line may have a number or a quotation mark in front of it.
            let after_value = |at: usize| {
                lines
                    .clone()
                    .try_fold(&rest[at + first.len()..], |rest, line| {
                        Some(rest.split_once(line)?.1)
                    })
            };
            starts.any(|at| {
                after_value(at).is_some_and(|after| after.is_empty() || after.starts_with(MARKS))
            })
        })
}

/// `text` unescaped, with one kind of quotation mark, JSON's booleans, and no blanks or backslashes.
fn plain(text: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?:\\+u[[:xdigit:]]{4})+|\\+[nrt]|&(?:amp;)*#?\w{2,6};|True|False")
    });
    let unescaped = ESCAPE.replace_all(text, |found: &Captures| match &found[0] {
        escape if escape.starts_with('&') => {
            html_escape::decode_html_entities(&escape.replace("&amp;", "&")).into_owned()
        }
        escape if escape.starts_with('\\') => {
            let single = escape
                .split('\\')
                .filter(|part| !part.is_empty())
                .fold(String::new(), |all, it| all + "\\" + it);
            serde_json::from_str(&format!("\"{single}\"")).unwrap_or_default()
        }
        word => word.to_lowercase(),
    });
    let kept = unescaped
        .chars()
        .filter(|&c| c == '\n' || c != '\\' && !c.is_whitespace());
    kept.map(|c| {
        if matches!(c, '\'' | '“' | '”') {
            '"'
        } else {
            c
        }
    })
    .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn is_copied(name: &str, input: Value, text: &str) -> bool {
        occurs_in(
            &serde_json::from_value(json!({"name": name, "input": input})).unwrap(),
            &text.replace('‹', "<"),
        )
    }

    #[test]
    fn a_copy_is_known_in_any_form() {
        let forms = [
            "```\n{\"name\": \"Bash\", \"arguments\": {\"command\": \"make && rm \\\"a 語\\\"\\nls\"}}\n```",
            r#"{"name":"bash","arguments":{"command":"make \u0026\u0026 rm \"a \u8a9e\"\nls"}}"#,
            r#"{"name":"Bash","arguments":"{\"command\":\"make \\u0026\\u0026 rm \\\"a 語\\\"\\nls\"}"}"#,
            "1\t‹function=Bash>\n2\t‹parameter=command>\n3\tmake && rm \"a 語\"\n4\tls\n5\t‹/parameter>",
            "> ‹tool_call>Bash\n> ‹arg_key>command‹/arg_key>\n> ‹arg_value>make && rm \"a 語\"\n> ls‹/arg_value>",
            "Bash(command=&quot;make &amp;&amp; rm &#34;a 語&#x22;\nls&quot;)",
            "to=functions.Bash json{'command': 'make && rm \"a 語\"\\nls'}",
        ];
        for text in forms {
            assert!(
                is_copied(
                    "Bash",
                    json!({"command": "make && rm \"a 語\"\nls", "description": "Tidy"}),
                    text
                ),
                "{text}"
            );
        }
    }

    #[test]
    fn a_copy_is_known_whatever_its_values_are() {
        let inputs = [
            json!({}),
            json!({"description": "alone"}),
            json!({"a": "日本語", "b": "---", "c": "", "d": "C:\\new &amp; \\u0026"}),
            json!({"n": 5, "flag": true, "list": ["x", 1], "edits": [{"old": "a"}, {"old": "b"}], "more": {"k": null}}),
        ];
        for input in inputs {
            let call = json!({"name": "mcp__a__b", "arguments": input});
            assert!(
                is_copied("mcp__a__b", input, &format!("{call:#}")),
                "{call}"
            );
        }
    }

    #[test]
    fn a_copy_may_order_its_keys_and_spell_its_booleans_otherwise() {
        let (long, edits) = (
            "x".repeat(2 * LONGEST_GAP),
            json!([{"old": "a", "new": "b"}]),
        );
        let text =
            format!("Edit(flag=True, list=['{long}', 'y'], edits=[{{'new': 'b', 'old': 'a'}}])");
        assert!(is_copied(
            "Edit",
            json!({"flag": true, "list": [long, "y"], "edits": edits}),
            &text
        ));
    }

    #[test]
    fn words_a_longer_value_and_a_shared_argument_are_no_copy() {
        let page = "Write it. ‹meta content=\"x\"> Write(file_path=\"b.md\", content=\"y\") Read(file_path=\"b\") ?limit=50";
        let calls = [
            (
                "Bash",
                json!({"command": "ls"}),
                "Use Bash for the command: ls",
            ),
            ("Bash", json!({"command": "ls"}), "Bash(command=\"ls -la\")"),
            ("Bash", json!({"command": "ls"}), "Bash(command=\"tools\")"),
            (
                "Bash",
                json!({"command": "ls"}),
                r#"{"allow": ["Bash(ls)"], "matcher": "Bash", "hooks": {"command": "ls"}}"#,
            ),
            (
                "ExitPlanMode",
                json!({}),
                r#"{"allow": ["ExitPlanMode"]} Then call ExitPlanMode.
ExitPlanMode
"#,
            ),
            ("Bash", json!({"command": "ls"}), "Monitor(command=\"ls\")"),
            (
                "Write",
                json!({"file_path": "b.md", "content": "日本語"}),
                page,
            ),
            (
                "Write",
                json!({"file_path": "a.md", "content": "---"}),
                page,
            ),
            ("Write", json!({"file_path": "a.md", "content": "{"}), page),
            ("Read", json!({"file_path": "a.md", "limit": 50}), page),
        ];
        for (name, input, text) in calls {
            assert!(!is_copied(name, input.clone(), text), "{input} in {text}");
        }
    }
}
