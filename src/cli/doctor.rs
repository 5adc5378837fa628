//! `doctor`: says whether the plugin works here, and what to do if not.

use std::env;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use super::console::{Console, Status};
use super::install;
use super::session::{Args, State};
use crate::basics::error::{During, Result};
use crate::basics::text;
use crate::host::options::{self, Options};
use crate::host::policy::Policy;
use crate::host::{settings, version};
use crate::messages;
use crate::record::Store;

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// A writer that keeps the lock for longer would cost a session its notes.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

enum Check {
    Passed(String),
    /// Works, with a limit. The second text is the remedy.
    Limited(String, String),
    Failed(String, String),
}

use Check::{Failed, Limited, Passed};

pub fn run(args: &Args, console: &Console) -> Result<Status> {
    let program = env::current_exe().reading(Path::new("toolcall-recover"))?;
    let plugin = install::plugin_root();
    // The host starts the launcher; on Windows that name means this program.
    let launcher = plugin
        .as_ref()
        .filter(|_| cfg!(unix))
        .map(|root| root.join("libexec/toolcall-recover"));
    let hook = launcher.as_ref().unwrap_or(&program);
    let leak = ["Checking.\n\n<", "invoke name=\"Bash\">\n</", "invoke>"].concat();
    let options = Options::read();
    let state = args.state(&options);
    let in_force = state
        .as_ref()
        .map_or(&options.in_force, |state| &state.options);
    let mut checks = vec![
        (
            messages::check_binary(),
            binary(&program, plugin.as_deref()),
        ),
        (
            messages::check_leak(),
            hook_path(
                hook,
                &leak,
                messages::detected_by(hook.display()),
                |answer| answer["decision"] == "block",
            ),
        ),
        (
            messages::check_clean_reply(),
            hook_path(
                hook,
                "確認しました。",
                messages::left_alone_by(hook.display()),
                Value::is_null,
            ),
        ),
        (messages::check_folder(), folder()),
        (messages::check_learned(), learned()),
        (messages::check_settings(), hook_settings()),
        (messages::check_policy(), managed_settings()),
        (messages::check_options(), our_options(&options, in_force)),
        (messages::check_host(), host_version()),
    ];
    if let Some(state) = &state {
        checks.extend([
            (messages::check_hooks(), hooks(state)),
            (messages::check_shield(), shield(state, &options)),
        ]);
    }
    for (name, check) in &checks {
        console.say(match check {
            Passed(what) => format!("ok    {name}: {what}"),
            Limited(what, remedy) => {
                format!("note  {name}: {what}\n      {}", messages::to_fix(remedy))
            }
            Failed(what, remedy) => {
                format!("FAIL  {name}: {what}\n      {}", messages::to_fix(remedy))
            }
        })?;
    }
    Ok(
        if checks.iter().any(|(_, check)| matches!(check, Failed(..))) {
            Status::Negative
        } else {
            Status::Fine
        },
    )
}

fn binary(program: &Path, plugin: Option<&Path>) -> Check {
    let what = messages::binary_is(
        VERSION,
        env::consts::OS,
        env::consts::ARCH,
        program.display(),
    );
    match plugin.map(|root| install::manifest(root)["version"].take()) {
        Some(version) if version != VERSION => Failed(
            messages::but_plugin_is(what, version),
            messages::remedy_reinstall(),
        ),
        _ => Passed(what),
    }
}

fn hook_path(hook: &Path, reply: &str, success: String, is_expected: fn(&Value) -> bool) -> Check {
    match ask_hook(hook, reply) {
        Ok(answer) if is_expected(&answer) => Passed(success),
        Ok(answer) => Failed(
            messages::hook_answered(answer),
            messages::remedy_reinstall(),
        ),
        Err(error) => Failed(
            messages::hook_did_not_start(hook.display(), error),
            messages::remedy_reinstall(),
        ),
    }
}

