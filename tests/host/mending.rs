//! A misspelt call runs where every name and value has one reading. Otherwise the model is told what is wrong.

use std::fs;

use serde_json::json;

use crate::markup::{live, tagged};
use crate::model::Model;
use crate::reply::{call, text};
use crate::sandbox::{Host, Sandbox};

/// In each, `NAME` is the tool and `@` the command.
const QWEN: &str =
    "‹tool_call>\n‹function=NAME>\n‹parameter=command>\n@\n‹/parameter>\n‹/function>\n‹/tool_call>";
const HERMES: &str =
    "‹tool_call>\n{\"name\": \"NAME\", \"arguments\": {\"command\": \"@\"}}\n‹/tool_call>";
const GLM: &str =
    "‹tool_call>NAME\n‹arg_key>command‹/arg_key>\n‹arg_value>@‹/arg_value>\n‹/tool_call>";
const DEEPSEEK: &str = "‹｜tool▁calls▁begin｜>‹｜tool▁call▁begin｜>NAME‹｜tool▁sep｜>{\"command\": \"@\"}‹｜tool▁call▁end｜>‹｜tool▁calls▁end｜>";
const DSML: &str = "‹｜DSML｜tool_calls>\n‹｜DSML｜invoke name=\"NAME\">\n\
    ‹｜DSML｜parameter name=\"command\" string=\"true\">@‹/｜DSML｜parameter>\n‹/｜DSML｜invoke>\n‹/｜DSML｜tool_calls>";
const KIMI: &str = "‹|tool_calls_section_begin|>‹|tool_call_begin|>functions.NAME:0‹|tool_call_argument_begin|>\
    {\"command\": \"@\"}‹|tool_call_end|>‹|tool_calls_section_end|>";
const GPT_OSS: &str = "‹|channel|>commentary to=functions.NAME ‹|constrain|>json‹|message|>{\"command\": \"@\"}‹|call|>";

fn written(form: &str, command: &str) -> String {
    live(&form.replace("NAME", "Bash").replace('@', command))
}

/// `form` with each of the defects that are mended.
fn misspellings(form: &str, end_of_turn: &str) -> Vec<String> {
    let (before_closer, closer) = form.split_at(form.rfind('‹').unwrap());
    let (before_closers, _) = before_closer.split_at(before_closer.rfind('‹').unwrap());
    let has_two_closers = before_closers.contains("@\n‹/p")
        || before_closers.contains("@‹/")
        || before_closers.contains('}');
    let special = regex_lite::Regex::new(r"‹[|｜][\w▁]+[|｜]>|｜DSML｜").unwrap();
    let prefixed = if form.contains("functions.") {
        "BASH"
    } else {
        "functions.Bash"
    };
    vec![
        format!("Next.\n\n{form}{end_of_turn}"),
        format!("Next.\n\n{form}\n{closer}"),
        format!("Next.\n\n{before_closer}"),
        format!(
            "Next.\n\n{}",
            if has_two_closers {
                before_closers
            } else {
                before_closer
            }
        ),
        format!("Next.\n\n{}", form.split_once('>').unwrap().1.trim_start()),
        format!("Next.\n\n{}", form.replace("NAME", "bash")),
        format!("Next.\n\n{}", form.replace("NAME", prefixed)),
        special.replace_all(form, "").into(),
    ]
}

#[test]
fn a_job_of_24_misspelt_calls_needs_no_further_request() {
    let forms = [
        (QWEN, "‹|im_end|>"),
        (HERMES, "\n‹|im_end|>"),
        (GLM, "‹|observation|>"),
        (DEEPSEEK, "‹｜end▁of▁sentence｜>"),
        (DSML, "‹｜end▁of▁sentence｜>"),
        (KIMI, "‹|im_end|>"),
        (GPT_OSS, "‹|return|>"),
    ];
    for (form, end_of_turn) in forms {
        let steps = misspellings(form, end_of_turn)
            .into_iter()
            .cycle()
            .take(24)
            .zip(0..);
        let script: Vec<_> = steps
            .map(|(form, step)| text(written(&form, &format!("touch {step}"))).cut_at_random(step))
            .collect();
        let control = Sandbox::without_plugin(Host::New);
        control.run(&Model::scripted(script.clone()));
        assert!(!control.has("0"), "the test cannot fail");
        let (sandbox, model) = (Sandbox::always_repairing(), Model::scripted(script));
        assert!(
            sandbox.run(&model).succeeded && sandbox.ours(&["report"]).status.success(),
            "{form}"
        );
        assert_eq!(
            (0..24).find(|step| !sandbox.has(&step.to_string())),
            None,
            "{form}"
        );
        let kept = model.last_request().replies();
        assert!(
            model.requests().len() == 25 && kept.iter().all(|it| ["Next.", ""].contains(&&**it)),
            "{kept:?}"
        );
    }
}

