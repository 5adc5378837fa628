//! What the ledger makes of a turn.

use super::scene::{Scene, always, bare_json, bash, real_bash, safe, tagged};
use crate::repair::facts::Person;
use crate::repair::incident::End;
use crate::repair::reply::RealCall;

/// Plays `replies` to the end of the turn. One that starts with `$ ` is a real Bash call, and one in JSON a real Edit.
fn ends(mut scene: Scene, replies: &[&str]) -> Vec<End> {
    for reply in replies {
        let edit = serde_json::from_str(reply)
            .ok()
            .filter(|_| reply.contains("file_path"));
        let edit = edit.map(|input| RealCall {
            name: "Edit".into(),
            input,
            ..real_bash("")
        });
        scene.real_calls = Vec::from_iter(reply.strip_prefix("$ ").map(real_bash).or(edit));
        scene.play(if scene.real_calls.is_empty() {
            reply
        } else {
            "Next."
        });
    }
    assert!(!scene.memory.ledger.is_open(), "{replies:?}");
    scene.ends
}

fn retried() -> End {
    End::RealCall("Bash".into())
}

#[test]
fn only_the_same_call_is_a_retry() {
    let leak = bash("touch done");
    assert_eq!(ends(safe(), &[&leak, "$ touch done", "Done."]), [retried()]);
    assert_eq!(
        ends(safe(), &[&leak, "$ ls", "$ touch done", "Done."]),
        [retried()]
    );
    assert_eq!(ends(safe(), &[&leak, "$ ls", "Done."]), [End::Unsure]);
    assert_eq!(ends(safe(), &[&leak, "All done."]), [End::WentOn]);
    assert_eq!(
        ends(
            safe(),
            &[&tagged("Read", &[("file_path", "a")]), "$ ls", "Done."]
        ),
        [End::WentOn]
    );
}

#[test]
fn a_call_that_is_cut_off_is_known_by_as_much_as_was_written() {
    let leak = bash("touch do").replace("‹/parameter>\n‹/invoke>", "");
    assert_eq!(ends(safe(), &[&leak, "$ touch done", "Done."]), [retried()]);
    assert_eq!(
        ends(safe(), &[&leak, "$ touch other", "Done."]),
        [End::Unsure]
    );
}

#[test]
fn each_call_of_a_leak_is_awaited() {
    let leak = [bash("cp a b"), tagged("Read", &[("file_path", "b")])].join("\n");
    assert_eq!(ends(safe(), &[&leak, "$ cp a b", "Done."]), [End::WentOn]);
}

#[test]
fn a_call_to_a_tool_that_the_agent_lacks_drops_no_work() {
    let leak = tagged("Fly", &[("to", "the moon")]);
    assert_eq!(ends(safe(), &[&leak, "No call."]), [End::Repeated]);
    assert_eq!(
        ends(safe(), &[&format!("court\n{leak}"), "I have no such tool."]),
        [End::Answered]
    );
    assert_eq!(ends(safe(), &[&leak, "$ ls", "Done."]), [retried()]);
    assert_eq!(
        ends(
            Scene {
                tools: Vec::new(),
                ..safe()
            },
            &[&bash("make")]
        ),
        [End::Repeated]
    );
}

#[test]
fn such_a_call_is_unsure_if_it_comes_again() {
    let leak = tagged("read_file", &[("path", "a")]);
    assert_eq!(ends(safe(), &[&leak, &leak]), [End::Unsure]);
}

fn leaked_edit(file: &str, old: &str) -> String {
    tagged(
        "Edit",
        &[
            ("replace_all", "false"),
            ("file_path", file),
            ("old_string", old),
            ("new_string", "x"),
        ],
    )
}

fn real_edit(file: &str, old: &str) -> String {
    serde_json::json!({"new_string": "y", "old_string": old, "file_path": file, "replace_all": false}).to_string()
}

#[test]
fn an_edit_is_known_by_its_file_and_its_place_in_it_whatever_the_order_of_its_arguments() {
    let whole = leaked_edit("a", "one");
    for leak in [&whole[..], &whole[..whole.find("ne‹").unwrap()]] {
        let end = |file, old| ends(safe(), &[leak, &real_edit(file, old), "Done."]);
        assert_eq!(end("a", "one"), [End::RealCall("Edit".into())]);
        assert_eq!(
            [end("a", "two"), end("ab", "one"), end("one", "a")].concat(),
            [(); 3].map(|()| End::Unsure)
        );
    }
}

