//! The real Windows host under Wine, with the committed `.exe`. Run these with `scripts/test-emulated windows`.

use std::fs;

use serde_json::json;

use crate::markup::{assert_no_markup, tagged};
use crate::model::Model;
use crate::reply::{Reply, call, leaked, text};
use crate::sandbox::{Host, Sandbox, team_settings};

const FILE: &str = "作成.txt";

fn windows_path(sandbox: &Sandbox, name: &str) -> String {
    format!("Z:{}", sandbox.work().join(name).display()).replace('/', "\\")
}

/// Wine has no shell for the Bash tool, so the call that must run is a Write.
fn run(sandbox: &Sandbox, leaks: Vec<Reply>) -> Model {
    let path = windows_path(sandbox, FILE);
    let model = Model::scripted(
        [
            leaks,
            vec![call("Write", json!({"file_path": path, "content": "ok"}))],
        ]
        .concat(),
    );
    let run = sandbox.run_with(
        &model,
        "ファイルを作成してください。",
        &["--permission-mode", "acceptEdits"],
    );
    assert!(
        run.succeeded && run.init()["cwd"].as_str().unwrap().starts_with("Z:\\"),
        "{run:?}"
    );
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
fn a_call_that_is_cut_off_is_asked_for_again_and_leaves_only_our_advice() {
    let sandbox = Sandbox::new(Host::Windows);
    let whole = tagged(
        "Write",
        &[
            ("file_path", &windows_path(&sandbox, FILE)),
            ("content", "ok"),
        ],
    );
    let request = run(
        &sandbox,
        vec![text(format!(
            "court\n{}",
            &whole[..whole.rfind("ok").unwrap()]
        ))],
    )
    .last_request();
    assert!(sandbox.has(FILE) && sandbox.outcomes() == ["retried"]);
    assert!(
        request.replies() == [""]
            && request
                .history()
                .contains("Your Write call was written as text")
    );
}

#[test]
#[ignore = "needs Wine"]
fn a_leak_is_repaired_and_the_slash_commands_need_no_shell_with_and_without_managed_settings() {
    for settings in [None, Some(team_settings())] {
        repairs_and_answers_commands(&Sandbox::new(Host::Windows).managed(settings));
    }
}

fn repairs_and_answers_commands(sandbox: &Sandbox) {
    let call = tagged(
        "Write",
        &[
            ("file_path", &windows_path(sandbox, FILE)),
            ("content", "修復 🎉"),
        ],
    );
    let leak = format!("court\n{call}");
    let model = Model::scripted([
        text(leak),
        text("Done."),
        text(tagged("Fly", &[("to", "the moon")])),
    ]);
    let mut session = sandbox.session_with(&model, &["--permission-mode", "acceptEdits"]);
    assert!(session.turn("ファイルを作成してください。").succeeded);
    assert_eq!(
        fs::read_to_string(sandbox.work().join(FILE)).unwrap(),
        "修復 🎉"
    );
    session.turn("Fly.");
    let requests = model.requests().len();
    fs::create_dir(sandbox.work().join("古い 記録")).unwrap();
    let commands = [
        ("doctor", "ok    leak: detected"),
        ("status", "repair=safe"),
        ("report", "repaired"),
        ("show", "the moon"),
        ("scan", "The plugin repaired 1"),
        (
            &format!("scan {}", windows_path(sandbox, "古い 記録")),
            "0 transcripts",
        ),
        ("scan $(mkdir)", "$(mkdir) is neither"),
        ("pause", "Paused"),
        ("resume", "Resumed"),
        ("clean", "claude --resume"),
    ];
    for (command, output) in commands {
        session.command(command, output);
    }
    assert_eq!(model.requests().len(), requests);
}
