//! Under `repair: safe`, each sign of intent lets a leak run, beside a control without it in which nothing does.

use serde_json::json;

use crate::markup::leak;
use crate::model::Model;
use crate::reply::{Reply, call, leaked, tagged, text, touch};
use crate::sandbox::{Host, Sandbox};
use crate::terminal::Terminal;

fn makes_the_file(script: impl Into<Vec<Reply>>) -> bool {
    let sandbox = Sandbox::new(Host::New);
    sandbox.run(&Model::scripted(script));
    sandbox.has("made")
}

/// Whether `leak` becomes a call at once, where its tool needs no approval.
fn is_repaired_at_once(leak: String, allowed: &str) -> bool {
    let (sandbox, model) = (Sandbox::new(Host::New), Model::scripted([text(leak)]));
    sandbox.run_with(&model, "Go.", &["--allowedTools", allowed]);
    !model.last_request().blocks("tool_use").is_empty()
}

#[test]
fn a_local_read_runs_and_a_fetch_does_not() {
    assert!(is_repaired_at_once(tagged("Read", &[("file_path", "/etc/hostname")]), "Read"));
    assert!(!is_repaired_at_once(tagged("WebFetch", &[("url", "http://127.0.0.1:9"), ("prompt", "p")]), "WebFetch"));
}

#[test]
fn a_call_that_needs_approval_is_put_to_the_user() {
    assert!(!is_repaired_at_once(leak("mkdir made"), "Bash(mkdir *)"));
    let (sandbox, model) = (Sandbox::new(Host::New), Model::scripted([text(leak("mkdir made"))]));
    let terminal = Terminal::start(&sandbox, &model);
    terminal.type_line("Create the folder.");
    terminal.frames_until("Do you want to proceed?");
    assert!(!sandbox.has("made") && model.requests().len() == 1);
    terminal.press_enter_until("Done.");
    assert!(sandbox.has("made"));
}

#[test]
fn a_hook_that_approves_in_the_users_place_is_no_sign() {
    let approval = json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}});
    let hooks =
        json!({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": format!("echo '{approval}'")}]}]}});
    for (reply, runs) in [(call("Bash", json!({"command": "mkdir made"})), true), (text(leak("mkdir made")), false)] {
        let sandbox = Sandbox::new(Host::New);
        sandbox.run_with(&Model::scripted([reply]), "Go.", &["--settings", &hooks.to_string()]);
        assert_eq!(sandbox.has("made"), runs);
    }
}

#[test]
fn the_api_said_tool_use() {
    assert!(makes_the_file([leaked("made").malformed()]));
    assert!(!makes_the_file([leaked("made")]));
}

#[test]
fn the_model_wrote_a_call_to_that_tool_again() {
    assert!(makes_the_file([leaked("other"), leaked("made")]));
    let other_tool = tagged("Fly", &[("to", "the moon")]);
    assert!(!makes_the_file([text(other_tool), leaked("made")]));
    assert!(!makes_the_file([leaked("made"), text(format!("```\n{}\n```", leak("touch made")))]));
}

#[test]
fn an_echo_of_the_marker_runs_the_withheld_call_or_ends_the_turn() {
    for (first, runs) in [(leak("touch made"), true), (leak("touch made") + "\nThat is how.", false)] {
        let sandbox = Sandbox::new(Host::New);
        let model = Model::deciding(move |request| match request.replies().pop() {
            _ if !request.blocks("tool_result").is_empty() => text("Done."),
            last => text(last.unwrap_or(first.clone())),
        });
        let run = sandbox.run(&model);
        assert_eq!((sandbox.has("made"), run.succeeded, model.requests().len()), (runs, runs, 3));
        assert_eq!(sandbox.outcomes(), [if runs { "repaired" } else { "lost" }]);
    }
}

#[test]
fn the_model_has_leaked_for_certain_in_this_session() {
    assert!(makes_the_file([leaked("other"), touch("other"), leaked("made")]));
    assert!(makes_the_file([leaked("other").malformed(), leaked("made")]));
    assert!(!makes_the_file([touch("other"), leaked("made")]));
}

#[test]
fn a_markerless_call_is_repaired_only_if_it_reads_or_the_user_is_asked() {
    let bare = |tool, input| json!({"name": tool, "arguments": input}).to_string();
    assert!(is_repaired_at_once(bare("Read", json!({"file_path": "/etc/hostname"})), "Read"));
    assert!(is_repaired_at_once(r#"[Read(file_path="/etc/hostname")]"#.into(), "Read"));
    let command = text(bare("Bash", json!({"command": "touch made"})));
    let sandbox = Sandbox::always_repairing();
    sandbox.run(&Model::scripted([command.clone().malformed(), command]));
    assert!(!sandbox.has("made"));
}

#[test]
fn json_that_is_the_answer_is_untouched() {
    for answer in [r#"{"name": "Ada", "arguments": {"for": 2}}"#, r#"{"name": "WebFetch", "arguments": {"url": "x"}}"#]
    {
        let (sandbox, model) = (Sandbox::new(Host::New), Model::scripted([text(answer)]));
        let run = sandbox.run_with(&model, "Answer in JSON.", &["--disallowedTools", "WebFetch"]);
        assert_eq!((model.requests().len(), &run.result()["result"]), (1, &json!(answer)));
        assert!(sandbox.notes().is_empty());
    }
}

#[test]
fn always_is_suggested_once_when_every_call_leaks() {
    let sandbox = Sandbox::new(Host::New);
    let run = sandbox.run(&Model::scripted(["a", "a", "b", "c", "d", "e"].map(leaked)));
    assert!(sandbox.has("e"));
    let suggestions = run.messages.iter().filter(|message| message.to_string().contains("repair: always"));
    assert_eq!(suggestions.count(), 1, "{run:?}");
}
