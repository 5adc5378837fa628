//! Asks the binary as the mod does. `tests/host` proves the two together.

use std::fs;
use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::binary::binary;
use crate::markup::leak;
use crate::user::{NOTES, User};

fn ask(user: &User, question: &Value) -> Value {
    user.pipe(&["shield"], question.to_string()).exits(0).lines().remove(0)
}

/// The verdict on a reply that claims a call and holds `text`.
fn verdict(user: &User, text: &str) -> Value {
    let reply = json!({"blocks": [{"text": text, "shown": 0}], "stopReason": "tool_use", "isIntact": true});
    let fetched = json!({"context": [], "callIds": [], "checks": [{}]});
    let (agent, tools) = (json!({"model": "models/opus", "session": "s"}), json!({"names": ["Bash"], "isWhole": true}));
    ask(user, &json!({"ask": "filter", "reply": reply, "agent": agent, "tools": tools, "fetched": fetched}))
}

/// Has `text` repaired, and ends the turn once the host has `taken` the call, or not, and it has `failed`, or not.
fn repair(user: &User, text: &str, taken: usize, failed: usize) {
    let verdict = verdict(user, text);
    assert_eq!(verdict["run"][0]["name"], "Bash");
    let aftermath = json!({"repairsTaken": taken, "repairsFailed": failed});
    ask(
        user,
        &json!({"ask": "settle", "agent": {"session": "s", "memory": verdict["memory"], "aftermath": aftermath}}),
    );
}

#[test]
fn a_repair_is_recorded_once_it_has_happened_and_is_pending_only_if_it_failed() {
    let user = User::new();
    verdict(&user, &leak("make"));
    assert!(user.files().is_empty());
    [0, 0, 1, 1].into_iter().for_each(|failed| repair(&user, &leak("make"), 1, failed));
    let report = user.run(&["report", "--json"]).exits(0).lines().remove(0);
    assert_eq!([&report["outcomes"]["repaired"], &report["failed"]], [4, 2]);
    user.run(&["report"]).says("refused as invalid or denied");
    let pending = user.run(&["notes", "--pending", "--json"]).lines();
    assert!(!pending.is_empty() && pending.iter().all(|note| note["failed"] == note["count"]), "{pending:?}");
    repair(&user, &leak("make"), 0, 0);
    assert_eq!(user.run(&["report", "--json"]).exits(1).lines()[0]["outcomes"]["lost"], 1);
}

