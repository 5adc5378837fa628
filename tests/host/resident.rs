//! The process that the mod keeps between questions.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use crate::markup::leak;
use crate::model::Model;
use crate::reply::{leaked, tagged, text};
use crate::sandbox::{Host, Sandbox};

/// The ids of the processes that were started to be kept, by the log of `count_starts`.
fn residents(log: &Path) -> Vec<String> {
    let starts = fs::read_to_string(log).unwrap();
    starts.lines().filter_map(|line| line.strip_suffix(" shield --lines")).map(String::from).collect()
}

fn signal(name: &str, process: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {process}")]).status().unwrap().success());
}

/// A process that has ended and that nobody has waited for has no program any more.
fn wait_until_gone(process: &str) {
    let is_gone = |_| {
        thread::sleep(Duration::from_millis(100));
        fs::read_link(format!("/proc/{process}/exe")).is_err()
    };
    assert!((0..300).any(is_gone), "process {process} still runs");
}

#[test]
fn repairs_share_one_process_where_the_host_can_keep_one_and_a_copy_is_still_refused() {
    // The oldest host needs one for each Read, and more for the first repair's facts and the last one's note.
    for (host, starts_after_the_signs) in [(Host::New, 1), (Host::OldestWithMods, 6)] {
        let sandbox = Sandbox::new(host);
        let log = sandbox.count_starts();
        let read = |name: &str| tagged("Read", &[("file_path", sandbox.work().join(name).to_str().unwrap())]);
        let names = ["first.txt", "second.txt", "third.txt", "fourth.txt"];
        names.iter().for_each(|name| fs::write(sandbox.work().join(name), read("copied.txt")).unwrap());
        let results = |sandbox: &Sandbox| {
            let model = Model::scripted(names.map(|name| text(read(name))));
            sandbox.run(&model);
            model.last_request().blocks("tool_result").len()
        };
        assert_eq!([results(&Sandbox::without_plugin(host)), results(&sandbox)], [0, names.len()]);
        assert_eq!(fs::read_to_string(&log).unwrap().matches("shield").count(), 1 + starts_after_the_signs, "{host:?}");
        residents(&log).iter().for_each(|process| wait_until_gone(process));

        let model = Model::scripted([text(read("first.txt")), text(read("copied.txt"))]);
        sandbox.run(&model);
        assert!(model.last_request().blocks("tool_result").len() == 1 && model.last_request().advice().is_some());
    }
}

#[test]
fn a_process_that_is_killed_between_questions_costs_no_repair_and_no_note() {
    let sandbox = Sandbox::always_repairing();
    let log = sandbox.count_starts();
    let model = Model::scripted([leaked("first"), text("Done."), leaked("second")]);
    let mut session = sandbox.session(&model);
    session.turn("Create the file.");
    signal("KILL", &residents(&log)[0]);
    let run = session.turn("And the other.");
    drop(session);
    assert!(sandbox.has("second") && run.notices().len() == 1, "{run:?}");
    assert!(sandbox.notes()[0].contains("repaired ×2"), "{:?}", sandbox.notes());
}

#[test]
fn a_process_that_hangs_after_an_interrupt_is_ended_and_its_reply_is_not_run() {
    let sandbox = Sandbox::always_repairing();
    let log = sandbox.count_starts();
    let slow = text(leak(&"x".repeat(20_000))).paced(20);
    let model =
        Model::scripted([slow, leaked("first"), text("Done."), leaked("second"), text("Done."), leaked("third")]);
    let mut session = sandbox.session(&model);
    session.prompt("Create the file.");
    while model.events_sent() < 100 {
        thread::sleep(Duration::from_millis(20));
    }
    session.interrupt();
    session.turn("Go on.");
    let hung = residents(&log).pop().unwrap();
    signal("STOP", &hung);
    let run = session.turn("And the next.");
    assert!(run.everything().contains("no answer in 3000 ms"), "{run:?}");
    assert!(run.pieces().concat().contains(&leak("touch second")));
    wait_until_gone(&hung);
    session.turn("And the last.");
    assert_eq!(["first", "second", "third"].map(|file| sandbox.has(file)), [true, false, true]);
}
