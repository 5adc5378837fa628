//! `clean`.

use serde_json::{Value, json};

use crate::markup::{assert_no_markup, leak, live};
use crate::transcript::{
    FILE, SESSION, SUBAGENT_FILE, Transcript, odd_transcripts, text, thinking, tool_use,
};
use crate::user::User;

/// Cleans the user's session, and gives the new id.
fn clean(user: &User) -> String {
    let original = user.read(FILE);
    let printed = user.run(&["clean", SESSION]).exits(0).stdout;
    assert!(user.read(FILE) == original);
    printed
        .lines()
        .last()
        .unwrap()
        .strip_prefix("claude --resume ")
        .unwrap()
        .into()
}

fn cleaned(transcript: &Transcript) -> Vec<Value> {
    let user = User::new();
    transcript.save(&user);
    let id = clean(&user);
    let copy = user.read(&FILE.replace(SESSION, &id));
    assert!(!copy.contains(SESSION));
    copy.replace(&id, SESSION)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn column(entries: &[Value], field: &str) -> Value {
    entries.iter().map(|entry| entry[field].clone()).collect()
}

#[test]
fn the_leak_its_invented_result_and_our_feedback_go_and_the_chain_holds() {
    let echo = json!({"type": "attachment", "attachment": {"blockingError": {"blockingError": "[toolcall-recover] x"}}});
    let transcript = Transcript::new()
        .say(&format!(
            "ビルドします。\n\n{}\n\n12 tests passed.",
            leak("make")
        ))
        .and(text(&live("‹function_results>ok‹/function_results>")))
        .our_block()
        .entry(echo)
        .say(&leak("make"))
        .our_block()
        .feedback("Another plugin's words")
        .call("Bash");
    let entries = cleaned(&transcript);
    assert_eq!(
        column(&entries, "uuid"),
        json!(["u1", "u2", "u8", "u9", "u10"])
    );
    assert_eq!(
        column(&entries, "parentUuid"),
        json!([null, "u1", "u2", "u8", "u9"])
    );
    assert_eq!(entries[1]["message"]["content"], text("ビルドします。"));
}

#[test]
fn everything_else_survives_byte_for_byte() {
    let user = User::new();
    let leak = leak("make");
    let boundary = json!({"type": "system", "subtype": "compact_boundary", "parentUuid": null, "logicalParentUuid": "u2"});
    let healthy = Transcript::new()
        .prompt(&leak)
        .entry(boundary)
        .line(r#"{"type" : "future", "big": 123456789012345678901234567890, "z": 1.50, "a": "\u00e9"}"#)
        .line("not JSON")
        .reply(thinking(&leak))
        .and(tool_use("Write", &leak))
        .result(&leak)
        .say(&format!("```\n{leak}\n```"));
    healthy.clone().say(&leak).save(&user);
    let id = clean(&user);
    assert_eq!(
        user.read(&FILE.replace(SESSION, &id)),
        healthy.text().replace(SESSION, &id)
    );
}

#[test]
fn thinking_is_not_left_last_in_its_reply() {
    let entries = cleaned(
        &Transcript::new()
            .reply(thinking("hm"))
            .and(text(&leak("make"))),
    );
    assert_eq!(entries[1]["message"]["content"], thinking("hm"));
    assert_eq!(entries[2]["message"]["content"], text("(no content)"));
}

#[test]
fn links_to_a_removed_entry_move_to_its_parent_and_a_pinned_entry_stays() {
    let leaked = Transcript::new().say(&leak("make"));
    let linked = leaked
        .clone()
        .entry(json!({"type": "system", "logicalParentUuid": "u2", "leafUuid": "u2"}));
    let last = cleaned(&linked).pop().unwrap();
    assert_eq!(
        [
            &last["parentUuid"],
            &last["logicalParentUuid"],
            &last["leafUuid"]
        ],
        ["u1"; 3]
    );
    let pinned = leaked.entry(
        json!({"type": "system", "compactMetadata": {"preservedSegment": {"tailUuid": "u2"}}}),
    );
    assert_eq!(
        cleaned(&pinned)[1]["message"]["content"],
        text("(no content)")
    );
}

#[test]
fn an_entry_stays_in_the_chain_whatever_its_message_is() {
    for message in [r#""cut \ud83d""#, "1e999", "null", "[1, 2, 3, 4]"] {
        let user = User::new();
        let odd = |parent: &str, id: &str| {
            format!(
                r#"{{"type":"new-kind","parentUuid":"{parent}","message":{message},"sessionId":"{id}"}}"#
            )
        };
        Transcript::new()
            .say(&leak("make"))
            .line(odd("u2", SESSION))
            .save(&user);
        let id = clean(&user);
        assert_eq!(
            user.read(&FILE.replace(SESSION, &id))
                .lines()
                .last()
                .unwrap(),
            odd("u1", &id)
        );
    }
}

#[test]
fn subagents_are_cleaned_and_other_files_copied() {
    let user = User::new();
    Transcript::new().say("Fine.").save(&user);
    user.write(
        SUBAGENT_FILE,
        Transcript::new().say(&leak("make")).say("Found it.").text(),
    );
    user.write(
        &format!("projects/app/{SESSION}/tool-results/big.txt"),
        "output",
    );
    let id = clean(&user);
    let subagent = user.read(&SUBAGENT_FILE.replace(SESSION, &id));
    assert_no_markup(&subagent);
    assert!(subagent.contains("Found it.") && subagent.contains(&id));
    assert_eq!(
        user.read(&format!("projects/app/{id}/tool-results/big.txt")),
        "output"
    );
}

#[test]
fn odd_transcripts_are_cleaned() {
    for (oddity, content) in odd_transcripts(&leak("make")) {
        let user = User::new();
        user.write(FILE, &content);
        let id = clean(&user);
        let copy = user.read(&FILE.replace(SESSION, &id));
        assert!(
            copy.contains("Before it.\"") && !copy.contains("invoke") && copy.ends_with('\n'),
            "{oddity}"
        );
        assert_eq!(
            copy.lines().count(),
            content.lines().count() - usize::from(oddity == "cut last line"),
            "{oddity}"
        );
        assert_eq!(
            copy.contains(r"\ud83d \ud83d\ude00"),
            oddity == "lone surrogate"
        );
        user.run(&["clean", &id]).exits(0).says("No leak");
    }
}

#[test]
fn a_dry_run_or_a_session_with_no_leak_writes_nothing() {
    let user = User::new();
    Transcript::new().say("Fine.").save(&user);
    user.run(&["clean", FILE]).exits(0).says("no copy");
    Transcript::new().say(&leak("make")).save(&user);
    assert!(
        !user
            .run(&["clean", "--dry-run", FILE])
            .exits(0)
            .says("Would remove 1 leak")
            .stdout
            .contains("--resume")
    );
    assert_eq!(user.files(), [FILE]);
}

#[test]
fn what_is_no_single_session_is_refused_with_the_cause() {
    let user = User::new();
    user.run(&["clean", SESSION])
        .exits(3)
        .says("neither a file nor a session");
    user.write(SUBAGENT_FILE, "");
    user.run(&["clean", SUBAGENT_FILE])
        .exits(3)
        .says("clean its session");
    user.run(&["clean", "projects/app"])
        .exits(3)
        .says("is a folder");
    user.write(FILE, "");
    user.write(&FILE.replace("/app/", "/other/"), "");
    user.run(&["clean", SESSION])
        .exits(3)
        .says("several projects");
}

#[test]
fn a_file_that_is_no_transcript_is_not_called_clean() {
    let user = User::new();
    user.write("reply.txt", leak("make"));
    user.run(&["clean", "reply.txt"])
        .exits(3)
        .says("is no transcript");
}

#[test]
fn thinking_goes_from_the_first_edit_on() {
    let transcript = Transcript::new()
        .reply(thinking("kept"))
        .and(text("Hi."))
        .say(&leak("make"));
    let copy = json!(cleaned(
        &transcript
            .reply(thinking("signed too late"))
            .and(text("Done."))
    ))
    .to_string();
    assert!(
        copy.contains("kept") && copy.contains("Done.") && !copy.contains("signed too late"),
        "{copy}"
    );
}

#[test]
fn the_copy_has_the_rewind_history_the_tasks_and_a_title_of_its_own() {
    let user = User::new();
    Transcript::new()
        .say(&leak("make"))
        .line(r#"{"type":"custom-title","customTitle":"Build"}"#)
        .save(&user);
    let folders = ["file-history", "tasks"];
    for folder in folders {
        user.write(&format!("{folder}/{SESSION}/1"), folder);
    }
    let id = clean(&user);
    assert_eq!(
        folders.map(|folder| user.read(&format!("{folder}/{id}/1"))),
        folders
    );
    assert!(
        user.read(&FILE.replace(SESSION, &id))
            .contains("\"Build (cleaned)\"")
    );
}

#[test]
fn the_call_with_which_0_4_asked_goes_and_a_prompt_typed_meanwhile_keeps_its_place() {
    let typed = json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "stop, undo that"}});
    let asked = Transcript::new().say("Creating it.").ask_of_0_4();
    // The host sends the entries that share an id as one message, at the place of the first.
    for (transcript, ids) in [
        (asked.clone(), json!(["m1", "m1"])),
        (asked.entry(typed), json!(["m1", "m2"])),
    ] {
        let copy = cleaned(&transcript.say("I have undone it."));
        assert!(!json!(copy).to_string().contains("toolcall-recover"));
        let replies = copy.iter().filter(|entry| entry["type"] == "assistant");
        assert_eq!(
            replies
                .map(|entry| entry["message"]["id"].clone())
                .collect::<Value>(),
            ids
        );
    }
}

