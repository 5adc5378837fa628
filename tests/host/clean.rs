//! A session that the real host poisoned is found, cleaned and resumed.

use std::fs;

use serde_json::{Value, json};

use crate::markup::{assert_no_markup, leak};
use crate::model::{Model, Request};
use crate::reply::{Block, blocks, delegate, leak_beside_call, leaked, text, touch};
use crate::sandbox::{Host, Sandbox, TRIES_BEFORE_GIVING_UP, succeeded};
use crate::terminal::Terminal;

fn found(sandbox: &Sandbox, session: &str) -> Vec<Value> {
    let printed = String::from_utf8(sandbox.ours(&["scan", "--json", session]).stdout).unwrap();
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Cleans and resumes the session, and gives the history of the next request.
fn resumed_clean(sandbox: &Sandbox, session: &str) -> String {
    let printed = succeeded(&sandbox.ours(&["clean", session]));
    let id = printed.lines().last().unwrap().strip_prefix("claude --resume ").unwrap();
    let model = Model::scripted([]);
    assert!(sandbox.run_with(&model, "Go on.", &["--resume", id]).succeeded);
    assert!(found(sandbox, id).iter().all(|leak| leak["signature"] == "host-gave-up"));
    let history = model.last_request().history();
    assert_no_markup(&history);
    assert!(!history.contains("[toolcall-recover") && !history.contains("court\n"), "{history}");
    history
}

#[test]
fn the_next_request_has_no_markup_and_all_the_rest() {
    for sandbox in [Sandbox::unshielded(Host::New), Sandbox::never_repairing(Host::New), Sandbox::new(Host::Old)] {
        let invented = format!("前置きです。\n\n{}\n\nAn invented result.", leak("touch made"));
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
        let recovered: Value = found(&sandbox, run.session_id()).iter().map(|leak| leak["recovered"].clone()).collect();
        assert_eq!(recovered, json!([true, true, true, true, false]));
        let history = resumed_clean(&sandbox, run.session_id());
        for kept in
            ["Create the file.", "A thought.", "前置きです。", "touch made", "subagent's answer", "The last answer."]
        {
            assert!(history.contains(kept), "no {kept:?} in {history}");
        }
        assert!(!history.contains("An invented result."));
    }
}

#[test]
fn a_compacted_session_stays_compacted() {
    for host in [Host::New, Host::Old] {
        let sandbox = Sandbox::unshielded(host);
        let script =
            [leaked("a"), touch("a"), text("Early."), text("The summary."), leaked("b"), touch("b"), text("Late.")];
        let mut session = sandbox.session(&Model::scripted(script));
        let id = session.turn("The first prompt.").session_id().to_owned();
        session.turn("/compact");
        session.turn("The second prompt.");
        drop(session);
        let history = resumed_clean(&sandbox, &id);
        assert!(["The summary.", "The second prompt.", "Late."].iter().all(|it| history.contains(it)), "{history}");
        assert!(!history.contains("The first prompt."));
    }
}

#[test]
fn a_session_whose_host_gave_up_is_found_and_cleaned() {
    for (host, tries) in TRIES_BEFORE_GIVING_UP {
        let sandbox = Sandbox::unshielded(host);
        let mut session = sandbox.session(&Model::scripted(vec![leaked("made").malformed(); tries]));
        let id = session.turn("Create the file.").session_id().to_owned();
        session.finish_turn();
        drop(session);
        assert!(found(&sandbox, &id).iter().any(|leak| leak["signature"] == "host-gave-up"));
        assert!(resumed_clean(&sandbox, &id).contains("Create the file."));
    }
}

/// A session whose history holds two leaks, since the shield was off. Gives its id.
fn poisoned(sandbox: &Sandbox) -> String {
    let script = [
        blocks([Block::Thinking("Before.".into()), Block::Text(format!("前置きです。\n\n{}", leak("touch first")))]),
        blocks([Block::Thinking("After.".into()), Block::Call("Bash".into(), json!({"command": "touch made"}))]),
        text(leak("touch second")),
        text("The last answer."),
    ];
    sandbox.run(&Model::scripted(script)).session_id().to_owned()
}

#[track_caller]
fn assert_cleaned(request: &Request) {
    let history = request.history();
    assert_no_markup(&history);
    assert!(
        ["Create the file.", "前置きです。", "The last answer."].iter().all(|it| history.contains(it)),
        "{history}"
    );
    assert!(!["[toolcall-recover]", "After."].iter().any(|it| history.contains(it)), "{history}");
    assert_eq!(request.blocks("tool_use")[0]["input"]["command"], "touch made");
    assert_eq!(request.blocks("tool_use")[0]["id"], request.blocks("tool_result")[0]["tool_use_id"]);
}

#[test]
fn a_live_session_is_cleaned_in_place_and_its_text_stays_recoverable() {
    let (sandbox, model) = (Sandbox::unshielded(Host::New), Model::scripted([]));
    let id = poisoned(&sandbox);
    let mut session = sandbox.session_with(&model, &["--resume", &id]);
    session.command("clean", "Removed 2 leaks");
    session.command("show", "touch second");
    assert!(model.requests().is_empty());
    assert_eq!(session.turn("Go on.").session_id(), id);
    assert_cleaned(&model.last_request());
    session.command("clean", "No leak in this session");
    drop(session);
    assert_eq!(found(&sandbox, &id).len(), 2);
}

#[test]
fn cleaning_in_place_works_under_one_shot_and_lasts() {
    let (sandbox, model) = (Sandbox::unshielded(Host::New), Model::scripted([]));
    let id = poisoned(&sandbox);
    let run = sandbox.run_with(&model, "/toolcall-recover:clean", &["--resume", &id]);
    assert!(run.result()["result"].as_str().unwrap().contains("Removed 2 leaks") && model.requests().is_empty());
    assert_eq!(sandbox.run_with(&model, "Go on.", &["--resume", &id]).session_id(), id);
    assert_cleaned(&model.last_request());
}

#[test]
fn cleaning_in_place_works_again_later_and_never_compacts_for_real() {
    let sandbox = Sandbox::unshielded(Host::New);
    let model = Model::scripted([leaked("a"), text("First."), leaked("b"), text("Second.")]);
    let mut session = sandbox.session(&model);
    for _ in 0..2 {
        session.turn("Create the file.");
        session.command("clean", "Removed 1 leak");
    }
    fs::remove_file(sandbox.prebuilt()).unwrap();
    session.command("clean", "the command did not run");
    session.turn("Go on.");
    assert_no_markup(&model.last_request().history());
    assert!(model.requests().len() == 5 && model.last_request().history().contains("First."));
}

#[test]
fn cleaning_in_place_works_in_a_terminal() {
    let (sandbox, model) =
        (Sandbox::unshielded(Host::New), Model::scripted([leaked("made"), text("Done."), text("The end.")]));
    let terminal = Terminal::start(&sandbox, &model);
    terminal.type_line("Create the file.");
    terminal.frames_until("Done.");
    terminal.type_line("/toolcall-recover:clean ");
    println!("{}", terminal.frames_until("Removed 1 leak").pop().unwrap());
    terminal.type_line("Go on.");
    terminal.frames_until("The end.");
    assert_no_markup(&model.last_request().history());
}

#[test]
fn scan_counts_the_replies_of_a_fork_or_a_copy_once() {
    let sandbox = Sandbox::unshielded(Host::New);
    let id = poisoned(&sandbox);
    sandbox.run_with(&Model::scripted([]), "Go on.", &["--resume", &id, "--fork-session"]);
    succeeded(&sandbox.ours(&["clean", &id]));
    let summary = String::from_utf8(sandbox.ours(&["scan"]).stdout).unwrap();
    assert!(summary.contains("2 leaks in 6 replies of 3 transcripts"), "{summary}");
}

#[test]
fn scan_shows_what_the_plugin_did() {
    let sandbox = Sandbox::new(Host::New);
    let run = sandbox.run(&Model::scripted([leaked("a"), touch("a"), leaked("b").malformed()]));
    let leaks = found(&sandbox, run.session_id());
    let seen: Vec<_> = leaks.iter().map(|leak| json!([leak["tool"], leak["handling"], leak["recovered"]])).collect();
    assert_eq!(seen, [json!(["Bash", "withheld", true]), json!(["Bash", "repaired", true])]);
}
