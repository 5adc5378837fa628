//! `scan`. Its exact listing is in `tests/snapshots`.

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::markup::{leak, live, tagged};
use crate::shielded::Shielded;
use crate::transcript::{
    FILE, SESSION, SUBAGENT_FILE, Transcript, odd_transcripts, text, thinking, tool_use,
};
use crate::user::User;

fn scan(transcript: &Transcript, field: &str) -> Value {
    let user = User::new();
    transcript.save(&user);
    user.run(&["scan", "--json"])
        .lines()
        .iter()
        .map(|leak| leak[field].clone())
        .collect()
}

#[test]
fn only_the_assistants_own_text_is_judged() {
    let leak = leak("make");
    let user = User::new();
    let elsewhere = Transcript::new()
        .prompt(&leak)
        .reply(thinking(&leak))
        .and(tool_use("Write", &leak))
        .result(&leak);
    let echo = json!({"type": "progress", "data": {"type": "assistant", "message": {"content": text(&leak)}}});
    elsewhere
        .entry(echo)
        .say(&format!("```\n{leak}\n```"))
        .save(&user);
    user.run(&["scan"]).exits(0).says("0 leaks in 2 replies");
}

#[test]
fn recovered_means_a_real_call_to_that_tool_in_that_turn() {
    let leaked = || Transcript::new().say(&leak("make"));
    assert_eq!(
        scan(&leaked().our_block().call("Read").call("Bash"), "recovered"),
        json!([true])
    );
    assert_eq!(
        scan(&leaked().and(tool_use("Bash", "make")), "recovered"),
        json!([true])
    );
    assert_eq!(
        scan(&leaked().call("Read").say("Done."), "recovered"),
        json!([false])
    );
    assert_eq!(
        scan(
            &leaked().prompt(&"Hello? ".repeat(99)).call("Bash"),
            "recovered"
        ),
        json!([false])
    );
}

#[test]
fn withheld_leaks_and_giving_up_are_counted() {
    let marker =
        "[toolcall-recover: Edit call written as text, did not run; withheld as 0123456789ab]";
    let transcript = Transcript::new().say(marker).host_gives_up();
    assert_eq!(
        scan(&transcript, "signature"),
        json!(["withheld", "host-gave-up"])
    );
    assert_eq!(scan(&transcript, "tool"), json!(["Edit", null]));
}

#[test]
fn subagents_are_included_by_default_and_by_session_id() {
    let user = User::new();
    Transcript::new().say("Fine.").save(&user);
    user.write(
        SUBAGENT_FILE,
        Transcript::new().model("haiku").say(&leak("make")).text(),
    );
    for arguments in [&["scan", "--json"][..], &["scan", "--json", SESSION]] {
        let [found] = &user.run(arguments).exits(1).lines()[..] else {
            panic!()
        };
        assert!(found["file"].as_str().unwrap().ends_with("agent-a1.jsonl"));
        assert_eq!(
            [&found["session"], &found["model"], &found["line"]],
            [&json!(SESSION), &json!("haiku"), &json!(2)]
        );
    }
}

#[test]
fn odd_transcripts_give_the_right_result() {
    let user = User::new();
    for (oddity, content) in odd_transcripts(&leak("make")) {
        user.write(FILE, content);
        let found = user.run(&["scan", "--json"]).exits(1).lines();
        assert!(
            found.len() == 1 && found[0]["tool"] == "Bash",
            "{oddity}: {found:?}"
        );
    }
}

#[test]
fn bad_lines_and_unreadable_files_are_named_and_the_scan_goes_on() {
    let user = User::new();
    Transcript::new()
        .line("not JSON")
        .say(&leak("make"))
        .save(&user);
    let outcome = user
        .run(&["scan", "absent.jsonl", FILE])
        .exits(3)
        .says("absent.jsonl")
        .says(".jsonl:2: not a JSON");
    outcome
        .says("1 leak in 1 reply")
        .says("Skipped 1 bad line and 1 unreadable file");
}

