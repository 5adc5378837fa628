//! Markup for tests. It is written with `‹`, so that a model which reads the tests meets no live tag.

pub fn live(text: &str) -> String {
    text.replace('‹', "<")
}

/// A call to `tool` in Claude's tags, each value as it stands.
pub fn tagged(tool: &str, arguments: &[(&str, &str)]) -> String {
    let argument = |(key, value): &(&str, &str)| {
        live(&format!("‹parameter name=\"{key}\">")) + value + &live("‹/parameter>\n")
    };
    live(&format!("‹invoke name=\"{tool}\">\n"))
        + &arguments.iter().map(argument).collect::<String>()
        + &live("‹/invoke>")
}

/// A Bash call written as text, with its stray word.
pub fn leak(command: &str) -> String {
    format!("court\n{}", tagged("Bash", &[("command", &live(command))]))
}

#[track_caller]
pub fn assert_no_markup(text: &str) {
    for piece in [
        "‹invoke",
        "‹/invoke",
        "‹parameter",
        "‹/parameter",
        "‹function_",
    ]
    .map(live)
    {
        assert!(!text.contains(&piece), "{piece} is live in: {text}");
    }
}
