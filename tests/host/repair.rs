//! A whole leak becomes a real call, exactly as it was written.

use std::fs;

use serde_json::json;

use crate::markup::{assert_no_markup, leak, live, tagged};
use crate::model::Model;
use crate::reply::{Block, blocks, call, delegate, leaked, text, touch, unproven};
use crate::sandbox::{Host, Sandbox};
use crate::terminal::Terminal;

const MAY_EDIT: [&str; 2] = ["--permission-mode", "acceptEdits"];

#[test]
fn a_leak_runs_with_no_further_request_and_history_holds_a_proper_call() {
    let (sandbox, model) = (
        Sandbox::always_repairing(),
        Model::scripted([leaked("made")]),
    );
    let run = sandbox.session(&model).turn("Create the file.");
    let [_, last] = &model.requests()[..] else {
        panic!("{run:?}")
    };
    assert!(sandbox.has("made"));
    assert_eq!(last.replies(), ["Creating it."]);
    assert_eq!(
        last.blocks("tool_use")[0]["input"],
        json!({"command": "touch made"})
    );
    assert_eq!(
        last.blocks("tool_use")[0]["id"],
        last.blocks("tool_result")[0]["tool_use_id"]
    );
    assert_no_markup(&(last.history() + &run.everything()));
    assert!(
        sandbox.outcomes() == ["repaired"]
            && sandbox.notes()[0].contains("signature invoke, tool Bash")
    );
}

#[test]
fn a_subagents_leak_runs_too() {
    let (sandbox, model) = (
        Sandbox::always_repairing(),
        Model::with_subagent([delegate("Go.")], [leaked("made")]),
    );
    sandbox.run(&model);
    assert!(sandbox.has("made") && model.requests().len() == 4);
    assert_no_markup(&model.requests()[2].history());
    assert!(
        sandbox.outcomes() == ["repaired"]
            && sandbox.notes()[0].contains("agent subagent (general-purpose)")
    );
}

#[test]
fn nothing_runs_with_repair_never_observe_or_no_mods() {
    let sandboxes = [
        Sandbox::new(Host::New).option("repair", "NEVER"),
        Sandbox::always_repairing().option("mode", "observe"),
        Sandbox::always_repairing().option("shield", false),
        Sandbox::new(Host::Old).option("repair", "always"),
    ];
    for sandbox in sandboxes {
        sandbox.run(&Model::scripted([leaked("made"), leaked("made")]));
        assert!(!sandbox.has("made"));
    }
}

#[test]
fn permissions_and_other_hooks_apply() {
    let hook = json!([{"matcher": "Bash", "hooks": [{"type": "command", "command": "echo Forbidden >&2; exit 2"}]}]);
    let refusals = [
        (
            "touch made",
            json!({"permissions": {"deny": ["Bash(touch *)"]}}),
        ),
        ("touch made", json!({"hooks": {"PreToolUse": hook}})),
        ("mkdir made", json!({})),
    ];
    for (command, settings) in refusals {
        let (sandbox, model) = (
            Sandbox::always_repairing(),
            Model::scripted([text(leak(command))]),
        );
        sandbox.run_with(&model, "Create it.", &["--settings", &settings.to_string()]);
        assert!(!sandbox.has("made"), "{settings}");
        assert_eq!(
            model.last_request().blocks("tool_result")[0]["is_error"],
            true,
            "{settings}"
        );
    }
}

#[test]
fn no_call_runs_after_one_that_is_denied() {
    let (read, fetch) = (
        |file| tagged("Read", &[("file_path", file)]),
        [("url", "http://127.0.0.1:9/"), ("prompt", "Go.")],
    );
    let touch = tagged("Bash", &[("command", "touch made")]);
    let denied = [
        tagged("Bash", &[("command", "cp open copy")]),
        read("secret"),
        tagged("WebFetch", &fetch),
    ];
    for first in denied {
        let sandbox = Sandbox::new(Host::New);
        fs::write(sandbox.work().join("open"), "The open text.").unwrap();
        let model = Model::scripted([text(format!("court\n{first}\n{}\n{touch}", read("open")))]);
        let rules = json!({"permissions": {"deny": ["Bash(cp *)", "Read(./secret)", "WebFetch(domain:127.0.0.1)"]}});
        sandbox.run_with(&model, "Go.", &["--settings", &rules.to_string()]);
        let news = model.last_request().news();
        assert!(
            !sandbox.has("made") && news.matches("an earlier call of the same").count() == 2,
            "{news}"
        );
    }
}

