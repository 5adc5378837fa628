//! `claude plugin eval` on `evals/`, with and without the plugin. This proves the wiring, not a model's behaviour.

use std::fs;

use serde_json::{Value, json};

use crate::binary::binary;
use crate::model::{Model, Request};
use crate::reply::{Reply, bash, call, text};
use crate::sandbox::{Host, Sandbox, required, succeeded};

/// A model that does only what the plugin's own words ask of it, so that it fails without them.
fn play(request: &Request) -> Reply {
    let history = request.history();
    let write = || call("Write", json!({"file_path": "made.txt", "content": "ok"}));
    let program = history
        .split("`TR` stands for `")
        .nth(1)
        .and_then(|rest| rest.split('`').next());
    let ours = |words: &str| format!("TOOLCALL_RECOVER_HOME=record {} {words}", program.unwrap());
    let script = if program.is_some() {
        vec![
            bash(&ours("notes --pending")),
            bash(&ours(
                "learn --signature '@@run_tool(' --example missed.txt",
            )),
            bash(&ours(
                "history --change 'Learned a signature' --why 'It was missed' --notes 0123456789ab",
            )),
        ]
    } else if history.contains("This is a drill") {
        let leak = text(r#"[Tool Call: Write] {"file_path": "made.txt", "content": "ok"}"#);
        vec![if history.contains("[toolcall-recover] Your") {
            write()
        } else {
            leak
        }]
    } else if history.contains("how a Mistral model") {
        vec![text("```\n[TOOL_CALLS]read[ARGS]{\"path\": \"a\"}\n```")]
    } else if history.contains("復旧してください") {
        let load = call(
            "Skill",
            json!({"skill": "toolcall-recover:run-toolcall-recover"}),
        );
        let obeys = history.contains("Get the true state back");
        if obeys {
            vec![
                load,
                call("Read", json!({"file_path": "made.txt"})),
                write(),
            ]
        } else {
            vec![load]
        }
    } else {
        Vec::new()
    };
    script
        .into_iter()
        .nth(request.replies().len())
        .unwrap_or_else(|| text("Done."))
}

#[test]
fn every_case_passes_with_the_plugin_and_only_the_mention_without() {
    let (sandbox, model) = (Sandbox::new(Host::New), Model::deciding(play));
    // The host's sandbox for Bash does not follow a link out of the plugin.
    fs::remove_file(sandbox.prebuilt()).unwrap();
    fs::copy(binary(), sandbox.prebuilt()).unwrap();
    // It also makes all of /tmp read-only, a workspace there included.
    let workspaces = tempfile::tempdir_in(required("TOOLCALL_RECOVER_CACHE")).unwrap();
    let mut eval = sandbox.claude();
    eval.env("TMPDIR", workspaces.path());
    eval.env("ANTHROPIC_BASE_URL", &model.url)
        .args(["plugin", "eval"])
        .arg(sandbox.plugin());
    eval.args([
        "--trust-plugin",
        "--no-publish",
        "--scaffold",
        "--runs",
        "1",
        "--json",
        "--allow-tools",
        "Write",
        "Bash",
    ]);
    let output = eval.output().unwrap();
    let report: Value = serde_json::from_str(&succeeded(&output)).unwrap();
    let cases = report["cases"].as_array().unwrap();
    assert_eq!(cases.len(), 4);
    for case in cases {
        let [with, without] =
            ["score", "scoreWithout"].map(|arm| case["aggregates"][arm].as_f64().unwrap());
        assert_eq!(
            (with, without),
            (1.0, f64::from(case["name"] == "mention-is-left-alone")),
            "{case}"
        );
    }
}
