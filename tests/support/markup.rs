//! Markup for tests. It is written with `‹`, so that a model which reads the tests meets no live tag.

pub fn live(text: &str) -> String {
    text.replace('‹', "<")
}

/// A Bash call written as text, with its stray word.
pub fn leak(command: &str) -> String {
    live(&format!("court\n‹invoke name=\"Bash\">\n‹parameter name=\"command\">{command}‹/parameter>\n‹/invoke>"))
}

#[track_caller]
pub fn assert_no_markup(text: &str) {
    for piece in ["‹invoke", "‹/invoke", "‹parameter", "‹/parameter", "‹function_"].map(live) {
        assert!(!text.contains(&piece), "{piece} is live in: {text}");
    }
}
