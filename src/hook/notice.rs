//! What the user is told.

use std::env;

use super::policy::Trouble;

/// From this block on, a retry alone is unlikely to help.
pub const LONG_STREAK: usize = 3;

pub fn let_end(trouble: Trouble, tool: Option<&str>, why: &str) -> String {
    let tool = tool.unwrap_or("tool");
    let what_happened = match trouble {
        Trouble::Call => format!("a {tool} call was written as text and did not run"),
        Trouble::Suspect => "the reply has a stray word, so a tool call may not have run".into(),
        Trouble::HostGaveUp => format!("a {tool} call could not be parsed and did not run"),
    };
    format!("{what_happened}. The turn ends here because {why}.")
}

pub fn long_streak(replies: usize, transcript: Option<&str>) -> String {
    let remedies = "If it goes on, try another model (/model), /clear, or a clean copy of this session";
    let command = env::current_exe().ok().zip(transcript).map_or(String::new(), |(program, transcript)| {
        format!(", or in a shell:\n{} clean {}", shell_word(&program.to_string_lossy()), shell_word(transcript))
    });
    format!("{replies} replies in a row held a call that did not run. {remedies}: /toolcall-recover:clean{command}")
}

/// `path` as one word for the user's shell.
fn shell_word(path: &str) -> String {
    // Git Bash, cmd and PowerShell all take forward slashes and double quotes.
    let path = if cfg!(windows) { path.replace('\\', "/") } else { path.to_owned() };
    if path.chars().all(|c| c.is_alphanumeric() || "/._-:".contains(c)) {
        path
    } else if cfg!(windows) {
        format!("\"{path}\"")
    } else {
        format!("'{}'", path.replace('\'', r"'\''"))
    }
}
