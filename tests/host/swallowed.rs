//! A real call in which one value has swallowed the arguments after it.

use std::fs;

use serde_json::json;
use walkdir::WalkDir;

use crate::binary::ROOT;
use crate::markup::live;
use crate::model::Model;
use crate::reply::{Block, blocks, call, text, touch};
use crate::sandbox::{Host, Sandbox};

const MAY_EDIT: [&str; 2] = ["--permission-mode", "acceptEdits"];

#[test]
fn an_mcp_call_is_refused_once_and_recorded() {
    let damaged = call(
        "mcp__probe__keep",
        json!({"label": live("The text.‹/label>\n‹parameter name=\"count\">2")}),
    );
    let right = call(
        "mcp__probe__keep",
        json!({"label": "The text.", "count": 2}),
    );
    let control = Sandbox::without_plugin(Host::New);
    assert!(
        control.probe_results(&Model::scripted([damaged.clone()]))[0].contains("The text."),
        "the test cannot fail"
    );
    assert!(
        String::from_utf8(control.ours(&["scan"]).stdout)
            .unwrap()
            .contains("swallowed")
    );
    for host in [Host::New, Host::OldestWithMods] {
        for (second, outcome) in [
            (right.clone(), "retried"),
            (damaged.clone(), "example"),
            (text("Done."), "dropped"),
        ] {
            let sandbox = Sandbox::new(host);
            let results = sandbox.probe_results(&Model::scripted([damaged.clone(), second]));
            assert!(
                results[0].contains("The value of `label` holds")
                    && !results[0].contains("The text."),
                "{results:?}"
            );
            assert!(
                results[1..]
                    .iter()
                    .all(|result| result.contains("The text.")),
                "{results:?}"
            );
            assert!(
                sandbox.outcomes() == [outcome]
                    && sandbox.notes()[0].contains("signature swallowed"),
                "{outcome}"
            );
        }
    }
}

#[test]
fn a_built_in_call_is_refused_too() {
    for (sandbox, is_written) in [
        (Sandbox::without_plugin(Host::New), true),
        (Sandbox::new(Host::New), false),
    ] {
        let input = json!({"file_path": sandbox.work().join("made"), "content": live("Hello.‹/content>\n‹/invoke>")});
        sandbox.run_with(
            &Model::scripted([call("Write", input)]),
            "Write it.",
            &MAY_EDIT,
        );
        assert_eq!(sandbox.has("made"), is_written);
    }
}

#[test]
fn a_healthy_call_starts_no_process() {
    let sandbox = Sandbox::new(Host::New);
    let log = sandbox.count_starts();
    let page = call(
        "Write",
        json!({"file_path": sandbox.work().join("a.html"), "content": live("‹p>a ‹ b‹/p>")}),
    );
    sandbox.run_with(
        &Model::scripted([page, touch("made")]),
        "Write it.",
        &MAY_EDIT,
    );
    assert!(sandbox.has("made") && sandbox.has("a.html"));
    assert_eq!(
        fs::read_to_string(log).unwrap().matches("shield").count(),
        1,
        "one start, for the signatures"
    );
}

#[test]
fn this_projects_own_files_are_written_by_the_second_try() {
    let folders = ["docs", "src/markup", "src/detect", "tests/snapshots"]
        .map(|folder| WalkDir::new(format!("{ROOT}/{folder}")));
    let files = folders
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|file| fs::read_to_string(file.path()).ok());
    let contents: Vec<_> = files
        .map(|content| live(&content))
        .filter(|content| content.contains("parameter"))
        .collect();
    let sandbox = Sandbox::new(Host::New);
    let write = |(number, content)| {
        call(
            "Write",
            json!({"file_path": sandbox.work().join(format!("{number}")), "content": content}),
        )
    };
    let script: Vec<_> = contents
        .iter()
        .enumerate()
        .map(write)
        .flat_map(|call| [call.clone(), call])
        .collect();
    sandbox.run_with(&Model::scripted(script), "Write them.", &MAY_EDIT);
    assert!(
        contents.len() > 10 && (0..contents.len()).all(|number| sandbox.has(&number.to_string()))
    );
    assert!(
        sandbox.ours(&["report"]).status.success(),
        "{:?}",
        sandbox.notes()
    );
}

#[test]
fn the_later_calls_of_a_reply_are_refused_with_it() {
    for (sandbox, is_copied) in [
        (Sandbox::without_plugin(Host::New), true),
        (Sandbox::new(Host::New), false),
    ] {
        fs::write(sandbox.work().join("old"), "The old content.").unwrap();
        let write = json!({"file_path": sandbox.work().join("new"), "content": live("Hello.‹/content>\n‹/invoke>")});
        let reply = [
            Block::Call("Write".into(), write),
            Block::Call("Bash".into(), json!({"command": "cp old copy"})),
        ];
        sandbox.run_with(
            &Model::scripted([blocks(reply), touch("made")]),
            "Write it.",
            &MAY_EDIT,
        );
        assert!(sandbox.has("copy") == is_copied && sandbox.has("made"));
    }
}

#[test]
fn a_closing_tag_can_be_searched_for_and_edited() {
    let sandbox = Sandbox::new(Host::New);
    let path = sandbox.work().join("a.xml");
    fs::write(&path, live("‹parameter name=\"limit\">30‹/parameter>")).unwrap();
    let model = Model::scripted([
        call("Grep", json!({"pattern": live("30‹/parameter>")})),
        call("Read", json!({"file_path": path})),
        call(
            "Edit",
            json!({"file_path": path, "old_string": live("30‹/parameter>"), "new_string": live("60‹/parameter>")}),
        ),
    ]);
    sandbox.run_with(
        &model,
        "Raise it.",
        &[&MAY_EDIT[..], &["--tools", "Grep,Read,Edit"]].concat(),
    );
    assert!(fs::read_to_string(path).unwrap().contains("60") && sandbox.notes().is_empty());
    assert!(
        !model
            .last_request()
            .history()
            .contains("[toolcall-recover]")
    );
}

#[test]
fn a_write_that_ends_in_the_next_call_or_in_deepseeks_closers_is_refused_once() {
    let ends = [
        "‹function_calls>\n‹invoke name=\"mcp__db__query\">\n‹parameter name=\"sql\">select 1",
        "‹/｜DSML｜ parameter>\n‹/｜DSML｜ invoke>",
    ];
    for end in ends {
        for times in [1, 2] {
            let sandbox = Sandbox::new(Host::New);
            let input = json!({"file_path": sandbox.work().join("n.md"), "content": live(&format!("# Review\n\n{end}"))});
            sandbox.run_with(
                &Model::scripted(vec![call("Write", input); times]),
                "Write it.",
                &MAY_EDIT,
            );
            assert_eq!(sandbox.has("n.md"), times == 2, "{end}");
        }
    }
}