/// Runs the hook with default options and a throwaway folder, so that it leaves no record.
fn ask_hook(hook: &Path, reply: &str) -> io::Result<Value> {
    let home = tempfile::tempdir()?;
    let mut command = Command::new(hook);
    command
        .arg("hook")
        .env("TOOLCALL_RECOVER_HOME", home.path())
        .env(options::STARTED_BY_HOST, home.path());
    for (name, _) in
        env::vars_os().filter(|(name, _)| options::is_variable(&name.to_string_lossy()))
    {
        command.env_remove(name);
    }
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let payload = json!({"hook_event_name": "Stop", "last_assistant_message": reply}).to_string();
    let sent = child
        .stdin
        .take()
        .map_or(Ok(()), |mut stdin| stdin.write_all(payload.as_bytes()));
    let output = child.wait_with_output()?;
    if !output.status.success() {
        return Err(io::Error::other(format!(
            "{}; {}",
            output.status,
            text::one_line(&text::decode_lossy(&output.stderr))
        )));
    }
    sent?;
    Ok(if output.stdout.is_empty() {
        Value::Null
    } else {
        serde_json::from_slice(&output.stdout)?
    })
}

fn folder() -> Check {
    let Ok(store) = Store::locate() else {
        return Failed(messages::no_home(), messages::remedy_folder());
    };
    let store = store.waiting_at_most(LONGEST_WAIT);
    match (store.check_recordable(), store.notes()) {
        (Err(error), _) => Failed(error.to_string(), messages::remedy_folder()),
        (_, Err(error)) => Failed(error.to_string(), messages::remedy_notes()),
        _ => Passed(messages::is_writable(store.folder().display())),
    }
}

fn learned() -> Check {
    match Store::locate().and_then(|store| store.learned()) {
        Ok(learned) => Passed(messages::learned_counts(
            learned.signatures.len(),
            learned.advice.len(),
        )),
        Err(error) => Failed(error.to_string(), messages::remedy_learned()),
    }
}

fn hook_settings() -> Check {
    match settings::lookup("disableAllHooks") {
        Some((path, Value::Bool(true))) => Failed(
            messages::hooks_are_off(path.display()),
            messages::remedy_hooks_off(),
        ),
        _ => Passed(messages::hooks_are_on()),
    }
}

fn managed_settings() -> Check {
    match Policy::read() {
        Policy::Unmanaged => Passed(messages::policy_none()),
        Policy::Guarded => Passed(messages::policy_guards()),
        Policy::NoMods(setting) => Limited(
            messages::policy_stops_mod(setting),
            messages::remedy_policy(),
        ),
        Policy::NoHooks(setting) => Failed(
            messages::policy_stops_hooks(setting),
            messages::remedy_policy(),
        ),
    }
}

fn our_options(options: &Options, in_force: &str) -> Check {
    let ignored = settings::project_files()
        .into_iter()
        .find(|path| settings::our_options(path).is_some());
    if !options.problems.is_empty() {
        Failed(options.problems.join(" "), messages::remedy_option())
    } else if let Some(path) = ignored {
        Limited(
            messages::options_ignored(in_force, path.display()),
            messages::remedy_project_options(),
        )
    } else if in_force.contains("mode=observe") {
        Limited(
            messages::only_observing(in_force),
            messages::remedy_observe(),
        )
    } else {
        Passed(in_force.into())
    }
}

fn host_version() -> Check {
    let Some(version) = version::find() else {
        return Limited(messages::no_host(), messages::remedy_no_host());
    };
    let dotted = |[major, minor, patch]: version::Version| format!("{major}.{minor}.{patch}");
    let lacks = version::lacks(version)
        .map(|(since, what)| format!("\n      {}", messages::host_lacks(what, dotted(since))));
    match lacks.collect::<String>() {
        lacks if lacks.is_empty() => Passed(messages::host_lacks_nothing(dotted(version))),
        lacks => Limited(
            format!("Claude Code {}{lacks}", dotted(version)),
            messages::remedy_update(),
        ),
    }
}

fn hooks(state: &State) -> Check {
    match (state.have_hooks_run, state.watched_replies) {
        (true, _) => Passed(state.hooks()),
        // A plugin that is installed in mid-session has missed SessionStart, but a running mod shows that it loaded.
        (false, Some(_)) => Limited(state.hooks(), messages::remedy_restart()),
        (false, None) => Failed(state.hooks(), messages::remedy_restart()),
    }
}

fn shield(state: &State, options: &Options) -> Check {
    match state.watched_replies {
        None => Limited(state.shield(options), messages::remedy_mods()),
        Some(_) => Passed(state.shield(options)),
    }
}
