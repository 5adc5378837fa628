//! `report` and `notes --json`.

use serde_json::{Value, json};

use crate::markup::leak;
use crate::transcript::{SESSION, Transcript};
use crate::user::{NOTES, User};

fn entry(date: &str, outcome: &str, session: &str) -> String {
    format!(
        "## {date} — title\n\n- Id: {date} (09:30 UTC)\n- Outcome: {outcome}\n\
         - Symptom: signature qwen, tool Bash, model /home/me/qwen.gguf, agent main, session {session}\n\n"
    )
}

fn user_with_notes() -> User {
    let user = User::new();
    let by_hand = "## 2026-01-04 — メモ\n".to_owned();
    user.write(
        NOTES,
        entry("2026-01-02", "lost", "first")
            + &entry("2026-01-03", "repaired ×500", "second")
            + &by_hand,
    );
    user
}

#[test]
fn it_exits_1_only_if_a_call_in_its_scope_was_lost_or_dropped() {
    let user = user_with_notes();
    let scopes: [(&[&str], i32, i32); 5] = [
        (&[], 1, 501),
        (&["--since", "2026-01-03"], 0, 500),
        (&["--since", "1h"], 0, 0),
        (&["--session", "first"], 1, 1),
        (&["--session", "second"], 0, 500),
    ];
    for (scope, status, total) in scopes {
        assert_eq!(
            user.run(&[&["report", "--json"], scope].concat())
                .exits(status)
                .lines()[0]["total"],
            total
        );
    }
    user.run(&["report", "--since", "soon"])
        .exits(3)
        .says("such as 7d");
    User::new().run(&["report"]).exits(0).says("No incidents");
}

#[test]
fn a_session_that_is_not_known_is_an_error() {
    let user = user_with_notes();
    user.run(&["report", "--session", "typo"])
        .exits(3)
        .says("no session typo is known");
    Transcript::new().save(&user);
    user.run(&["report", "--session", SESSION]).exits(0);
    user.run(&["report", "--session", SESSION, "--strict"])
        .exits(1)
        .says("not known to have run");
}

#[test]
fn strict_passes_only_if_the_plugin_ran_with_this_record_and_could_write_it() {
    let user = User::new().variable("CLAUDE_PLUGIN_DATA", "plugins/data/ours");
    user.run(&["report", "--strict"])
        .exits(1)
        .says("not known to have run");
    user.hook(&json!({"hook_event_name": "SessionStart", "session_id": "s"}));
    user.run(&["report", "--strict"]).exits(0);
    user.run(&["report", "--strict", "--session", "s", "--since", "1h"])
        .exits(0);
    user.run(&["report", "--strict", "--since", "2100-01-01"])
        .exits(1);

    let obstacle = user.write("toolcall-recover", "a file where the folder should be");
    user.stop(&leak("make"));
    std::fs::remove_file(obstacle).unwrap();
    user.run(&["report"]).exits(0);
    user.run(&["report", "--strict"])
        .exits(1)
        .says("could not write");
    user.variable("TOOLCALL_RECOVER_HOME", "other")
        .run(&["report", "--strict"])
        .exits(1)
        .says("not known to have run");
}

#[test]
fn its_json_holds_no_path_and_no_id() {
    let printed = user_with_notes()
        .run(&["report", "--json"])
        .says("qwen.gguf")
        .stdout;
    assert!(
        !["/home", "first", "2026-"]
            .iter()
            .any(|private| printed.contains(private)),
        "{printed}"
    );
}

#[test]
fn notes_as_json_have_one_object_per_entry() {
    let notes = user_with_notes().run(&["notes", "--json"]).exits(0).lines();
    let fields: Value = ["time", "session", "signature", "tool", "outcome", "count"]
        .map(|field| notes[1][field].clone())
        .into();
    assert_eq!(
        fields,
        json!([
            "2026-01-03T09:30:00Z",
            "second",
            "qwen",
            "Bash",
            "repaired",
            500
        ])
    );
    assert_eq!((notes.len(), &notes[2]["outcome"]), (3, &Value::Null));
}

#[test]
fn a_claim_of_success_with_no_call_is_dropped() {
    let user = User::new();
    user.stop(&leak("touch made"));
    user.stop("Done, the file is there.");
    assert_eq!(
        user.run(&["report", "--json"]).exits(1).lines()[0]["outcomes"]["dropped"],
        1
    );
    assert!(user.notes()[0].contains("not recovered"));
}
