//! Nothing private goes where the user did not expect it.

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::binary::binary;
use crate::markup::leak;
use crate::shielded::Shielded;
use crate::transcript::{SESSION, Transcript};
use crate::user::{LEARNED, Outcome, User, stop, with};

fn unproven(command: &str) -> String {
    leak(command).replace("court\n", "")
}

/// All that our folder holds.
fn stored(user: &User) -> String {
    user.files()
        .iter()
        .filter(|file| file.starts_with("toolcall-recover"))
        .map(|file| user.read(file))
        .collect()
}

#[test]
fn sample_and_learn_mask_what_follows_a_param_in_a_value() {
    let (user, command) = (User::new(), "deploy --param=hunter auth_param=swordfish");
    let sample = user.pipe(&["sample", "-"], leak(command)).exits(0).stdout;
    let example = format!("@@run_tool(Bash, {command})\n{}", leak(command));
    user.pipe(
        &["learn", "--signature", "@@run_tool(", "--example", "-"],
        example,
    )
    .exits(0);
    let kept = sample + &user.read(LEARNED);
    assert!(
        !["deploy", "hunter", "swordfish"]
            .iter()
            .any(|word| kept.contains(word)),
        "{kept}"
    );
}

#[test]
fn the_account_in_a_models_name_is_neither_stored_nor_printed() {
    let model = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc";
    let user = User::new();
    let mut shielded = Shielded {
        model,
        ..Shielded::new(&user)
    };
    shielded.reply(&unproven("make"));
    let while_open = stored(&user);
    shielded.reply("Done.");
    let transcript = Transcript::new()
        .model(model)
        .say(&leak("make"))
        .save(&user);
    user.hook(&with(
        stop(&leak("make")),
        json!({"transcript_path": transcript}),
    ));
    let commands = [
        &["scan"][..],
        &["scan", "--json"],
        &["report"],
        &["report", "--json"],
        &["notes"],
    ];
    let all =
        while_open + &stored(&user) + &commands.map(|command| user.run(command).stdout).concat();
    assert!(
        all.contains("abc") && !all.contains("123456789012"),
        "{all}"
    );
}

#[test]
fn of_a_session_that_the_host_does_not_keep_we_keep_no_text() {
    for is_kept in [true, false] {
        let user = User::new();
        let mut shielded = if is_kept {
            Shielded::new(&user)
        } else {
            Shielded::unsaved(&user)
        };
        assert!(shielded.reply(&unproven("echo hunter2"))["action"]["cut"].is_object());
        shielded.reply("Done.");
        assert_eq!(stored(&user).contains("hunter2"), is_kept);
    }
}

#[test]
fn show_and_sample_with_no_id_give_this_projects_latest() {
    let user = User::new();
    Shielded::new(&user).reply(&unproven("make"));
    let elsewhere = user.write("elsewhere/file", "").with_file_name("");
    let run_elsewhere = |command| {
        Outcome::of(
            user.program(binary()).arg(command).current_dir(&elsewhere),
            "",
        )
    };
    user.run(&["show"]).says("make");
    user.run(&["sample"]).exits(0).says("xxxx");
    run_elsewhere("show").says("No text");
    run_elsewhere("sample").exits(3);
}

#[cfg(unix)]
#[test]
fn all_that_we_write_is_for_the_user_alone() {
    use std::os::unix::fs::PermissionsExt;
    let user = User::new();
    let transcript = Transcript::new().say(&leak("make")).save(&user);
    fs::create_dir_all(transcript.with_extension("").join("tool-results")).unwrap();
    fs::write(
        transcript.with_extension("").join("tool-results/a.txt"),
        "private",
    )
    .unwrap();
    let all = || {
        walkdir::WalkDir::new(user.path(""))
            .into_iter()
            .map(|entry| entry.unwrap().into_path())
    };
    let before: Vec<_> = all().collect();
    user.hook(&json!({"hook_event_name": "SessionStart", "session_id": "s"}));
    user.run(&["clean", SESSION]).exits(0);
    Shielded::unsaved(&user).reply(&unproven("make"));
    let written: Vec<_> = all().filter(|path| !before.contains(path)).collect();
    let is_shared =
        |path: &&std::path::PathBuf| path.metadata().unwrap().permissions().mode() & 0o077 != 0;
    assert!(
        written.iter().any(|path| path.ends_with("a.txt")),
        "{written:?}"
    );
    assert_eq!(written.iter().find(is_shared), None);
}

#[test]
fn what_a_killed_writer_left_unfinished_is_pruned() {
    let user = User::new();
    let [old, fresh] = ["old", "fresh"].map(|it| {
        user.write(
            &format!("toolcall-recover/withheld/.unfinished-{it}"),
            "text",
        )
    });
    let two_days_ago = SystemTime::now() - Duration::from_secs(2 * 24 * 60 * 60);
    fs::File::options()
        .write(true)
        .open(&old)
        .unwrap()
        .set_modified(two_days_ago)
        .unwrap();
    Shielded::new(&user).reply(&unproven("make"));
    assert!(!old.exists() && fresh.exists());
}
