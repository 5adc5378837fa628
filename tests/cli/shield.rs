//! Asks the binary as the mod does. `tests/host` proves the two together.

use serde_json::{Value, json};

use crate::markup::leak;
use crate::user::{NOTES, User};

fn ask(user: &User, question: &Value) -> Value {
    user.pipe(&["shield"], question.to_string()).exits(0).lines().remove(0)
}

/// The verdict on a reply that claims a call and holds `text`.
fn verdict(user: &User, text: &str) -> Value {
    let reply = json!({
        "blocks": [{"text": text, "shown": 0}], "stopReason": "tool_use", "isIntact": true,
        "model": "models/opus", "session": "s", "turn": "t",
    });
    let facts = json!({"permissions": ["allow"], "context": []});
    ask(user, &json!({"ask": "filter", "reply": reply, "tools": ["Bash"], "facts": facts}))
}

#[test]
fn repairs_of_one_kind_share_an_entry_and_are_all_counted() {
    let user = User::new();
    for number in 0..20 {
        assert_eq!(verdict(&user, &leak(&format!("echo {number}")))["run"][0]["name"], "Bash");
    }
    verdict(&user, r#"[TOOL_CALLS]Bash{"command": "ls"}"#);
    let report = user.run(&["report", "--json"]).exits(0).lines().remove(0);
    assert_eq!([&report["signatures"]["invoke"]["repaired"], &report["signatures"]["mistral"]["repaired"]], [20, 1]);
    // A day may end meanwhile, which starts a new entry.
    assert!(user.notes().len() <= 3 && !user.read(NOTES).contains("echo"));
}

#[test]
fn the_shield_and_the_hook_read_options_alike_in_any_letter_case() {
    for (mode, acts) in [("Observe", false), (" OBSERVE ", false), ("Block", true), ("nonsense", true)] {
        let user = User::new().variable("CLAUDE_PLUGIN_OPTION_MODE", mode);
        assert_eq!(user.stop(&leak("make")).blocks(), acts);
        assert_eq!(ask(&user, &json!({"ask": "watch"}))["isOn"], acts);
    }
    let user = User::new().variable("CLAUDE_PLUGIN_OPTION_REPAIR", "Never");
    assert_eq!(verdict(&user, &leak("make"))["run"], json!([]));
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
