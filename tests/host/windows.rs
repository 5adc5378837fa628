//! The real Windows host under Wine, with the committed `.exe`. Run these with `scripts/test-emulated windows`.

use serde_json::json;

use crate::markup::assert_no_markup;
use crate::model::Model;
use crate::reply::{Reply, call, leaked};
use crate::sandbox::{Host, Sandbox};

const FILE: &str = "作成.txt";

/// Wine has no shell for the Bash tool, so the call that must run is a Write.
fn run(sandbox: &Sandbox, leaks: Vec<Reply>) -> Model {
    let path = format!("Z:{}", sandbox.work().join(FILE).display()).replace('/', "\\");
    let model = Model::scripted([leaks, vec![call("Write", json!({"file_path": path, "content": "ok"}))]].concat());
    let run = sandbox.run_with(&model, "ファイルを作成してください。", &["--permission-mode", "acceptEdits"]);
    assert!(run.succeeded && run.init()["cwd"].as_str().unwrap().starts_with("Z:\\"), "{run:?}");
    model
}

#[test]
#[ignore = "needs Wine"]
fn the_stop_hook_rescues_a_turn_that_is_lost_without_it() {
    let without = Sandbox::without_plugin(Host::Windows);
    run(&without, vec![leaked("made")]);
    assert!(!without.has(FILE));
    let sandbox = Sandbox::unshielded(Host::Windows);
    run(&sandbox, vec![leaked("made")]);
    assert!(sandbox.has(FILE) && sandbox.notes().len() == 1);
}

#[test]
#[ignore = "needs Wine"]
fn the_shield_rescues_four_malformed_replies() {
    let sandbox = Sandbox::new(Host::Windows);
    let model = run(&sandbox, vec![leaked("made").malformed(); 4]);
    assert!(sandbox.has(FILE) && sandbox.notes().len() == 1);
    assert_no_markup(&model.last_request().history());
}
