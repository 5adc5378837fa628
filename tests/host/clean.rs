//! A session that the real host poisoned is found, cleaned and resumed.

use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::markup::{assert_no_markup, leak};
use crate::model::{Model, Request};
use crate::reply::{
    Block, blocks, broken, call, delegate, leak_beside_call, leaked, text, touch, unproven,
    with_call,
};
use crate::sandbox::{Host, Sandbox, TRIES_BEFORE_GIVING_UP, succeeded};
use crate::terminal::Terminal;

fn found(sandbox: &Sandbox, session: &str) -> Vec<Value> {
    let printed = String::from_utf8(sandbox.ours(&["scan", "--json", session]).stdout).unwrap();
    printed
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Cleans and resumes the session, and gives the copy's id and its next request.
fn resume_copy(sandbox: &Sandbox, session: &str) -> (String, Request) {
    let printed = succeeded(&sandbox.ours(&["clean", session]));
    let id = printed
        .lines()
        .last()
        .unwrap()
        .strip_prefix("claude --resume ")
        .unwrap();
    let model = Model::scripted([]);
    assert!(
        sandbox
            .run_with(&model, "Go on.", &["--resume", id])
            .succeeded
    );
    model.last_request().assert_well_formed();
    (id.into(), model.last_request())
}

/// The history of the copy's next request, which must hold no trace of a leak.
fn resumed_clean(sandbox: &Sandbox, session: &str) -> String {
    let (id, request) = resume_copy(sandbox, session);
    assert!(
        found(sandbox, &id)
            .iter()
            .all(|leak| leak["signature"] == "host-gave-up")
    );
    let history = request.history();
    assert_no_markup(&history);
    assert!(
        !history.contains("[toolcall-recover") && !history.contains("court\n"),
        "{history}"
    );
    history
}

#[test]
fn the_next_request_has_no_markup_and_all_the_rest() {
    for sandbox in [
        Sandbox::unshielded(Host::New),
        Sandbox::never_repairing(Host::New),
        Sandbox::new(Host::Old),
    ] {
        let invented = format!(
            "前置きです。\n\n{}\n\nAn invented result.",
            leak("touch made")
        );
        let main = [
            blocks([Block::Thinking("A thought.".into()), Block::Text(invented)]),
            text(leak("touch made")),
            leaked("made"),
            blocks(leak_beside_call()),
            delegate("Look."),
            text("The last answer."),
        ];
        let model = Model::with_subagent(main, [leaked("other"), text("The subagent's answer.")]);
        let run = sandbox.run(&model);
        let recovered: Value = found(&sandbox, run.session_id())
            .iter()
            .map(|leak| leak["recovered"].clone())
            .collect();
        // The shield withdraws a reply with its thinking, and its third ask in a row leaves no advice to count.
        let is_withdrawn = !model.requests()[1].history().contains("前置きです。");
        assert_eq!(
            recovered,
            json!([vec![true; if is_withdrawn { 3 } else { 4 }], vec![false]].concat())
        );
        let history = resumed_clean(&sandbox, run.session_id());
        for kept in [
            "Create the file.",
            "touch made",
            "subagent's answer",
            "The last answer.",
        ] {
            assert!(history.contains(kept), "no {kept:?} in {history}");
        }
        assert_eq!(
            ["A thought.", "前置きです。"].map(|it| history.contains(it)),
            [!is_withdrawn, true]
        );
        assert!(!history.contains("An invented result."));
    }
}

#[test]
fn a_compacted_session_stays_compacted() {
    for host in [Host::New, Host::Old] {
        let sandbox = Sandbox::unshielded(host);
        let script = [
            leaked("a"),
            touch("a"),
            text("Early."),
            text("The summary."),
            leaked("b"),
            touch("b"),
            text("Late."),
        ];
        let mut session = sandbox.session(&Model::scripted(script));
        let id = session.turn("The first prompt.").session_id().to_owned();
        session.turn("/compact");
        session.turn("The second prompt.");
        drop(session);
        let history = resumed_clean(&sandbox, &id);
        assert!(
            ["The summary.", "The second prompt.", "Late."]
                .iter()
                .all(|it| history.contains(it)),
            "{history}"
        );
        assert!(!history.contains("The first prompt."));
    }
}

#[test]
fn a_session_whose_host_gave_up_is_found_and_cleaned() {
    for (host, tries) in TRIES_BEFORE_GIVING_UP {
        let sandbox = Sandbox::unshielded(host);
        let mut session =
            sandbox.session(&Model::scripted(vec![leaked("made").malformed(); tries]));
        let id = session.turn("Create the file.").session_id().to_owned();
        session.finish_turn();
        drop(session);
        assert!(
            found(&sandbox, &id)
                .iter()
                .any(|leak| leak["signature"] == "host-gave-up")
        );
        assert!(resumed_clean(&sandbox, &id).contains("Create the file."));
    }
}

/// A session whose history holds two leaks, since the shield was off. Gives its id.
fn poisoned(sandbox: &Sandbox) -> String {
    let script = [
        blocks([
            Block::Thinking("Before.".into()),
            Block::Text(format!("前置きです。\n\n{}", leak("touch first"))),
        ]),
        blocks([
            Block::Thinking("After.".into()),
            Block::Call("Bash".into(), json!({"command": "touch made"})),
        ]),
        text(leak("touch second")),
        text("The last answer."),
    ];
    sandbox
        .run(&Model::scripted(script))
        .session_id()
        .to_owned()
}

#[track_caller]
fn assert_cleaned(request: &Request) {
    let history = request.history();
    assert_no_markup(&history);
    assert!(
        ["Create the file.", "前置きです。", "The last answer."]
            .iter()
            .all(|it| history.contains(it)),
        "{history}"
    );
    assert!(
        !["[toolcall-recover]", "After."]
            .iter()
            .any(|it| history.contains(it)),
        "{history}"
    );
    assert_eq!(
        request.blocks("tool_use")[0]["input"]["command"],
        "touch made"
    );
    assert_eq!(
        request.blocks("tool_use")[0]["id"],
        request.blocks("tool_result")[0]["tool_use_id"]
    );
}

#[test]
fn outside_a_terminal_the_command_prints_how_to_resume_the_copy_and_makes_no_request() {
    let (sandbox, model) = (Sandbox::unshielded(Host::New), Model::scripted([]));
    let id = poisoned(&sandbox);
    let run = sandbox.run_with(&model, "/toolcall-recover:clean", &["--resume", &id]);
    let (said, copy) = run.result()["result"]
        .as_str()
        .unwrap()
        .rsplit_once("claude --resume ")
        .unwrap();
    assert!(
        said.contains("Removed 2 leaks")
            && model.requests().is_empty()
            && found(&sandbox, &id).len() == 2
    );
    sandbox.run_with(&model, "Go on.", &["--resume", copy.trim()]);
    assert_cleaned(&model.last_request());
}

#[test]
fn in_a_terminal_the_command_moves_the_user_into_the_copy() {
    let (sandbox, model) = (
        Sandbox::unshielded(Host::New),
        Model::scripted([leaked("made"), text("Done."), text("The end.")]),
    );
    let terminal = Terminal::start(&sandbox, &model);
    terminal.type_line("Create the file.");
    terminal.frames_until("Done.");
    terminal.type_line("/toolcall-recover:clean ");
    terminal.frames_until("toolcall-recover: Removed 1 leak");
    assert_eq!(model.requests().len(), 2);
    terminal.type_line("Go on.");
    terminal.frames_until("The end.");
    model.last_request().assert_well_formed();
    assert_no_markup(&model.last_request().history());
    assert!(model.last_request().history().contains("Creating it."));
}

#[test]
fn the_copy_keeps_an_image_a_nested_memory_file_a_hooks_context_and_a_prompt_typed_in_mid_turn() {
    let sandbox = Sandbox::unshielded(Host::New);
    let folder = sandbox.work().join("part");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("CLAUDE.md"), "The nested rule.").unwrap();
    fs::write(folder.join("a.txt"), "Text.").unwrap();
    fs::copy(
        sandbox.plugin().join(".claude-plugin/icon.png"),
        folder.join("a.png"),
    )
    .unwrap();
    let context = json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": "The hook said."}});
    let hooks = json!({"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": format!("echo '{context}'")}]}]}});
    let read = |name| call("Read", json!({"file_path": folder.join(name)}));
    let model = Model::scripted([
        leaked("made"),
        read("a.txt").paced(300),
        read("a.png"),
        leaked("made"),
    ]);
    let mut session = sandbox.session_with(&model, &["--settings", &hooks.to_string()]);
    session.prompt("Create the file.");
    while model.requests().len() < 2 {
        thread::sleep(Duration::from_millis(20));
    }
    session.prompt("Typed in mid-turn.");
    let id = session.finish_turn().session_id().to_owned();
    drop(session);
    let history = resumed_clean(&sandbox, &id);
    for kept in [
        "The nested rule.",
        "The hook said.",
        "Typed in mid-turn.",
        "image/png",
    ] {
        assert!(
            model.last_request().history().contains(kept) && history.contains(kept),
            "{kept}"
        );
    }
}

