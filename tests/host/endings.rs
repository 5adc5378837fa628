//! A turn ends no worse than with no plugin, and looks no better than it went.

use std::fs;

use serde_json::json;

use crate::markup::{assert_no_markup, leak};
use crate::model::Model;
use crate::reply::{Block, blocks, broken, call, delegate, leaked, text, touch};
use crate::sandbox::{Host, Sandbox};
use crate::terminal::Terminal;

fn models_asked(model: &Model) -> Vec<bool> {
    model
        .requests()
        .iter()
        .map(|request| request.0["model"] == "Spare-1")
        .collect()
}

#[test]
fn a_lost_turn_fails_with_no_more_requests_than_the_asks_took() {
    for (reply, max_blocks, requests) in [
        (broken(), 0, 9),
        (broken().malformed(), 0, 9),
        (broken(), 2, 3),
    ] {
        let sandbox = Sandbox::new(Host::New).option("max_blocks", max_blocks);
        let model = Model::deciding(move |_| reply.clone());
        let run = sandbox.run(&model);
        assert!(
            !run.succeeded && run.result()["is_error"] == true,
            "{run:?}"
        );
        assert_eq!(
            (model.requests().len(), sandbox.outcomes()),
            (requests, vec!["lost".to_owned()])
        );
    }
}

#[test]
fn in_a_terminal_a_lost_turn_says_why_and_what_next_and_the_session_goes_on() {
    let sandbox = Sandbox::new(Host::New).option("max_blocks", 1);
    let model = Model::scripted([broken(), broken(), touch("made")]);
    let terminal = Terminal::start(&sandbox, &model);
    terminal.type_line("Create the file.");
    let screen = terminal.frames_until("could not be parsed").pop().unwrap();
    let words = screen.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(
        words
            .matches("The turn ends here because max_blocks was reached. Try another")
            .count(),
        1,
        "{screen}"
    );
    terminal.type_line("Try again.");
    terminal.frames_until("Done.");
    assert!(sandbox.has("made") && model.requests()[2].history().contains("Try again."));
}

#[test]
fn a_parent_is_told_that_its_subagents_work_did_not_run() {
    let sandbox = Sandbox::new(Host::New).option("max_blocks", 1);
    let model = Model::with_subagent([delegate("Create it.")], [broken(), broken()]);
    sandbox.run(&model);
    assert!(
        model
            .last_request()
            .news()
            .contains("that work did not run"),
        "{}",
        model.last_request().news()
    );
    assert!(model.requests().len() == 4 && sandbox.outcomes() == ["lost"]);
}

#[test]
fn the_fallback_model_takes_one_step_after_two_failed_asks() {
    let script = || [broken(), broken(), broken(), touch("made")];
    for host in [Host::New, Host::OldestWithMods] {
        for (model, position) in [
            (Model::scripted(script()), 3),
            (Model::with_subagent([delegate("Go.")], script()), 4),
        ] {
            let sandbox = Sandbox::new(host).option("fallback_model", "Spare-1");
            assert!(sandbox.run(&model).succeeded && sandbox.has("made"));
            let is_spare = models_asked(&model);
            assert_eq!(
                Vec::from_iter((0..is_spare.len()).filter(|&at| is_spare[at])),
                [position],
                "{host:?}"
            );
        }
    }
}

#[test]
fn a_refused_fallback_costs_one_request_and_a_notice() {
    let sandbox = Sandbox::new(Host::New).option("fallback_model", "Spare-1");
    let script = [
        vec![broken(); 3],
        vec![text("").refused_with(404)],
        vec![broken(); 3],
        vec![touch("made")],
    ];
    let model = Model::scripted(script.concat());
    let run = sandbox.run(&model);
    assert!(
        run.succeeded && sandbox.has("made") && run.everything().contains("Spare-1 did not answer"),
        "{run:?}"
    );
    assert_eq!(
        models_asked(&model)
            .iter()
            .filter(|&&is_spare| is_spare)
            .count(),
        1
    );
}