#[test]
fn many_files_are_reported_in_order() {
    let user = User::new();
    for number in 0..200 {
        let padding = "x".repeat(number % 7 * 20_000);
        user.write(
            &format!("projects/p/{number:03}.jsonl"),
            Transcript::new().result(&padding).say("court").text(),
        );
    }
    let sessions: Vec<_> = user
        .run(&["scan", "--json"])
        .lines()
        .iter()
        .map(|leak| leak["session"].clone())
        .collect();
    assert_eq!(
        sessions,
        (0..200)
            .map(|number| format!("{number:03}"))
            .collect::<Vec<_>>()
    );
}

#[test]
fn a_user_with_no_transcripts_is_told_so() {
    User::new().run(&["scan"]).exits(0).says("No transcripts");
}

#[test]
fn since_leaves_out_older_replies() {
    let user = User::new();
    let older = Transcript::new()
        .say(&leak("make"))
        .text()
        .replace("2026-05-04", "2026-05-01");
    user.write(
        FILE,
        older + &Transcript::new().say("Fine.").say("Fine.").text(),
    );
    user.run(&["scan", "--since", "2026-05-02"])
        .exits(0)
        .says("0 leaks");
    user.run(&["scan", "--since", "2026-05-01"])
        .exits(1)
        .says("1 leak");
}

#[test]
fn replies_that_a_fork_shares_count_once() {
    let (user, parent) = (User::new(), Transcript::new().say(&leak("make")));
    parent.save(&user);
    user.write(
        "projects/app/fork.jsonl",
        parent.say("Only here.").text().replace(SESSION, "fork"),
    );
    user.run(&["scan"])
        .says("1 leak in 2 replies of 2 transcripts");
}

#[test]
fn what_the_plugin_did_is_shown() {
    let repaired =
        json!([{"type": "tool_use", "id": "toolu_tcr_qwen_0123", "name": "Read", "input": {}}]);
    let transcript = Transcript::new()
        .reply(repaired)
        .result("ok")
        .say(&leak("make"))
        .our_block()
        .call("Bash");
    assert_eq!(
        scan(&transcript, "handling"),
        json!(["repaired", "blocked"])
    );
    assert_eq!(scan(&transcript, "signature"), json!(["qwen", "invoke"]));
}

#[test]
fn a_call_that_ends_thinking_is_found_only_in_a_reply_with_nothing_else() {
    let thought = format!("{}\n\n{}\n", "Let me think. ".repeat(40), leak("make"));
    let (block, tags) = (
        thinking(&thought),
        text(&live(&format!("‹think>{thought}‹/think>"))),
    );
    for content in [block, tags] {
        let alone = Transcript::new().reply(content);
        assert_eq!(
            scan(&alone.clone().say("A later reply."), "tool"),
            json!(["Bash"])
        );
        assert_eq!(
            scan(&alone.clone().and(text("No need.")), "tool"),
            json!([])
        );
        assert_eq!(scan(&alone.and(tool_use("Read", "a")), "tool"), json!([]));
    }
}

#[test]
fn a_real_call_with_swallowed_arguments_is_found_and_recovers_only_if_it_was_refused() {
    let damaged = live(&format!(
        "{}‹/command>\n‹parameter name=\"timeout\">5",
        "make ".repeat(99)
    ));
    let called = Transcript::new()
        .say("Building.")
        .and(tool_use("Bash", &damaged));
    let refusal = "[toolcall-recover] This call did not run.";
    for (answered, recovered) in [
        (called.clone().result("ok"), false),
        (called.error(refusal), true),
    ] {
        let transcript = answered.call("Bash");
        assert_eq!(
            [
                scan(&transcript, "signature"),
                scan(&transcript, "recovered")
            ],
            [json!(["swallowed"]), json!([recovered])]
        );
    }
}

#[test]
fn the_rows_give_each_calls_aim_and_line_up_with_japanese_text() {
    let user = User::new();
    let first = Transcript::new()
        .model("国産モデル")
        .say(&leak("cat 設定.txt"));
    first
        .prompt("Again.")
        .model("opus")
        .say(&leak("make\n  install"))
        .save(&user);
    let printed = user
        .run(&["scan"])
        .exits(1)
        .says("cat 設定.txt")
        .says("make install")
        .stdout;
    let columns = printed
        .lines()
        .filter_map(|line| Some(line.split_once("NO REAL CALL")?.0.width()));
    assert!(
        matches!(columns.collect::<Vec<_>>()[..], [one, other] if one == other),
        "{printed}"
    );
}