#[test]
fn a_prompt_typed_while_a_leak_arrives_stays_before_its_answer() {
    for sandbox in [Sandbox::new(Host::New), Sandbox::unshielded(Host::New)] {
        let answer = |request: &Request| match request.news().contains("stop, undo that") {
            true => text("I have undone it."),
            false if request.advice().is_some() => touch("made"),
            false => broken().paced(150),
        };
        let model = Model::deciding(answer);
        let mut session = sandbox.session(&model);
        session.prompt("Create the file.");
        while model.requests().is_empty() {
            thread::sleep(Duration::from_millis(20));
        }
        session.prompt("stop, undo that");
        let id = session.finish_turn().session_id().to_owned();
        drop(session);
        let history = resumed_clean(&sandbox, &id);
        assert!(
            history.find("stop, undo that").unwrap() < history.find("I have undone it.").unwrap(),
            "{history}"
        );
    }
}

#[test]
fn after_a_lost_turn_the_copy_has_every_prompt_and_none_of_our_advice() {
    let quoting = "Stop hook feedback:\n[toolcall-recover] Your Bash call was written as text.\nWhat does this mean?";
    for sandbox in [
        Sandbox::new(Host::New),
        Sandbox::unshielded(Host::New),
        Sandbox::new(Host::OldestWithMods),
    ] {
        let model = Model::scripted([vec![blocks(leak_beside_call())], vec![broken(); 9]].concat());
        let mut session = sandbox.session(&model);
        let id = session.turn("Create the file.").session_id().to_owned();
        session.turn(quoting);
        drop(session);
        assert!(
            model
                .last_request()
                .history()
                .matches("[toolcall-recover]")
                .count()
                > 2
        );
        let request = resume_copy(&sandbox, &id).1;
        let history = request.history();
        assert!(
            history.contains(quoting) && history.matches("[toolcall-recover").count() == 1,
            "{history}"
        );
        assert!(
            !history.contains("toolcall-recover\n") && request.blocks("tool_use").len() == 1,
            "{history}"
        );
    }
}

