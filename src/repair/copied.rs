//! Whether a call was copied from a text that the agent has read.
//!
//! A copy may be quoted, escaped, numbered by line or put in another dialect, so nothing is parsed here. The text must
//! give the tool and every argument as markup gives them, which "Run `make` in Bash" does not.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use serde_json::Value;

use crate::detect::Call;

/// The marks that stand beside a name or a value in some dialect.
const MARKS: [char; 15] = ['"', '<', '‹', '>', '=', ':', ',', '(', ')', '[', ']', '{', '}', '\n', '|'];
/// The most bytes between an argument's name and its value: a dialect's tags, and a line's number.
const REACH: usize = 64;
/// More would seldom rule out a further text, and each costs a search.
const MOST_CLUES: usize = 32;

pub fn occurs_in(call: &Call, text: &str) -> bool {
    if !clues(call).iter().all(|clue| text.contains(clue)) {
        return false;
    }
    let (text, name) = (plain(text), call.name.to_ascii_lowercase());
    let is_marked = |(at, _): (usize, &str)| {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        after.starts_with(['"', '<', '‹', '>', '(', '[', ']', '{'])
            || before.ends_with(['>', '.', ':', '\n']) && after.starts_with([':', '\n'])
            || before.ends_with("functions.")
    };
    text.to_ascii_lowercase().match_indices(&name).any(is_marked)
        && arguments(call).all(|(key, value)| gives(&text, key, value))
}

/// Words that any text with a copy of `call` holds as they are, since no escaping changes an ASCII letter.
pub fn clues(call: &Call) -> Vec<&str> {
    let texts = arguments(call).flat_map(|(key, value)| [key, value.as_str().unwrap_or_default()]);
    // What follows one of these marks may be an escape, which the copy has in another form.
    let words = texts.flat_map(|it| it.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '\\' | '&' | '#')));
    words.filter(|word| !word.is_empty() && !word.contains(['\\', '&', '#'])).take(MOST_CLUES).collect()
}

/// A model words the description afresh, and it does not change what runs.
fn arguments(call: &Call) -> impl Iterator<Item = (&str, &Value)> {
    let counts = |(key, _): &(&str, _)| *key != "description" || call.input.len() == 1;
    call.input.iter().map(|(key, value)| (key.as_str(), value)).filter(counts)
}

/// Whether `text`, which is [`plain`], gives the argument `key` this value.
fn gives(text: &str, key: &str, value: &Value) -> bool {
    let nested = |(key, value)| gives(text, key, value);
    let written = match value {
        Value::Object(fields) => return fields.iter().map(|(key, value)| (key.as_str(), value)).all(nested),
        Value::Array(items) if items.iter().all(Value::is_object) => {
            return items.iter().map(|it| (key, it)).all(nested);
        }
        Value::String(text) => plain(text),
        // Each item gets a line, so that it is found however the copy lays out its list.
        other => plain(&format!("{other:#}")),
    };
    let mut lines = written.split('\n').filter(|line| !line.is_empty());
    let first = lines.next().unwrap_or_default();
    text.match_indices(key).map(|(at, _)| &text[at + key.len()..]).filter(|rest| rest.starts_with(MARKS)).any(|rest| {
        let near = rest.char_indices().map(|(at, _)| at).take_while(|&at| at <= REACH);
        let mut starts =
            near.filter(|&at| at > 0 && rest[at..].starts_with(first) && !rest[..at].ends_with(char::is_alphabetic));
        // Each later line may have a number or a quotation mark in front of it.
        let after_value =
            |at: usize| lines.clone().try_fold(&rest[at + first.len()..], |rest, line| Some(rest.split_once(line)?.1));
        starts.any(|at| after_value(at).is_some_and(|after| after.is_empty() || after.starts_with(MARKS)))
    })
}

/// `text` unescaped, with one kind of quotation mark, JSON's booleans, and no blanks or backslashes.
fn plain(text: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:\\+u[[:xdigit:]]{4})+|\\+[nrt]|&(?:amp;)*#?\w{2,6};|True|False").expect("the pattern is valid")
    });
    let unescaped = ESCAPE.replace_all(text, |found: &Captures| match &found[0] {
        escape if escape.starts_with('&') => {
            html_escape::decode_html_entities(&escape.replace("&amp;", "&")).into_owned()
        }
        escape if escape.starts_with('\\') => {
            let single =
                escape.split('\\').filter(|part| !part.is_empty()).fold(String::new(), |all, it| all + "\\" + it);
            serde_json::from_str(&format!("\"{single}\"")).unwrap_or_default()
        }
        word => word.to_lowercase(),
    });
    let kept = unescaped.chars().filter(|&c| c == '\n' || c != '\\' && !c.is_whitespace());
    kept.map(|c| if matches!(c, '\'' | '“' | '”') { '"' } else { c }).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn is_copied(name: &str, input: Value, text: &str) -> bool {
        occurs_in(&serde_json::from_value(json!({"name": name, "input": input})).unwrap(), &text.replace('‹', "<"))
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
                is_copied("Bash", json!({"command": "make && rm \"a 語\"\nls", "description": "Tidy"}), text),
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
            assert!(is_copied("mcp__a__b", input, &format!("{call:#}")), "{call}");
        }
    }

    #[test]
    fn a_copy_may_order_its_keys_and_spell_its_booleans_otherwise() {
        let (long, edits) = ("x".repeat(2 * REACH), json!([{"old": "a", "new": "b"}]));
        let text = format!("Edit(flag=True, list=['{long}', 'y'], edits=[{{'new': 'b', 'old': 'a'}}])");
        assert!(is_copied("Edit", json!({"flag": true, "list": [long, "y"], "edits": edits}), &text));
    }

    #[test]
    fn words_a_longer_value_and_a_shared_argument_are_no_copy() {
        let page =
            "Write it. ‹meta content=\"x\"> Write(file_path=\"b.md\", content=\"y\") Read(file_path=\"b\") ?limit=50";
        let calls = [
            ("Bash", json!({"command": "ls"}), "Use Bash for the command: ls"),
            ("Bash", json!({"command": "ls"}), "Bash(command=\"ls -la\")"),
            ("Bash", json!({"command": "ls"}), "Bash(command=\"tools\")"),
            ("Bash", json!({"command": "ls"}), "Monitor(command=\"ls\")"),
            ("Write", json!({"file_path": "b.md", "content": "日本語"}), page),
            ("Write", json!({"file_path": "a.md", "content": "---"}), page),
            ("Write", json!({"file_path": "a.md", "content": "{"}), page),
            ("Read", json!({"file_path": "a.md", "limit": 50}), page),
        ];
        for (name, input, text) in calls {
            assert!(!is_copied(name, input.clone(), text), "{input} in {text}");
        }
    }
}
