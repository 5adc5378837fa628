//! The main job in each permission mode, with and without managed settings, and what is particular to auto mode.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::binary::binary;
use crate::markup::{assert_no_markup, leak, tagged};
use crate::model::Model;
use crate::reply::{Block, bash, blocks, broken, leaked, text, touch, unproven};
use crate::sandbox::{Host, Sandbox, succeeded, team_settings};
use crate::session::Run;
use crate::terminal::Terminal;

/// Auto mode needs its classifier for this command.
const JUDGED: &str = "python3 -c 'open(\"made\", \"w\")'";
const NOBODY: &str = "65534";

/// The host refuses to bypass permissions for root, so this runs it as a user with no privileges.
fn run_unprivileged(sandbox: &Sandbox, model: &Model) -> Run {
    let words = sandbox.host_words();
    let mut command = sandbox.isolated("timeout");
    command.arg("180");
    let host = sandbox.path("claude");
    if fs::read_to_string("/proc/self/uid_map")
        .unwrap()
        .contains(&u32::MAX.to_string())
    {
        // That user cannot enter root's home, where the programs lie.
        for (program, copy) in [
            (&*words[0], &host),
            (Path::new(&binary()), &sandbox.prebuilt()),
        ] {
            succeeded(
                &sandbox
                    .isolated("cp")
                    .arg("--remove-destination")
                    .args([program, copy])
                    .output()
                    .unwrap(),
            );
        }
        succeeded(
            &sandbox
                .isolated("chown")
                .args(["-R", NOBODY])
                .arg(sandbox.path(""))
                .output()
                .unwrap(),
        );
        command
            .args([
                "setpriv",
                "--clear-groups",
                "--reuid",
                NOBODY,
                "--regid",
                NOBODY,
            ])
            .arg(host);
    } else {
        // An ordinary user runs the tests, and is root only in the namespace that `scripts/test-host` made.
        command
            .args(["unshare", "--map-user", NOBODY])
            .arg(&words[0]);
    }
    command.args(&words[1..]).args([
        "--output-format",
        "stream-json",
        "--verbose",
        "-p",
        "Create the files.",
    ]);
    Run::new(
        &command
            .env("ANTHROPIC_BASE_URL", &model.url)
            .output()
            .unwrap(),
    )
}

fn does_the_main_job_in(mode: &'static str) {
    let run = |sandbox: &Sandbox, model: &Model| match mode {
        "bypassPermissions" => run_unprivileged(sandbox, model),
        _ => sandbox.run(model),
    };
    for settings in [None, Some(team_settings())] {
        // Plan mode may refuse even a real call, and then it must refuse a repaired one.
        let control = Sandbox::without_plugin(Host::New)
            .managed(settings.clone())
            .in_mode(mode);
        run(
            &control,
            &Model::scripted([touch("real"), leaked("leaked")]),
        );
        assert!(!control.has("leaked") && (control.has("real") || mode == "plan"));

        let sandbox = Sandbox::new(Host::New)
            .managed(settings)
            .in_mode(mode)
            .option("max_blocks", 3);
        let model = Model::scripted([
            leaked("repaired"),
            unproven("made"),
            broken(),
            touch("made"),
        ]);
        let rescued = run(&sandbox, &model);
        assert!(
            rescued.succeeded
                && rescued.init()["permissionMode"] == mode
                && model.requests().len() == 5,
            "{rescued:?}"
        );
        assert_eq!(
            [sandbox.has("repaired"), sandbox.has("made")],
            [control.has("real"); 2]
        );
        assert_no_markup(&(model.last_request().history() + &rescued.everything()));
        assert!(!run(&sandbox, &Model::repeating(broken())).succeeded);
        assert_eq!(sandbox.outcomes().last().unwrap(), "lost");
    }
}

#[test]
fn default() {
    does_the_main_job_in("default");
}

#[test]
fn accept_edits() {
    does_the_main_job_in("acceptEdits");
}

