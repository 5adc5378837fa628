//! The notes that the hook writes by itself.

use serde_json::json;

use crate::markup::{assert_no_markup, leak};
use crate::transcript::{Transcript, tool_use};
use crate::user::{User, stop, with};

/// Ends `transcript` with `reply`, runs the hook, and gives the transcript as the host would go on with it.
fn turn(user: &User, transcript: Transcript, reply: &str) -> Transcript {
    let transcript = transcript.say(reply);
    let outcome = user.hook(&with(
        stop(reply),
        json!({"transcript_path": transcript.save(user)}),
    ));
    if outcome.blocks() {
        transcript.feedback(&outcome.reason())
    } else {
        transcript
    }
}

#[track_caller]
fn assert_only_note(user: &User, words: &[&str]) -> String {
    let [note] = &user.notes()[..] else {
        panic!("{:?}", user.notes())
    };
    for word in words {
        assert!(note.contains(word), "no {word:?} in {note}");
    }
    note.clone()
}

#[test]
fn a_streak_is_one_note_with_no_arguments_in_it() {
    let user = User::new();
    let command = "deploy --token hunter2";
    let twice = turn(
        &user,
        turn(&user, Transcript::new(), &leak(command)),
        &leak(command),
    );
    assert!(user.notes().is_empty());
    turn(
        &user,
        twice.reply(tool_use("Bash", command)).result("ok"),
        "Done.",
    );
    let seen = [
        "signature invoke, tool Bash, model opus, agent main",
        "real Bash call followed after 2 asks",
    ];
    let note = assert_only_note(
        &user,
        &[
            seen[0],
            seen[1],
            "one minimal call",
            ", recovered",
            "Reason: repair is off",
        ],
    );
    assert_no_markup(&note);
    assert!(!note.contains("hunter2"));
    assert!(!user.files().iter().any(|file| file.contains("streaks")));
}

#[test]
fn a_note_gives_the_policys_reason_and_no_guess() {
    let (whole, start) = (leak("make"), Transcript::new);
    let situations = [
        (
            start(),
            format!(
                "I will build it.\n\n{}",
                &whole[..whole.find("make").unwrap()]
            ),
            "it was cut off",
        ),
        (
            start(),
            format!("{whole}\nThat is how."),
            "the reply went on after it",
        ),
        (
            start().call("Read").result(&whole),
            whole.clone(),
            "it occurs in a prompt or a tool result",
        ),
    ];
    for (transcript, reply, reason) in situations {
        let user = User::new();
        turn(&user, turn(&user, transcript, &reply), "Done.");
        let note = assert_only_note(
            &user,
            &[&format!("Reason: {reason}"), "no real call was seen"],
        );
        assert!(
            !note.contains("cause") && !note.contains("Prevention"),
            "{note}"
        );
    }
}

#[test]
fn a_leak_is_retried_only_once_each_of_its_tools_was_called() {
    let to = |tool| leak("make").replace("Bash", tool);
    let both = format!("{}\n{}", to("Bash"), to("Write"));
    let situations: [(_, &[&str], _); 5] = [
        (&both, &["Bash"], "dropped"),
        (&both, &["Write", "Read", "Bash"], "retried"),
        (&to("shell"), &["Bash"], "retried"),
        (&to("bash"), &["Read"], "dropped"),
        (&to("Task"), &["Agent"], "retried"),
    ];
    for (reply, called, outcome) in situations {
        let user = User::new();
        let asked = turn(&user, Transcript::new(), reply);
        turn(
            &user,
            called
                .iter()
                .fold(asked, |transcript, tool| transcript.call(tool)),
            "Done.",
        );
        assert_only_note(&user, &[&format!("Outcome: {outcome}")]);
    }
}

#[test]
fn a_streak_that_a_prompt_ends_is_not_recovered() {
    let user = User::new();
    turn(
        &user,
        turn(&user, Transcript::new(), &leak("make")).prompt("Hello?"),
        "Yes.",
    );
    assert_only_note(&user, &["not recovered", "a new prompt came"]);
}

#[test]
fn an_empty_reply_is_no_recovery() {
    let user = User::new();
    user.stop(&leak("make"));
    user.stop("");
    assert_only_note(&user, &["not recovered", "empty"]);
}

#[test]
fn the_end_of_the_session_settles_its_streaks_only() {
    let user = User::new();
    user.hook(&with(
        stop(&leak("make")),
        json!({"agent_id": "a1", "agent_type": "Explore"}),
    ));
    user.hook(&json!({"hook_event_name": "SessionEnd", "session_id": "another"}));
    assert!(user.notes().is_empty());
    user.hook(&json!({"hook_event_name": "SessionEnd", "session_id": "s"}));
    assert_only_note(
        &user,
        &["not recovered", "the session ended", "subagent (Explore)"],
    );
}

#[test]
fn a_streak_that_hits_the_hosts_cap_is_recorded_at_once_and_once() {
    let user = User::new();
    (0..9).for_each(|_| assert!(user.stop(&leak("make")).blocks()));
    assert_only_note(&user, &["not recovered", "after 8 asks"]);
    user.hook(&json!({"hook_event_name": "SessionEnd", "session_id": "s"}));
    assert_only_note(&user, &[]);
}

#[test]
fn session_start_records_what_a_killed_session_left_and_prunes_old_text() {
    let user = User::new();
    user.stop(&leak("make"));
    user.write("toolcall-recover/withheld/old.txt", "old");
    user.write("toolcall-recover/.unfinished-x", "half");
    user.write("toolcall-recover/mine.txt", "the user's own");
    let long_ago = std::time::SystemTime::now() - std::time::Duration::from_secs(15 * 24 * 3600);
    for file in user.files() {
        std::fs::File::options()
            .write(true)
            .open(user.path(&file))
            .unwrap()
            .set_modified(long_ago)
            .unwrap();
    }
    user.write("toolcall-recover/withheld/new.txt", "new");
    assert!(
        user.hook(&json!({"hook_event_name": "SessionStart", "session_id": "next"}))
            .is_silent()
    );
    assert_only_note(&user, &["not recovered"]);
    let kept = [".lock", "mine.txt", "notes.md", "withheld/new.txt"]
        .map(|file| format!("toolcall-recover/{file}"));
    assert_eq!(user.files(), kept);
}

#[test]
fn another_call_to_the_same_tool_is_unsure_and_fails_only_a_strict_report() {
    let user = User::new();
    user.hook(&json!({"hook_event_name": "SessionStart", "session_id": "s"}));
    let asked = turn(&user, Transcript::new(), &leak("touch done"));
    turn(
        &user,
        asked.reply(tool_use("Bash", "ls")).result("ok"),
        "Done.",
    );
    assert_only_note(&user, &["Outcome: unsure"]);
    user.run(&["report"])
        .exits(0)
        .says("toolcall-recover notes --session s");
    user.run(&["report", "--strict"]).exits(1);
    user.run(&["notes", "--session", "s"])
        .exits(0)
        .says("Outcome: unsure");
    user.run(&["notes", "--session", "another"])
        .says("No notes");
}
