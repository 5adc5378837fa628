//! `slash`: runs a slash command. What the user typed comes on stdin, so that no shell ever reads it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

use super::console::{Console, Status, read_text};
use crate::basics::error::Result;
use crate::messages;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = ["doctor", "scan", "report", "notes", "show", "sample", "status", "clean", "pause", "resume"])]
    name: String,
    #[arg(long)]
    session: String,
    /// Before 2.1.328, the host gives a command's output to the model.
    #[arg(long)]
    for_model: bool,
}

pub fn run(args: &Args, execute: impl Fn(Vec<OsString>, &Console) -> Status) -> Result<Status> {
    let typed = read_text(Path::new("-"))?;
    let mut console = Console::new();
    console.is_for_model = args.for_model;
    let program = std::env::current_exe().unwrap_or_default();
    if args.for_model && matches!(&*args.name, "show" | "sample") {
        return console
            .say(messages::needs_a_shell(program.display(), &args.name))
            .map(|()| Status::Fine);
    }
    let session = match &*args.name {
        "clean" => Some("--current"),
        "doctor" | "status" | "pause" | "resume" => Some("--session"),
        _ => None,
    };
    let mut arguments = vec!["toolcall-recover".into(), args.name.clone().into()];
    arguments.extend(session.map(|flag| format!("{flag}={}", args.session).into()));
    arguments.extend(words(&typed).into_iter().map(OsString::from));
    let status = execute(arguments, &console);
    if args.for_model && args.name == "scan" && status == Status::Negative {
        console.say(messages::scan_needs_a_shell(program.display()))?;
    }
    // A host with no mods drops the output of a command that fails.
    Ok(if args.for_model && !is_started_by_mod() {
        Status::Fine
    } else {
        status
    })
}

fn is_started_by_mod() -> bool {
    std::env::var_os("TOOLCALL_RECOVER_WATCHED").is_some()
}

/// One of our commands as the user would type it, in Claude Code if the mod started us and in a shell if not.
pub fn as_typed(command: &str) -> String {
    format!(
        "{}{command}",
        if is_started_by_mod() {
            "/toolcall-recover:"
        } else {
            "toolcall-recover "
        }
    )
}

/// Splits at white space, except within quotes or within the name of a file that exists. A backslash is plain text.
fn words(typed: &str) -> Vec<PathBuf> {
    let word = Regex::new(r#""([^"]*)"|'([^']*)'|(\S+)"#).expect("the pattern is valid");
    let found: Vec<_> = word
        .captures_iter(typed)
        .filter_map(|groups| groups.iter().skip(1).flatten().next())
        .collect();
    let path = |text: &str| match (text.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(text),
    };
    let mut words = Vec::new();
    let mut first = 0;
    while first < found.len() {
        let up_to = |last: usize| path(&typed[found[first].start()..found[last].end()]);
        let last = (first + 1..found.len())
            .rfind(|&last| up_to(last).exists())
            .unwrap_or(first);
        words.push(up_to(last));
        first = last + 1;
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_group_and_nothing_else_is_special() {
        assert_eq!(
            words(r#" "a b" C:\x $(y) --json"#),
            ["a b", r"C:\x", "$(y)", "--json"].map(PathBuf::from)
        );
    }

    #[test]
    fn the_name_of_a_file_keeps_its_spaces() {
        let folder = tempfile::Builder::new()
            .prefix("my  old logs")
            .tempdir()
            .unwrap();
        assert_eq!(
            words(&format!("{} --json", folder.path().display())),
            [folder.path(), Path::new("--json")]
        );
    }
}
