//! Asks the binary as the mod does. `tests/host` proves the two together.

use std::fs;

use serde_json::{Value, json};

use crate::markup::leak;
use crate::shielded::{Shielded, ask, repairs};
use crate::transcript::SESSION;
use crate::user::{NOTES, User};

/// The verdict on a reply that claims a call and holds `text`.
fn verdict(user: &User, text: &str) -> Value {
    Shielded::new(user).reply_with(text, json!({"stopReason": "tool_use"}))
}

/// Has `text` repaired, and ends the turn once the host has `taken` the call, or not, and it has `failed`, or not.
fn repair(user: &User, text: &str, taken: usize, failed: usize) {
    let verdict = verdict(user, text);
    assert_eq!(verdict["action"]["calls"][0]["name"], "Bash");
    let repairs = json!({"areUnseen": taken == 0, "failed": failed});
    ask(
        user,
        &json!({"ask": "settle", "agent": {"session": SESSION, "memory": verdict["memory"], "repairs": repairs}}),
    );
}

#[test]
fn a_repair_is_recorded_once_it_has_happened_and_is_pending_only_if_it_failed() {
    let user = User::new();
    verdict(&user, &leak("make"));
    assert!(user.notes().is_empty());
    [0, 0, 1, 1]
        .into_iter()
        .for_each(|failed| repair(&user, &leak("make"), 1, failed));
    let report = user.run(&["report", "--json"]).exits(0).lines().remove(0);
    assert_eq!([&report["outcomes"]["repaired"], &report["failed"]], [4, 2]);
    user.run(&["report"]).says("refused as invalid or denied");
    let pending = user.run(&["notes", "--pending", "--json"]).lines();
    assert!(
        !pending.is_empty() && pending.iter().all(|note| note["failed"] == note["count"]),
        "{pending:?}"
    );
    repair(&user, &leak("make"), 0, 0);
    assert_eq!(
        user.run(&["report", "--json"]).exits(0).lines()[0]["outcomes"]["unsure"],
        1
    );
}

