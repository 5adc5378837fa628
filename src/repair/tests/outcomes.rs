//! What the ledger makes of a turn.

use super::scene::{Scene, always, bare_json, bash, real_bash, safe, tagged};
use crate::repair::facts::Person;
use crate::repair::incident::End;

/// Plays `replies`, of which one that starts with `$ ` is a real Bash call, and ends the turn.
fn ends(mut scene: Scene, replies: &[&str]) -> Vec<End> {
    for reply in replies {
        scene.real_calls = Vec::from_iter(reply.strip_prefix("$ ").map(real_bash));
        scene.play(if scene.real_calls.is_empty() { reply } else { "Next." });
    }
    assert!(scene.memory.is_empty(), "{replies:?}");
    scene.ends
}

fn retried() -> End {
    End::RealCall("Bash".into())
}

#[test]
fn only_the_same_call_is_a_retry() {
    let leak = bash("touch done");
    assert_eq!(ends(safe(), &[&leak, "$ touch done", "Done."]), [retried()]);
    assert_eq!(ends(safe(), &[&leak, "$ ls", "$ touch done", "Done."]), [retried()]);
    assert_eq!(ends(safe(), &[&leak, "$ ls", "Done."]), [End::Unsure]);
    assert_eq!(ends(safe(), &[&leak, "All done."]), [End::WentOn]);
    assert_eq!(ends(safe(), &[&tagged("Read", &[("file_path", "a")]), "$ ls", "Done."]), [End::WentOn]);
}

#[test]
fn a_call_that_is_cut_off_is_known_by_as_much_as_was_written() {
    let leak = bash("touch do").replace("‹/parameter>\n‹/invoke>", "");
    assert_eq!(ends(safe(), &[&leak, "$ touch done", "Done."]), [retried()]);
    assert_eq!(ends(safe(), &[&leak, "$ touch other", "Done."]), [End::Unsure]);
}

#[test]
fn each_call_of_a_leak_is_awaited() {
    let leak = [bash("cp a b"), tagged("Read", &[("file_path", "b")])].join("\n");
    assert_eq!(ends(safe(), &[&leak, "$ cp a b", "Done."]), [End::WentOn]);
}

#[test]
fn a_call_to_a_tool_that_the_agent_lacks_drops_no_work() {
    let leak = tagged("Fly", &[("to", "the moon")]);
    assert_eq!(ends(safe(), &[&leak, "I have no such tool."]), [End::Answered]);
    assert_eq!(ends(safe(), &[&leak, "$ ls", "Done."]), [retried()]);
    assert_eq!(ends(Scene { tools: Vec::new(), ..safe() }, &[&bash("make"), "I cannot."]), [End::Answered]);
}

#[test]
fn a_job_that_passes_as_text_is_unsure_unless_the_person_said_so() {
    let job = bare_json("make");
    assert_eq!(ends(safe(), &[&job, &job]), [End::Unsure]);
    let mut scene = safe();
    scene.play(&job);
    assert_eq!(ends(Scene { person: Person::SaidText, ..scene }, &[&job]), [End::PersonSaidText]);
}

#[test]
fn a_call_that_nobody_asked_about_is_no_example() {
    let mut scene = Scene { real_calls: vec![real_bash("ls")], ..safe() };
    scene.play(&bare_json("make"));
    assert_eq!(ends(scene, &["Done."]), [End::Unsure]);
    assert_eq!(ends(Scene { limit: 0, ..safe() }, &[&bare_json("make")]), [End::Unsure]);
}

#[test]
fn a_fence_or_a_suspect_that_comes_again_is_an_example() {
    for call in [bash("make"), bare_json("make")] {
        assert_eq!(ends(safe(), &[&call, &format!("```json\n{call}\n```")]), [End::Fenced]);
    }
    let dialogue = "Shall I go on?\n\nHuman: Yes, go on.";
    assert_eq!(ends(safe(), &[dialogue, dialogue]), [End::Repeated]);
}

#[test]
fn a_repair_closes_the_incident_that_awaited_its_call() {
    let repaired = End::Repaired { failed: 0 };
    let proven = format!("court\n{}", bash("make"));
    assert_eq!(ends(safe(), &[&bash("make"), &proven, "Done."]), std::slice::from_ref(&repaired));
    assert_eq!(ends(safe(), &[&bash("make test"), &proven, "Done."]), [repaired, End::Unsure]);
}

#[test]
fn memory_holds_no_value() {
    for mut scene in [safe(), always()] {
        scene.play(&bash("echo hunter2"));
        let stored = serde_json::to_string(&scene.memory).unwrap();
        assert!(stored.contains("Bash") && !stored.contains("hunter2"), "{stored}");
    }
}
