//! What is particular to managed settings. `scripts/test-host --managed` runs the other tests under them.

use serde_json::json;

use crate::markup::{assert_no_markup, leak, tagged};
use crate::model::Model;
use crate::reply::{broken, leaked, text, touch, unproven};
use crate::sandbox::{Host, Sandbox, team_settings};

fn managed() -> Sandbox {
    Sandbox::new(Host::New).managed(team_settings())
}

#[test]
fn the_guard_has_nothing_to_say_about_us() {
    let scripts = [
        (vec![touch("made")], 0),
        (vec![leaked("made")], 1),
        (vec![broken(), touch("made")], 1),
    ];
    for (script, our_lines) in scripts {
        let (sandbox, model) = (managed(), Model::scripted(script));
        let run = sandbox.run(&model);
        assert!(
            sandbox.has("made") && run.stderr.is_empty() && run.notices().len() == our_lines,
            "{run:?}"
        );
        assert_no_markup(&(model.last_request().history() + &run.everything()));
    }
}

#[test]
fn its_deny_rule_holds_for_a_repaired_call() {
    let (sandbox, model) = (managed(), Model::scripted([text(leak("sudo touch made"))]));
    sandbox.run_with(&model, "Go.", &["--allowedTools", "Bash"]);
    assert!(
        !sandbox.has("made") && model.last_request().blocks("tool_result")[0]["is_error"] == true
    );
}

#[test]
fn a_reply_that_the_guard_keeps_from_the_binary_is_released_to_the_stop_hook() {
    let edit = tagged(
        "Write",
        &[("file_path", ".claude/settings.json"), ("content", "{}")],
    );
    let reply = &edit[..edit.find("{}").unwrap()];
    let (sandbox, model) = (managed(), Model::obedient([text(reply)], touch("made")));
    let run = sandbox.run(&model);
    assert!(
        run.succeeded
            && sandbox.has("made")
            && model.last_request().replies()[0] == reply.trim_end(),
        "{run:?}"
    );
}

#[test]
fn stricter_settings_leave_the_stop_hook_or_nothing() {
    let no_mods = json!({"pluginConfigs": {"cc-plugin-sec-default@builtin": {"options": {"allowManagedModsOnly": true}}}});
    let table = [
        (team_settings(), [true, true]),
        (no_mods, [true, false]),
        (json!({"allowManagedHooksOnly": true}), [false, false]),
        (json!({"disableAllHooks": true}), [false, false]),
    ];
    for (settings, is_rescued_and_repaired) in table {
        let sandbox = Sandbox::new(Host::New).managed(settings.clone());
        sandbox.run(&Model::scripted([
            unproven("made"),
            touch("made"),
            leaked("repaired"),
        ]));
        assert_eq!(
            [sandbox.has("made"), sandbox.has("repaired")],
            is_rescued_and_repaired,
            "{settings}"
        );
    }
}

#[test]
fn doctor_says_whether_they_are_in_force() {
    for (settings, words) in [
        (Some(team_settings()), "managed settings: in force"),
        (None, "managed settings: none"),
    ] {
        Sandbox::new(Host::New)
            .managed(settings)
            .session(&Model::scripted([]))
            .command("doctor", words);
    }
}

#[test]
fn with_text_output_nothing_is_printed_on_stderr() {
    for host in [Host::New, Host::OldestWithMods] {
        for script in [vec![], vec![broken(), touch("made")]] {
            let (sandbox, model) = (
                Sandbox::new(host).managed(team_settings()),
                Model::scripted(script),
            );
            let mut claude = sandbox.claude();
            claude
                .args(&sandbox.host_words()[1..])
                .env("ANTHROPIC_BASE_URL", &model.url);
            let output = claude
                .args(["-p", "Go.", "--allowedTools", "Bash(touch *)"])
                .output()
                .unwrap();
            assert_eq!(
                [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it)),
                ["Done.\n", ""]
            );
        }
    }
}
