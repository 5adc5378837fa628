//! What a team reads from the record, and a user from the screen, is what happened.

use serde_json::{Value, json};

use crate::binary::{binary, write_program};
use crate::markup::{leak, tagged};
use crate::model::{Model, NO_TOOLS_PROMPT, SUBAGENT_PROMPT};
use crate::reply::{Reply, bash, broken, call, example, text, touch, unproven};
use crate::sandbox::{Host, Sandbox};

fn report(sandbox: &Sandbox) -> Value {
    serde_json::from_slice(&sandbox.ours(&["report", "--json"]).stdout).unwrap()
}

#[test]
fn retried_means_that_every_withheld_call_was_made() {
    let both = text(format!(
        "{}\n{}",
        example(),
        tagged("Write", &[("file_path", "a"), ("content", "b")])
    ));
    let write = call("Write", json!({"file_path": "a", "content": "b"}));
    let scripts = [
        (vec![both.clone(), touch("made")], "dropped"),
        (vec![both, touch("made"), write], "retried"),
        (vec![unproven("made"), bash("ls")], "unsure"),
        (
            vec![
                text(tagged("shell", &[("command", "touch made")])),
                touch("made"),
            ],
            "retried",
        ),
    ];
    for (script, outcome) in scripts {
        let (sandbox, model) = (Sandbox::new(Host::New), Model::scripted(script));
        sandbox.run(&model);
        assert_eq!(sandbox.outcomes(), [outcome]);
        let passes =
            [&["report"][..], &["report", "--strict"]].map(|it| sandbox.ours(it).status.success());
        assert_eq!(
            passes,
            [outcome != "dropped", outcome == "retried"],
            "{outcome}"
        );
    }
}

#[test]
fn a_lost_edit_fails_the_strict_report_and_scan_names_its_file() {
    for (file, old, is_same) in [("a", "one", true), ("a", "two", false), ("b", "one", false)] {
        let sandbox = Sandbox::new(Host::New);
        let edit = [
            ("replace_all", "false"),
            ("file_path", "a"),
            ("old_string", "one"),
            ("new_string", "1"),
        ];
        let real =
            json!({"file_path": file, "old_string": old, "new_string": "1", "replace_all": false});
        sandbox.run(&Model::scripted([
            text(tagged("Edit", &edit)),
            call("Edit", real),
        ]));
        assert_eq!(
            sandbox.ours(&["report", "--strict"]).status.success(),
            is_same
        );
        let leak: Value =
            serde_json::from_slice(&sandbox.ours(&["scan", "--json"]).stdout).unwrap();
        assert_eq!(
            [&leak["target"], &leak["unsure"]],
            [&json!("a"), &json!(!is_same)]
        );
    }
}

#[test]
fn a_repair_that_the_host_refuses_is_counted_as_failed_and_one_that_runs_and_errs_is_not() {
    let invalid = text(tagged("Read", &[("path", "a")]));
    let script = [
        vec![invalid; 7],
        ["touch made", "touch /no/such/folder", "mkdir denied"]
            .map(|it| text(leak(it)))
            .into(),
    ];
    let sandbox = Sandbox::always_repairing();
    sandbox.run_with(
        &Model::scripted(script.concat()),
        "Go.",
        &[
            "--allowedTools",
            "Bash(touch /no/such/folder)",
            "--add-dir",
            "/",
        ],
    );
    assert_eq!(
        [
            &report(&sandbox)["outcomes"]["repaired"],
            &report(&sandbox)["failed"]
        ],
        [10, 8]
    );
}

#[test]
fn the_documented_recipe_passes_only_if_the_plugin_ran_could_record_and_lost_nothing() {
    let passes = |script: &[Reply], prelude: &str| {
        let (sandbox, model) = (Sandbox::new(Host::New), Model::scripted(script));
        let settings =
            json!({"permissions": {"allow": ["Bash(touch *)"], "defaultMode": "default"}});
        std::fs::write(sandbox.config().join("settings.json"), settings.to_string()).unwrap();
        let mut shell = sandbox.recipe("unattended", prelude);
        let output = shell
            .env("ANTHROPIC_BASE_URL", &model.url)
            .env("PROMPT", "Create the file.")
            .output()
            .unwrap();
        assert!(!model.requests().is_empty(), "{prelude}: {output:?}");
        output.status.success()
    };
    assert!(passes(&[touch("made")], "") && passes(&[unproven("made"), touch("made")], ""));
    assert!(!passes(&[unproven("made")], "") && !passes(&vec![broken(); 9], ""));
    let faults = [
        r#"set -- "$@" --bare"#,
        r#"set -- "$@" --settings '{"disableAllHooks": true}'"#,
        r#"set -- "$1" "$2" --plugin-dir /a/wrong/path"#,
        // The folder is read-only for the job alone, even where the tests run as root.
        r#"[ -n "$INSIDE" ] || INSIDE=1 exec bwrap --dev-bind / / --ro-bind "$TOOLCALL_RECOVER_HOME" "$TOOLCALL_RECOVER_HOME" "$0" "$@""#,
    ];
    assert_eq!(
        faults
            .into_iter()
            .find(|fault| passes(&[touch("made")], fault)),
        None
    );
}

