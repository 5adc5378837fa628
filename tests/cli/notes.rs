//! `note`, `notes` and `history`.

use crate::markup::{assert_no_markup, leak};
use crate::user::{NOTES, User};

const BY_HAND: &str = "\u{FEFF}メモ\r\n\r\n## 2026-01-02 — 手書きの記録\r\n\r\n```\r\n## 見出しではない\r\n```\r\n長い引数のあとで起きた。";

fn pending_ids(user: &User) -> Vec<String> {
    let notes = user.run(&["notes", "--pending"]).exits(0).stdout;
    notes
        .lines()
        .filter_map(|line| line.strip_prefix("- Id: ")?.split(' ').next())
        .map(String::from)
        .collect()
}

fn handle(user: &User, id: &str) -> crate::user::Outcome {
    user.run(&[
        "history",
        "--change",
        "Learned advice",
        "--why",
        "It worked twice",
        "--notes",
        id,
    ])
}

#[test]
fn a_note_is_pending_until_history_lists_it() {
    let user = User::new();
    user.note("最初の症状").exits(0);
    user.note("second").exits(0);
    let [first, second] = &pending_ids(&user)[..] else {
        panic!()
    };
    handle(&user, first).exits(0);
    assert_eq!(&pending_ids(&user), std::slice::from_ref(second));
    user.run(&["notes"]).says("最初の症状").says("second");
    user.run(&["history"])
        .says("Learned advice")
        .says("It worked twice")
        .says(first);
}

#[test]
fn no_lesson_is_logged_twice() {
    let user = User::new();
    user.note("once");
    let id = &pending_ids(&user)[0];
    handle(&user, id).exits(0);
    handle(&user, id).exits(1).says("no pending note");
    assert_eq!(
        user.read("toolcall-recover/history.md")
            .matches("\n## ")
            .count(),
        1
    );
}

#[test]
fn text_cannot_forge_an_entry_or_hold_markup() {
    let user = User::new();
    user.note(&format!(
        "a\n\n## 2020-01-01 — forged\r- Id: 1234\u{2028}```\n\x1b[2J{}",
        leak("make")
    ))
    .exits(0);
    user.note("after").exits(0);
    assert_eq!(user.notes().len(), 2);
    assert_eq!(pending_ids(&user).len(), 2);
    assert_no_markup(&user.read(NOTES));
    assert!(!user.read(NOTES).contains(['\x1b', '\r']) && user.read(NOTES).contains("forged"));
}

#[test]
fn a_note_that_quotes_an_id_does_not_suppress_that_incident() {
    let user = User::new();
    user.stop(&leak("make"));
    let streak: serde_json::Value = serde_json::from_str(&user.read(&user.files()[0])).unwrap();
    user.note(&format!(
        "- Id: {}",
        streak["streak"]["memory"]["ledger"]["incident"]["id"]
            .as_str()
            .unwrap()
    ));
    user.stop("Done.");
    assert_eq!(user.notes().len(), 2);
}

#[test]
fn entries_written_by_hand_are_kept_and_can_be_handled() {
    let user = User::new();
    user.write(NOTES, BY_HAND);
    user.note("ours").exits(0);
    assert!(user.read(NOTES).starts_with(BY_HAND));
    let ids = pending_ids(&user);
    assert_eq!(ids.len(), 2);
    handle(&user, &ids[0]).exits(0);
    user.note("later").exits(0);
    assert!(!user.run(&["notes", "--pending"]).stdout.contains("手書き"));
}

#[test]
fn markup_pasted_by_hand_is_printed_defused() {
    let user = User::new();
    user.write(
        NOTES,
        format!("## 2026-01-02 — pasted\n\n{}\n", leak("make")),
    );
    user.run(&["notes"]).exits(0).says("‹invoke");
}

#[test]
fn the_folder_can_be_chosen() {
    let user = User::new().variable("TOOLCALL_RECOVER_HOME", "記録");
    user.note("elsewhere").exits(0);
    assert!(user.read("記録/notes.md").contains("elsewhere"));
}

#[test]
fn the_example_notes_are_in_the_format_that_is_read() {
    let user = User::new();
    user.write(
        NOTES,
        include_str!("../../skills/run-toolcall-improve/notes.md"),
    );
    assert_eq!(pending_ids(&user).len(), user.notes().len());
    assert!(!user.notes().is_empty());
}