#[test]
fn every_incident_has_one_outcome_by_what_was_seen_and_report_gates_on_it() {
    let fenced = text(format!("```\n{}\n```", leak("touch made")));
    let other_call = call("Read", json!({"file_path": "/etc/hostname"}));
    let scripts = [
        (vec![broken(), broken(), touch("made")], "retried", 0),
        (
            vec![broken(), other_call.clone(), touch("made")],
            "retried",
            0,
        ),
        (
            vec![broken(), text("Done, the file is there.")],
            "dropped",
            1,
        ),
        (vec![broken(), other_call], "dropped", 1),
        (vec![broken(), fenced], "example", 0),
        (vec![broken(); 12], "lost", 1),
    ];
    for (script, outcome, status) in scripts {
        for host in [Host::New, Host::Old] {
            let sandbox = Sandbox::new(host);
            sandbox.run(&Model::scripted(script.clone()));
            assert_eq!(sandbox.outcomes(), [outcome], "{host:?}");
            assert_eq!(sandbox.ours(&["report"]).status.code(), Some(status));
        }
    }
}

#[test]
fn a_leak_beside_a_real_call_is_retried_or_dropped() {
    for (tool, outcome) in [("Bash", "retried"), ("Read", "dropped")] {
        let input =
            json!({"Bash": {"command": "touch made"}, "Read": {"file_path": "/etc/hostname"}})
                [tool]
                .take();
        let (sandbox, model) = (
            Sandbox::new(Host::New),
            Model::scripted([blocks([
                Block::Text(leak("touch made")),
                Block::Call(tool.into(), input),
            ])]),
        );
        sandbox.run(&model);
        assert_eq!(sandbox.outcomes(), [outcome]);
        assert!(
            model
                .last_request()
                .news()
                .contains("Your real calls did run")
        );
        assert_eq!(model.last_request().blocks("tool_result").len(), 1);
    }
}

#[test]
fn a_leak_in_a_reply_that_ran_out_of_tokens_gets_advice_and_a_note() {
    let (sandbox, model) = (
        Sandbox::new(Host::New),
        Model::scripted([broken().out_of_tokens(), touch("made")]),
    );
    sandbox.run(&model);
    let advice = model.requests()[1].news();
    assert!(
        advice.contains("Your Bash call was written as text") && advice.contains("smaller pieces"),
        "{advice}"
    );
    assert_no_markup(&model.last_request().history());
    assert_eq!(sandbox.outcomes(), ["retried"]);
}

#[test]
fn an_incident_that_is_open_at_the_sessions_end_gets_its_outcome() {
    let other_call = call("Read", json!({"file_path": "/etc/hostname"}));
    for (second, outcome) in [
        (other_call, "dropped"),
        (text("").refused_with(404), "lost"),
    ] {
        let sandbox = Sandbox::new(Host::New);
        sandbox.run_with(
            &Model::scripted([broken(), second]),
            "Go.",
            &["--max-turns", "2"],
        );
        assert_eq!(sandbox.outcomes(), [outcome]);
    }
}

#[test]
fn a_folder_that_cannot_be_written_costs_the_note_and_not_the_repair() {
    let sandbox = Sandbox::new(Host::New);
    fs::write(sandbox.store(), "a file where the folder should be").unwrap();
    let run = sandbox.run(&Model::scripted([leaked("made"), leaked("made")]));
    assert!(
        run.succeeded && sandbox.has("made") && run.everything().contains("not recorded"),
        "{run:?}"
    );
}

#[test]
fn a_summary_that_quotes_a_leak_is_no_incident_under_an_agent() {
    let sandbox = Sandbox::new(Host::New);
    let agents = json!({"worker": {"description": "Works", "prompt": "Work."}}).to_string();
    let model = Model::scripted([text("Hello."), leaked("summary"), leaked("summary")]);
    let mut session = sandbox.session_with(&model, &["--agents", &agents, "--agent", "worker"]);
    session.turn("Hello.");
    session.turn("/compact");
    drop(session);
    assert!(
        model.requests().len() > 1
            && !model
                .last_request()
                .history()
                .contains("[toolcall-recover]")
    );
    assert_eq!(sandbox.notes(), [""; 0]);
}