#[test]
fn scan_counts_the_replies_of_a_fork_or_a_copy_once() {
    let sandbox = Sandbox::unshielded(Host::New);
    let id = poisoned(&sandbox);
    sandbox.run_with(
        &Model::scripted([]),
        "Go on.",
        &["--resume", &id, "--fork-session"],
    );
    succeeded(&sandbox.ours(&["clean", &id]));
    let summary = String::from_utf8(sandbox.ours(&["scan"]).stdout).unwrap();
    assert!(
        summary.contains("2 leaks in 5 replies of 3 transcripts"),
        "{summary}"
    );
}

#[test]
fn scan_sees_the_real_call_beside_a_leak() {
    let sandbox = Sandbox::new(Host::New);
    let run = sandbox.run(&Model::scripted([with_call(format!(
        "Creating it.\n\n{}",
        leak("touch made")
    ))]));
    let leaks = found(&sandbox, run.session_id());
    assert!(
        leaks.len() == 1 && leaks[0]["recovered"] == true && leaks[0]["unsure"] == false,
        "{leaks:?}"
    );
}

#[test]
fn scan_shows_what_the_plugin_did() {
    let sandbox = Sandbox::new(Host::New);
    let run = sandbox.run(&Model::scripted([
        unproven("a"),
        touch("a"),
        leaked("b"),
        text("Next.\n\ncourt"),
        touch("c"),
    ]));
    let leaks = found(&sandbox, run.session_id());
    let seen: Vec<_> = leaks
        .iter()
        .map(|leak| json!([leak["tool"], leak["handling"], leak["target"]]))
        .collect();
    assert_eq!(
        seen,
        [
            json!(["Bash", "withheld", "touch a"]),
            json!(["Bash", "repaired", "touch b"]),
            json!([null, "withheld", null])
        ]
    );
    assert!(leaks.iter().all(|leak| leak["recovered"] == true
        && leak["unsure"] == false
        && leak["model"].is_string()));
    assert!(
        succeeded(&sandbox.ours(&["show", leaks[0]["id"].as_str().unwrap()])).contains("touch a")
    );
}
