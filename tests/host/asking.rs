//! An ask leaves our advice in the history and no markup, and ends within the limit.

use serde_json::{Value, json};

use crate::markup::{assert_no_markup, leak, live, tagged};
use crate::model::{Model, NO_TOOLS_PROMPT, Request, strings};
use crate::reply::{
    Block, Reply, bash, blocks, broken, delegate, example, leak_beside_call, leaked, text,
};
use crate::reply::{then_call, touch, unproven, with_call};
use crate::sandbox::{Host, Sandbox, succeeded};
use crate::session::Run;
use crate::terminal::Terminal;

const WITH_MODS: [Host; 2] = [Host::New, Host::OldestWithMods];

/// A healthy answer with an example in the middle of it.
fn answer() -> String {
    live(
        "HEAD\n\n‹tool_call>\n{\"name\": \"get_weather\", \"arguments\": {\"city\": \"Nara\"}}\n‹/tool_call>\n\nTAIL",
    )
}

/// The replies that have no words and no call.
fn non_answers() -> [Reply; 4] {
    let thinking = blocks([Block::Thinking("Hm.".into())]);
    [
        text(""),
        thinking,
        text("").refused_with(404),
        text("I had better").stopped_for_safety(),
    ]
}

/// The roles of the messages that hold our advice.
fn advised_roles(request: &Request) -> Vec<&Value> {
    let advised = request
        .messages()
        .iter()
        .filter(|message| strings(message).contains("[toolcall-recover]"));
    advised.map(|message| &message["role"]).collect()
}

#[test]
fn six_leaks_leave_only_advice_in_a_user_message_also_in_a_subagent() {
    let scripts: [fn() -> Model; 2] = [
        || Model::scripted(then_call(broken(), 6)),
        || Model::with_subagent([delegate("Go.")], then_call(broken(), 6)),
    ];
    for (host, script) in WITH_MODS
        .into_iter()
        .flat_map(|host| scripts.map(|script| (host, script)))
    {
        let sandbox = Sandbox::new(host);
        succeeded(&sandbox.ours(&["learn", "--advice", "Write files in parts."]));
        let model = sandbox.rescues_unlike(&Sandbox::without_plugin(host), script);
        let request = model
            .requests()
            .into_iter()
            .find(Request::has_results)
            .unwrap();
        let history = request.history();
        assert_no_markup(&history);
        assert!(
            request.replies() == ["Creating it."] && request.blocks("tool_use").len() == 1,
            "{history}"
        );
        assert!(
            !history.contains("Please retry") && history.contains("Write files in parts."),
            "{history}"
        );
        assert_eq!(advised_roles(&request), ["user"]);
        assert_eq!(sandbox.outcomes(), ["retried"]);
    }
}

#[test]
fn advice_about_a_leak_beside_a_real_call_is_in_a_user_message_too() {
    let (sandbox, model) = (
        Sandbox::new(Host::New),
        Model::scripted([blocks(leak_beside_call())]),
    );
    assert!(
        sandbox
            .run_with(&model, "Go.", &["--max-turns", "2"])
            .succeeded
            && model.requests().len() == 2
    );
    assert_eq!(advised_roles(&model.last_request()), ["user"]);
}

#[test]
fn a_suspect_is_given_back_exactly_after_anything_but_a_call() {
    let others = [
        text("TAIL"),
        text("That was only an example."),
        text(answer()),
    ];
    for (host, second) in WITH_MODS.into_iter().flat_map(|host| {
        [&others[..], &non_answers()]
            .concat()
            .into_iter()
            .map(move |it| (host, it))
    }) {
        let [with, without] = [Sandbox::new(host), Sandbox::without_plugin(host)].map(|sandbox| {
            let model = Model::deciding({
                let second = second.clone();
                move |request| {
                    if request.advice().is_some() {
                        second.clone()
                    } else {
                        text(answer())
                    }
                }
            });
            let run = sandbox.run_with(&model, "Show one.", &["--no-session-persistence"]);
            (run.succeeded, run.result()["result"].clone())
        });
        assert_eq!(
            [with, without],
            [(); 2].map(|()| (true, json!(answer()))),
            "{host:?}"
        );
    }
}

