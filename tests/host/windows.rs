//! The real Windows host under Wine, with the committed `.exe`. Run these with `scripts/test-emulated windows`.

use std::fs;

use serde_json::json;

use crate::markup::assert_no_markup;
use crate::model::Model;
use crate::reply::{Reply, call, leaked, tagged, text};
use crate::sandbox::{Host, Sandbox};

const FILE: &str = "作成.txt";

fn windows_path(sandbox: &Sandbox, name: &str) -> String {
    format!("Z:{}", sandbox.work().join(name).display()).replace('/', "\\")
}

/// Wine has no shell for the Bash tool, so the call that must run is a Write.
fn run(sandbox: &Sandbox, leaks: Vec<Reply>) -> Model {
    let path = windows_path(sandbox, FILE);
    let model = Model::scripted([leaks, vec![call("Write", json!({"file_path": path, "content": "ok"}))]].concat());
    let run = sandbox.run_with(&model, "ファイルを作成してください。", &["--permission-mode", "acceptEdits"]);
    assert!(run.succeeded && run.init()["cwd"].as_str().unwrap().starts_with("Z:\\"), "{run:?}");
    model
}

#[test]
#[ignore = "needs Wine"]
fn the_stop_hook_rescues_a_turn_that_is_lost_without_it() {
    let without = Sandbox::without_plugin(Host::Windows);
    run(&without, vec![leaked("made")]);
    assert!(!without.has(FILE));
    let sandbox = Sandbox::unshielded(Host::Windows);
    run(&sandbox, vec![leaked("made")]);
    assert!(sandbox.has(FILE) && sandbox.notes().len() == 1);
}

#[test]
#[ignore = "needs Wine"]
fn the_shield_rescues_four_malformed_replies() {
    let sandbox = Sandbox::never_repairing(Host::Windows);
    let model = run(&sandbox, vec![leaked("made").malformed(); 4]);
    assert!(sandbox.has(FILE) && sandbox.notes().len() == 1);
    assert_no_markup(&model.last_request().history());
}

#[test]
#[ignore = "needs Wine"]
fn a_leak_is_repaired_and_the_slash_commands_need_no_shell() {
    let sandbox = Sandbox::new(Host::Windows).option("repair", "always");
    let leak = tagged("Write", &[("file_path", &windows_path(&sandbox, FILE)), ("content", "修復 🎉")]);
    let model = Model::scripted([text(leak), text("Done."), text(tagged("Fly", &[("to", "the moon")]))]);
    let mut session = sandbox.session_with(&model, &["--permission-mode", "acceptEdits"]);
    assert!(session.turn("ファイルを作成してください。").succeeded);
    assert_eq!(fs::read_to_string(sandbox.work().join(FILE)).unwrap(), "修復 🎉");
    session.turn("Fly.");
    let command_lines = fs::read_dir("/proc").unwrap().flatten().flat_map(|it| fs::read(it.path().join("cmdline")));
    let folder = sandbox.work().parent().unwrap().file_name().unwrap().to_str().unwrap().to_owned();
    let is_resident =
        |line: &Vec<u8>| [&*folder, "--lines"].iter().all(|it| String::from_utf8_lossy(line).contains(it));
    assert_eq!(command_lines.filter(is_resident).count(), 1, "one process answers both turns");
    let requests = model.requests().len();
    fs::create_dir(sandbox.work().join("古い 記録")).unwrap();
    let commands = [
        ("doctor", "ok    leak: blocked"),
        ("status", "repair=always"),
        ("report", "repaired"),
        ("show", "the moon"),
        ("scan", "The plugin repaired 1"),
        (&format!("scan {}", windows_path(&sandbox, "古い 記録")), "0 transcripts"),
        ("scan $(mkdir)", "$(mkdir) is neither"),
        ("pause", "Paused"),
        ("resume", "Resumed"),
        ("clean", "Removed 1 leak"),
    ];
    for (command, output) in commands {
        session.command(command, output);
    }
    assert_eq!(model.requests().len(), requests);
}
