//! Thinking is left alone, unless a call at its end is all that the reply has.

use crate::markup::live;
use crate::model::Model;
use crate::reply::{Block, Reply, blocks, example, text, touch};
use crate::sandbox::{Host, Sandbox};

fn thought() -> String {
    format!(
        "The file has to be made first, since the later steps all read from it and would fail.\n\n{}\n",
        example()
    )
}

/// The thought as a block, between think tags, and before a lone closing tag.
fn forms() -> [Block; 3] {
    let thought = thought();
    [
        Block::Thinking(thought.clone()),
        Block::Text(live(&format!("‹think>\n{thought}‹/think>"))),
        Block::Text(live(&format!("{thought}‹/think>"))),
    ]
}

#[test]
fn a_call_that_ends_it_is_repaired_or_asked_about_and_scan_finds_it() {
    for form in forms() {
        let reply = blocks([form]);
        let control = Sandbox::without_plugin(Host::New);
        control.run(&Model::repeating(reply.clone()));
        assert!(!control.has("made") && control.ours(&["scan"]).status.code() == Some(1));
        for (sandbox, requests, outcome) in [
            (Sandbox::always_repairing(), 2, "repaired"),
            (Sandbox::new(Host::New), 3, "retried"),
        ] {
            let model = Model::obedient([reply.clone()], touch("made"));
            sandbox.run(&model);
            assert!(
                sandbox.has("made")
                    && model.requests().len() == requests
                    && sandbox.outcomes() == [outcome]
            );
            let kept = model.last_request().replies().concat();
            assert!(
                kept.matches("/think>").count() >= kept.matches("<think>").count()
                    && !kept.contains("invoke"),
                "{kept}"
            );
        }
        let sandbox = Sandbox::unshielded(Host::New);
        sandbox.run(&Model::obedient([reply.clone(), reply], touch("made")));
        assert!(sandbox.has("made") && sandbox.outcomes() == ["retried"]);
    }
}

#[test]
fn before_an_answer_or_a_call_it_is_left_exactly_as_it_came() {
    let [block, tags, lone] = forms();
    let followed = |form: &Block| {
        let call = Block::Call("Bash".into(), serde_json::json!({"command": "touch other"}));
        [
            blocks([form.clone(), Block::Text("No need.".into())]),
            blocks([form.clone(), call]),
        ]
    };
    let in_one_block = text(live(&format!("‹think>\n{}‹/think>\n\nNo need.", thought())));
    let replies: Vec<Reply> = [followed(&block), followed(&tags), followed(&lone)]
        .concat()
        .into_iter()
        .chain([in_one_block])
        .collect();
    for reply in replies {
        let [with, without] = [
            Sandbox::always_repairing(),
            Sandbox::without_plugin(Host::New),
        ]
        .map(|sandbox| {
            let model = Model::scripted([reply.clone()]);
            let mut session = sandbox.session(&model);
            let shown = session.turn("Go.").pieces().concat();
            session.turn("Go on.");
            assert!(!sandbox.has("made") && !sandbox.store().exists());
            let last = model.last_request();
            (
                shown,
                last.replies(),
                serde_json::json!(last.blocks("thinking")),
                model.requests().len(),
            )
        });
        assert_eq!(with, without);
    }
}
