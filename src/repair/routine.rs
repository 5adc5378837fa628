//! The calls that auto mode is known to settle with no verdict from the server. The host does not say so beforehand.

use std::path::{Component, Path};

use serde_json::Value;

use super::facts::HostCheck;
use crate::detect::Call;

/// The host wants a verdict on `mv`, and on `cp` with any flag.
const FILE_COMMANDS: [&str; 5] = ["touch", "mkdir", "cp", "rm", "rmdir"];
/// What the names start with that the host guards, since such a file can make other programs run code.
const GUARDED: [&str; 6] = [
    ".",
    "bunfig.toml",
    "pyrightconfig.json",
    "lefthook",
    "gradle-wrapper",
    "maven-wrapper",
];

pub fn is_routine(call: &Call, check: &HostCheck, project: &Path) -> bool {
    let argument = |key: &str| {
        call.input
            .get(key)
            .and_then(Value::as_str)
            .unwrap_or_default()
    };
    match &*call.name {
        "Read" | "Grep" | "Glob" | "ExitPlanMode" | "AskUserQuestion" => true,
        "Write" | "Edit" => is_ordinary_file_in(project, argument("file_path")),
        "Bash" | "PowerShell" => {
            let command = argument("command").replace(['"', '\''], "");
            let is_in_project = |word| is_ordinary_file_in(project, word);
            let stays_in_project =
                !command.contains('~') && command.split_whitespace().all(is_in_project);
            stays_in_project && (check.is_read_only || is_plain_file_command(&command))
        }
        _ => false,
    }
}

/// One command, whose words are the very files that it changes.
fn is_plain_file_command(command: &str) -> bool {
    let is_expanded = command.contains([
        ';', '&', '|', '$', '`', '<', '>', '\n', '*', '?', '[', '{', '(',
    ]);
    let mut words = command.split_whitespace();
    let program = words.next().unwrap_or_default();
    let has_judged_flag = program == "cp" && words.any(|word| word.starts_with('-'));
    FILE_COMMANDS.contains(&program) && !is_expanded && !has_judged_flag
}

fn is_ordinary_file_in(project: &Path, path: &str) -> bool {
    let is_ordinary = |part: Component| match part {
        Component::Normal(name) => {
            let name = name.to_string_lossy().to_lowercase();
            !GUARDED.iter().any(|guarded| name.starts_with(guarded))
        }
        other => other == Component::CurDir,
    };
    let path = Path::new(path);
    path.strip_prefix(project)
        .unwrap_or(path)
        .components()
        .all(is_ordinary)
}
