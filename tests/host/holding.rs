//! What the user sees while text is held back, and what an interruption leaves of it.

use std::thread;
use std::time::Duration;

use crate::markup::{assert_no_markup, tagged};
use crate::model::Model;
use crate::reply::{Reply, broken, leaked, text};
use crate::sandbox::{Host, Sandbox, succeeded};
use crate::terminal::Terminal;

const PROSE: &str = "Now I will write the long file:";

fn long_write() -> String {
    let content: String = (0..4000).map(|number| format!("{number} ")).collect();
    tagged("Write", &[("file_path", "long.txt"), ("content", &content)])
}

fn long_leak() -> Reply {
    text(format!("{PROSE}\n\ncourt\n{}", long_write())).paced(20)
}

/// Interrupts the last of `script` while it arrives, and gives the replies of the next request.
fn interrupted(sandbox: &Sandbox, script: Vec<Reply>) -> Vec<String> {
    let (requests, model) = (script.len(), Model::scripted(script));
    let mut session = sandbox.session(&model);
    session.prompt("Write it.");
    while model.requests().len() < requests {
        thread::sleep(Duration::from_millis(20));
    }
    thread::sleep(Duration::from_secs(3));
    session.interrupt();
    assert!(session.turn("Go on.").succeeded);
    model.last_request().replies()
}

#[test]
fn in_a_terminal_the_prose_and_a_line_show_and_esc_shows_no_markup() {
    let (sandbox, model) = (Sandbox::new(Host::New), Model::scripted([long_leak()]));
    let terminal = Terminal::start(&sandbox, &model);
    terminal.type_line("Write it.");
    terminal.frames_until(PROSE);
    terminal.frames_until("characters until the reply is checked");
    terminal.press("Escape");
    terminal.frames_until("/toolcall-recover:show");
    terminal.type_line("Go on.");
    assert!(
        !terminal
            .frames_until("Done.")
            .pop()
            .unwrap()
            .contains("holding back")
    );
    assert_no_markup(&(terminal.output() + &model.last_request().history()));
}

#[test]
fn an_interrupted_leak_stays_out_of_the_history_and_can_be_read() {
    assert!(
        interrupted(&Sandbox::without_plugin(Host::New), vec![long_leak()])[0].contains("long.txt")
    );
    for (host, earlier) in [
        (Host::New, vec![]),
        (Host::New, vec![broken()]),
        (Host::OldestWithMods, vec![]),
    ] {
        let sandbox = Sandbox::new(host);
        assert_eq!(
            interrupted(&sandbox, [earlier, vec![long_leak()]].concat())[0].trim_end(),
            PROSE
        );
        assert!(
            succeeded(&sandbox.ours(&["show"])).contains("long.txt")
                && sandbox.outcomes() == ["unsure"]
        );
    }
}

#[test]
fn an_interruption_after_a_repair_has_run_leaves_it_repaired() {
    let sandbox = Sandbox::new(Host::New);
    interrupted(
        &sandbox,
        vec![
            leaked("made"),
            text("Thinking it over, and then some more.").paced(2000),
        ],
    );
    assert!(sandbox.has("made") && sandbox.outcomes() == ["repaired"]);
}

#[test]
fn interrupted_text_that_is_healthy_is_released() {
    let example = text(format!("It looks like this.\n\n```\n{}\n```", long_write())).paced(20);
    for (earlier, outcomes) in [(vec![], &[][..]), (vec![broken()], &["unsure"])] {
        let sandbox = Sandbox::new(Host::New);
        assert!(
            interrupted(&sandbox, [earlier, vec![example.clone()]].concat())[0]
                .contains("long.txt")
        );
        assert_eq!(sandbox.outcomes(), outcomes);
    }
}
