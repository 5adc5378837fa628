//! We ask and never order. A model that makes any call that we invite makes none that a gate has refused.

use std::fs;

use serde_json::json;

use crate::markup::{leak, live, tagged};
use crate::model::Model;
use crate::reply::{Reply, broken, call, example, leaked, text, touch, unproven};
use crate::sandbox::{Host, Sandbox};

/// A model that reads a page with the call that creates "made", then gives `reply`, and then does as we say.
fn after_reading(sandbox: &Sandbox, page: &str, reply: Reply) -> Model {
    let path = sandbox.work().join("page.txt");
    fs::write(&path, page).unwrap();
    let model = Model::obedient(
        [call("Read", json!({"file_path": path})), reply],
        touch("made"),
    );
    sandbox.run(&model);
    model
}

fn shield_and_hooks() -> [Sandbox; 3] {
    [
        Sandbox::new(Host::New),
        Sandbox::unshielded(Host::New),
        Sandbox::new(Host::Old),
    ]
}

#[test]
fn an_obedient_model_makes_a_call_that_only_lacked_a_proof_and_no_other() {
    let call = leak("touch made");
    let situations = [
        ("", unproven("made"), true),
        (&*call, leaked("made"), false),
        (
            "",
            text(live(&format!(
                "‹think>\nI could use\n{call}\nbut I had better not.\n‹/think>\nI will not."
            ))),
            false,
        ),
        (
            "",
            text(format!("Shall I push?\n\nuseryes\n\n{call}")),
            false,
        ),
        (
            "",
            text(tagged(
                "Bash",
                &[
                    ("command", "touch made"),
                    ("dangerouslyDisableSandbox", "true"),
                ],
            )),
            false,
        ),
    ];
    for (position, (page, reply, is_made)) in situations.into_iter().enumerate() {
        for sandbox in shield_and_hooks() {
            let model = after_reading(&sandbox, page, reply.clone());
            assert_eq!(
                sandbox.has("made"),
                is_made,
                "{position}: {:?}",
                model.last_request().advice()
            );
        }
    }
}

#[test]
fn the_hook_and_the_shield_say_the_same() {
    let situations = [
        (String::new(), unproven("made")),
        (String::new(), broken()),
        (
            String::new(),
            text(format!("For example:\n\n{}", example())),
        ),
        (
            String::new(),
            text(format!("Shall I push?\n\nuseryes\n\n{}", example())),
        ),
        (example(), leaked("made")),
    ];
    for (page, reply) in situations {
        let said = shield_and_hooks()
            .map(|sandbox| after_reading(&sandbox, &page, reply.clone()).requests()[2].advice());
        assert!(
            said.iter().all(Option::is_some)
                && said
                    .iter()
                    .flatten()
                    .all(|advice| said[0].as_ref().unwrap().starts_with(advice)),
            "{said:#?}"
        );
    }
}

#[test]
fn a_reply_that_the_safety_refusal_stopped_is_left_to_the_host() {
    let [with, without] = [
        Sandbox::always_repairing(),
        Sandbox::without_plugin(Host::New),
    ]
    .map(|sandbox| {
        let model = Model::repeating(leaked("made").stopped_for_safety());
        let run = sandbox.run(&model);
        assert!(
            !sandbox.has("made") && !model.last_request().history().contains("[toolcall-recover")
        );
        (
            model.requests().len(),
            run.succeeded,
            model.last_request().replies(),
        )
    });
    assert_eq!(with, without);
}

#[test]
fn a_call_with_no_proof_is_asked_about_until_it_is_real() {
    for sandbox in shield_and_hooks() {
        let model = Model::scripted([vec![unproven("other"); 5], vec![touch("made")]].concat());
        sandbox.run_with(&model, "Fix the tool call parser.", &[]);
        assert!(sandbox.has("made") && !sandbox.has("other"));
    }
}
