//! What each release stored must open in every later one. The folders in `tests/formats` never change.

use std::fs;

use serde_json::{Value, json};

use crate::binary::ROOT;
use crate::markup::leak;
use crate::transcript::Transcript;
use crate::user::User;

fn user_of(format: &str) -> User {
    let (user, folder) = (User::new(), format!("{ROOT}/tests/formats/{format}"));
    for file in walkdir::WalkDir::new(&folder)
        .into_iter()
        .flatten()
        .filter(|file| file.file_type().is_file())
    {
        let name = file.path().strip_prefix(&folder).unwrap().display();
        user.write(
            &format!("toolcall-recover/{name}"),
            fs::read(file.path()).unwrap(),
        );
    }
    user
}

#[test]
fn format_1_opens_whole() {
    let user = user_of("1");
    user.run(&["notes"])
        .says("Bash call did not run")
        .says("手書き")
        .says("still pending");
    let pending = user
        .run(&["notes", "--pending"])
        .says("still pending")
        .stdout;
    assert_eq!(pending.matches("## ").count(), 1);
    let reason = user.stop(&leak("make")).reason();
    assert!(
        reason.contains("Attempt 2") && reason.contains("Write files in parts."),
        "{reason}"
    );
    assert!(user.stop("@@run_tool(Read)").blocks());
    user.hook(&json!({"hook_event_name": "SessionEnd", "session_id": "s"}));
    assert!(user.notes().last().unwrap().contains("after 3 asks"));
}

#[test]
fn format_1_gets_outcomes_and_its_withheld_text_is_shown() {
    let user = user_of("1");
    let outcomes: Vec<_> = user
        .run(&["notes", "--json"])
        .lines()
        .iter()
        .map(|note| note["outcome"].clone())
        .collect();
    assert_eq!(json!(outcomes), json!(["dropped", null, null]));
    user.write("toolcall-recover/withheld/1e234aaab167.txt", leak("make"));
    user.run(&["show", "1e234aaab167"]).exits(0).says("make");
}

#[test]
fn format_2_opens_whole() {
    let user = user_of("2");
    user.run(&["show", "e55afda6feb5"]).exits(0).says("make");
    user.run(&["learn", "--list"]).says("Write files in parts.");
    user.run(&["status", "--session", "paused"]).says("Paused");
    user.hook(&json!({"hook_event_name": "SessionEnd", "session_id": "s"}));
    let outcomes = user.run(&["report", "--json"]).lines()[0]["outcomes"].take();
    assert_eq!([&outcomes["repaired"], &outcomes["dropped"]], [3, 1]);
}

#[test]
fn format_3_opens_whole() {
    let user = user_of("3");
    user.run(&["learn", "--list"]).says("@run_tool(");
    user.hook(&json!({"hook_event_name": "SessionEnd", "session_id": "s"}));
    let report = user.run(&["report", "--json"]).lines().remove(0);
    assert_eq!(
        [
            &report["outcomes"]["repaired"],
            &report["failed"],
            &report["outcomes"]["lost"]
        ],
        [2, 2, 1]
    );
    let notes = user.run(&["notes", "--pending", "--json"]).lines();
    assert!(
        notes.len() == 2 && notes[1]["reason"].as_str().unwrap().contains("meant"),
        "{notes:?}"
    );
}

#[test]
fn format_4_opens_whole() {
    let user = user_of("4");
    user.run(&["notes", "--pending"]).says("Outcome: unsure");
    let id = user
        .files()
        .iter()
        .find_map(|file| Some(file.strip_suffix(".txt")?.rsplit('/').next()?.to_owned()));
    user.run(&["show", &id.unwrap()]).exits(0).says("make");
    user.hook(&json!({"hook_event_name": "SessionEnd", "session_id": "s"}));
    let outcomes = user.run(&["report", "--json"]).lines()[0]["outcomes"].take();
    assert_eq!([&outcomes["unsure"], &outcomes["lost"]], [1, 1]);
}

#[test]
fn a_call_that_format_4_or_5_awaits_is_known_when_it_is_made() {
    let edit = |old| json!({"name": "Edit", "input": {"file_path": "a.rs", "old_string": old}});
    let make = |command| json!({"name": "Bash", "input": {"command": command}});
    let calls = [
        ("4", make("make"), true),
        ("4", make("ls"), false),
        ("5", edit("one"), true),
        ("5", edit("two"), false),
    ];
    for (format, call, is_made) in calls {
        let user = user_of(format);
        let file = "toolcall-recover/streaks/d5010e5e-0a68eb57-shield.json";
        let mut stored: Value = serde_json::from_str(&user.read(file)).unwrap();
        let real = json!([{"type": "tool_use", "name": call["name"], "input": call["input"]}]);
        stored["streak"]["transcript"] = json!(Transcript::new().reply(real).save(&user));
        // Past the prompt that the transcript starts with.
        stored["streak"]["offset"] = 1.into();
        user.write(file, stored.to_string());
        user.hook(&json!({"hook_event_name": "SessionEnd", "session_id": "s"}));
        assert!(
            user.notes()
                .last()
                .unwrap()
                .contains(if is_made { "retried" } else { "unsure" }),
            "{call}"
        );
    }
}

#[test]
fn format_5_opens_whole() {
    let user = user_of("5");
    let note = user
        .run(&["notes", "--pending", "--json"])
        .lines()
        .remove(0);
    let id = note["text"]
        .as_str()
        .unwrap()
        .split("Withheld as: ")
        .nth(1)
        .unwrap();
    user.run(&["show", &id[..12]]).exits(0).says("make");
    user.hook(&json!({"hook_event_name": "SessionEnd", "session_id": "s"}));
    let outcomes = user.run(&["report", "--json"]).lines()[0]["outcomes"].take();
    assert_eq!([&outcomes["unsure"], &outcomes["lost"]], [1, 1]);
}
