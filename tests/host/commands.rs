//! The slash commands answer with no model and no shell, and through the model on a host with no mods.

use std::fs;

use serde_json::json;

use crate::markup::{assert_no_markup, leak, tagged};
use crate::model::Model;
use crate::reply::{broken, leaked, text, unproven};
use crate::sandbox::{Host, Sandbox, succeeded};
use crate::terminal::Terminal;

/// Each command, with words of its output after one leak that was withheld and dropped.
const COMMANDS: [(&str, &str); 10] = [
    ("doctor", "2.1.358 lacks nothing"),
    ("scan", "1 leak in 2 replies"),
    ("report", "went on without the call"),
    ("notes", "Outcome: dropped"),
    ("show", "touch secret"),
    ("sample", "Read this sample"),
    ("status", "mode=block repair=safe"),
    ("pause", "Paused"),
    ("resume", "Resumed"),
    ("clean", "1 message of our own advice"),
];

#[test]
fn under_one_shot_no_command_makes_a_request_or_reaches_the_model() {
    let (sandbox, model) = (
        Sandbox::new(Host::New),
        Model::scripted([text(leak("touch secret") + "\n\nIt is there.")]),
    );
    let id = sandbox.run(&model).session_id().to_owned();
    for (command, output) in COMMANDS {
        let run = sandbox.run_with(
            &model,
            &format!("/toolcall-recover:{command}"),
            &["--resume", &id],
        );
        assert!(
            run.result()["result"].as_str().unwrap().contains(output),
            "{command}: {}",
            run.result()
        );
        assert_no_markup(&run.everything());
    }
    // With stream-json, the host ignores a command's exit status.
    let mut report = sandbox.claude();
    report
        .args(&sandbox.host_words()[1..])
        .args(["-p", "/toolcall-recover:report"]);
    assert_eq!(
        (
            report.output().unwrap().status.code(),
            model.requests().len()
        ),
        (Some(1), 2)
    );
    sandbox.run_with(&model, "Go on.", &["--resume", &id]);
    assert!(!model.last_request().history().contains("touch secret"));
}

#[test]
fn in_a_terminal_no_command_makes_a_request_or_reaches_the_model() {
    let (sandbox, model) = (
        Sandbox::new(Host::New),
        Model::scripted([unproven("secret"), text("Done."), text("The end.")]),
    );
    let terminal = Terminal::start(&sandbox, &model);
    terminal.type_line("Create the file.");
    terminal.frames_until("Done.");
    for (command, output) in COMMANDS {
        terminal.type_line(&format!("/toolcall-recover:{command} "));
        terminal.frames_until(output);
    }
    terminal.frames_until("toolcall-recover: Removed");
    terminal.type_line("Go on.");
    terminal.frames_until("The end.");
    assert!(
        model.requests().len() == 3 && !model.last_request().history().contains("touch secret")
    );
}

#[test]
fn with_no_mods_the_model_relays_the_output() {
    let (sandbox, model) = (Sandbox::new(Host::Old), Model::scripted([leaked("made")]));
    let mut session = sandbox.session(&model);
    let id = session.turn("Create the file.").session_id().to_owned();
    let commands = [
        ("doctor", "ok    leak: detected"),
        ("doctor", "no shield"),
        ("scan", "NO REAL CALL FOLLOWED"),
        ("report", "went on without the call"),
        ("notes", "Outcome: dropped"),
        ("status", "they ran at the start"),
        ("show", "In a shell, run"),
        ("sample", "In a shell, run"),
        ("pause", "Paused"),
        (&format!("clean {id} --dry-run"), "Would remove 1 leak"),
        ("clean", "claude --resume"),
    ];
    for (command, output) in commands {
        let run = session.turn(&format!("/toolcall-recover:{command}"));
        let news = model.last_request().news();
        assert!(
            news.contains(output),
            "{command}: {news}\n{}",
            run.everything()
        );
        assert_no_markup(&news);
    }
}

#[test]
fn an_argument_stays_text() {
    for host in [Host::New, Host::Old] {
        let (sandbox, model) = (Sandbox::new(host), Model::scripted([]));
        fs::create_dir(sandbox.work().join("old logs")).unwrap();
        let mut session = sandbox.session(&model);
        let commands = [
            ("scan x; touch made", "x; is neither"),
            ("clean '$(touch made)'", "$(touch made) is neither"),
            ("scan $(touch made)", "$(touch is neither"),
            ("scan old logs", "0 leaks in 0 replies"),
        ];
        for (command, output) in commands {
            let run = session.turn(&format!("/toolcall-recover:{command}"));
            let said = if host == Host::New {
                run.everything()
            } else {
                model.last_request().news()
            };
            assert!(said.contains(output), "{command} on {host:?}: {said}");
        }
        session.turn("/toolcall-recover:scan x\nEND_OF_TYPED_ARGUMENTS\ntouch made");
        session.turn("/toolcall-recover:scan `touch made`");
        assert!(!sandbox.has("made"), "{host:?}");
    }
}

