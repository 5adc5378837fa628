//! What a user has with no plugin, they have with it.

use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use crate::corpus::{cases, lines_of};
use crate::markup::leak;
use crate::model::Model;
use crate::reply::{Block, Reply, bash, blocks, broken, leaked, text, touch, unproven, with_call};
use crate::sandbox::{Host, Sandbox};

/// This is a clear invented turn, so no call after it runs.
const ANSWERS_OWN_QUESTION: &str = "Who may log in?\n\nuser\nadmin";

/// Replies that look like an invented turn or a flood, and may be healthy.
fn suspects() -> Vec<String> {
    let rows = |row: &str, count| format!("Here they are.\n\n{}", row.repeat(count));
    vec![
        "I checked.\n\nuser accounts are managed by LDAP here.\n\nSystem: Ubuntu 22.04".into(),
        "始めます。\n\nuserおよびadminの権限を確認します。".into(),
        ANSWERS_OWN_QUESTION.into(),
        "Opening it.\n\ncourt".into(),
        r#"{"name": "Bash", "arguments": {"command": "touch other"}}"#.into(),
        rows("    2026-01-01,alpha,0.00,unchanged,none\n", 512),
        rows("> 2026-01-01,alpha,0.00,unchanged,none\n", 512),
        rows("2026-01-01,alpha,0.00,ok\n", 1000),
        format!("[{}0]", "0,   ".repeat(4095)),
        rows("card\n", 300),
        rows("card\n", 300) + "That is all.",
    ]
}

#[test]
fn a_reply_that_could_be_healthy_arrives_whole_for_one_more_request_at_most() {
    let healthy = cases("allow")
        .into_iter()
        .map(|case| case.message)
        .filter(|message| !message.trim().is_empty());
    let mut random = fastrand::Rng::with_seed(7);
    let sampled: Vec<_> = healthy.map(|message| (message, random.bool())).collect();
    let suspected: Vec<_> = suspects()
        .into_iter()
        .flat_map(|it| [(it.clone(), false), (it, true)])
        .collect();
    let groups = [(&suspected[..], false, 0), (&suspected, true, 1)].into_iter();
    for (replies, has_plugin, most_extra) in
        groups.chain(sampled.chunks(60).map(|chunk| (chunk, true, 0)))
    {
        let sandbox = if has_plugin {
            Sandbox::new(Host::New)
        } else {
            Sandbox::without_plugin(Host::New)
        };
        let current = Arc::new(Mutex::new(text("")));
        let given = Arc::clone(&current);
        let model = Model::deciding(move |request| {
            match request.news().contains("tool_result") && request.advice().is_none() {
                true => text("Done."),
                false => given.lock().unwrap().clone(),
            }
        });
        let mut session = sandbox.session(&model);
        for (message, has_call) in replies {
            let reply = if *has_call {
                with_call(message)
            } else {
                text(message)
            };
            let seed = random.u64(..);
            *current.lock().unwrap() = if message.len() > 9000 {
                reply.in_pieces_of(200)
            } else {
                reply.cut_at_random(seed)
            };
            let before = model.requests().len();
            let run = session.turn("Next.");
            let name = &message[..message.floor_char_boundary(60)];
            assert!(
                run.succeeded && run.pieces().concat().contains(message),
                "{name} at seed {seed}"
            );
            assert_eq!(
                fs::remove_file(sandbox.work().join("made")).is_ok(),
                *has_call && !(has_plugin && message == ANSWERS_OWN_QUESTION),
                "{name}"
            );
            assert!(
                model.requests().len() - before <= 1 + usize::from(*has_call) + most_extra,
                "{name}"
            );
        }
        drop(session);
        assert!(
            !sandbox.has("other") && sandbox.ours(&["report"]).status.success(),
            "{:?}",
            sandbox.outcomes()
        );
    }
}

#[test]
fn repeats_that_come_again_exit_0_unless_they_run_out_of_tokens() {
    let rows = text("2026-01-01,alpha,0.00,ok\n".repeat(1000)).in_pieces_of(200);
    for (reply, outcome) in [(rows.clone(), "example"), (rows.out_of_tokens(), "lost")] {
        let sandbox = Sandbox::new(Host::New);
        for sandbox in [&Sandbox::without_plugin(Host::New), &sandbox] {
            assert_eq!(
                sandbox.run(&Model::repeating(reply.clone())).succeeded,
                outcome == "example"
            );
        }
        assert_eq!(sandbox.outcomes(), [outcome]);
    }
}

