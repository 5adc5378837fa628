//! Payloads as the hosts sent them, and the transcript behind one that has no message.

use std::fs;

use serde_json::{Value, json};

use crate::binary::ROOT;
use crate::markup::leak;
use crate::transcript::{SUBAGENT_FILE, Transcript, text, thinking};
use crate::user::{Outcome, User, stop, with};

fn captured(name: &str) -> String {
    fs::read_to_string(format!("{ROOT}/tests/payloads/{name}.json")).unwrap()
}

fn send(name: &str) -> Outcome {
    User::new().pipe(&["hook"], captured(name))
}

fn judge_transcript(transcript: &Transcript) -> Outcome {
    let user = User::new();
    let payload: Value = serde_json::from_str(&captured("2.0.76-stop")).unwrap();
    user.hook(&with(
        payload,
        json!({"transcript_path": transcript.save(&user)}),
    ))
}

#[test]
fn leaks_are_blocked() {
    for name in [
        "2.1.158-stop-leak",
        "2.1.358-stop-leak",
        "2.1.358-subagentstop-leak-ja-emoji",
    ] {
        let outcome = send(name);
        assert!(outcome.reason().contains("Your Bash call"), "{name}");
        // Any further field voids the block on 2.1.158.
        assert_eq!(outcome.lines()[0].as_object().unwrap().len(), 2);
    }
}

#[test]
fn clean_replies_and_other_failures_are_silent() {
    for name in [
        "2.1.158-stop-lone-surrogate",
        "2.1.358-stop-surrogate-replaced",
        "2.1.358-stopfailure-http400",
    ] {
        assert!(send(name).is_silent(), "{name}");
    }
}

#[test]
fn giving_up_wakes_the_main_agent_only() {
    for name in [
        "2.1.158-stopfailure-malformed",
        "2.1.358-stopfailure-malformed",
    ] {
        assert!(send(name).exits(2).stderr.contains("did not run"));
    }
    send("2.1.358-stopfailure-subagent")
        .exits(0)
        .says("a subagent cannot be woken");
}

#[test]
fn a_missing_transcript_is_named() {
    for name in [
        "2.0.76-stop",
        "2.0.76-subagentstop",
        "2.1.358-stop-no-message",
    ] {
        assert!(
            !send(name)
                .says("not checked: cannot read")
                .says(".jsonl")
                .blocks()
        );
    }
}

#[test]
fn no_arguments_and_no_event_name_mean_a_stop() {
    assert!(
        User::new()
            .pipe(
                &[],
                json!({"last_assistant_message": leak("make")}).to_string()
            )
            .blocks()
    );
}

#[test]
fn other_events_are_silent() {
    let user = User::new();
    let compaction = json!({"hook_event_name": "SubagentStop", "agent_id": "a1", "agent_type": ""});
    let events =
        ["SessionStart", "SessionEnd", "PreToolUse"].map(|event| json!({"hook_event_name": event}));
    for event in events.into_iter().chain([compaction]) {
        assert!(user.hook(&with(stop(&leak("make")), event)).is_silent());
    }
    assert!(user.files().is_empty());
}

#[test]
fn without_a_message_the_last_reply_of_the_transcript_is_judged() {
    let leaked = Transcript::new().say(&leak("make"));
    assert!(judge_transcript(&leaked).blocks());
    assert!(judge_transcript(&leaked.clone().and(thinking("hm"))).blocks());
    assert!(judge_transcript(&leaked.clone().and(text("Done."))).blocks());
    assert!(judge_transcript(&Transcript::new().say(&leak(&"9".repeat(2 << 20)))).blocks());
    assert!(judge_transcript(&leaked.our_block().say("Done.")).is_silent());
}

#[test]
fn a_transcript_that_lags_is_not_judged() {
    let leaked = Transcript::new().say(&leak("make"));
    assert!(judge_transcript(&leaked.clone().our_block()).is_silent());
    assert!(judge_transcript(&leaked.prompt("Next.")).is_silent());
}

#[test]
fn a_subagent_is_judged_by_its_own_transcript() {
    let (leaked, clean) = (
        Transcript::new().say(&leak("make")),
        Transcript::new().say("Done."),
    );
    for (parent, own, blocks) in [(&leaked, &clean, false), (&clean, &leaked, true)] {
        let user = User::new();
        let paths = json!({"transcript_path": parent.save(&user), "agent_transcript_path": user.write(SUBAGENT_FILE, own.text())});
        let payload = with(
            serde_json::from_str(&captured("2.0.76-subagentstop")).unwrap(),
            paths,
        );
        assert_eq!(user.hook(&payload).blocks(), blocks);
    }
}
