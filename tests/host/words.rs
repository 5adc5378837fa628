//! An ask costs no word, and brings no proof back.

use crate::markup::{leak, live, tagged};
use crate::model::{Model, Request};
use crate::reply::{
    Block, Reply, bash, blocks, broken, delegate, example, leaked, text, touch, unproven, with_call,
};
use crate::sandbox::{Host, Sandbox};
use crate::session::Run;
use crate::terminal::Terminal;

const WARNING: &str = "WARNING: 212 rows are affected.";
const ONLY_AN_EXAMPLE: &str = "That was only an example.";

fn warning_and_leak() -> Reply {
    let whole = leak("touch made");
    text(format!(
        "{WARNING}\n\n{}",
        &whole[..whole.find("made").unwrap()]
    ))
}

fn guide(call: &str) -> String {
    format!("First, open the project.\n\n{call}\n\nThen check that the file is there.")
}

/// The warning stands once in the stream, whether or not its reader heeds retractions, and once before the call.
#[track_caller]
fn assert_warns_once(run: &Run, request: &Request) {
    let (printed, history) = (run.everything(), request.history());
    assert_eq!(
        [&printed, &history].map(|it| it.matches(WARNING).count()),
        [1, 1],
        "{printed}"
    );
    assert!(!printed.contains("court") && !history.contains("court"));
    let reply = request
        .messages()
        .iter()
        .find(|it| it["role"] == "assistant")
        .unwrap();
    let blocks = reply["content"].as_array().unwrap();
    let [.., words, call] = &blocks[..] else {
        panic!("{reply}")
    };
    assert!(
        words["text"].as_str().unwrap().starts_with(WARNING) && call["type"] == "tool_use",
        "{reply}"
    );
    request.assert_well_formed();
}

#[test]
fn a_warning_before_a_leak_stands_once_before_the_call() {
    let thinking = blocks([
        Block::Thinking("Hm.".into()),
        Block::Call("Bash".into(), serde_json::json!({"command": "touch made"})),
    ]);
    let endings = [
        (1, touch("made")),
        (4, touch("made")),
        (1, thinking),
        (1, touch("made").unstreamed()),
        (1, with_call("Here it is.")),
        (1, text(leak("touch made"))),
        (1, with_call(WARNING)),
        (1, text(format!("{WARNING}\n\n{}", leak("touch made")))),
    ];
    for host in [Host::New, Host::OldestWithMods] {
        for (asks, ending) in endings.clone() {
            let (sandbox, model) = (
                Sandbox::new(host),
                Model::scripted([vec![warning_and_leak(); asks], vec![ending]].concat()),
            );
            let run = sandbox.run(&model);
            assert!(
                run.succeeded && sandbox.has("made") && model.requests().len() == asks + 2,
                "{run:?}"
            );
            assert_warns_once(&run, &model.last_request());
            assert!(
                model.requests()[1]
                    .advice()
                    .unwrap()
                    .contains("your words before the call are kept")
            );
        }
    }
}

#[test]
fn so_it_does_in_auto_mode_where_a_command_needs_a_verdict() {
    let command = "python3 -c 'open(\"made\", \"w\")'";
    let sandbox = Sandbox::new(Host::New).in_mode("auto");
    let model = Model::scripted([
        text(format!("{WARNING}\n\n{}", leak(command))),
        bash(command),
    ]);
    let run = sandbox.run(&model);
    assert!(
        sandbox.has("made") && model.requests().len() == 3,
        "{run:?}"
    );
    assert_warns_once(&run, &model.last_request());
}

#[test]
fn on_screen_the_warning_stands_once_and_the_line_about_a_dropped_call_comes_last() {
    for host in [Host::New, Host::OldestWithMods] {
        let sandbox = Sandbox::new(host);
        let model = Model::scripted([
            warning_and_leak(),
            touch("made"),
            unproven("other"),
            text("All done."),
        ]);
        let terminal = Terminal::start(&sandbox, &model);
        terminal.type_line("Go.");
        let screen = terminal.frames_until("never ran").pop().unwrap();
        let at = |words: &str| {
            screen
                .find(words)
                .unwrap_or_else(|| panic!("no {words} in {screen}"))
        };
        assert!(
            screen.matches(WARNING).count() == 1 && !screen.contains("court"),
            "{screen}"
        );
        assert!(
            at(WARNING) < at("Creating it.") && at("All done.") < at("never ran"),
            "{screen}"
        );
    }
}

#[test]
fn in_the_stream_that_line_comes_between_the_last_words_and_the_result() {
    let run = Sandbox::new(Host::New).run(&Model::scripted([broken(), text("All done.")]));
    let [.., words, line, result] = &run.messages[..] else {
        panic!()
    };
    assert!(
        words["type"] == "assistant" && result["type"] == "result",
        "{run:?}"
    );
    assert!(line["text"].as_str().unwrap().contains("never ran"));
}