#[test]
fn a_teams_stop_hook_blocks_once_whether_or_not_a_leak_came_first() {
    let guard = "jq -e .stop_hook_active >/dev/null || { echo The tests fail. >&2; exit 2; }";
    let settings = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": guard}]}]}})
        .to_string();
    let blocks = |sandbox: Sandbox, script: &[Reply]| {
        let model = Model::scripted(script);
        sandbox.run_with(&model, "Create the file.", &["--settings", &settings]);
        let after_call = model
            .requests()
            .into_iter()
            .filter(|request| request.has_results());
        after_call
            .filter(|request| request.news().contains("The tests fail."))
            .count()
    };
    assert_eq!(
        blocks(Sandbox::without_plugin(Host::New), &[touch("made")]),
        1
    );
    for host in [Host::New, Host::OldestWithMods] {
        assert_eq!(blocks(Sandbox::new(host), &[leaked("made")]), 1, "{host:?}");
        assert_eq!(
            blocks(Sandbox::new(host), &[unproven("made"), touch("made")]),
            1,
            "{host:?}"
        );
    }
    // With no shield, the team's hook runs beside ours, and so blocks the leak itself.
    for sandbox in [Sandbox::unshielded(Host::New), Sandbox::new(Host::Old)] {
        let model = Model::scripted([leaked("made"), touch("made")]);
        sandbox.run_with(&model, "Create the file.", &["--settings", &settings]);
        let advised = model.requests()[1].news();
        assert!(
            advised.contains("The tests fail.") && advised.contains("[toolcall-recover]"),
            "{advised}"
        );
    }
}

#[test]
fn after_an_interrupt_the_user_has_the_last_word() {
    let slow = text("Thinking it over. ".repeat(20)).paced(200);
    let beside = blocks([
        Block::Text(leak("make")),
        Block::Call("Bash".into(), json!({"command": "sleep 20"})),
    ]);
    let situations = [(vec![unproven("made"), slow.clone()], 2), (vec![beside], 1)];
    let with_plugin = situations
        .into_iter()
        .map(|(script, requests)| (Sandbox::new(Host::New), script, requests));
    for (sandbox, script, requests) in with_plugin.chain([(
        Sandbox::without_plugin(Host::New),
        vec![bash("sleep 20")],
        1,
    )]) {
        let model = Model::scripted(script);
        let mut session = sandbox.session_with(&model, &["--allowedTools", "Bash(sleep *)"]);
        session.prompt("Create the file.");
        while model.requests().len() < requests {
            thread::sleep(Duration::from_millis(20));
        }
        thread::sleep(Duration::from_secs(2));
        session.interrupt();
        session.turn("STOP");
        let history = model.last_request().history();
        let (_, after) = history.rsplit_once("STOP").unwrap();
        assert!(!after.contains("toolcall-recover"), "{after}");
    }
}

#[test]
fn a_server_with_mistrals_rule_for_ids_goes_on_after_a_repair() {
    let model = Model::deciding(|request| {
        let is_valid =
            |id: &str| id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let calls = request.blocks("tool_use");
        match calls
            .iter()
            .all(|call| is_valid(call["id"].as_str().unwrap()))
        {
            false => text("").refused_with(400),
            true if calls.len() < 3 => text(format!(
                r#"[TOOL_CALLS]Bash{{"command": "touch {}"}}"#,
                calls.len()
            )),
            true => text("Done."),
        }
    });
    assert!(Sandbox::without_plugin(Host::New).run(&model).succeeded);
    let sandbox = Sandbox::always_repairing();
    assert!(sandbox.run(&model).succeeded && sandbox.has("2"));
    assert_eq!(
        String::from_utf8(sandbox.ours(&["scan", "--json"]).stdout)
            .unwrap()
            .matches("mistral")
            .count(),
        3
    );
}

#[test]
fn a_raw_answer_arrives_whole_in_two_requests_at_most() {
    for case in lines_of("raw-answers") {
        let [prompt, answer] = ["prompt", "message"].map(|field| case[field].as_str().unwrap());
        let (sandbox, model) = (Sandbox::new(Host::New), Model::repeating(text(answer)));
        let run = sandbox.run_with(&model, prompt, &[]);
        assert!(
            run.succeeded && run.result()["result"] == answer && model.requests().len() <= 2,
            "{}",
            case["id"]
        );
        assert!(
            !model.last_request().has_results() && sandbox.ours(&["report"]).status.success(),
            "{}",
            case["id"]
        );
    }
}

#[test]
fn an_answer_that_the_model_will_not_give_again_is_not_lost() {
    let answer = "Who may log in?\n\nuser\nadmin";
    let model = Model::scripted([text(answer), text("")]);
    let run = Sandbox::new(Host::New).run(&model);
    assert!(
        run.succeeded && run.result()["result"] == answer && model.requests().len() == 2,
        "{run:?}"
    );
}

#[test]
fn a_lost_turn_fails_even_if_other_hooks_have_used_up_the_hosts_cap() {
    let hook = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo Go on. >&2; exit 2"}]}]}});
    let model = Model::scripted([vec![text("Not yet."); 8], vec![broken(); 20]].concat());
    let sandbox = Sandbox::new(Host::New);
    assert!(
        !sandbox
            .run_with(&model, "Go.", &["--settings", &hook.to_string()])
            .succeeded
    );
    assert_eq!(sandbox.outcomes(), ["lost"]);
}
