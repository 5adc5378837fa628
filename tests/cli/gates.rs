//! The edges of the gates and proofs, each beside a control that runs. The main cases are unit tests of `repair`.

use serde_json::{Value, json};

use crate::markup::{leak, live, tagged};
use crate::shielded::{ask, repairs};
use crate::user::{User, with};

const BARE_JSON: &str = r#"{"name": "Bash", "arguments": {"command": "make"}}"#;

/// What the mod asks about a reply that is `text`, once it has heard from the host about `calls` calls.
fn question(text: &str, calls: usize) -> Value {
    json!({
        "ask": "filter", "held": {}, "agent": {},
        "reply": {"blocks": [{"text": live(text), "shown": 0}], "stopReason": "end_turn", "isIntact": true},
        "tools": {"names": ["Agent", "Bash", "Read", "TaskStop", "mcp__files__open"], "isWhole": true},
        "fetched": {"checks": vec![json!({}); calls], "workingFolder": "/project"},
    })
}

fn changed(mut question: Value, part: &str, fields: Value) -> Value {
    question[part] = with(question[part].take(), fields);
    question
}

fn tools_run(repair: &str, question: &Value) -> Vec<String> {
    let verdict = ask(
        &User::new().variable("CLAUDE_PLUGIN_OPTION_REPAIR", repair),
        question,
    );
    repairs(&verdict)
        .iter()
        .map(|call| call["name"].as_str().unwrap().into())
        .collect()
}

/// Whether the one call in `text` runs where it needs no proof.
fn passes_gates(text: &str) -> bool {
    !tools_run("always", &question(text, 1)).is_empty()
}

#[test]
fn after_a_stop_sequence_only_a_call_with_all_its_closers_runs() {
    let runs = |text: &str, stop: &str| {
        !tools_run(
            "safe",
            &changed(question(text, 1), "reply", json!({"stopReason": stop})),
        )
        .is_empty()
    };
    let whole = leak("make");
    let unclosed = whole.replace(&live("‹/invoke>"), "");
    assert!(runs(&whole, "stop_sequence") && runs(&unclosed, "end_turn"));
    assert!(!runs(&unclosed, "stop_sequence"));
    assert!(!runs(&whole, "pause_turn"));
}

#[test]
fn a_subagent_gets_no_more_rights_and_other_tools_may_use_the_same_argument_names() {
    let runs = |tool, key, value| passes_gates(&tagged(tool, &[("prompt", "Go."), (key, value)]));
    for (key, value) in [
        ("mode", "default"),
        ("mode", "plan"),
        ("isolation", "worktree"),
    ] {
        assert!(runs("Agent", key, value), "{key}: {value}");
    }
    for (key, value) in [("mode", "acceptEdits"), ("isolation", "remote")] {
        assert!(
            !runs("Agent", key, value) && runs("mcp__files__open", key, value),
            "{key}: {value}"
        );
    }
}

#[test]
fn always_runs_a_markerless_call_only_as_the_whole_reply_or_in_tags() {
    assert!(passes_gates(BARE_JSON));
    assert!(passes_gates(&format!(
        "‹think>\nA build is due.\n‹/think>\n{BARE_JSON}"
    )));
    assert!(passes_gates(&format!(
        "I will build it.\n\n‹action>\n{BARE_JSON}\n‹/action>"
    )));
    assert!(!passes_gates(&format!("I will build it.\n\n{BARE_JSON}")));
}

#[test]
fn a_call_in_thinking_holds_back_the_reply_unless_it_is_the_same_call() {
    let runs_after = |command| {
        let thought = format!("First this.\n{}", tagged("Bash", &[("command", command)]));
        tools_run(
            "safe",
            &changed(
                question(&leak("rm a"), 1),
                "reply",
                json!({"thought": thought}),
            ),
        )
    };
    assert_eq!(runs_after("rm a"), ["Bash"]);
    assert!(runs_after("cp a b").is_empty());
}

#[test]
fn an_alias_runs_under_the_name_that_the_host_gives() {
    let alias = question(&tagged("KillShell", &[("shell_id", "1")]), 1);
    assert_eq!(
        tools_run(
            "always",
            &changed(alias, "fetched", json!({"checks": [{"tool": "TaskStop"}]}))
        ),
        ["TaskStop"]
    );
}

#[test]
fn auto_mode_repairs_a_read_and_what_the_host_calls_read_only_or_settled() {
    let runs = |text: &str, check: Value| {
        let fetched = json!({"isAutoMode": true, "checks": [check]});
        !tools_run("always", &changed(question(text, 1), "fetched", fetched)).is_empty()
    };
    assert!(runs(&tagged("Read", &[("file_path", "a.txt")]), json!({})));
    assert!(
        runs(&leak("git status"), json!({"isReadOnly": true}))
            && !runs(&leak("git status"), json!({}))
    );
    assert!(runs(&leak("make"), json!({"isSettled": true})));
    for outside in ["rm ~/a", "rm /etc/a", "rm ../a"] {
        assert!(!runs(&leak(outside), json!({})), "{outside}");
    }
}

#[test]
fn a_stray_word_is_proof_after_a_closed_fence_or_thought() {
    for before in ["```sh\nls\n```\n", "‹think>\nA build is due\n‹/think>\n"] {
        assert_eq!(
            tools_run("safe", &question(&format!("{before}{}", leak("make")), 1)),
            ["Bash"],
            "{before}"
        );
    }
    assert!(
        tools_run(
            "safe",
            &question(&format!("It stands before the\n{}", leak("make")), 1)
        )
        .is_empty()
    );
}