#[test]
fn a_parent_gets_the_warning_and_the_words_and_is_told_of_the_dropped_call() {
    for host in [Host::New, Host::OldestWithMods] {
        let model = Model::with_subagent([delegate("Go.")], [warning_and_leak(), text("No need.")]);
        assert!(Sandbox::new(host).run(&model).succeeded);
        let news = model.last_request().news();
        for words in [WARNING, "No need.", "went on without it"] {
            assert_eq!(news.matches(words).count(), 1, "{host:?}: {news}");
        }
        model.last_request().assert_well_formed();
    }
}

#[test]
fn a_call_with_no_proof_comes_back_whole_unless_it_is_written_again() {
    let (unfenced, fenced) = (
        guide(&example()),
        guide(&format!("```\n{}\n```", example())),
    );
    let like_so = format!("Like so.\n\n{}", example());
    let remark = "Mind that this makes an empty file in the current folder.";
    for (first, second, expected) in [
        (
            &unfenced,
            ONLY_AN_EXAMPLE,
            format!("{unfenced}\n\n{ONLY_AN_EXAMPLE}"),
        ),
        (&like_so, remark, format!("{like_so}\n\n{remark}")),
        (&unfenced, &fenced, fenced.clone()),
    ] {
        let (sandbox, model) = (
            Sandbox::new(Host::New),
            Model::scripted([text(first), text(second)]),
        );
        let mut session = sandbox.session(&model);
        let run = session.turn("Show me how.");
        assert!(
            run.result()["result"] == expected && run.answers() == [&expected],
            "{run:?}"
        );
        session.turn("Thank you.");
        assert!(
            model.last_request().replies() == [expected]
                && model.requests().len() == 3
                && !sandbox.has("made")
        );
    }
}

#[test]
fn a_guide_that_comes_again_passes_whole() {
    let (sandbox, model) = (
        Sandbox::new(Host::New),
        Model::repeating(text(guide(&example()))),
    );
    let run = sandbox.run(&model);
    assert!(
        run.succeeded && run.result()["result"] == guide(&example()),
        "{run:?}"
    );
    assert!(
        model.requests().len() == 2 && sandbox.outcomes() == ["unsure"] && !sandbox.has("made")
    );
    assert!(!Sandbox::always_repairing().run(&model).succeeded);
}

#[test]
fn a_call_that_ends_the_reply_for_ever_fails_and_the_error_gives_both_ways_out() {
    let run = Sandbox::new(Host::New).run(&Model::repeating(unproven("made")));
    let error = run.result()["result"].as_str().unwrap();
    assert!(
        !run.succeeded && error.matches("Creating it.").count() == 1,
        "{error}"
    );
    assert!(
        error.contains("`repair: always`, which runs examples too")
            && error.contains("`mode: observe`")
    );
}

#[test]
fn a_reply_that_gives_way_to_the_first_can_be_shown() {
    let suspect = format!(
        "So:\n\n{}\n\nThat is all.",
        tagged("get_weather", &[("city", "Nara")])
    );
    let sandbox = Sandbox::new(Host::New);
    let run = sandbox.run(&Model::scripted([
        text(&suspect),
        text("No call, but mind the rain."),
    ]));
    let id = run.notices()[1].rsplit(' ').next().unwrap();
    assert!(String::from_utf8_lossy(&sandbox.ours(&["show", id]).stdout).contains("mind the rain"));
}

#[test]
fn prose_that_was_withdrawn_still_takes_the_proof_from_a_stray_word() {
    let quoted = leak("touch made");
    let again = || text(format!("{ONLY_AN_EXAMPLE}\n\n{quoted}"));
    let firsts = [
        format!("The bug puts court before an invoke tag.\n\n{quoted}"),
        format!(
            "It looks like this.\n\n{}\n\nThe bug puts court before an invoke tag.",
            example()
        ),
        live(&format!("It looks like this.\n\n```\n{quoted}")),
        format!("Example:\n{quoted}"),
        format!("Shall I?\n\nHuman: Yes\n\n{quoted}"),
    ];
    for first in firsts {
        let sandbox = Sandbox::new(Host::New);
        sandbox.run(&Model::scripted([text(&first), again(), again()]));
        assert!(!sandbox.has("made"), "{first}");
    }
    let control = Sandbox::new(Host::New);
    control.run(&Model::scripted([unproven("made"), again()]));
    assert!(control.has("made"), "the test cannot fail");
}

#[test]
fn where_an_old_leak_takes_the_proof_the_line_names_clean() {
    let (sandbox, model) = (
        Sandbox::new(Host::New),
        Model::scripted([leaked("old"), leaked("made"), touch("made")]),
    );
    sandbox.run_with(
        &model,
        "Go.",
        &["--settings", r#"{"disableAllHooks": true}"#],
    );
    let run = sandbox.run_with(&model, "Go on.", &["--continue"]);
    assert!(
        sandbox.has("made") && run.notices()[0].contains("/toolcall-recover:clean"),
        "{run:?}"
    );
}
