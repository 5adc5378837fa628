//! The command line of 0.1.0, which every later release must keep. Nothing here may be removed or changed.

use serde_json::json;

use crate::markup::leak;
use crate::transcript::{FILE, SESSION, Transcript};
use crate::user::User;

fn user() -> User {
    let user = User::new();
    Transcript::new().say(&leak("make")).save(&user);
    user.write("leak.txt", leak("make"));
    user.write("novel.txt", "@@run_tool(Bash, make)");
    user.write("toolcall-recover/notes.md", "## 2026-01-02 — title\n\n- Id: abc\n");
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
        assert_eq!(user.run(&line.split(' ').collect::<Vec<_>>()).code, status, "{line}");
    }
}

#[test]
fn every_json_field_has_the_value_that_it_had() {
    let shared = json!({"signature": "invoke", "strength": "call", "tool": "Bash"});
    let check = json!({"file": "leak.txt", "line": 1, "column": 1, "start": 0, "end": 79});
    let scan = json!({
        "file": FILE, "session": SESSION, "line": 2, "time": "2026-05-04T03:02:01Z", "model": "opus", "recovered": false,
    });
    for (arguments, own) in [(["check", "--json", "leak.txt"], check), (["scan", "--json", FILE], scan)] {
        let found = user().run(&arguments).lines().remove(0);
        for (field, value) in [&shared, &own].into_iter().flat_map(|fields| fields.as_object().unwrap()) {
            assert_eq!(&found[field], value, "{field}");
        }
    }
}
