//! The stray word proves nothing where the model could be quoting it.

use std::fs;

use serde_json::json;

use crate::markup::{leak, live};
use crate::model::Model;
use crate::reply::{Block, Reply, blocks, broken, call, delegate, leaked, text, touch};
use crate::sandbox::{Host, Sandbox, succeeded};

const IN_WORDS: &str = "Sometimes the word court is printed, and an invoke tag follows it.";

/// A reply that quotes a leak, with no fence.
fn quotation() -> Reply {
    text(format!(
        "My last message ended like this:\n\n{}",
        leak("touch made")
    ))
}

#[test]
fn a_session_that_leaked_before_the_install_can_be_asked_about_until_it_is_cleaned() {
    let sandbox = Sandbox::new(Host::New).in_mode("auto");
    let without_hooks = ["--settings", r#"{"disableAllHooks": true}"#];
    let id = sandbox
        .run_with(&Model::scripted([leaked("made")]), "Go.", &without_hooks)
        .session_id()
        .to_owned();
    let run = sandbox.run_with(
        &Model::scripted([quotation()]),
        "Why did you stop?",
        &["--resume", &id],
    );
    let said = run.notices().concat();
    assert!(
        !sandbox.has("made") && said.contains("own replies") && said.contains(":clean"),
        "{said}"
    );

    let printed = succeeded(&sandbox.ours(&["clean", &id]));
    let copy = printed.trim().rsplit(' ').next().unwrap();
    sandbox.run_with(
        &Model::scripted([leaked("made")]),
        "Go on.",
        &["--resume", copy],
    );
    assert!(sandbox.has("made"));
}

#[test]
fn the_reason_says_where_the_bug_is_spoken_of() {
    let wrapped_log = leak("touch made").replace("touch ", "touch\n");
    let fixture =
        |sandbox: &Sandbox| json!({"file_path": sandbox.work().join("a"), "content": leak("make")});
    type Situation<'a> = (
        &'a str,
        &'a str,
        &'a dyn Fn(&Sandbox) -> Vec<Reply>,
        &'a str,
    );
    let situations: [Situation; 5] = [
        ("CLAUDE.md", "Go.", &|_| Vec::new(), "in CLAUDE.md"),
        ("unread", IN_WORDS, &|_| Vec::new(), "in a prompt"),
        (
            "unread",
            &format!(
                "What is this?\n{}",
                wrapped_log.replace("parameter", "para\nmeter")
            ),
            &|_| Vec::new(),
            "in a prompt",
        ),
        (
            "page",
            "Go.",
            &|sandbox| {
                vec![call(
                    "Read",
                    json!({"file_path": sandbox.work().join("page")}),
                )]
            },
            "in a tool result",
        ),
        (
            "unread",
            "Go.",
            &|sandbox| vec![call("Write", fixture(sandbox))],
            "own replies or calls",
        ),
    ];
    for (file, prompt, earlier, place) in situations {
        let sandbox = Sandbox::new(Host::New);
        fs::write(sandbox.work().join(file), IN_WORDS).unwrap();
        let model = Model::scripted([earlier(&sandbox), vec![quotation()]].concat());
        let run = sandbox.run_with(&model, prompt, &["--allowedTools", "Write"]);
        assert!(
            !sandbox.has("made") && run.notices()[0].contains(place),
            "{place}: {:?}",
            run.notices()
        );
    }
}

#[test]
fn each_agent_is_judged_by_its_own_context() {
    for (prompt, brief, runs) in [(IN_WORDS, "Go.", true), ("Go.", IN_WORDS, false)] {
        let sandbox = Sandbox::new(Host::New);
        sandbox.run_with(
            &Model::with_subagent([delegate(brief)], [quotation()]),
            prompt,
            &[],
        );
        assert_eq!(sandbox.has("made"), runs);
    }
}

#[test]
fn neither_thinking_nor_anything_of_ours_or_the_hosts_costs_a_word_its_proof() {
    let thought = blocks([
        Block::Thinking(live(IN_WORDS)),
        Block::Call("Bash".into(), json!({"command": "touch a"})),
    ]);
    let skill = call(
        "Skill",
        json!({"skill": "toolcall-recover:run-toolcall-recover"}),
    );
    let words = [
        "court", "count", "call", "course", "code", "card", "curt", "caught",
    ];
    let leaks = words.map(|word| text(leak(&format!("touch {word}")).replacen("court", word, 1)));
    let earlier = vec![
        thought,
        skill,
        broken(),
        broken(),
        touch("made"),
        delegate("Go."),
    ];
    let sandbox = Sandbox::new(Host::New);
    let run = sandbox.run(&Model::with_subagent(
        [earlier, leaks.into()].concat(),
        vec![broken(); 9],
    ));
    assert!(
        words.iter().all(|word| sandbox.has(word)),
        "{:?}",
        run.notices()
    );
}

#[test]
fn a_mod_is_not_shown_the_system_prompt() {
    let sandbox = Sandbox::new(Host::New);
    sandbox.run_with(
        &Model::scripted([quotation()]),
        "Go.",
        &["--append-system-prompt", IN_WORDS],
    );
    assert!(sandbox.has("made"), "the README states this limit");
}
