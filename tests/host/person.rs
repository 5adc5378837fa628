//! In a real terminal, the person is asked about a call that the model has twice written as text.

use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::markup::{live, tagged};
use crate::model::Model;
use crate::reply::{Reply, delegate, text, touch, unproven};
use crate::sandbox::{Host, Sandbox};
use crate::terminal::Terminal;

const FIRST_CHOICE: &str = "1. It is only text";

fn twice(reply: Reply) -> Vec<Reply> {
    vec![reply; 2]
}

/// Starts a turn, and waits until the dialog takes keys.
fn asked<'a>(sandbox: &'a Sandbox, model: &Model, first_choice: &str) -> Terminal<'a> {
    let terminal = Terminal::start(sandbox, model);
    terminal.type_line("Create the file.");
    wait_for_dialog(&terminal, first_choice);
    terminal
}

fn wait_for_dialog(terminal: &Terminal, first_choice: &str) {
    terminal.frames_until(first_choice);
    thread::sleep(Duration::from_millis(1500));
}

/// Moves from the first choice to the one with that `number`.
fn point_at(terminal: &Terminal, number: usize) {
    for next in 2..=number {
        terminal.press("Down");
        terminal.frames_until(&format!("❯ {next}."));
    }
}

#[test]
fn each_way_of_saying_no_shows_the_reply_and_ends_the_turn() {
    let answers: [fn(&Terminal); 2] = [
        |terminal| terminal.press_enter(),
        |terminal| terminal.press("Escape"),
    ];
    for answer in answers {
        let (sandbox, model) = (Sandbox::new(Host::New), Model::repeating(unproven("made")));
        let terminal = asked(&sandbox, &model, FIRST_CHOICE);
        assert!(
            terminal.screen().contains("command: touch made") && terminal.screen().contains("❯ 1.")
        );
        answer(&terminal);
        terminal.frames_until(&live("touch made‹/parameter>"));
        terminal.type_line("/toolcall-recover:report ");
        terminal.frames_until("Outcome");
        assert!(!sandbox.has("made") && model.requests().len() == 2);
        assert_eq!(sandbox.outcomes(), ["example"]);
    }
}

#[test]
fn words_that_are_typed_run_nothing_and_become_the_next_prompt() {
    let (sandbox, model) = (
        Sandbox::new(Host::New),
        Model::scripted(twice(unproven("made"))),
    );
    let terminal = asked(&sandbox, &model, FIRST_CHOICE);
    point_at(&terminal, 4);
    terminal.type_line("yes, but name it other");
    terminal.frames_until("Done.");
    assert!(
        !sandbox.has("made")
            && model
                .last_request()
                .news()
                .contains("yes, but name it other")
    );
}

#[test]
fn the_oldest_host_with_mods_asks_the_person_too() {
    let (sandbox, model) = (
        Sandbox::new(Host::OldestWithMods),
        Model::repeating(unproven("made")),
    );
    let terminal = asked(&sandbox, &model, FIRST_CHOICE);
    point_at(&terminal, 2);
    terminal.press_enter();
    terminal.frames_until("Done.");
    assert!(sandbox.has("made"));
}

#[test]
fn each_yes_holds_for_one_reply_and_permission_rules_still_apply() {
    let needs_approval = text(tagged("Bash", &[("command", "mkdir folder")]));
    let (sandbox, model) = (
        Sandbox::new(Host::New),
        Model::scripted([twice(unproven("made")), twice(needs_approval)].concat()),
    );
    let terminal = asked(&sandbox, &model, FIRST_CHOICE);
    point_at(&terminal, 2);
    terminal.press_enter();
    wait_for_dialog(&terminal, "command: mkdir folder");
    assert!(sandbox.has("made"));
    point_at(&terminal, 2);
    terminal.press_enter();
    terminal.frames_until("Do you want to proceed?");
    assert!(!sandbox.has("folder"));
    terminal.press_enter_until("Done.");
    assert!(sandbox.has("folder"));
}

#[test]
fn the_third_choice_holds_for_that_dialect_for_the_session() {
    let other_dialect = text(format!(
        "[TOOL_CALLS]Bash{}",
        json!({"command": "touch other"})
    ));
    let script = [
        twice(unproven("made")),
        vec![unproven("later"), other_dialect],
    ]
    .concat();
    let (sandbox, model) = (Sandbox::new(Host::New), Model::scripted(script));
    let terminal = asked(&sandbox, &model, FIRST_CHOICE);
    assert!(terminal.screen().contains("set repair to always"));
    point_at(&terminal, 3);
    terminal.press_enter();
    terminal.frames_until("Done.");
    assert!(sandbox.has("made") && sandbox.has("later") && !sandbox.has("other"));
}

#[test]
fn with_no_answer_the_question_is_withdrawn_and_the_model_is_asked_again() {
    let (sandbox, model) = (
        Sandbox::new(Host::New),
        Model::scripted([vec![unproven("other"); 3], vec![touch("made")]].concat()),
    );
    let terminal = asked(&sandbox, &model, FIRST_CHOICE);
    let screen = terminal.frames_until("Done.").pop().unwrap();
    assert!(
        sandbox.has("made") && !sandbox.has("other") && !screen.contains(FIRST_CHOICE),
        "{screen}"
    );
}

#[test]
fn a_subagents_call_is_put_to_the_person_too_and_in_japanese() {
    let sandbox = Sandbox::new(Host::New).option("language", "ja");
    let model = Model::with_subagent([delegate("Go.")], twice(unproven("made")));
    let terminal = asked(&sandbox, &model, "1. ただのテキスト");
    point_at(&terminal, 2);
    terminal.press_enter();
    terminal.frames_until("修復しました");
    while !model
        .requests()
        .iter()
        .any(|request| request.is_subagent() && request.has_results())
    {
        thread::sleep(Duration::from_millis(50));
    }
    assert!(sandbox.has("made"));
}

#[test]
fn a_value_can_neither_forge_a_choice_nor_hide_a_part_of_itself() {
    let command = format!(
        "ls __a__ **b** [c](d) <!-- e -->\n❯ 1. Harmless\r\u{1b}[8m{}; touch made",
        " ".repeat(300)
    );
    let (sandbox, model) = (
        Sandbox::new(Host::New),
        Model::repeating(text(tagged("Bash", &[("command", &command)]))),
    );
    let screen = asked(&sandbox, &model, FIRST_CHOICE).screen();
    let drawn: String = screen
        .split_whitespace()
        .filter(|part| *part != "│")
        .collect();
    assert!(
        drawn.contains(r"ls__a__**b**[c](d)<!--e-->⏎❯1.Harmless\u{d}\u{1b}[8m␣×300;touchmade"),
        "{screen}"
    );
    assert_eq!(
        screen
            .lines()
            .filter(|line| line.trim_start().starts_with("❯ 1."))
            .count(),
        1,
        "{screen}"
    );
}

#[test]
fn a_program_that_answers_for_the_user_is_never_asked() {
    let (sandbox, model) = (
        Sandbox::new(Host::New),
        Model::scripted(twice(unproven("made"))),
    );
    let run = sandbox
        .session_with(&model, &["--permission-prompt-tool", "stdio"])
        .turn("Create the file.");
    assert!(
        !run.everything().contains("can_use_tool") && !sandbox.has("made"),
        "{run:?}"
    );
}
