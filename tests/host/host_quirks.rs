//! Where the host does what one would not expect: its versions, its lists of tools, its retries and its numbers.

use std::fs;

use serde_json::{Value, json};

use crate::markup::{assert_no_markup, live, tagged};
use crate::model::{Model, SUBAGENT_PROMPT};
use crate::reply::{
    Block, Reply, blocks, broken, call, delegate, leak_beside_call, leaked, text, touch, with_call,
};
use crate::sandbox::{Host, Sandbox};
use crate::session::Run;
use crate::terminal::Terminal;

#[test]
fn the_oldest_host_with_mods_loads_ours_and_repairs_and_an_older_one_loads_the_hook() {
    for (host, has_mods) in [(Host::OldestWithMods, true), (Host::Old, false)] {
        let script = || {
            Model::with_subagent(
                [leaked("made"), leaked("made"), delegate("Go.")],
                [leaked("sub").malformed()],
            )
        };
        let control = Sandbox::without_plugin(host);
        control.run(&script());
        assert!(!control.has("made") && !control.has("sub"), "{host:?}");
        let (sandbox, model) = (Sandbox::new(host), script());
        let mut command = sandbox.headless(&model);
        let output = command
            .args(["Create the file.", "--allowedTools", "Bash(touch *)"])
            .output()
            .unwrap();
        let run = Run::new(&output);
        assert!(
            output.stderr.is_empty()
                && run.init()["plugin_errors"]
                    .as_array()
                    .is_none_or(Vec::is_empty),
            "{output:?}"
        );
        assert_eq!(
            [sandbox.has("made"), sandbox.has("sub")],
            [has_mods; 2],
            "{host:?}"
        );
        let said = sandbox
            .run_with(&model, "/toolcall-recover:doctor", &[])
            .everything()
            + &model.last_request().news();
        assert_eq!(
            said.contains("no shield and no repair"),
            !has_mods,
            "{said}"
        );
        assert!(said.contains("a list of a subagent's own tools"), "{said}");
    }
}

#[test]
fn a_leaked_call_to_structured_output_is_never_told_that_there_is_no_such_tool() {
    let schema =
        json!({"type": "object", "properties": {"answer": {"type": "string"}}}).to_string();
    for sandbox in [
        Sandbox::without_plugin(Host::New),
        Sandbox::new(Host::New),
        Sandbox::always_repairing(),
    ] {
        let leak = text(tagged("StructuredOutput", &[("answer", "yes")]));
        let model = Model::scripted([leak, call("StructuredOutput", json!({"answer": "yes"}))]);
        let run = sandbox.run_with(&model, "Answer.", &["--json-schema", &schema]);
        assert!(
            run.succeeded && run.result()["structured_output"]["answer"] == "yes",
            "{run:?}"
        );
        assert!(
            model.requests().len() <= 2
                && !model.last_request().history().contains("no tool named")
        );
    }
}

#[test]
fn a_fork_is_repaired_and_never_told_that_it_lacks_a_tool_that_it_has() {
    for (sandbox, has_plugin) in [
        (Sandbox::always_repairing(), true),
        (Sandbox::without_plugin(Host::New), false),
    ] {
        let model = Model::deciding(|request| {
            let is_fork = request
                .blocks("text")
                .iter()
                .any(|block| block["text"].as_str().unwrap().contains(SUBAGENT_PROMPT));
            match (is_fork, request.replies().len()) {
                (false, 0) => call(
                    "Agent",
                    json!({"description": "Fork", "prompt": SUBAGENT_PROMPT, "subagent_type": "fork"}),
                ),
                (true, 1) if request.advice().is_none() => {
                    text(tagged("Fly", &[("to", "the moon")]))
                }
                (true, 1) => leaked("made"),
                _ => text("Done."),
            }
        });
        let mut command = sandbox.headless(&model);
        command
            .env("CLAUDE_CODE_FORK_SUBAGENT", "1")
            .args(["Go.", "--allowedTools", "Bash(touch *)"])
            .output()
            .unwrap();
        assert_eq!(sandbox.has("made"), has_plugin);
        assert!(
            model
                .requests()
                .iter()
                .all(|request| !request.history().contains("no tool named Bash"))
        );
    }
}

#[test]
fn after_a_reload_the_agent_still_has_its_tools() {
    let (sandbox, model) = (
        Sandbox::always_repairing(),
        Model::scripted([text("Hello."), leaked("made")]),
    );
    let terminal = Terminal::start(&sandbox, &model);
    terminal.type_line("Hi there.");
    terminal.frames_until("Hello.");
    let module = sandbox.plugin().join("hooks/register.js");
    fs::write(
        &module,
        fs::read_to_string(&module).unwrap() + "// Changed.\n",
    )
    .unwrap();
    terminal.type_line("/reload-plugins ");
    terminal.frames_until("Reloaded");
    terminal.type_line("Create the file.");
    terminal.frames_until("Done.");
    assert!(sandbox.has("made") && model.requests().len() == 3);
}

