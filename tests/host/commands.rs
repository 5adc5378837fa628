//! The slash commands run the binary with no approval and no help from the model.

use crate::markup::assert_no_markup;
use crate::model::Model;
use crate::reply::leaked;
use crate::sandbox::{Host, Sandbox};

#[test]
fn doctor_scan_and_clean() {
    for (host, version) in [(Host::New, "2.1.358 lacks nothing"), (Host::Old, "no shield")] {
        let (sandbox, model) = (Sandbox::unshielded(host), Model::scripted([leaked("made")]));
        let mut session = sandbox.session(&model);
        let id = session.turn("Create the file.").session_id().to_owned();
        let commands = [
            ("doctor".into(), "ok    leak: blocked"),
            ("doctor".into(), version),
            ("scan".into(), "NO REAL CALL FOLLOWED"),
            (format!("clean {id} --dry-run"), "Would remove 1 leak"),
            ("clean".into(), "claude --resume"),
        ];
        for (command, output) in commands {
            let run = session.turn(&format!("/toolcall-recover:{command}"));
            let news = model.last_request().news();
            assert!(news.contains(output), "{command} on {host:?}: {news}\n{}", run.everything());
            assert_no_markup(&news);
        }
    }
}

#[test]
fn an_argument_cannot_run_another_program() {
    let sandbox = Sandbox::new(Host::New);
    let mut session = sandbox.session(&Model::scripted([]));
    session.turn("/toolcall-recover:scan x; mkdir made");
    session.turn("/toolcall-recover:clean $(mkdir made)");
    assert!(!sandbox.has("made"));
}
