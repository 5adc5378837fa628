//! `doctor`.

use crate::user::{LEARNED, User};

#[test]
fn a_healthy_install_passes_and_leaves_no_record() {
    let user = User::new();
    let outcome = user
        .run(&["doctor"])
        .exits(0)
        .says(env!("CARGO_PKG_VERSION"))
        .says("leak: detected by")
        .says("2.1.358 lacks nothing");
    assert!(
        outcome.stdout.lines().all(|line| line.starts_with("ok")),
        "{outcome:?}"
    );
    assert!(user.files().is_empty());
}

#[test]
fn each_failure_names_its_remedy() {
    let faults = [
        (LEARNED, "{", "FAIL  learned", "mend the file"),
        (
            "toolcall-recover",
            "a file",
            "FAIL  folder",
            "set TOOLCALL_RECOVER_HOME",
        ),
        (
            "toolcall-recover/withheld",
            "a file",
            "FAIL  folder",
            "set TOOLCALL_RECOVER_HOME",
        ),
        (
            "toolcall-recover/.lock/file",
            "in a folder",
            "FAIL  folder",
            "set TOOLCALL_RECOVER_HOME",
        ),
        (
            "settings.json",
            r#"{"disableAllHooks": true}"#,
            "FAIL  settings",
            "remove disableAllHooks",
        ),
    ];
    for (file, content, failure, remedy) in faults {
        let user = User::new();
        user.write(file, content);
        user.run(&["doctor"]).exits(1).says(failure).says(remedy);
    }
}

#[test]
fn an_old_host_is_told_what_it_lacks() {
    let user = User::new().variable("AI_AGENT", "claude-code_2-1-158_agent");
    let outcome = user
        .run(&["doctor"])
        .exits(0)
        .says("no shield")
        .says("claude update");
    assert!(!outcome.stdout.contains("StopFailure"));
}

#[test]
fn it_says_when_managed_settings_are_in_force() {
    let told = |is_managed| {
        User::new()
            .variable("TOOLCALL_RECOVER_MANAGED", is_managed)
            .run(&["doctor"])
    };
    told("true").says("managed settings: in force");
    told("false").says("managed settings: none");
}