#[test]
fn a_leak_that_was_asked_about_is_counted_whichever_release_asked() {
    assert_eq!(
        scan(
            &Transcript::new().say("Building.").ask_of_0_4().call("Bash"),
            "handling"
        ),
        json!(["withheld"])
    );
    let user = User::new();
    let verdict = Shielded::new(&user).reply(&tagged("Bash", &[("command", "make test")]));
    let advice = verdict["action"]["advice"].as_str().unwrap();
    Transcript::new()
        .withdrawn(advice)
        .withdrawn(advice)
        .call("Bash")
        .save(&user);
    user.run(&["scan"])
        .exits(1)
        .says("2 leaks in 3 replies")
        .says("UNSURE");
    let leaks = user.run(&["scan", "--json"]).lines();
    assert!(
        leaks
            .iter()
            .all(|leak| leak["model"] == "opus" && leak["target"] == "make test"),
        "{leaks:?}"
    );
}

#[test]
fn an_edit_is_named_by_its_file_and_one_real_call_makes_good_one_leak() {
    let edit = |old| {
        tagged(
            "Edit",
            &[
                ("replace_all", "false"),
                ("file_path", "a.rs"),
                ("old_string", old),
            ],
        )
    };
    let real = json!([{"type": "tool_use", "name": "Edit", "input": {"old_string": "two", "file_path": "a.rs"}}]);
    let transcript = Transcript::new()
        .say(&[edit("one"), edit("two")].join("\n"))
        .reply(real);
    assert_eq!(
        [scan(&transcript, "target"), scan(&transcript, "unsure")],
        [json!(["a.rs", "a.rs"]), json!([true, false])]
    );
}

#[test]
fn a_call_that_a_later_turn_makes_is_not_marked_as_missing() {
    let then = |command| {
        Transcript::new()
            .say(&leak("make"))
            .prompt("Go on.")
            .reply(tool_use("Bash", command))
    };
    assert_eq!(scan(&then("make"), "made_later"), json!([true]));
    assert_eq!(scan(&then("make"), "recovered"), json!([false]));
    for (command, words, mark) in [
        ("make", "made in a later turn", "\n  line"),
        ("ls", "NO REAL CALL FOLLOWED", "\n! line"),
    ] {
        let user = User::new();
        then(command).save(&user);
        user.run(&["scan"]).says(words).says(mark);
    }
    let with_no_aim = Transcript::new()
        .say(&live("court\n‹invoke name=\"Bash\">"))
        .prompt("Go on.")
        .call("Bash");
    assert_eq!(scan(&with_no_aim, "made_later"), json!([false]));
}

#[test]
fn a_line_that_was_quoted_from_an_earlier_prompt_is_no_invented_turn() {
    let (line, reply) = (
        "User: Can I get a refund?",
        "It is filed.\n\nUser: Can I get a refund?",
    );
    assert_eq!(
        scan(&Transcript::new().prompt(line).say(reply), "signature"),
        json!([])
    );
    assert_eq!(
        scan(&Transcript::new().say(reply).prompt(line), "signature"),
        json!(["invented-turn"])
    );
}

#[test]
fn for_a_model_what_the_calls_were_aimed_at_is_left_out() {
    let user = User::new();
    Transcript::new().say(&leak("echo hunter2")).save(&user);
    user.pipe(&["slash", "scan", "--session=s"], "")
        .says("hunter2");
    for typed in ["", "--json"] {
        let outcome = user
            .pipe(&["slash", "scan", "--session=s", "--for-model"], typed)
            .says("in a shell");
        assert!(outcome.stdout.contains("Bash") && !outcome.stdout.contains("hunter2"));
    }
}

#[test]
fn a_reply_that_was_withdrawn_and_came_back_is_one_leak() {
    let (user, reply) = (
        User::new(),
        format!("So.\n\n{}", tagged("Bash", &[("command", "make")])),
    );
    let verdict = Shielded::new(&user).reply(&reply);
    let asked = Transcript::new().withdrawn(verdict["action"]["advice"].as_str().unwrap());
    asked.say(&format!("{reply}\n\nDone.")).save(&user);
    user.run(&["scan"]).says("1 leak in");
}
