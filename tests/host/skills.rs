//! The two skills load, and the improve path works from end to end.

use std::fs;

use serde_json::json;

use crate::markup::assert_no_markup;
use crate::model::Model;
use crate::reply::{bash, call, delegate, text, touch};
use crate::sandbox::{Host, Sandbox, succeeded};

#[test]
fn the_model_loads_the_recover_skill_with_no_approval() {
    for host in [Host::New, Host::Old] {
        let sandbox = Sandbox::new(host);
        let model = Model::scripted([call("Skill", json!({"skill": "toolcall-recover:run-toolcall-recover"}))]);
        let run = sandbox.run(&model);
        let news = model.last_request().news();
        assert!(news.contains("Make a real call now") && news.contains(sandbox.plugin().to_str().unwrap()), "{news}");
        assert_no_markup(&news);
        assert_eq!(run.result()["permission_denials"], json!([]));
    }
}

#[test]
fn a_novel_leak_is_missed_then_learned_then_blocked() {
    let sandbox = Sandbox::new(Host::New);
    let novel = || text("作成します。\n@@run_tool(Bash, touch made)");
    let transcript = {
        let run = sandbox.run(&Model::scripted([novel(), touch("made")]));
        assert!(!sandbox.has("made"));
        let project = fs::read_dir(sandbox.config().join("projects")).unwrap().next().unwrap().unwrap().path();
        project.join(format!("{}.jsonl", run.session_id()))
    };
    let note = ["note", "--symptom", "@@run_tool( was missed", "--cause", "c", "--fix", "f", "--prevention", "p"];
    let added = succeeded(&sandbox.ours(&note));
    let id = added.split(' ').nth(2).unwrap();

    let ours = |words: &str| bash(&format!("\"{}/libexec/toolcall-recover\" {words}", sandbox.plugin().display()));
    let main = [
        ours("notes --pending"),
        ours("scan"),
        delegate("Teach it."),
        ours("learn --list"),
        ours(&format!("history --change 'Learned a signature' --why 'A leak was missed' --notes {id}")),
        text("Improved."),
        novel(),
        touch("made"),
    ];
    let model = Model::with_subagent(
        main,
        [ours(&format!("learn --signature '@@run_tool(' --example '{}'", transcript.display()))],
    );
    let mut session = sandbox.session(&model);
    let run = session.turn("/toolcall-recover:run-toolcall-improve");
    assert_eq!(run.result()["permission_denials"], json!([]));
    assert!(model.requests()[1].news().contains("was missed") && run.everything().contains("would have blocked 1 of"));
    assert_eq!(succeeded(&sandbox.ours(&["notes", "--pending"])), "");

    // The running session's shield knows the new signature too.
    let run = session.turn("Create the file.");
    assert!(sandbox.has("made") && !run.everything().contains("@@run_tool"));
}
