//! `learn`, and what the hook does with it.

use serde_json::json;

use crate::markup::{leak, live};
use crate::transcript::{FILE, Transcript};
use crate::user::{LEARNED, Outcome, User, stop, with};

const NOVEL: &str = "ビルドします。\n@@run_tool(Bash, make)";

fn teach(user: &User, signature: &str, example: &str) -> Outcome {
    user.write("example.txt", example);
    user.run(&[
        "learn",
        "--signature",
        signature,
        "--example",
        "example.txt",
    ])
}

fn learned_ids(user: &User) -> Vec<String> {
    user.run(&["learn", "--list"])
        .stdout
        .lines()
        .map(|line| line.split(' ').next().unwrap().into())
        .collect()
}

#[test]
fn a_signature_blocks_from_when_it_is_learned_until_it_is_forgotten() {
    let user = User::new();
    assert!(user.stop(NOVEL).is_silent());
    teach(&user, "@@run_tool(", NOVEL).exits(0).says("Learned");
    teach(&user, "@@run_tool(", NOVEL).exits(0).says("Already");
    assert!(user.stop(NOVEL).blocks());
    let [id] = &learned_ids(&user)[..] else {
        panic!()
    };
    assert_eq!(
        user.pipe(&["check", "--json"], NOVEL).lines()[0]["signature"],
        **id
    );
    user.run(&["learn", "--forget", id]).exits(0);
    user.run(&["learn", "--forget", id]).exits(1).says(id);
    assert!(!user.stop(NOVEL).blocks());
}

#[test]
fn a_learned_signature_respects_quoting() {
    let user = User::new();
    teach(&user, "@@run_tool(", NOVEL).exits(0);
    for quoted in [
        "```\n@@run_tool(x)\n```",
        "See `@@run_tool(x)`.",
        "> @@run_tool(x)",
        "So:\n\n    @@run_tool(x)",
    ] {
        assert!(user.stop(quoted).is_silent(), "{quoted}");
    }
}

#[test]
fn a_signature_that_would_harm_or_miss_is_refused() {
    let user = User::new();
    teach(&user, "the tests", "I ran the tests")
        .exits(1)
        .says("would match the healthy reply");
    teach(&user, "@@other(", NOVEL)
        .exits(1)
        .says("does not occur");
    teach(&user, "@@run_tool(", "`@@run_tool(x)`")
        .exits(1)
        .says("only quoted");
    teach(&user, "@@", NOVEL).exits(1).says("at least 3");
    user.run(&[
        "learn",
        "--signature",
        "@@run_tool(",
        "--example",
        "absent.txt",
    ])
    .exits(3)
    .says("absent.txt");
    assert!(!user.path(LEARNED).exists());
}

#[test]
fn a_tag_can_be_taught_defused_and_is_stored_and_listed_so() {
    let user = User::new();
    teach(&user, "‹use_tool ", "‹use_tool name=\"Bash\">").exits(0);
    assert!(user.stop(&live("‹use_tool name=\"Read\">")).blocks());
    assert!(
        !user.read(LEARNED).contains('<') && !user.run(&["learn", "--list"]).stdout.contains('<')
    );
}

#[test]
fn a_transcript_serves_as_the_example_and_past_replies_are_counted() {
    let user = User::new();
    Transcript::new()
        .say(NOVEL)
        .say("Fine.")
        .say(&format!("{NOVEL}\n{NOVEL}"))
        .prompt(NOVEL)
        .save(&user);
    user.run(&["learn", "--signature", "@@run_tool(", "--example", FILE])
        .exits(0)
        .says("matched 2 of 3 past replies");
}

#[test]
fn advice_joins_the_escalation_within_the_limit() {
    let user = User::new();
    let longest = "短".repeat(140);
    user.run(&["learn", "--advice", "Write files in parts."])
        .exits(0);
    user.run(&["learn", "--advice", &longest]).exits(0);
    for tool in ["Bash".into(), "t".repeat(96)] {
        let payload = with(
            stop(&leak("make").replace("Bash", &tool)),
            json!({"session_id": tool}),
        );
        let reasons: Vec<_> = (0..7).map(|_| user.hook(&payload).reason()).collect();
        assert!(
            !reasons[0].contains('短')
                && reasons[1].contains(&longest)
                && reasons[2].contains("in parts")
        );
        assert!(reasons.iter().all(|reason| reason.chars().count() <= 800));
    }
    assert_eq!(learned_ids(&user).len(), 2);
}

#[test]
fn advice_that_would_feed_the_loop_or_not_fit_is_refused() {
    let user = User::new();
    user.run(&["learn", "--advice", &live("Never write ‹invoke> tags.")])
        .exits(1)
        .says("imitate");
    user.run(&["learn", "--advice", "Do not say court."])
        .exits(1)
        .says("imitate");
    user.run(&["learn", "--advice", &"x".repeat(141)])
        .exits(1)
        .says("141 characters");
}

#[test]
fn the_example_may_be_a_session_or_a_withheld_text() {
    for source in [crate::transcript::SESSION, "0123"] {
        let user = User::new();
        Transcript::new()
            .say("It is `@@run_tool(` that starts one.")
            .say(NOVEL)
            .prompt("Well?")
            .say("Sorry.")
            .save(&user);
        user.write("toolcall-recover/withheld/0123.txt", NOVEL);
        user.run(&["learn", "--signature", "@@run_tool(", "--example", source])
            .exits(0)
            .says("Learned");
        assert!(user.stop(NOVEL).blocks());
    }
}