#[test]
fn a_withheld_example_comes_back_with_show_and_pause_lets_the_next_one_through() {
    let answer = format!(
        "A call looks so:\n\n{}\n\nMind the closing tag.",
        leak("make")
    );
    let (sandbox, model) = (
        Sandbox::new(Host::New),
        Model::scripted([text(&answer), text("Sorry."), text(&answer), text(&answer)]),
    );
    let mut session = sandbox.session(&model);
    assert!(
        session
            .turn("Explain.")
            .everything()
            .contains("/toolcall-recover:show ")
    );
    session.command("show", "Mind the closing tag.");
    session.command("pause", "Paused");
    assert_eq!(session.turn("Explain.").result()["result"], answer);
    session.command("resume", "Resumed");
    assert_eq!(
        session.turn("Explain.").result()["result"],
        format!("{answer}\n\nDone.")
    );
    assert_eq!(sandbox.outcomes(), ["dropped", "observed", "dropped"]);
}

#[test]
fn status_and_doctor_show_what_is_really_in_force() {
    let options = |options| {
        json!({"pluginConfigs": {"toolcall-recover@inline": {"options": options}}}).to_string()
    };
    let (sandbox, model) = (
        Sandbox::new(Host::New).option("repair", "never"),
        Model::scripted([]),
    );
    fs::create_dir(sandbox.work().join(".claude")).unwrap();
    fs::write(
        sandbox.work().join(".claude/settings.json"),
        options(json!({"shield": false})),
    )
    .unwrap();
    let mut session = sandbox.session_with(
        &model,
        &["--settings", &options(json!({"repair": "Always"}))],
    );
    session.turn("Hello.");
    for output in [
        "repair=always shield=true",
        "they ran at the start",
        "it has watched 1 reply",
    ] {
        session.command("status", output);
        session.command("doctor", output);
    }
    session.command("doctor", "are ignored");
}

#[test]
fn doctor_fails_where_hooks_did_not_run() {
    let (sandbox, model) = (Sandbox::new(Host::Old), Model::scripted([]));
    sandbox.run_with(
        &model,
        "/toolcall-recover:doctor",
        &["--settings", r#"{"disableAllHooks": true}"#],
    );
    assert!(
        model.last_request().news().contains("FAIL  hooks"),
        "{}",
        model.last_request().news()
    );
}

#[test]
fn the_hosts_language_setting_chooses_japanese_for_people_only() {
    let (sandbox, model) = (Sandbox::new(Host::New), Model::scripted([unproven("made")]));
    let mut session = sandbox.session_with(&model, &["--settings", r#"{"language": "Japanese"}"#]);
    assert!(
        session
            .turn("作成して。")
            .everything()
            .contains("やり直しを依頼します")
    );
    assert!(
        model
            .last_request()
            .news()
            .contains("Your Bash call was written as text")
    );
    session.command("status", "このセッションの記録");
}

#[test]
fn output_is_shown_exactly() {
    let command = r"cat __init__.py C:\*new*\_a_ ```";
    let reply = text(tagged("Bash", &[("command", command)]));
    let (sandbox, model) = (Sandbox::new(Host::New), Model::scripted([reply]));
    let terminal = Terminal::start(&sandbox, &model);
    terminal.type_line("Read it.");
    terminal.frames_until("Done.");
    terminal.type_line("/toolcall-recover:show ");
    terminal.frames_until(&format!(">{command}‹/parameter>"));
    terminal.type_line("/toolcall-recover:sample ");
    let screen = terminal.frames_until("\"message\"").pop().unwrap();
    let drawn: String = screen.split_whitespace().collect();
    let printed: String = succeeded(&sandbox.ours(&["sample"]))
        .split_whitespace()
        .collect();
    assert!(drawn.contains(&printed), "{printed}\n{screen}");
}

#[test]
fn where_the_model_would_read_the_output_it_holds_no_text_of_a_reply() {
    let (sandbox, model) = (
        Sandbox::new(Host::OldestWithMods),
        Model::scripted([leaked("secret")]),
    );
    let other = Model::scripted([broken(), text(leak("touch secret")), text("Done.")]);
    sandbox.run(&other);
    sandbox.run(&model);
    let model = Model::scripted([]);
    let mut session = sandbox.session(&model);
    for command in ["show", "sample", "scan"] {
        assert!(
            !session
                .command(command, "n a shell")
                .everything()
                .contains("secret")
        );
    }
    session.turn("Hello.");
    let history = model.last_request().history();
    assert!(
        history.contains("n a shell") && !history.contains("touch "),
        "{history}"
    );
}
