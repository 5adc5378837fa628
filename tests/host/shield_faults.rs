//! Whatever goes wrong, the shield gives up what it holds, as it came.

use std::fs;

use crate::binary::{binary, write_program};
use crate::markup::leak;
use crate::model::Model;
use crate::reply::{Block, blocks, text, touch};
use crate::sandbox::{Host, Sandbox};

fn reply() -> String {
    // Long enough for the binary to be asked while it streams.
    let rest: String = (0..80).map(|number| format!("{number} ")).collect();
    format!("始めます。\n\n{}\n\n{rest}The end.", leak("touch made"))
}

/// Expects the reply whole in the next request, and the Stop hook's rescue.
fn assert_reply_survives(sandbox: &Sandbox, fault: &str) {
    let model = Model::scripted([text(reply()), touch("made")]);
    let run = sandbox.session(&model).turn("Create the file.");
    assert_eq!(run.pieces().concat(), reply() + "Done.", "{fault}");
    assert!(
        model.last_request().replies()[0] == reply() && sandbox.has("made"),
        "{fault}"
    );
}

/// Makes the binary do `fault` in place of answering one of the shield's questions.
fn break_question(sandbox: &Sandbox, question: &str, fault: &str) {
    let script = format!(
        "#!/bin/sh\n[ \"$1\" = shield ] || exec '{real}' \"$@\"\nwhile read -r input || [ -n \"$input\" ]; do\n\
         case $input in *'\"ask\":\"{question}\"'*) {fault}; exit;; esac\nprintf %s \"$input\" | '{real}' shield; input=\ndone",
        real = binary().display()
    );
    write_program(&sandbox.prebuilt(), script);
}

fn survives(fault: &str) {
    for question in ["watch", "peek", "filter"] {
        let sandbox = Sandbox::new(Host::New);
        break_question(&sandbox, question, fault);
        assert_reply_survives(&sandbox, &format!("{fault} at {question}"));
    }
}

#[test]
fn a_slow_binary() {
    survives("exec sleep 20");
}

#[test]
fn a_binary_that_crashes() {
    survives("kill -KILL $$");
}

#[test]
fn a_binary_that_prints_nonsense() {
    survives("echo nonsense");
    survives(
        r#"echo '{"needles": [""], "clear": -4, "cut": {"keep": [9999], "marker": "m", "notice": "n"}}'"#,
    );
}

#[test]
fn a_binary_or_launcher_that_goes_missing() {
    // Once the launcher has chosen a binary, the shield no longer needs it.
    for (file, answer) in [
        ("libexec/linux-x86_64", reply()),
        ("libexec/toolcall-recover", "始めます。\n\nDone.".into()),
    ] {
        let (sandbox, model) = (
            Sandbox::new(Host::New),
            Model::scripted([text("Hello."), text(reply())]),
        );
        let mut session = sandbox.session(&model);
        session.turn("Hello.");
        fs::remove_file(sandbox.plugin().join(file)).unwrap();
        assert_eq!(session.turn("Create the file.").result()["result"], answer);
        assert_eq!(
            sandbox.run(&Model::scripted([text(reply())])).result()["result"],
            reply()
        );
    }
}

#[test]
fn a_folder_that_cannot_keep_the_text() {
    let sandbox = Sandbox::new(Host::New);
    fs::write(sandbox.store(), "a file where the folder should be").unwrap();
    assert_reply_survives(&sandbox, "no folder");
}

#[test]
fn a_stream_that_breaks() {
    let shown = |sandbox: Sandbox| {
        let model = Model::scripted([text(reply()).paced(30).broken_off(), text("Second try.")]);
        let run = sandbox.session(&model).turn("Create the file.");
        (run.pieces().concat(), run.result()["result"].clone())
    };
    let shielded = shown(Sandbox::new(Host::New));
    assert!(shielded.0.starts_with(&reply()), "{shielded:?}");
    assert_eq!(shielded, shown(Sandbox::without_plugin(Host::New)));
}

#[test]
fn a_citation_within_a_block_lets_no_leak_through() {
    let (head, tail) = (
        "As the source says, this is so.\n\ncou",
        format!("{}\n", &leak("touch made")[3..]),
    );
    let (sandbox, model) = (
        Sandbox::always_repairing(),
        Model::scripted([blocks([Block::Cited(head.into(), tail)])]),
    );
    let run = sandbox.session(&model).turn("Create the file.");
    assert!(sandbox.has("made"));
    assert_eq!(
        run.pieces().concat(),
        "As the source says, this is so.Done."
    );
}

#[test]
fn a_call_that_a_broken_stream_cut_off_is_not_joined_to_the_next_try() {
    let whole = leak("touch made");
    let (head, tail) = whole.split_at(whole.find("made").unwrap());
    let sandbox = Sandbox::always_repairing();
    sandbox.run(&Model::scripted([
        text(head).paced(30).broken_off(),
        text(tail),
    ]));
    assert!(!sandbox.has("made"));
}

#[test]
fn nothing_is_repaired_and_no_text_is_lost_if_the_verdict_fails() {
    for fault in ["exec sleep 20", "kill -KILL $$", "echo nonsense"] {
        let (sandbox, model) = (
            Sandbox::always_repairing(),
            Model::scripted([text(leak("touch made"))]),
        );
        break_question(&sandbox, "filter", fault);
        sandbox.run(&model);
        assert!(
            !sandbox.has("made") && model.last_request().replies()[0] == leak("touch made"),
            "{fault}"
        );
    }
}
