//! A session that the real host poisoned is found, cleaned and resumed.

use serde_json::{Value, json};

use crate::markup::{assert_no_markup, leak};
use crate::model::Model;
use crate::reply::{Block, blocks, delegate, leak_beside_call, leaked, text, touch};
use crate::sandbox::{Host, Sandbox, TRIES_BEFORE_GIVING_UP, succeeded};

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
    for sandbox in [Sandbox::unshielded(Host::New), Sandbox::new(Host::New), Sandbox::new(Host::Old)] {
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