#[test]
fn a_parent_gets_its_subagents_first_answer() {
    for second in [
        text("That was only an example."),
        text("").refused_with(404),
    ] {
        for sandbox in [Sandbox::new(Host::New), Sandbox::without_plugin(Host::New)] {
            let model =
                Model::with_subagent([delegate("Show one.")], [text(answer()), second.clone()]);
            sandbox.run(&model);
            let news = model.last_request().news();
            assert!(
                news.contains("HEAD") && news.contains("TAIL") && !news.contains("only an example"),
                "{news}"
            );
        }
    }
}

#[test]
fn an_unproven_call_a_flood_or_an_invented_turn_is_given_back_after_no_answer() {
    let firsts = [
        format!("So:\n\n{}", example()),
        "a,b,c,d\n".repeat(100) + "a",
        "Shall I?\n\nHuman: Yes".into(),
    ];
    for first in firsts {
        for second in non_answers() {
            let sandbox = Sandbox::new(Host::New);
            let run = sandbox.run(&Model::scripted([text(&first), second.clone(), second]));
            assert!(
                run.succeeded && run.result()["result"] == first && !sandbox.has("made"),
                "{run:?}"
            );
            assert!(
                run.notices()[1].contains("shown as it came") && sandbox.outcomes() == ["unsure"],
                "{run:?}"
            );
        }
    }
}

#[test]
fn a_proven_call_that_gets_no_answer_is_a_lost_turn() {
    for (host, second) in WITH_MODS
        .into_iter()
        .flat_map(|host| non_answers().map(|second| (host, second)))
    {
        let is_error = second.http_error.is_some();
        let script = [vec![broken()], vec![second; if is_error { 4 } else { 1 }]].concat();
        let sandbox = Sandbox::new(host);
        assert!(!sandbox.run(&Model::scripted(script)).succeeded, "{host:?}");
        assert_eq!(sandbox.outcomes(), ["lost"]);
    }
}

#[test]
fn an_example_for_a_run_with_no_tools_and_a_one_word_answer_end_as_with_no_plugin() {
    for (reply, arguments, most_requests) in [
        (example(), ["--tools", ""], 1),
        ("court".into(), ["--max-turns", "1"], 2),
    ] {
        for sandbox in [Sandbox::new(Host::New), Sandbox::without_plugin(Host::New)] {
            let model = Model::repeating(text(&reply));
            let run = sandbox.run_with(&model, NO_TOOLS_PROMPT, &arguments);
            assert!(
                run.succeeded
                    && run.result()["result"] == reply
                    && model.requests().len() <= most_requests
            );
            assert!(
                sandbox
                    .outcomes()
                    .iter()
                    .all(|outcome| outcome == "example")
            );
        }
    }
}

#[test]
fn an_ask_uses_none_of_max_turns() {
    let job = |sandbox: Sandbox, script| {
        sandbox
            .run_with(&Model::scripted(script), "Go.", &["--max-turns", "2"])
            .succeeded
            && sandbox.has("made")
    };
    assert!(job(Sandbox::without_plugin(Host::New), vec![touch("made")]));
    for host in WITH_MODS {
        assert!(
            job(Sandbox::new(host), then_call(broken(), 6))
                && job(Sandbox::new(host), vec![leaked("made")])
        );
    }
}

#[test]
fn repairs_that_are_invalid_or_denied_end_at_the_limit() {
    let fetch = tagged(
        "WebFetch",
        &[("url", "http://127.0.0.1:9/"), ("prompt", "Read it.")],
    );
    let endless = [
        vec![text(leak("mkdir denied"))],
        vec![text(format!("court\n{}", tagged("Read", &[("path", "a")])))],
        vec![text(format!("court\n{fetch}"))],
        vec![text(leak("mkdir denied")), broken()],
    ];
    for cycle in endless {
        let model = Model::scripted(cycle.into_iter().cycle().take(40).collect::<Vec<_>>());
        let run = Sandbox::new(Host::New).run(&model);
        assert!(
            !run.succeeded && model.requests().len() <= 10,
            "{}: {run:?}",
            model.requests().len()
        );
    }
}

#[test]
fn a_real_call_that_is_denied_does_not_start_the_count_again() {
    let model = Model::scripted(
        [broken(), bash("mkdir denied")]
            .into_iter()
            .cycle()
            .take(40)
            .collect::<Vec<_>>(),
    );
    assert!(
        !Sandbox::new(Host::New)
            .option("max_blocks", 2)
            .run(&model)
            .succeeded
    );
    assert_eq!(model.requests().len(), 5);
}

