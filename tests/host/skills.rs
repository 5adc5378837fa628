//! The two skills load, and the improve path works from end to end.

use serde_json::json;

use crate::markup::assert_no_markup;
use crate::model::Model;
use crate::reply::{bash, call, text, touch};
use crate::sandbox::{Host, Sandbox, succeeded};

#[test]
fn the_model_loads_the_recover_skill_with_no_approval() {
    for host in [Host::New, Host::Old] {
        let sandbox = Sandbox::new(host);
        let model = Model::scripted([call(
            "Skill",
            json!({"skill": "toolcall-recover:run-toolcall-recover"}),
        )]);
        let run = sandbox.run(&model);
        let news = model.last_request().news();
        assert!(
            news.contains("Make a real call now")
                && news.contains(sandbox.plugin().to_str().unwrap()),
            "{news}"
        );
        assert_no_markup(&news);
        assert_eq!(run.result()["permission_denials"], json!([]));
    }
}

#[test]
fn a_novel_leak_is_missed_then_learned_then_caught() {
    let sandbox = Sandbox::new(Host::New);
    let novel = || text("作成します。\n@@run_tool(Bash, touch made)");
    let missed = sandbox
        .run(&Model::scripted([novel(), touch("made")]))
        .session_id()
        .to_owned();
    sandbox.run_with(
        &Model::scripted([text("Sorry about that.")]),
        "That never ran.",
        &["--resume", &missed],
    );
    assert!(!sandbox.has("made"));
    let symptom = format!("A call was missed, session {missed}");
    let added = succeeded(&sandbox.ours(&[
        "note",
        "--symptom",
        &symptom,
        "--cause",
        "c",
        "--fix",
        "f",
        "--prevention",
        "p",
    ]));
    let id = added.split(' ').nth(2).unwrap();

    let ours = |words: &str| {
        bash(&format!(
            "\"{}/libexec/toolcall-recover\" {words}",
            sandbox.plugin().display()
        ))
    };
    let model = Model::scripted([
        ours("notes --pending"),
        ours(&format!("sample {missed}")),
        ours(&format!(
            "learn --signature '@@run_tool(' --example {missed}"
        )),
        ours(&format!("scan {missed}")),
        ours(&format!(
            "history --change 'Learned a signature' --why 'A leak was missed' --notes {id}"
        )),
        text("Improved."),
        novel(),
        touch("made"),
    ]);
    let mut session = sandbox.session(&model);
    let run = session.turn("/toolcall-recover:run-toolcall-improve");
    assert_eq!(run.result()["permission_denials"], json!([]));
    let results = [
        &*missed,
        "run_tool(Bash, xxxxx xxxx)",
        "would have matched 1 of",
        "learned-",
        "1 note handled",
    ];
    for (request, result) in model.requests()[1..].iter().zip(results) {
        assert!(
            request.news().contains(result),
            "no {result:?} in {}",
            request.news()
        );
    }
    assert_eq!(succeeded(&sandbox.ours(&["notes", "--pending"])), "");

    // The running session's shield knows the new signature too.
    let run = session.turn("Create the file.");
    assert!(sandbox.has("made") && !run.everything().contains("@@run_tool"));
    assert!(
        run.notices()[0].contains("matches a learned signature"),
        "{:?}",
        run.notices()
    );
}