#[test]
fn repairs_of_one_kind_share_an_entry_and_are_all_counted() {
    let user = User::new();
    for number in 0..20 {
        repair(&user, &leak(&format!("echo {number}")), 1, 0);
    }
    repair(&user, r#"[TOOL_CALLS]Bash{"command": "ls"}"#, 1, 0);
    let report = user.run(&["report", "--json"]).exits(0).lines().remove(0);
    assert_eq!([&report["signatures"]["invoke"]["repaired"], &report["signatures"]["mistral"]["repaired"]], [20, 1]);
    // A day may end meanwhile, which starts a new entry.
    assert!(user.notes().len() <= 3 && !user.read(NOTES).contains("echo"));
}

#[test]
fn a_count_goes_up_in_any_encoding_and_never_in_notes_that_are_read_only() {
    let user = User::new();
    let count = || user.run(&["report", "--json"]).lines()[0]["outcomes"]["repaired"].clone();
    (0..2).for_each(|_| repair(&user, &leak("make"), 1, 0));
    let utf_16 = format!("\u{feff}{}", user.read(NOTES)).encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>();
    let path = user.write(NOTES, utf_16);
    repair(&user, &leak("make"), 1, 0);
    assert_eq!(count(), 3);
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    repair(&user, &leak("make"), 1, 0);
    assert_eq!(count(), 3);
}

#[test]
fn one_process_answers_line_by_line_with_what_has_been_taught_meanwhile() {
    // The folder is relative, so it is found only from where the process was started.
    let user = User::new().variable("TOOLCALL_RECOVER_HOME", "record");
    let mut process = user.program(binary()).args(["shield", "--lines"]).spawn().unwrap();
    let mut answers = BufReader::new(process.stdout.take().unwrap()).lines();
    let reply = "実行します。\n\n@@run_tool(Bash, make)";
    let question = json!({"ask": "peek", "block": {"text": reply, "shown": 0}, "isWhole": true});
    let mut has_finding = || {
        writeln!(process.stdin.as_ref().unwrap(), "{question}").unwrap();
        serde_json::from_str::<Value>(&answers.next().unwrap().unwrap()).unwrap()["hasFinding"] == true
    };
    assert!(!has_finding());
    user.pipe(&["learn", "--signature", "@@run_tool(", "--example", "-"], reply).exits(0);
    assert!(has_finding());
    assert!(process.wait().unwrap().success());
    user.pipe(&["shield", "--lines"], format!("nonsense\n{question}\n")).exits(3).says("not understood");
}

#[test]
fn the_shield_and_the_hook_read_options_alike_in_any_letter_case() {
    for (mode, acts) in [("Observe", false), (" OBSERVE ", false), ("Block", true), ("nonsense", true)] {
        let user = User::new().variable("CLAUDE_PLUGIN_OPTION_MODE", mode);
        assert_eq!(user.stop(&leak("make")).blocks(), acts);
        assert_eq!(ask(&user, &json!({"ask": "watch"}))["isOn"], acts);
    }
    for (repair, calls) in [("Never", 0), ("nevr", 0), ("SAFE", 1)] {
        let user = User::new().variable("CLAUDE_PLUGIN_OPTION_REPAIR", repair);
        assert_eq!(verdict(&user, &leak("make"))["run"].as_array().unwrap().len(), calls);
    }
}

#[test]
fn pause_leaves_one_session_alone_until_resume() {
    let user = User::new();
    let is_on = |session| ask(&user, &json!({"ask": "watch", "session": session}))["isOn"] == true;
    user.pipe(&["slash", "pause", "--session", "s"], "").exits(0).says("Paused");
    assert!(!is_on("s") && is_on("another") && user.stop(&leak("make")).is_silent());
    user.run(&["status", "--session", "s"]).exits(0).says("Paused").says("observed");
    user.pipe(&["slash", "resume", "--session", "s"], "").exits(0);
    assert!(is_on("s") && user.stop(&leak("make")).blocks());
}

#[test]
fn show_gives_withheld_text_back_defused() {
    let user = User::new();
    user.run(&["show"]).exits(0).says("No text");
    let verdict = verdict(&user, &format!("{}\nThe rest of the answer.", leak("make")));
    let id = verdict["notices"][0].as_str().unwrap().split("/toolcall-recover:show ").nth(1).unwrap();
    for arguments in [&["show"][..], &["show", id]] {
        user.run(arguments).exits(0).says("‹invoke").says("The rest of the answer.");
    }
    user.run(&["show", "../notes"]).exits(3).says("no text is withheld as ../notes");
}

#[test]
fn only_a_call_that_runs_whatever_the_host_says_gets_its_verdict_from_the_first_question() {
    let first = |text: &str, typed: Value, has_server_called: Value| {
        let reply = json!({"blocks": [{"text": text, "shown": 0}], "stopReason": "end_turn", "isIntact": true});
        let question = json!({
            "ask": "filter", "reply": reply, "tools": {"names": ["Bash", "Read"], "isWhole": true},
            "typed": typed, "hasServerCalled": has_server_called,
        });
        let user = User::new();
        let verdict = ask(&user, &question);
        assert!(verdict["needs"].is_array() && verdict["run"] == json!([]) && user.files().is_empty(), "{verdict}");
        verdict["unlessCopied"]["run"][0]["name"].clone()
    };
    let read = r#"[TOOL_CALLS]Read{"file_path": "a"}"#;
    assert_eq!(first(read, json!("Go."), json!(true)), "Read");
    assert!(first(&leak("make"), json!("Go."), json!(true)).is_null());
    assert!(first(read, json!("Don't run anything."), json!(true)).is_null());
    assert!(first(read, Value::Null, json!(true)).is_null());
    assert!(first(read, json!("Go."), Value::Null).is_null());
}

#[test]
fn a_real_call_in_the_context_shows_that_the_server_parses_calls_and_a_repaired_one_does_not() {
    for (id, runs) in [("tcr1XlBo9", 1), ("call_1", 0)] {
        let blocks = json!([{"text": r#"[TOOL_CALLS]Bash{"command": "make"}"#, "shown": 0}]);
        let question = json!({
            "ask": "filter", "reply": {"blocks": blocks, "stopReason": "end_turn", "isIntact": true},
            "agent": {"model": "mistral", "session": "s"}, "tools": {"names": ["Bash"], "isWhole": true},
            "fetched": {"context": [], "callIds": [id], "checks": [{}]},
        });
        assert_eq!(ask(&User::new(), &question)["run"].as_array().unwrap().len(), runs);
    }
}