#[test]
fn a_lost_turn_takes_one_line_and_its_error_has_the_remedy_and_the_last_answer() {
    let (sandbox, model) = (Sandbox::new(Host::New), Model::repeating(broken()));
    let run = sandbox.run(&model);
    let [start] = run.notices()[..] else {
        panic!("{:?}", run.notices())
    };
    let end = run.result()["result"].as_str().unwrap();
    assert!(
        start.contains("asking again") && end.contains("/toolcall-recover:clean"),
        "{start}\n{end}"
    );
    let printed = sandbox
        .headless(&model)
        .args(["Go.", "--output-format", "text"])
        .output()
        .unwrap();
    assert!(
        !printed.status.success()
            && String::from_utf8_lossy(&printed.stdout).contains("Creating it."),
        "{printed:?}"
    );
}

#[test]
fn a_background_subagents_lines_name_it_and_leave_the_session_alone() {
    for (language, name) in [
        ("en", "subagent general-purpose: "),
        ("ja", "サブエージェント general-purpose: "),
    ] {
        let brief =
            json!({"description": "Work", "prompt": SUBAGENT_PROMPT, "run_in_background": true});
        let model = Model::with_subagent([call("Agent", brief)], vec![broken(); 9]);
        let run = Sandbox::new(Host::New)
            .option("language", language)
            .run(&model);
        let is_fit = |line: &&str| {
            line.starts_with(name) && !line.contains("/clear") && !line.contains(":clean")
        };
        assert!(
            run.notices().len() == 2 && run.notices().iter().all(is_fit),
            "{:?}",
            run.notices()
        );
    }
}

#[test]
fn the_user_is_told_at_the_end_of_the_turn_which_call_never_ran() {
    for sandbox in [Sandbox::new(Host::New), Sandbox::unshielded(Host::New)] {
        let run = sandbox.run(&Model::scripted([unproven("done"), text("All done.")]));
        let said = run.everything();
        assert!(
            run.succeeded && said.contains("the Bash call") && said.contains("never ran"),
            "{said}"
        );
        assert_eq!(sandbox.outcomes(), ["dropped"]);
    }
}

#[test]
fn a_call_to_a_tool_that_the_run_lacks_drops_no_work() {
    for tools in ["", "Read"] {
        let (sandbox, model) = (
            Sandbox::new(Host::New),
            Model::scripted([text(leak("make")), text("I cannot.")]),
        );
        let run = sandbox.run_with(&model, NO_TOOLS_PROMPT, &["--tools", tools]);
        assert!(
            run.succeeded
                && run.result()["result"]
                    .as_str()
                    .unwrap()
                    .ends_with("I cannot.")
                && !run.everything().contains("never ran")
        );
        assert!(
            model
                .last_request()
                .advice()
                .unwrap()
                .contains("You have no tool named Bash")
        );
        assert!(
            sandbox.ours(&["report", "--strict"]).status.success(),
            "{:?}",
            sandbox.notes()
        );
    }
}

#[test]
fn a_session_that_the_host_does_not_keep_leaves_no_text_with_us() {
    for (arguments, is_kept) in [(&[][..], true), (&["--no-session-persistence"], false)] {
        let sandbox = Sandbox::new(Host::New);
        sandbox.run_with(
            &Model::scripted([unproven("made"), touch("made")]),
            "Go.",
            arguments,
        );
        let stored = sandbox
            .isolated("grep")
            .args(["-r", "Creating it"])
            .arg(sandbox.store())
            .output()
            .unwrap();
        assert!(
            sandbox.has("made") && stored.status.success() == is_kept,
            "{stored:?}"
        );
    }
}

#[test]
fn on_a_file_system_with_no_locks_the_record_is_still_written() {
    let sandbox = Sandbox::new(Host::New);
    let log = sandbox.path("locks");
    let no_locks = format!(
        "strace -A -o '{}' -e trace=flock -e inject=flock:error=ENOLCK",
        log.display()
    );
    write_program(
        &sandbox.prebuilt(),
        format!("#!/bin/sh\nexec {no_locks} '{}' \"$@\"", binary().display()),
    );
    sandbox.run(&Model::scripted([unproven("made"), touch("made")]));
    assert!(
        std::fs::read_to_string(log).unwrap().contains("ENOLCK"),
        "the test cannot fail"
    );
    assert!(
        sandbox.outcomes() == ["retried"] && sandbox.ours(&["report", "--strict"]).status.success()
    );
    assert!(String::from_utf8_lossy(&sandbox.ours(&["doctor"]).stdout).contains("ok    folder"));
}

#[test]
fn a_session_that_is_continued_and_not_kept_leaves_no_text() {
    for host in [Host::New, Host::OldestWithMods] {
        let sandbox = Sandbox::new(host);
        sandbox.run(&Model::scripted([]));
        for (arguments, is_kept) in [
            (&["--continue", "--no-session-persistence"][..], false),
            (&["--continue"], true),
        ] {
            let run = sandbox.run_with(
                &Model::scripted([broken(), touch("made")]),
                "Go on.",
                arguments,
            );
            assert!(run.succeeded && sandbox.has("made"));
            assert_eq!(
                sandbox.store().join("withheld").exists(),
                is_kept,
                "{host:?}"
            );
        }
    }
}