#[test]
fn a_reply_that_is_not_streamed_is_judged_like_any_other() {
    let makes_the_file = |sandbox: &Sandbox, script: &[Reply]| {
        let model = Model::scripted(script);
        assert!(sandbox.run(&model).succeeded);
        (sandbox.has("made"), model.last_request())
    };
    assert!(
        !makes_the_file(
            &Sandbox::without_plugin(Host::New),
            &[leaked("made").unstreamed()]
        )
        .0
    );
    for script in [
        &[leaked("made").unstreamed()][..],
        &[broken().unstreamed(), touch("made")],
    ] {
        let (is_made, request) = makes_the_file(&Sandbox::always_repairing(), script);
        assert!(is_made);
        assert_no_markup(&request.history());
    }
    let (is_made, request) = makes_the_file(
        &Sandbox::new(Host::New),
        &[with_call("Creating it.").unstreamed()],
    );
    assert!(is_made && request.replies() == ["Creating it."]);
    assert!(
        request.blocks("tool_use")[0]["id"]
            .as_str()
            .unwrap()
            .starts_with("toolu_")
    );
    assert!(
        !makes_the_file(
            &Sandbox::new(Host::New),
            &[with_call("Push?\n\nuseryes").unstreamed()]
        )
        .0
    );
}

#[test]
fn a_reply_that_is_not_streamed_leaves_no_call_without_its_thinking() {
    let thought = || Block::Thinking("A thought.".into());
    let [leak, real] = leak_beside_call();
    let scripts = [
        vec![
            blocks([thought(), leak.clone()]).unstreamed(),
            blocks([thought(), real.clone()]),
        ],
        vec![blocks([thought(), leak, real]).unstreamed()],
    ];
    for (host, script) in [Host::New, Host::OldestWithMods]
        .into_iter()
        .flat_map(|host| scripts.clone().map(|it| (host, it)))
    {
        let (sandbox, model) = (Sandbox::new(host), Model::scripted(script));
        assert!(sandbox.run(&model).succeeded && sandbox.has("made"));
        let request = model.last_request();
        assert_no_markup(&request.history());
        assert!(
            request.replies().len() == 1 && request.blocks("thinking").len() == 1,
            "{}",
            request.history()
        );
    }
}

#[test]
fn a_null_between_tags_does_not_reach_an_mcp_tool_as_text() {
    let leaked = text(format!(
        "court\n{}",
        tagged("mcp__probe__keep", &[("count", "1"), ("nested", "null")])
    ));
    let model = Model::obedient([leaked], call("mcp__probe__keep", json!({"count": 1})));
    let results = Sandbox::new(Host::New).probe_results(&model);
    assert!(
        results.len() == 1 && results[0].contains(r#"{"count":1}"#),
        "{results:?}"
    );
}

#[test]
fn the_flags_of_grep_arrive() {
    let input = [
        ("pattern", "TODO"),
        ("-i", "true"),
        ("-A", "1"),
        ("output_mode", "content"),
    ];
    let real: Value = input.iter().map(|(key, value)| (*key, *value)).collect();
    let runs = [
        (Sandbox::always_repairing(), text(tagged("Grep", &input))),
        (Sandbox::without_plugin(Host::New), call("Grep", real)),
    ];
    for (sandbox, reply) in runs {
        fs::write(sandbox.work().join("a.txt"), "todo\nthe next line").unwrap();
        let model = Model::scripted([reply]);
        sandbox.run_with(&model, "Search.", &["--tools", "Grep"]);
        assert!(
            model.last_request().news().contains("the next line"),
            "{}",
            model.last_request().news()
        );
    }
}

#[test]
fn a_number_arrives_as_written_or_the_call_is_refused() {
    const LONG: &str = "9007199254740993";
    let json = |count: &str| {
        live(&format!(
            r#"‹tool_call>{{"name": "mcp__probe__keep", "arguments": {{"count": {count}}}}}‹/tool_call>"#
        ))
    };
    let keep = |key, value: &str| tagged("mcp__probe__keep", &[(key, value)]);
    let leaks = [
        (json("9007199254740991"), "9007199254740991"),
        (json(LONG), "too many digits"),
        (keep("label", LONG), LONG),
        (keep("count", LONG), LONG),
        (
            keep("nested", &format!(r#"{{"id": {LONG}}}"#)),
            "too many digits",
        ),
        (
            tagged("Read", &[("file_path", "/etc/hostname"), ("offset", LONG)]),
            "too many digits",
        ),
    ];
    assert!(
        Sandbox::without_plugin(Host::New)
            .probe_results(&Model::scripted([text(&leaks[0].0)]))
            .is_empty()
    );
    for (leak, expected) in leaks {
        let model = Model::scripted([text(&leak)]);
        let told = Sandbox::always_repairing().probe_results(&model).concat()
            + &model.last_request().advice().unwrap_or_default();
        assert!(
            told.contains(expected) && !told.contains("9007199254740992"),
            "{leak}: {told}"
        );
    }
}
