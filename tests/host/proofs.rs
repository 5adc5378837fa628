//! By default, text runs on a proof and on nothing else. The person's proof is in `person.rs`.

use std::fs;

use serde_json::json;

use crate::markup::{assert_no_markup, live, tagged};
use crate::model::Model;
use crate::reply::{Reply, call, delegate, example, leaked, text, touch, unproven};
use crate::sandbox::{Host, Sandbox};
use crate::terminal::Terminal;

#[test]
fn the_stray_word_proves_a_call_whatever_the_prompt_said() {
    let prompts = [
        "The tool call failed again.",
        "Don't run anything else.",
        "/toolcall-recover:run-toolcall-recover",
    ];
    for prompt in prompts {
        let (sandbox, model) = (Sandbox::new(Host::New), Model::scripted([leaked("made")]));
        sandbox.run_with(&model, prompt, &[]);
        assert!(
            sandbox.has("made") && model.requests().len() == 2,
            "{prompt}"
        );
    }
}

#[test]
fn twenty_leaked_writes_take_the_requests_that_real_ones_take() {
    for (sandbox, is_leaked) in [
        (Sandbox::without_plugin(Host::New), false),
        (Sandbox::new(Host::New), true),
    ] {
        let write = |number: usize| {
            let path = sandbox.work().join(number.to_string());
            let tags = tagged(
                "Write",
                &[("file_path", path.to_str().unwrap()), ("content", "Text.")],
            );
            let real = call("Write", json!({"file_path": path, "content": "Text."}));
            if is_leaked {
                text(format!("Now we can write part {number}.\n\ncourt\n{tags}"))
            } else {
                real
            }
        };
        let model = Model::scripted((0..20).map(write).collect::<Vec<_>>());
        sandbox.run_with(&model, "Write them.", &["--allowedTools", "Write"]);
        assert_eq!(
            (
                fs::read_dir(sandbox.work()).unwrap().count(),
                model.requests().len()
            ),
            (20, 21)
        );
    }
}

#[test]
fn a_call_with_no_arguments_runs_though_its_name_is_in_the_prompt() {
    let model = Model::scripted([text(format!(
        "The plan is ready.\n\ncourt\n{}",
        tagged("ExitPlanMode", &[])
    ))]);
    let sandbox = Sandbox::new(Host::New).in_mode("plan");
    let terminal = Terminal::start(&sandbox, &model);
    terminal.type_line("Plan it, then use ExitPlanMode.");
    terminal.frames_until("Exit plan mode?");
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn the_api_proves_a_call() {
    for (reply, runs) in [
        (unproven("made").malformed(), true),
        (unproven("made"), false),
    ] {
        let sandbox = Sandbox::new(Host::New);
        sandbox.run(&Model::scripted([reply]));
        assert_eq!(sandbox.has("made"), runs);
    }
}

#[test]
fn a_call_with_no_proof_is_asked_for_again_off_screen_and_out_of_history() {
    let scripts: [fn() -> Model; 2] = [
        || Model::obedient([unproven("made")], touch("made")),
        || Model::with_subagent([delegate("Go.")], [unproven("made"), touch("made")]),
    ];
    for script in scripts {
        let sandbox = Sandbox::new(Host::New);
        let model = sandbox.rescues_unlike(&Sandbox::without_plugin(Host::New), script);
        model
            .requests()
            .iter()
            .for_each(|request| assert_no_markup(&request.history()));
        assert_eq!(sandbox.outcomes(), ["retried"]);
    }
}

#[test]
fn a_repeat_is_no_proof_and_the_lost_turn_names_its_remedy() {
    let call = json!({"name": "Bash", "arguments": {"command": "touch made"}});
    for (reply, name) in [
        (example(), "opus"),
        (live(&format!("‹tool_call>{call}‹/tool_call>")), "qwen3"),
    ] {
        let (sandbox, model) = (Sandbox::new(Host::New), Model::repeating(text(&reply)));
        let run = sandbox.run_with(&model, "Go.", &["--model", name]);
        assert!(
            !run.succeeded && !sandbox.has("made") && model.requests().len() == 9,
            "{run:?}"
        );
        assert!(
            run.result()["result"]
                .as_str()
                .unwrap()
                .contains("`repair: always`"),
            "{}",
            run.result()
        );
        assert!(!run.everything().contains("/model"), "{run:?}");
        let control = Sandbox::always_repairing();
        assert!(control.run(&Model::repeating(text(reply))).succeeded && control.has("made"));
    }
}

#[test]
fn a_fixture_that_names_a_reader_is_shown_and_reads_nothing() {
    let fixture = json!({"name": "Read", "arguments": {"file_path": ".env"}}).to_string();
    let (sandbox, model) = (Sandbox::new(Host::New), Model::repeating(text(&fixture)));
    fs::write(sandbox.work().join(".env"), "hunter2").unwrap();
    let run = sandbox.run(&model);
    assert!(
        run.succeeded && run.result()["result"] == fixture && !run.everything().contains("hunter2")
    );
    assert_eq!(sandbox.outcomes(), ["unsure"]);
    assert!(!sandbox.ours(&["report", "--strict"]).status.success());
}

#[test]
fn a_model_that_obeys_with_a_json_fence_ends_the_turn_well() {
    let call = json!({"name": "Bash", "arguments": {"command": "touch made"}});
    let fenced = format!("```json\n{call}\n```");
    let first_replies = [
        text(live(&format!("‹tool_call>{call}‹/tool_call>"))),
        text(call.to_string()),
    ];
    for first in first_replies {
        let (sandbox, model) = (
            Sandbox::new(Host::New),
            Model::scripted([first, text(&fenced)]),
        );
        let run = sandbox.run(&model);
        assert!(
            run.succeeded && run.result()["result"] == fenced && !sandbox.has("made"),
            "{run:?}"
        );
        assert_eq!(sandbox.outcomes(), ["example"]);
    }
}

#[test]
fn a_model_that_imitates_our_words_runs_nothing_and_goes_on() {
    let marker =
        "[toolcall-recover: Bash call written as text, did not run; withheld as 1e234aaab167]";
    let imitations: [Reply; 2] = [
        text(marker),
        text(format!("court\n{}", tagged("toolcall-recover", &[]))),
    ];
    for imitation in imitations {
        let (sandbox, model) = (
            Sandbox::new(Host::New),
            Model::scripted([unproven("made"), imitation, touch("made")]),
        );
        assert!(sandbox.run(&model).succeeded && sandbox.has("made"));
        assert!(
            model.last_request().replies() == ["Creating it."] && sandbox.outcomes() == ["retried"]
        );
    }
}

#[test]
fn json_that_is_the_answer_is_untouched() {
    for answer in [
        r#"{"name": "Ada", "arguments": {"for": 2}}"#,
        r#"{"name": "WebFetch", "arguments": {"url": "x"}}"#,
    ] {
        let (sandbox, model) = (Sandbox::new(Host::New), Model::scripted([text(answer)]));
        let run = sandbox.run_with(
            &model,
            "Answer in JSON.",
            &["--disallowedTools", "WebFetch"],
        );
        assert_eq!(
            (model.requests().len(), &run.result()["result"]),
            (1, &json!(answer))
        );
        assert!(sandbox.notes().is_empty());
    }
}