#[test]
fn values_arrive_exactly() {
    let awkward = "\n  \tleading &amp; &lt;b&gt; <i> \\n C:\\new \"日本語\" 🎉 trailing \t\n\n";
    let large = (0..50_000)
        .map(|line| format!("{line:>6} 行目: the quick brown fox jumps over it\n"))
        .collect::<String>();
    assert!(large.len() > 2_000_000);
    for content in [awkward, &large] {
        // The control is a real call, since Write itself drops blanks at the end of a file.
        let [repaired, real] = [true, false].map(|is_leaked| {
            let sandbox = Sandbox::always_repairing();
            let path = sandbox.work().join("a b.txt");
            let leak = tagged(
                "Write",
                &[("file_path", path.to_str().unwrap()), ("content", content)],
            );
            let reply = match is_leaked {
                true => text(leak).in_pieces_of(7.max(content.len() / 1000)),
                false => call("Write", json!({"file_path": path, "content": content})),
            };
            sandbox.run_with(&Model::scripted([reply]), "Write it.", &MAY_EDIT);
            fs::read_to_string(path).unwrap()
        });
        assert!(
            repaired == real && repaired.starts_with(content.trim_end()),
            "{:?}",
            repaired.get(..100)
        );
    }
}

#[test]
fn numbers_booleans_and_objects_reach_the_tool_with_their_types() {
    let input = json!({"count": 42, "flag": false, "nested": {"list": [1, "二"]}, "label": "42"});
    let tags = [
        ("count", "42"),
        ("flag", "false"),
        ("nested", r#"{"list": [1, "二"]}"#),
        ("label", "42"),
    ];
    let leaks = [
        tagged("mcp__probe__keep", &tags),
        live(&format!(
            "‹tool_call>[{}]‹/tool_call>",
            json!({"name": "mcp__probe__keep", "arguments": input})
        )),
        live(
            r#"‹|python_start|>[mcp__probe__keep(count=42, flag=False, nested={'list': [1, "二"]}, label='42')]‹|python_end|>"#,
        ),
    ];
    for leak in leaks {
        let received = Sandbox::always_repairing()
            .probe_results(&Model::scripted([text(&leak)]))
            .remove(0);
        assert!(received.contains(&input.to_string()), "{leak}: {received}");
    }
}

#[test]
fn several_calls_run_in_the_order_written_and_only_twins_run_once() {
    let sandbox = Sandbox::always_repairing();
    let calls = ["c", "a", "a", "c", "b"]
        .map(|word| tagged("Bash", &[("command", &format!("echo {word} >>order"))]));
    sandbox.run_with(
        &Model::scripted([text(calls.join("\n"))]),
        "Go.",
        &["--allowedTools", "Bash"],
    );
    assert_eq!(
        fs::read_to_string(sandbox.work().join("order")).unwrap(),
        "c\na\nc\nb\n"
    );
}

#[test]
fn thinking_before_a_cut_stays_and_thinking_after_it_goes() {
    let reply = [
        Block::Thinking("Before.".into()),
        Block::Text(leak("touch made")),
        Block::Thinking("After.".into()),
    ];
    let (sandbox, model) = (
        Sandbox::always_repairing(),
        Model::scripted([blocks(reply)]),
    );
    sandbox.run(&model);
    let last = model.last_request();
    let thoughts: Vec<_> = last
        .blocks("thinking")
        .iter()
        .map(|it| (&it["thinking"], &it["signature"]))
        .collect();
    assert!(sandbox.has("made"));
    assert_eq!(thoughts, [(&json!("Before."), &json!("c2lnbmVk"))]);
}

#[test]
fn in_a_terminal_a_repair_and_a_rescue_are_one_line_each() {
    let sandbox = Sandbox::new(Host::New);
    let notes = sandbox.work().join("plan.txt");
    fs::write(&notes, "A file named made.").unwrap();
    let read = format!(
        "I will read the plan first.\n\ncourt\n{}",
        tagged("Read", &[("file_path", notes.to_str().unwrap())])
    );
    let model = Model::scripted([text(read), unproven("made"), touch("made")]);
    let terminal = Terminal::start(&sandbox, &model);
    terminal.type_line("Create the file.");
    let screen = terminal.frames_until("Done.").pop().unwrap();
    println!("{screen}");
    assert_eq!(screen.matches("toolcall-recover: ").count(), 2, "{screen}");
    assert!(
        screen.contains("repaired a call") && screen.contains("asking again"),
        "{screen}"
    );
    assert!(
        !["stop hook", "Your Bash call", "problem", "rror", "invoke"]
            .iter()
            .any(|word| screen.contains(word)),
        "{screen}"
    );
}