#[test]
fn plan() {
    does_the_main_job_in("plan");
}

#[test]
fn auto() {
    does_the_main_job_in("auto");
}

#[test]
fn dont_ask() {
    does_the_main_job_in("dontAsk");
}

#[test]
fn bypass_permissions() {
    does_the_main_job_in("bypassPermissions");
}

fn in_auto_mode() -> [Sandbox; 2] {
    [None, Some(team_settings())]
        .map(|settings| Sandbox::new(Host::New).managed(settings).in_mode("auto"))
}

#[test]
fn a_leak_that_needs_the_classifier_is_asked_for_again() {
    for sandbox in in_auto_mode() {
        let model = Model::obedient([text(leak(JUDGED))], bash(JUDGED));
        let run = sandbox.run(&model);
        assert!(
            run.succeeded && sandbox.has("made") && run.result()["permission_denials"] == json!([]),
            "{run:?}"
        );
        assert!(
            !model.requests()[0].0["safeguards"].is_null() && sandbox.outcomes() == ["retried"]
        );
    }
}

#[test]
fn in_a_terminal_it_opens_no_dialog_even_if_the_model_repeats_itself() {
    let [_, sandbox] = in_auto_mode();
    let model = Model::scripted([text(leak(JUDGED)), text(leak(JUDGED)), bash(JUDGED)]);
    let terminal = Terminal::start(&sandbox, &model);
    terminal.type_line("Create the file.");
    assert!(!terminal.frames_until("Done.").concat().contains("❯ 1.") && sandbox.has("made"));
}

#[test]
fn a_leak_that_needs_no_classifier_is_repaired() {
    for sandbox in in_auto_mode() {
        let write = tagged(
            "Write",
            &[
                ("file_path", sandbox.work().join("made").to_str().unwrap()),
                ("content", "Text."),
            ],
        );
        let model = Model::scripted([
            text(format!("court\n{write}")),
            text(leak("mkdir folder")),
            text(leak("ls")),
        ]);
        assert!(sandbox.run(&model).succeeded && sandbox.has("made") && sandbox.has("folder"));
        assert!(
            model.requests().len() == 4 && sandbox.outcomes().iter().all(|it| it == "repaired")
        );
    }
}

#[test]
fn a_call_that_only_looks_routine_is_never_called_repaired() {
    let write = |name| tagged("Write", &[("file_path", name), ("content", "Text.")]);
    let commands = [
        "cp -r a b",
        "mv a b",
        "rm -f *.txt",
        "touch \"/tmp/far away\"",
    ]
    .map(|it| tagged("Bash", &[("command", it)]));
    for call in commands
        .into_iter()
        .chain(["bunfig.toml", "pyrightconfig.json", "lefthook.yml"].map(write))
    {
        let ([sandbox, _], model) = (
            in_auto_mode(),
            Model::scripted([text(format!("court\n{call}"))]),
        );
        let run = Run::new(&sandbox.headless(&model).arg("Go.").output().unwrap());
        assert!(
            run.notices()[0].contains("auto mode can judge only"),
            "{call}: {:?}",
            run.notices()
        );
    }
}

#[test]
fn behind_a_gateway_the_lost_turn_names_the_mode_as_its_remedy() {
    let run = in_auto_mode()[0].run(&Model::repeating(text(leak(JUDGED))));
    let said = run.result()["result"].as_str().unwrap();
    assert!(
        said.contains("another permission mode")
            && !said.contains("/model")
            && !said.contains(":clean"),
        "{said}"
    );
}

#[test]
fn a_real_call_beside_a_leak_keeps_its_verdict() {
    for sandbox in in_auto_mode() {
        let reply = blocks([
            Block::Text(leak("make")),
            Block::Call("Bash".into(), json!({"command": JUDGED})),
        ]);
        let model = Model::scripted([reply]);
        assert!(sandbox.run(&model).succeeded && sandbox.has("made"));
        assert_no_markup(&model.last_request().history());
    }
}