#[test]
fn repairs_of_one_kind_share_an_entry_and_are_all_counted() {
    let user = User::new();
    for number in 0..20 {
        repair(&user, &leak(&format!("echo {number}")), 1, 0);
    }
    repair(&user, r#"[TOOL_CALLS]Bash{"command": "ls"}"#, 1, 0);
    let report = user.run(&["report", "--json"]).exits(0).lines().remove(0);
    assert_eq!(
        [
            &report["signatures"]["invoke"]["repaired"],
            &report["signatures"]["mistral"]["repaired"]
        ],
        [20, 1]
    );
    // A day may end meanwhile, which starts a new entry.
    assert!(user.notes().len() <= 3 && !user.read(NOTES).contains("echo"));
}

#[test]
fn a_count_goes_up_in_any_encoding_and_never_in_notes_that_are_read_only() {
    let user = User::new();
    let count = || user.run(&["report", "--json"]).lines()[0]["outcomes"]["repaired"].clone();
    (0..2).for_each(|_| repair(&user, &leak("make"), 1, 0));
    let utf_16 = format!("\u{feff}{}", user.read(NOTES))
        .encode_utf16()
        .flat_map(u16::to_be_bytes)
        .collect::<Vec<_>>();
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
fn the_shield_and_the_hook_read_options_alike_in_any_letter_case() {
    for (mode, acts) in [
        ("Observe", false),
        (" OBSERVE ", false),
        ("Block", true),
        ("nonsense", true),
    ] {
        let user = User::new().variable("CLAUDE_PLUGIN_OPTION_MODE", mode);
        assert_eq!(user.stop(&leak("make")).blocks(), acts);
        assert_eq!(ask(&user, &json!({"ask": "watch"}))["isOn"], acts);
    }
    for (repair, calls) in [("Never", 0), ("nevr", 0), ("SAFE", 1)] {
        let user = User::new().variable("CLAUDE_PLUGIN_OPTION_REPAIR", repair);
        assert_eq!(repairs(&verdict(&user, &leak("make"))).len(), calls);
    }
}

#[test]
fn pause_leaves_one_session_alone_until_resume() {
    let user = User::new();
    let is_on = |session| ask(&user, &json!({"ask": "watch", "session": session}))["isOn"] == true;
    user.pipe(&["slash", "pause", "--session", "s"], "")
        .exits(0)
        .says("Paused");
    assert!(!is_on("s") && is_on("another") && user.stop(&leak("make")).is_silent());
    user.run(&["status", "--session", "s"])
        .exits(0)
        .says("Paused")
        .says("observed");
    user.pipe(&["slash", "resume", "--session", "s"], "")
        .exits(0);
    assert!(is_on("s") && user.stop(&leak("make")).blocks());
}

#[test]
fn show_gives_withheld_text_back_defused() {
    let user = User::new();
    user.run(&["show"]).exits(0).says("No text");
    let verdict = verdict(&user, &format!("{}\nThe rest of the answer.", leak("make")));
    let id = verdict["notices"][0]
        .as_str()
        .unwrap()
        .split("/toolcall-recover:show ")
        .nth(1)
        .unwrap();
    for arguments in [&["show"][..], &["show", id]] {
        user.run(arguments)
            .exits(0)
            .says("‹invoke")
            .says("The rest of the answer.");
    }
    user.run(&["show", "../notes"])
        .exits(3)
        .says("no text is withheld as ../notes");
}

#[test]
fn the_person_is_asked_about_a_repeat_and_only_their_yes_runs_it() {
    let call = leak("make").replace("court\n", "");
    for (answer, runs, is_cut) in [
        ("saidRun", 1, true),
        ("saidText", 0, false),
        ("silent", 0, true),
    ] {
        let user = User::new();
        let mut shielded = Shielded {
            person: "notAskedYet",
            ..Shielded::new(&user)
        };
        assert!(shielded.reply(&call)["action"]["kind"] == "ask");
        assert!(
            shielded.reply(&call)["action"]["dialog"]["question"]
                .as_str()
                .unwrap()
                .contains("command: make")
        );
        let verdict = Shielded {
            person: answer,
            ..shielded
        }
        .reply(&call);
        assert_eq!(
            (
                repairs(&verdict).len(),
                verdict["action"]["cut"].is_object()
            ),
            (runs, is_cut),
            "{answer}"
        );
    }
}

#[test]
fn nothing_runs_unless_the_host_could_be_asked_and_the_reply_is_as_the_model_wrote_it() {
    let (user, call) = (User::new(), leak("make"));
    let runs = |reply: Value| !repairs(&Shielded::new(&user).reply_with(&call, reply)).is_empty();
    assert!(runs(json!({})) && !runs(json!({"isIntact": false})));
    let reply =
        json!({"blocks": [{"text": call, "shown": 0}], "stopReason": "end_turn", "isIntact": true});
    let question = json!({"ask": "filter", "held": {}, "agent": {}, "reply": reply, "tools": {"names": ["Bash"], "isWhole": true}, "fetched": {}});
    assert!(repairs(&ask(&user, &question)).is_empty());
}

#[test]
fn a_text_that_cannot_be_kept_is_not_cut_and_the_stop_hook_asks() {
    let user = User::new();
    user.write("toolcall-recover", "a file where the folder belongs");
    let verdict = Shielded::new(&user).reply(&format!("{}\nThe rest of the answer.", leak("make")));
    assert!(
        verdict["action"]["cut"].is_null()
            && verdict["action"]["kind"] != "ask"
            && verdict["isJudged"] == false,
        "{verdict}"
    );
}

#[test]
fn a_column_that_comes_again_is_shown_unless_it_is_a_runaway_of_a_stray_word() {
    let columns = [
        ("positive", 3000, true),
        ("discount", 3000, true),
        ("count", 400, true),
        ("count", 3000, false),
        ("court", 40, false),
    ];
    for (word, rows, is_shown) in columns {
        let (user, column) = (User::new(), format!("{word}\n").repeat(rows));
        let mut shielded = Shielded::new(&user);
        assert!(
            shielded.reply(&column)["action"]["cut"].is_object(),
            "{rows} of {word}"
        );
        assert_eq!(
            shielded.reply(&column)["action"]["cut"].is_null(),
            is_shown,
            "{rows} of {word}"
        );
    }
}

#[test]
fn a_flood_beside_a_real_call_is_cut_only_if_we_ended_the_request() {
    let (user, column) = (User::new(), "positive\n".repeat(400));
    for (stop_reason, is_cut) in [(json!("tool_use"), false), (Value::Null, true)] {
        let reply = json!({
            "calls": [{"name": "Bash", "index": 0}], "blocks": [{"text": column, "shown": 0, "index": 1}],
            "stopReason": stop_reason,
        });
        assert_eq!(
            Shielded::new(&user).reply_with(&column, reply)["action"]["cut"].is_object(),
            is_cut
        );
    }
}

#[test]
fn a_whole_call_that_cannot_run_is_never_called_cut_off() {
    let user = User::new();
    let example = user.write("example.txt", "@@run_tool(Bash, make)");
    user.run(&[
        "learn",
        "--signature",
        "@@run_tool(",
        "--example",
        example.to_str().unwrap(),
    ])
    .exits(0);
    let replies = [
        (leak("make"), false, "another plugin"),
        ("@@run_tool(Bash, make)".into(), true, "learned signature"),
    ];
    for (text, is_intact, cause) in replies {
        let verdict = Shielded::new(&user).reply_with(&text, json!({"isIntact": is_intact}));
        assert!(
            verdict["notices"][0].as_str().unwrap().contains(cause),
            "{verdict}"
        );
        assert!(!verdict.to_string().contains("cut off"), "{verdict}");
    }
}