/// The advice about `form`, or nothing if it ran.
fn refusal(form: &str) -> Option<String> {
    let (sandbox, model) = (
        Sandbox::always_repairing(),
        Model::scripted([text(written(form, "touch made"))]),
    );
    sandbox.run(&model);
    assert_ne!(
        sandbox.has("made"),
        model.last_request().advice().is_some(),
        "{form}"
    );
    model.last_request().advice()
}

#[test]
fn each_mended_defect_runs_and_its_neighbour_is_named() {
    let object = "‹tools>\n{'name': 'NAME', 'arguments': {'command': '@'}}\n‹/tools>";
    let schema = r#""parameters": {"type": "object", "properties": {}}}"#;
    let rows = [
        (
            format!("{QWEN}‹|im_end|>"),
            format!("{QWEN}\nThat will do it."),
            "text after it",
        ),
        (
            QWEN.replace("\n‹/function>\n‹/tool_call>", ""),
            QWEN.replace("‹/parameter>\n", ""),
            "cut off",
        ),
        (
            HERMES.replace("‹tool_call>\n", ""),
            HERMES.replace("@\"", "@"),
            "invalid JSON",
        ),
        (
            GLM.replace("NAME", "bash"),
            GLM.replace("NAME", "run_shell"),
            "no tool named run_shell; the nearest are Bash",
        ),
        (
            "NAME{\"command\": \"@\"}".into(),
            "call:NAME{command:@}".into(),
            "did not run",
        ),
        (
            DSML.replace("｜DSML｜", ""),
            QWEN.replace('@', "@‹/parameter>"),
            "no single reading",
        ),
        (
            format!("Next.\n{object}"),
            HERMES.replace(r#""arguments": {"command": "@"}}"#, schema),
            "a tool's definition",
        ),
    ];
    for (mended, refused, defect) in rows {
        assert_eq!(refusal(&mended), None);
        assert!(
            refusal(&refused).is_some_and(|advice| advice.contains(defect)),
            "{refused}"
        );
    }
}

#[test]
fn a_mended_call_does_not_run_in_a_reply_that_ran_out_of_tokens() {
    let sandbox = Sandbox::always_repairing();
    sandbox.run(&Model::scripted([text(written(
        &QWEN.replace("\n‹/tool_call>", ""),
        "touch made",
    ))
    .out_of_tokens()]));
    assert!(!sandbox.has("made"));
}

#[test]
fn an_alias_of_the_hosts_runs_as_its_tool() {
    let brief = [
        ("description", "Work"),
        ("prompt", crate::model::SUBAGENT_PROMPT),
        ("run_in_background", "false"),
    ];
    let real = call("Task", brief.iter().copied().collect());
    for (sandbox, reply) in [
        (Sandbox::without_plugin(Host::New), real),
        (Sandbox::always_repairing(), text(tagged("task", &brief))),
    ] {
        let model = Model::scripted([reply]);
        sandbox.run(&model);
        assert!(model.requests()[1].is_subagent());
    }
}

fn qwen(tool: &str, arguments: &[(&str, &str)]) -> String {
    let argument =
        |(key, value): &(&str, &str)| format!("‹parameter={key}>\n{value}\n‹/parameter>\n");
    live(&format!(
        "‹function={tool}>\n{}‹/function>",
        arguments.iter().map(argument).collect::<String>()
    ))
}

#[test]
fn pythons_words_are_mended_only_where_the_tool_takes_no_text() {
    let sandbox = Sandbox::always_repairing();
    let path = sandbox.work().join("a.txt");
    fs::write(&path, "None None").unwrap();
    let file = ("file_path", path.to_str().unwrap());
    let script = [
        text(qwen("Read", &[file, ("limit", "None")])),
        text(qwen(
            "Edit",
            &[
                file,
                ("old_string", "None"),
                ("new_string", "True"),
                ("replace_all", "True"),
            ],
        )),
    ];
    sandbox.run_with(
        &Model::scripted(script),
        "Edit it.",
        &["--permission-mode", "acceptEdits"],
    );
    assert_eq!(fs::read_to_string(path).unwrap(), "True True");

    let model = Model::scripted([text(qwen(
        "mcp__probe__keep",
        &[("flag", "False"), ("label", "False")],
    ))]);
    let received = Sandbox::always_repairing().probe_results(&model).remove(0);
    assert!(
        received.contains(&json!({"flag": false, "label": "False"}).to_string()),
        "{received}"
    );
}

#[test]
fn a_wrong_argument_name_gets_the_hosts_own_error() {
    let model = Model::scripted([text(qwen("Read", &[("path", "/etc/hostname")]))]);
    Sandbox::always_repairing().run(&model);
    assert!(
        model
            .last_request()
            .news()
            .contains("`file_path` is missing")
            && model.requests().len() == 2
    );
}