#[test]
fn one_real_call_clears_one_leak() {
    let (one, two) = (real_edit("a", "one"), real_edit("a", "two"));
    let leak = [leaked_edit("a", "one"), leaked_edit("a", "two")].join("\n");
    assert_eq!(ends(safe(), &[&leak, &one, "Done."]), [End::WentOn]);
    assert_eq!(
        ends(safe(), &[&leak, &leak, &two, &one, "Done."]),
        [End::RealCall("Edit".into())]
    );
    let twice = [bash("make"), bash("rm a"), bash("make")].join("\n");
    assert_eq!(
        ends(safe(), &[&twice, "$ make", "$ rm a", "Done."]),
        [End::WentOn]
    );
}

#[test]
fn it_also_clears_each_earlier_try_at_that_leak() {
    let whole = bash("touch done");
    let tries = ["done", "uch"].map(|rest| &whole[..whole.find(rest).unwrap()]);
    assert_eq!(
        ends(
            safe(),
            &[tries[0], &whole, tries[1], "$ touch done", "Done."]
        ),
        [retried()]
    );
}

#[test]
fn an_example_excuses_no_other_call() {
    let fenced = format!("Like so:\n\n```\n{}\n```", bash("make"));
    assert_eq!(
        ends(
            safe(),
            &[&[bash("make"), leaked_edit("a", "one")].join("\n"), &fenced]
        ),
        [End::WentOn]
    );
    assert_eq!(ends(safe(), &[&bash("rm a"), &fenced]), [End::Unsure]);
}

#[test]
fn a_reply_that_is_given_back_is_an_example_only_if_no_work_can_be_missing() {
    assert_eq!(ends(safe(), &["court", "No call."]), [End::Repeated]);
    assert_eq!(ends(safe(), &["court", ""]), [End::Unsure]);
    assert_eq!(ends(safe(), &[&bash("make"), ""]), [End::Unsure]);
    assert_eq!(
        ends(safe(), &[&tagged("Fly", &[]), &bash("make"), "No call."]),
        [End::WentOn]
    );
}

#[test]
fn a_job_that_passes_as_text_is_unsure_unless_the_person_said_so() {
    let job = bare_json("make");
    assert_eq!(ends(safe(), &[&job, &job]), [End::Unsure]);
    let mut scene = safe();
    scene.play(&job);
    assert_eq!(
        ends(
            Scene {
                person: Person::SaidText,
                ..scene
            },
            &[&job]
        ),
        [End::PersonSaidText]
    );
}

#[test]
fn a_call_that_nobody_asked_about_is_no_example() {
    let mut scene = Scene {
        real_calls: vec![real_bash("ls")],
        ..safe()
    };
    scene.play(&bare_json("make"));
    assert_eq!(ends(scene, &["Done."]), [End::Unsure]);
    assert_eq!(
        ends(Scene { limit: 0, ..safe() }, &[&bare_json("make")]),
        [End::Unsure]
    );
}

#[test]
fn a_fence_or_a_suspect_that_comes_again_is_an_example() {
    for call in [bash("make"), bare_json("make")] {
        assert_eq!(
            ends(safe(), &[&call, &format!("```json\n{call}\n```")]),
            [End::Fenced]
        );
    }
    let dialogue = "Shall I go on?\n\nHuman: Yes, go on.";
    assert_eq!(ends(safe(), &[dialogue, dialogue]), [End::Repeated]);
}

#[test]
fn a_repair_closes_the_incident_that_awaited_its_call() {
    let repaired = End::Repaired { failed: 0 };
    let proven = format!("court\n{}", bash("make"));
    assert_eq!(
        ends(safe(), &[&bash("make"), &proven, "Done."]),
        std::slice::from_ref(&repaired)
    );
    assert_eq!(
        ends(safe(), &[&bash("make test"), &proven, "Done."]),
        [repaired, End::Unsure]
    );
}

#[test]
fn memory_holds_no_value() {
    for mut scene in [safe(), always()] {
        scene.play(&bash("echo hunter2"));
        let stored = serde_json::to_string(&scene.memory).unwrap();
        assert!(
            stored.contains("Bash") && !stored.contains("hunter2"),
            "{stored}"
        );
    }
}
