//! Shows the person the calls that would run. A model wrote their values, so none may pass for the dialog's own words.

use std::fmt::Write;

use serde_json::Value;
use unicode_width::UnicodeWidthChar;

use crate::detect::Call;
use crate::messages;

/// The host refuses a question of more than about 2,000 UTF-16 units.
const LONGEST_QUESTION: usize = 1800;
/// More would scroll the first ones off a small screen.
const MOST_LINES: usize = 20;
/// The arguments that hold a file's text. No other value is ever shortened.
const FILE_TEXTS: [(&str, &str); 4] = [
    ("Write", "content"),
    ("Edit", "old_string"),
    ("Edit", "new_string"),
    ("NotebookEdit", "new_source"),
];
const LONGEST_FILE_TEXT: usize = 300;
/// A longer run of spaces could push the rest of a value to the start of a line, or out of sight.
const LONGEST_GAP: usize = 4;

/// The question about `calls`, unless they are too long to be shown in full.
pub fn question(calls: &[Call]) -> Option<String> {
    let mut lines = Vec::new();
    for call in calls {
        lines.push(call.name.clone());
        lines.extend(
            call.input
                .iter()
                .map(|(key, value)| argument_line(&call.name, key, value)),
        );
    }
    let question = messages::dialog_question(lines.join("\n"));
    (lines.len() <= MOST_LINES && question.encode_utf16().count() <= LONGEST_QUESTION)
        .then_some(question)
}

fn argument_line(tool: &str, key: &str, value: &Value) -> String {
    let text = value
        .as_str()
        .map_or_else(|| value.to_string(), String::from);
    let cut = text
        .char_indices()
        .nth(LONGEST_FILE_TEXT)
        .filter(|_| FILE_TEXTS.contains(&(tool, key)));
    match cut {
        Some((end, _)) => {
            let shortened = messages::dialog_shortened(LONGEST_FILE_TEXT, text.chars().count());
            format!("  {key} ({shortened}): {}", visible(&text[..end]))
        }
        None => format!("  {}: {}", visible(key), visible(&text)),
    }
}

/// `text` on one line, with a visible sign for each character that a terminal would not show as itself.
pub fn visible(text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    let mut shown = String::new();
    for run in characters.chunk_by(|one, next| *one == ' ' && *next == ' ') {
        let is_unseen = |c: char| c.is_whitespace() || c.width().is_none_or(|width| width == 0);
        let _ = match *run {
            [' ', ..] if run.len() > LONGEST_GAP => write!(shown, "␣×{} ", run.len()),
            ['\n'] => write!(shown, "⏎"),
            [c] if c != ' ' && is_unseen(c) || matches!(c, '⏎' | '␣') => {
                write!(shown, "{}", c.escape_unicode())
            }
            _ => write!(shown, "{}", String::from_iter(run)),
        };
    }
    shown
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn question_about(name: &str, input: Value) -> Option<String> {
        question(&[serde_json::from_value(json!({"name": name, "input": input})).unwrap()])
    }

    #[test]
    fn a_value_takes_one_line_and_hides_nothing() {
        let command = format!(
            "ls\n❯ 1. Safe\r\u{1b}[2K\u{202e}{}; rm C:\\__a__",
            " ".repeat(200)
        );
        let question = question_about("Bash", json!({"command": command})).unwrap();
        let line = "  command: ls⏎❯ 1. Safe\\u{d}\\u{1b}[2K\\u{202e}␣×200 ; rm C:\\__a__";
        assert!(question.lines().any(|it| it == line), "{question}");
    }

    #[test]
    fn a_file_is_shortened_and_says_so_and_a_command_never_is() {
        let long = "x".repeat(5000);
        let question = question_about("Write", json!({"file_path": "a", "content": long})).unwrap();
        assert!(
            question.contains("first 300 of 5000 characters"),
            "{question}"
        );
        assert_eq!(question_about("Bash", json!({"command": long})), None);
    }
}
