//! The command lines of 0.1.0 and 0.2.0, which every later release must keep. Nothing here may be removed or changed.

use serde_json::json;

use crate::markup::leak;
use crate::transcript::{FILE, SESSION, Transcript};
use crate::user::User;

fn user() -> User {
    let user = User::new();
    Transcript::new().say(&leak("make")).save(&user);
    user.write("leak.txt", leak("make"));
    user.write("novel.txt", "@@run_tool(Bash, make)");
    user.write(
        "toolcall-recover/notes.md",
        "## 2026-01-02 — title\n\n- Id: abc\n",
    );
    user
}

#[test]
fn every_command_and_flag_exits_as_it_did() {
    let user = user();
    let lines = [
        ("--version", 0),
        ("check novel.txt", 0),
        ("check leak.txt novel.txt --json", 1),
        ("check absent.txt", 3),
        ("scan", 1),
        (&format!("scan {FILE} {SESSION} --json"), 1),
        (&format!("clean {FILE} --dry-run"), 0),
        (&format!("clean --current {SESSION}"), 0),
        ("note --symptom s --cause c --fix f --prevention p", 0),
        ("notes --pending", 0),
        ("history --change c --why w --notes abc", 0),
        ("history --change c --why w --notes abc", 1),
        ("history", 0),
        ("learn --signature @@run_tool( --example novel.txt", 0),
        ("learn --advice Shorter.", 0),
        ("learn --list", 0),
        ("learn --forget learned-16a5b3cb", 0),
        ("doctor", 0),
        ("hook", 0),
        ("nonsense", 3),
    ];
    for (line, status) in lines {
        assert_eq!(
            user.run(&line.split(' ').collect::<Vec<_>>()).code,
            status,
            "{line}"
        );
    }
}

#[test]
fn every_json_field_has_the_value_that_it_had() {
    let shared = json!({"signature": "invoke", "strength": "call", "tool": "Bash"});
    let check = json!({"file": "leak.txt", "line": 1, "column": 1, "start": 0, "end": 79});
    let scan = json!({
        "file": FILE, "session": SESSION, "line": 2, "time": "2026-05-04T03:02:01Z", "model": "opus", "recovered": false,
    });
    for (arguments, own) in [
        (["check", "--json", "leak.txt"], check),
        (["scan", "--json", FILE], scan),
    ] {
        let found = user().run(&arguments).lines().remove(0);
        for (field, value) in [&shared, &own]
            .into_iter()
            .flat_map(|fields| fields.as_object().unwrap())
        {
            assert_eq!(&found[field], value, "{field}");
        }
    }
}

#[test]
fn every_command_and_flag_that_0_2_0_added_exits_as_it_did() {
    let user = user();
    user.write(
        "cases.jsonl",
        json!({"expect": "block", "message": leak("make"), "tool": "Bash"}).to_string(),
    );
    user.write(
        "missed.jsonl",
        json!({"expect": "block", "message": "Done."}).to_string(),
    );
    user.write("toolcall-recover/withheld/1e234aaab167.txt", leak("make"));
    let lines = [
        ("scan --since 2026-05-04", 1),
        ("scan --since 1d", 0),
        ("show", 0),
        ("show 1e234aaab167", 0),
        ("show 0", 3),
        ("report", 0),
        (&format!("report --since 7d --session {SESSION} --json"), 0),
        ("notes --json", 0),
        ("corpus cases.jsonl", 0),
        ("corpus missed.jsonl", 1),
        ("status", 0),
        ("pause --session s", 0),
        ("status --session s", 0),
        ("resume --session s", 0),
    ];
    for (line, status) in lines {
        assert_eq!(
            user.run(&line.split(' ').collect::<Vec<_>>()).code,
            status,
            "{line}"
        );
    }
}

#[test]
fn every_json_field_that_0_2_0_added_has_the_value_that_it_had() {
    let user = user();
    user.stop(&leak("make"));
    user.hook(&json!({"hook_event_name": "SessionEnd", "session_id": "s"}));
    let counts = json!({"dropped": 0, "example": 0, "lost": 1, "observed": 0, "repaired": 0, "retried": 0, "unsure": 0});
    let note = json!({
        "session": "s", "agent": "main", "model": null, "signature": "invoke", "tool": "Bash", "outcome": "lost", "count": 1,
    });
    let table = [
        (
            "check --json leak.txt",
            json!({"calls": [{"name": "Bash", "input": {"command": "make"}}]}),
        ),
        ("scan --json", json!({"handling": null})),
        (
            "report --json",
            json!({"total": 1, "outcomes": counts, "models": {"unknown": counts}}),
        ),
        ("report --json", json!({"signatures": {"invoke": counts}})),
        ("notes --json", note),
    ];
    for (line, fields) in table {
        let found = user
            .run(&line.split(' ').collect::<Vec<_>>())
            .lines()
            .pop()
            .unwrap();
        for (field, value) in fields.as_object().unwrap() {
            assert_eq!(found.get(field), Some(value), "{line}: {field}");
        }
    }
    let by_hand = user.run(&["notes", "--json"]).lines().remove(0);
    assert_eq!(
        [&by_hand["id"], &by_hand["time"]],
        ["abc", "2026-01-02T00:00:00Z"]
    );
    assert!(by_hand["text"].as_str().unwrap().contains("title"));
}

#[test]
fn every_option_is_still_read() {
    let options =
        "mode=observe repair=always shield=false max_blocks=3 language=en fallback_model=sonnet";
    let given = options
        .split(' ')
        .filter_map(|option| option.split_once('='));
    let set = |user: User, (name, value): (&str, _)| {
        user.variable(
            &format!("CLAUDE_PLUGIN_OPTION_{}", name.to_uppercase()),
            value,
        )
    };
    given
        .fold(User::new(), set)
        .run(&["status"])
        .exits(0)
        .says(options);
}