#[test]
fn a_guide_loses_its_markup_and_invented_results_and_keeps_its_prose() {
    let (proven, result) = (
        leak("make"),
        live("‹function_results>\nBuilt.\n‹/function_results>"),
    );
    let call = proven.trim_start_matches("court\n");
    let speaks = "The bug puts court before an invoke tag.";
    for (reply, expected) in [
        (
            format!("First.\n\n{call}\n\nSecond.\n\n{call}\n\nLast."),
            "First.\n\nSecond.\n\nLast.".into(),
        ),
        (
            format!("First.\n\n{call}\n{result}\n\nLast."),
            "First.\n\nLast.".into(),
        ),
        (
            format!("First.\n\n{call}\n{}", live("‹function_results>\nBuilt.")),
            "First.".into(),
        ),
        (
            format!("{speaks}\n\n{proven}\n\nLast."),
            format!("{speaks}\n\nLast."),
        ),
        (
            format!("First.\n\n{proven}\n\nIt is built."),
            "First.".into(),
        ),
    ] {
        let entries = cleaned(&Transcript::new().say(&reply));
        assert_eq!(
            entries.last().unwrap()["message"]["content"][0]["text"],
            expected
        );
    }
}

#[test]
fn a_line_that_was_quoted_from_the_prompt_stays() {
    let reply = "It is filed.\n\nUser: Can I get a refund?";
    let entries = cleaned(
        &Transcript::new()
            .prompt("User: Can I get a refund?")
            .say(reply)
            .say(&leak("make")),
    );
    assert_eq!(
        entries.last().unwrap()["message"]["content"][0]["text"],
        reply
    );
}
