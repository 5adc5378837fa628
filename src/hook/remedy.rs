//! What the user can do about a long or lost streak, with a command that works even if slash commands do not.

use std::env;

use crate::messages;

pub fn for_streak(is_subagent: bool, transcript: Option<&str>) -> String {
    if is_subagent {
        return messages::remedy_subagent();
    }
    let command =
        env::current_exe()
            .ok()
            .zip(transcript)
            .map_or(String::new(), |(program, transcript)| {
                messages::in_a_shell(format!(
                    "{} clean {}",
                    shell_word(&program.to_string_lossy()),
                    shell_word(transcript)
                ))
            });
    messages::remedy_main() + &command
}

/// `path` as one word for the user's shell.
fn shell_word(path: &str) -> String {
    // Git Bash, cmd and PowerShell all take forward slashes and double quotes.
    let path = if cfg!(windows) {
        path.replace('\\', "/")
    } else {
        path.to_owned()
    };
    if path
        .chars()
        .all(|c| c.is_alphanumeric() || "/._-:".contains(c))
    {
        path
    } else if cfg!(windows) {
        format!("\"{path}\"")
    } else {
        format!("'{}'", path.replace('\'', r"'\''"))
    }
}
