//! Whether a call was copied from a text that the agent has read.
//!
//! A copy may be quoted, escaped, numbered by line or put in another dialect, so nothing is parsed here. It is enough
//! that the text names the tool, and gives one of the call's arguments as markup gives it. "Run `make`" does not.

use crate::detect::Call;

/// How many letters of a value are compared, and how far after its key they may lie.
const LETTERS: usize = 120;
const REACH: usize = 1000;
/// What follows a name in any dialect, escaped or not.
const AFTER_NAME: [&str; 12] = ["\"", "'", "”", ">", "<", "‹", "=", "\\", "&", ":<", ":'", ":\""];
const ESCAPES: [&str; 9] = ["&amp;", "&lt;", "&gt;", "&quot;", "&#39;", "&#x27;", "\\t", "\\u003c", "\\u003e"];

pub fn occurs_in(call: &Call, text: &str) -> bool {
    if !text.contains(&call.name) {
        return false;
    }
    let after = |name: &str| text.match_indices(name).map(|(at, name)| &text[at + name.len()..]).collect::<Vec<_>>();
    let is_markup = |rest: &&str| AFTER_NAME.iter().any(|mark| rest.starts_with(mark));
    // A model words the description afresh, and it does not change what runs.
    let arguments: Vec<_> = call.texts().into_iter().filter(|(key, _)| *key != "description").collect();
    if arguments.is_empty() {
        return after(&call.name).iter().any(|rest| is_markup(rest) || rest.starts_with(['(', '{', '[', ']']));
    }
    arguments.into_iter().any(|(key, value)| {
        let first_line = value.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        let wanted: String = letters(first_line).chars().take(LETTERS).collect();
        after(key).into_iter().filter(is_markup).any(|rest| letters(rest).contains(&wanted))
    })
}

/// The letters and digits near the start of `text`, which no quoting or escaping changes.
fn letters(text: &str) -> String {
    let near = text[..text.floor_char_boundary(REACH)].to_owned();
    let unescaped = ESCAPES.iter().fold(near, |text, escape| text.replace(escape, ""));
    unescaped.chars().filter(char::is_ascii_alphanumeric).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn is_copied(text: &str) -> bool {
        let call = json!({"name": "Bash", "input": {"command": "make && rm \"a b\"\nls", "description": "Tidy"}});
        occurs_in(&serde_json::from_value(call).unwrap(), text)
    }

    #[test]
    fn a_copy_is_known_in_any_form() {
        let forms = [
            "```\n{\"name\": \"Bash\", \"arguments\": {\"command\": \"make && rm \\\"a b\\\"\\nls\"}}\n```",
            "1\t‹function=Bash>\n2\t‹parameter=command>\n3\tmake && rm \"a b\"\n4\tls",
            "Bash(command=&quot;make &amp;&amp; rm &quot;a b&quot;",
        ];
        for text in forms {
            assert!(is_copied(text), "{text}");
        }
    }

    #[test]
    fn a_request_in_words_or_another_call_is_no_copy() {
        assert!(!is_copied("Use Bash for the command: make && rm \"a b\""));
        assert!(!is_copied("Bash(command=\"pwd\", description=\"Tidy\")"));
    }
}
