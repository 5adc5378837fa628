//! The command hooks rescue a turn by themselves, and the same runs fail without the plugin.

use std::fs;

use crate::binary::write_program;
use crate::markup::{assert_no_markup, leak};
use crate::model::Model;
use crate::reply::{delegate, leaked, text, then_call, touch};
use crate::sandbox::{Host, Sandbox, TRIES_BEFORE_GIVING_UP};

/// Runs the script without the plugin, then with it, and gives the second run's sandbox and model.
fn rescued(host: Host, script: impl Fn() -> Model) -> (Sandbox, Model) {
    let sandbox = Sandbox::unshielded(host);
    let model = sandbox.rescues_unlike(&Sandbox::without_plugin(host), script);
    (sandbox, model)
}

#[test]
fn one_leak() {
    for host in [Host::New, Host::Old] {
        let (_, model) = rescued(host, || Model::scripted(then_call(leaked("made"), 1)));
        let advice = model.requests()[1].news();
        assert!(
            advice.contains("Your Bash call was written as text"),
            "{advice}"
        );
        assert_no_markup(&advice);
    }
}

#[test]
fn three_leaks_with_real_calls_between() {
    for host in [Host::New, Host::Old] {
        let script = ["a", "b", "made"]
            .map(|file| [leaked(file), touch(file)])
            .concat();
        let (sandbox, model) = rescued(host, || Model::scripted(script.clone()));
        assert!(sandbox.has("a") && sandbox.has("b"));
        assert!(!model.last_request().history().contains("Attempt 2"));
        assert_eq!(
            sandbox
                .notes()
                .iter()
                .filter(|note| note.contains("A real Bash call followed"))
                .count(),
            3
        );
    }
}

#[test]
fn six_leaks_in_a_row() {
    let (_, model) = rescued(Host::New, || Model::scripted(then_call(leaked("made"), 6)));
    assert!(model.requests()[6].news().contains("Attempt 6"));
}

#[test]
fn a_leak_in_a_subagent() {
    for host in [Host::New, Host::Old] {
        let (sandbox, _) = rescued(host, || {
            Model::with_subagent([delegate("Create it.")], then_call(leaked("made"), 1))
        });
        assert!(
            sandbox.notes()[0].contains("agent subagent (general-purpose)"),
            "{:?}",
            sandbox.notes()
        );
    }
}

#[test]
fn the_host_giving_up_in_a_session() {
    for (host, tries) in TRIES_BEFORE_GIVING_UP {
        let script = || Model::scripted(then_call(leaked("made").malformed(), tries));
        let bare = Sandbox::without_plugin(host);
        assert!(!bare.session(&script()).turn("Create the file.").succeeded && !bare.has("made"));
        let sandbox = Sandbox::unshielded(host);
        let mut session = sandbox.session(&script());
        assert!(!session.turn("Create the file.").succeeded);
        assert!(session.finish_turn().succeeded && sandbox.has("made"));
        let [note] = &sandbox.notes()[..] else {
            panic!("{:?}", sandbox.notes())
        };
        assert!(
            note.contains("A real Bash call followed after 1 wake"),
            "{note}"
        );
    }
}

#[test]
fn a_fenced_example_costs_no_request_and_writes_nothing() {
    for sandbox in [
        Sandbox::new(Host::New),
        Sandbox::unshielded(Host::New),
        Sandbox::new(Host::Old),
    ] {
        let example = format!("例です。\n\n```\n{}\n```", leak("make"));
        let model = Model::scripted([text(&example)]);
        let run = sandbox.run(&model);
        assert_eq!(
            (model.requests().len(), &run.result()["result"]),
            (1, &example.into())
        );
        assert!(!sandbox.store().exists());
        assert!(
            run.init()["plugins"]
                .to_string()
                .contains("toolcall-recover")
        );
        assert!(
            run.init()["plugin_errors"]
                .as_array()
                .is_none_or(Vec::is_empty),
            "{}",
            run.init()
        );
    }
}

#[test]
fn two_leaks_and_a_recovery_leave_one_note() {
    for sandbox in [
        Sandbox::never_repairing(Host::New),
        Sandbox::unshielded(Host::New),
        Sandbox::new(Host::Old),
    ] {
        sandbox.run(&Model::scripted(then_call(leaked("made"), 2)));
        let [note] = &sandbox.notes()[..] else {
            panic!("{:?}", sandbox.notes())
        };
        for seen in [
            "signature invoke, tool Bash, model claude-",
            "Reason: ",
            "real Bash call followed after 2 asks",
        ] {
            assert!(note.contains(seen), "{note}");
        }
        assert!(!note.contains("touch"));
    }
}

#[test]
fn an_incident_that_never_recovers_is_recorded() {
    for host in [Host::New, Host::Old] {
        let sandbox = Sandbox::never_repairing(host);
        sandbox.run(&Model::deciding(|_| leaked("made")));
        let [note] = &sandbox.notes()[..] else {
            panic!("{:?}", sandbox.notes())
        };
        assert!(note.contains("not recovered"), "{note}");
    }
}

#[test]
fn the_options_reach_the_hook() {
    for (option, value, requests) in [
        ("mode", "observe".into(), 1),
        ("mode", "Observe".into(), 1),
        ("max_blocks", serde_json::json!(2), 3),
    ] {
        let sandbox = Sandbox::never_repairing(Host::New).option(option, value);
        let model = Model::deciding(|_| leaked("made"));
        let run = sandbox.run(&model);
        assert_eq!(
            (model.requests().len(), sandbox.notes().len()),
            (requests, 1)
        );
        assert_eq!(run.everything().contains("<invoke"), option == "mode");
    }
}

#[test]
fn a_broken_install_says_so_at_the_start_and_blocks_nothing() {
    for host in [Host::New, Host::Old] {
        for damage in [None, Some("version https://git-lfs (pointer\n")] {
            let (sandbox, model) = (Sandbox::new(host), Model::scripted([text("Hello.")]));
            fs::remove_file(sandbox.prebuilt()).unwrap();
            damage.inspect(|content| write_program(&sandbox.prebuilt(), content));
            let run = sandbox.run(&model);
            let mut at_start = run
                .messages
                .iter()
                .filter(|message| message["hook_event"] == "SessionStart");
            assert!(at_start.any(|message| {
                message
                    .to_string()
                    .contains("toolcall-recover is NOT running")
            }));
            assert_eq!(
                (model.requests().len(), &run.result()["result"]),
                (1, &"Hello.".into())
            );
        }
    }
}
