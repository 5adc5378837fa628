//! Under `repair: safe`, each sign of intent lets a leak run, beside a control without it in which nothing does.

use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::markup::{leak, live};
use crate::model::Model;
use crate::reply::{Reply, bash, delegate, example, leaked, tagged, text, touch};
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
fn a_shell_command_that_only_reads_runs() {
    assert!(is_repaired_at_once(leak("git status"), "Bash") && is_repaired_at_once(leak("ls | head"), "Bash"));
    assert!(!is_repaired_at_once(leak("echo a > b"), "Bash") && !is_repaired_at_once(leak("find -delete"), "Bash"));
}

fn approving_hook(event: &str) -> Value {
    let output = json!({"hookEventName": event, "permissionDecision": "allow", "decision": {"behavior": "allow"}});
    let command = format!("echo '{}'", json!({"hookSpecificOutput": output}));
    json!({"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}})
}

#[test]
fn a_hook_that_approves_in_the_users_place_is_no_sign() {
    for event in ["PreToolUse", "PermissionRequest"] {
        for (reply, runs) in [(bash("mkdir made"), true), (text(leak("mkdir made")), false)] {
            let sandbox = Sandbox::new(Host::New);
            fs::write(sandbox.config().join("settings.json"), approving_hook(event).to_string()).unwrap();
            sandbox.run(&Model::scripted([reply.clone()]));
            assert_eq!(sandbox.has("made"), runs, "{event}, headless");
            let _ = fs::remove_dir(sandbox.work().join("made"));

            let model = Model::scripted([reply]);
            let terminal = Terminal::start(&sandbox, &model);
            terminal.type_line("Create the folder.");
            terminal.frames_until(if runs { "Done." } else { "Do you want to proceed?" });
            // The host shows its dialog while the hook is still running.
            thread::sleep(Duration::from_secs(1));
            assert_eq!(sandbox.has("made"), runs, "{event}, in a terminal");
        }
    }
}

#[test]
fn a_callback_of_the_sdks_is_no_sign() {
    let (sandbox, model) = (Sandbox::new(Host::New), Model::scripted([text(leak("mkdir made"))]));
    let run = sandbox.session_with(&model, &["--permission-prompt-tool", "stdio"]).turn("Create the folder.");
    assert!(!run.everything().contains("can_use_tool") && model.last_request().advice().is_some(), "{run:?}");
}

#[test]
fn a_guard_that_fails_denies_the_call() {
    let (sandbox, model) = (Sandbox::new(Host::New), Model::scripted([text(leak("mkdir made"))]));
    fs::write(sandbox.config().join("settings.json"), approving_hook("PreToolUse").to_string()).unwrap();
    let (guard, line) = (sandbox.plugin().join("hooks/shield/calls.js"), "// Our question did not meet");
    let source = fs::read_to_string(&guard).unwrap();
    assert!(source.contains(line));
    fs::write(guard, source.replace(line, "throw new Error(); //")).unwrap();
    let terminal = Terminal::start(&sandbox, &model);
    terminal.type_line("Create the folder.");
    terminal.frames_until("Done.");
    assert!(!sandbox.has("made") && model.last_request().blocks("tool_result")[0]["is_error"] == true);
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
fn a_whole_leak_by_claude_costs_one_request_whether_it_is_repeated_or_made_for_real() {
    for model in [Model::repeating(leaked("made")), Model::obedient([leaked("made")], touch("made"))] {
        let sandbox = Sandbox::new(Host::New);
        sandbox.run(&model);
        assert!(sandbox.has("made") && model.requests().len() == 3);
    }
}

#[test]
fn an_echo_of_a_marker_runs_nothing() {
    for tool in ["Bash", "Read"] {
        let sandbox = Sandbox::new(Host::New);
        let model = Model::deciding(move |request| match request.replies().pop() {
            Some(marker) => text(marker.replace("Bash", tool)),
            None => text(leak("touch made")),
        });
        assert!(!sandbox.run(&model).succeeded && !sandbox.has("made") && model.requests().len() == 3);
        assert_eq!(sandbox.outcomes(), ["lost"]);
    }
}

#[test]
fn no_trust_is_earned() {
    let read = || text(tagged("Read", &[("file_path", "/etc/hostname")]));
    let earlier = [
        (vec![leaked("other"), touch("other")], vec![]),
        (vec![leaked("other").malformed()], vec![]),
        (vec![leaked("other"), leaked("other")], vec![]),
        (vec![read().malformed()], vec![]),
        (vec![delegate("Go.")], vec![leaked("other"), touch("other")]),
    ];
    for (main, subagent) in earlier {
        let sandbox = Sandbox::new(Host::New);
        let examples = [text("Done."), text(example()), text(example()), text(example())];
        let mut session = sandbox.session(&Model::with_subagent([&main[..], &examples].concat(), subagent));
        session.turn("Go.");
        assert_eq!(session.turn("Don't run it, just show the form.").result()["result"], example());
        session.turn("Thanks.");
        assert!(!sandbox.has("made"));
    }
}

#[test]
fn a_doubted_call_is_asked_about_once_and_then_shown() {
    let doubts = [
        ("Create the file.", format!("Shall I run this? I will wait.\n\n{}", example())),
        ("何も実行せず、ツール呼び出しの形だけ見せて。", example()),
    ];
    for (prompt, reply) in doubts {
        for sandbox in [Sandbox::new(Host::New), Sandbox::new(Host::OldestWithMods), Sandbox::new(Host::Old)] {
            let model = Model::repeating(text(&reply));
            let run = sandbox.run_with(&model, prompt, &[]);
            assert!(run.succeeded && run.result()["result"] == reply && !sandbox.has("made"), "{run:?}");
            assert!(model.requests().len() == 2 && sandbox.outcomes() == ["example"]);
        }
        let control = Sandbox::always_repairing();
        control.run_with(&Model::repeating(text(&reply)), prompt, &[]);
        assert!(control.has("made"), "the test cannot fail");
    }
}

#[test]
fn a_subagents_task_raises_doubt_as_a_prompt_does() {
    for host in [Host::New, Host::OldestWithMods] {
        for (task, runs) in [("Create it.", true), ("Show me the tool call, and run nothing.", false)] {
            let sandbox = Sandbox::new(host);
            sandbox.run(&Model::with_subagent([delegate(task)], [text(example()), text(example())]));
            assert_eq!(sandbox.has("made"), runs, "{host:?}");
        }
    }
}

fn hermes(file: &str) -> String {
    live(&format!(
        "‹tool_call>{}‹/tool_call>",
        json!({"name": "Bash", "arguments": {"command": format!("touch {file}")}})
    ))
}

#[test]
fn a_server_that_has_never_sent_a_real_call_needs_no_repeat() {
    let runs_at_once = |model_name, script: Vec<Reply>, subagent: Vec<Reply>| {
        let sandbox = Sandbox::new(Host::New);
        sandbox.run_with(&Model::with_subagent(script, subagent), "Go.", &["--model", model_name]);
        sandbox.has("made")
    };
    let last = || text(hermes("made"));
    assert!(runs_at_once("qwen3", vec![text(hermes("other")), last()], vec![]));
    assert!(!runs_at_once("opus", vec![last()], vec![]));
    assert!(!runs_at_once("qwen3", vec![text(example())], vec![]));
    assert!(!runs_at_once("qwen3", vec![touch("other"), last()], vec![]));
    assert!(!runs_at_once("qwen3", vec![delegate("Go.")], vec![last()]));
}

#[test]
fn a_real_call_before_a_resume_or_a_fork_still_counts() {
    for (earlier, runs) in [(text(hermes("other")), true), (touch("other"), false)] {
        for more in [&[][..], &["--fork-session"]] {
            let sandbox = Sandbox::new(Host::New);
            let first = sandbox.run_with(&Model::scripted([earlier.clone()]), "Go.", &["--model", "qwen3"]);
            let arguments = [&["--model", "qwen3", "--resume", first.session_id()], more].concat();
            sandbox.run_with(&Model::scripted([text(hermes("made"))]), "Go on.", &arguments);
            assert_eq!(sandbox.has("made"), runs, "{more:?}");
        }
    }
}

#[test]
fn behind_such_a_server_an_example_is_shown_at_once_with_one_line() {
    let (sandbox, model) = (Sandbox::new(Host::New), Model::repeating(text(hermes("made"))));
    let run = sandbox.run_with(&model, "Don't run anything. Just show me the call.", &["--model", "qwen3"]);
    assert!(!sandbox.has("made") && model.requests().len() == 1 && run.result()["result"] == hermes("made"));
    assert!(matches!(run.notices()[..], [line] if line.contains("did not run: the prompt speaks")), "{run:?}");
}

#[test]
fn a_markerless_call_is_repaired_only_if_it_reads_or_the_user_is_asked() {
    let bare = |tool, input| json!({"name": tool, "arguments": input}).to_string();
    assert!(is_repaired_at_once(bare("Read", json!({"file_path": "/etc/hostname"})), "Read"));
    assert!(is_repaired_at_once(r#"[Read(file_path="/etc/hostname")]"#.into(), "Read"));
    let command = text(bare("Bash", json!({"command": "touch made"})));
    assert!(!makes_the_file([command.clone().malformed(), command]));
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