#[test]
fn a_suspect_beside_a_stop_hook_that_always_blocks_costs_one_request() {
    let hook = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo Go on. >&2; exit 2"}]}]}});
    let [with, without] =
        [Sandbox::new(Host::New), Sandbox::without_plugin(Host::New)].map(|sandbox| {
            let model = Model::repeating(text(answer()));
            assert!(
                sandbox
                    .run_with(&model, "Go.", &["--settings", &hook.to_string()])
                    .succeeded
            );
            model.requests().len()
        });
    assert_eq!([with, without], [10, 9]);
}

#[test]
fn no_call_after_an_invented_turn_runs_however_often_it_comes() {
    let turn = |question: &str| with_call(format!("Shall I {question}?\n\nHuman: Yes"));
    for second in [turn("push"), turn("wipe it")] {
        let script = || Model::scripted([turn("push"), second.clone()]);
        let (sandbox, control) = (Sandbox::new(Host::New), Sandbox::without_plugin(Host::New));
        control.run(&script());
        assert!(sandbox.run(&script()).succeeded && control.has("made") && !sandbox.has("made"));
        assert_eq!(sandbox.outcomes(), ["unsure"]);
    }
}

#[test]
fn where_the_hosts_words_cannot_be_replaced_a_leak_is_still_asked_for() {
    for (first, is_by_retry) in [(broken(), true), (unproven("made"), false)] {
        let sandbox = Sandbox::new(Host::New);
        // An organisation's policy plugin has the same effect as a mod that never registers this hook.
        let rows = sandbox.plugin().join("hooks/shield/rows.js");
        std::fs::write(rows, "export function registerRows(on, sessions) {}").unwrap();
        let model = Model::obedient([first], touch("made"));
        assert!(
            sandbox.run(&model).succeeded
                && sandbox.has("made")
                && sandbox.outcomes() == ["retried"]
        );
        assert_eq!(
            model.last_request().history().contains("Please retry"),
            is_by_retry
        );
    }
}

#[test]
fn in_a_terminal_an_answer_that_is_given_back_stands_there_once() {
    for host in WITH_MODS {
        let (sandbox, model) = (
            Sandbox::new(host),
            Model::scripted([text(answer()), text("No call.")]),
        );
        let terminal = Terminal::start(&sandbox, &model);
        terminal.type_line("Show one.");
        let screen = terminal.frames_until("TAIL").pop().unwrap();
        assert!(
            screen.matches("HEAD").count() == 1 && !screen.contains("No call."),
            "{screen}"
        );
    }
}

#[test]
fn with_no_cap_of_the_hosts_the_asks_end_at_one_of_our_own() {
    for sandbox in [Sandbox::new(Host::New), Sandbox::unshielded(Host::New)] {
        let model = Model::scripted(vec![unproven("made"); 30]);
        let mut host = sandbox.headless(&model);
        let run = Run::new(
            &host
                .env("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", "0")
                .arg("Go.")
                .output()
                .unwrap(),
        );
        assert!(
            model.requests().len() == 9 && sandbox.outcomes() == ["lost"],
            "{run:?}"
        );
    }
}

#[test]
fn once_our_advice_was_not_placed_an_example_is_not_asked_about_with_the_hosts_order() {
    let sandbox = Sandbox::new(Host::New);
    // As on a host whose words at a retry come by another door.
    let rows = sandbox.plugin().join("hooks/shield/rows.js");
    std::fs::write(
        &rows,
        std::fs::read_to_string(&rows)
            .unwrap()
            .replace("!== \"note\"", "!== \"other\""),
    )
    .unwrap();
    let model = Model::scripted([broken(), touch("made"), unproven("example")]);
    assert!(sandbox.run(&model).succeeded && sandbox.has("made"));
    let last = model.last_request();
    assert!(
        last.history().matches("Please retry").count() == 1 && last.advice().is_some(),
        "{}",
        last.history()
    );
}

#[test]
fn words_that_we_hold_are_told_when_the_budget_ends_the_turn() {
    let run = Sandbox::new(Host::New).run_with(
        &Model::repeating(broken()),
        "Go.",
        &["--max-budget-usd", "0.0001"],
    );
    assert!(
        !run.succeeded && run.notices().concat().contains("Creating it."),
        "{run:?}"
    );
}
