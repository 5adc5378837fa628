//! `doctor`: says whether the plugin works here, and what to do if not.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::{Value, json};

use super::Status;
use super::console::Console;
use crate::basics::error::{During, Result};
use crate::basics::text::{self, counted};
use crate::hook::Options;
use crate::host;
use crate::record::Store;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const REINSTALL: &str = "reinstall the plugin, and unset TOOLCALL_RECOVER_BIN if it is set";

enum Check {
    Passed(String),
    /// Works, with a limit. The second text is the remedy.
    Limited(String, &'static str),
    Failed(String, &'static str),
}

use Check::{Failed, Limited, Passed};

pub fn run(console: &Console) -> Result<Status> {
    let program = env::current_exe().during("find", Path::new("this program"))?;
    let plugin = plugin_root(&program);
    // The host starts the launcher; on Windows that name means this program.
    let launcher = plugin.as_ref().filter(|_| cfg!(unix)).map(|root| root.join("libexec/toolcall-recover"));
    let hook = launcher.as_ref().unwrap_or(&program);
    let leak = ["Checking.\n\n<", "invoke name=\"Bash\">\n</", "invoke>"].concat();
    let checks = [
        ("binary", binary(&program, plugin.as_deref())),
        ("leak", hook_path(hook, &leak, "blocked", |answer| answer["decision"] == "block")),
        ("clean reply", hook_path(hook, "確認しました。", "left alone", Value::is_null)),
        ("folder", folder()),
        ("learned", learned()),
        ("settings", settings()),
        ("host", host_version()),
    ];
    for (name, check) in &checks {
        console.say(match check {
            Passed(what) => format!("ok    {name}: {what}"),
            Limited(what, remedy) => format!("note  {name}: {what}\n      To fix it, {remedy}."),
            Failed(what, remedy) => format!("FAIL  {name}: {what}\n      To fix it, {remedy}."),
        })?;
    }
    Ok(if checks.iter().any(|(_, check)| matches!(check, Failed(..))) { Status::Negative } else { Status::Fine })
}

fn read_json(path: &Path) -> Value {
    fs::read(path).ok().and_then(|bytes| serde_json::from_str(&text::decode(&bytes)).ok()).unwrap_or_default()
}

fn manifest(root: &Path) -> Value {
    read_json(&root.join(".claude-plugin/plugin.json"))
}

/// The plugin that the launcher belongs to, or else the one that holds this program in `libexec/`.
fn plugin_root(program: &Path) -> Option<PathBuf> {
    let roots = [host::path_in("TOOLCALL_RECOVER_ROOT"), program.ancestors().nth(2).map(PathBuf::from)];
    roots.into_iter().flatten().find(|root| manifest(root)["name"] == "toolcall-recover")
}

fn binary(program: &Path, plugin: Option<&Path>) -> Check {
    let what = format!("{VERSION} for {} {}, {}", env::consts::OS, env::consts::ARCH, program.display());
    match plugin.map(|root| manifest(root)["version"].take()) {
        Some(version) if version != VERSION => Failed(format!("{what}; but the plugin is {version}"), REINSTALL),
        _ => Passed(what),
    }
}

fn hook_path(hook: &Path, reply: &str, expected: &str, is_expected: fn(&Value) -> bool) -> Check {
    match ask_hook(hook, reply) {
        Ok(answer) if is_expected(&answer) => Passed(format!("{expected} by {}", hook.display())),
        Ok(answer) => Failed(format!("not {expected}; the hook answered {answer}"), REINSTALL),
        Err(error) => Failed(format!("{} did not run: {error}", hook.display()), REINSTALL),
    }
}

/// Runs the hook with default options and a throwaway folder, so that it leaves no record.
fn ask_hook(hook: &Path, reply: &str) -> io::Result<Value> {
    let home = tempfile::tempdir()?;
    let mut command = Command::new(hook);
    command.arg("hook").env("TOOLCALL_RECOVER_HOME", home.path());
    command.env_remove("CLAUDE_PLUGIN_OPTION_MODE").env_remove("CLAUDE_PLUGIN_OPTION_MAX_BLOCKS");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let payload = json!({"hook_event_name": "Stop", "last_assistant_message": reply}).to_string();
    let sent = child.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(payload.as_bytes()));
    let output = child.wait_with_output()?;
    if !output.status.success() {
        return Err(io::Error::other(format!("{}; {}", output.status, text::one_line(&text::decode(&output.stderr)))));
    }
    sent?;
    Ok(if output.stdout.is_empty() { Value::Null } else { serde_json::from_slice(&output.stdout)? })
}

fn folder() -> Check {
    match Store::locate().and_then(|store| store.check_writable().map(|()| store)) {
        Ok(store) => Passed(format!("{} is writable", store.folder().display())),
        Err(error) => Failed(error.to_string(), "make it writable, or set TOOLCALL_RECOVER_HOME to a folder that is"),
    }
}

fn learned() -> Check {
    match Store::locate().and_then(|store| store.learned()) {
        Ok(it) => Passed(format!(
            "{}, {} of advice",
            counted(it.signatures.len(), "signature"),
            counted(it.advice.len(), "piece")
        )),
        Err(error) => Failed(error.to_string(), "mend the file or move it away; the built-in signatures still work"),
    }
}

fn settings() -> Check {
    let options = Options::from_environment();
    let path = host::folder().unwrap_or_default().join("settings.json");
    let settings = read_json(&path);
    let is_ours = |(id, _): &(&String, &Value)| id.starts_with("toolcall-recover@");
    let configs = settings["pluginConfigs"].as_object().into_iter().flatten();
    if settings["disableAllHooks"] == true {
        Failed(format!("{} turns every hook off", path.display()), "remove disableAllHooks from it")
    } else if !options.problems.is_empty() {
        Failed(options.problems.join(" "), "correct it under /plugin")
    } else if options.observes || configs.filter(is_ours).any(|(_, config)| config["options"]["mode"] == "observe") {
        Limited("the mode is observe, so no turn is rescued".into(), "set mode to block under /plugin")
    } else {
        Passed("the user's settings leave hooks on".into())
    }
}

fn host_version() -> Check {
    let Some(version) = host::version() else {
        return Limited("no Claude Code was found on PATH".into(), "run /toolcall-recover:doctor inside Claude Code");
    };
    let dotted = |[major, minor, patch]: host::Version| format!("{major}.{minor}.{patch}");
    let lacks = host::lacks(version).map(|(since, what)| format!("\n      It lacks {what} (from {}).", dotted(since)));
    match lacks.collect::<String>() {
        lacks if lacks.is_empty() => Passed(format!("Claude Code {} lacks nothing", dotted(version))),
        lacks => Limited(format!("Claude Code {}{lacks}", dotted(version)), "run `claude update`"),
    }
}
