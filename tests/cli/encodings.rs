//! No command damages or silently misreads a user's file.

use std::fs;

use serde_json::{Value, json};

use crate::markup::leak;
use crate::transcript::{FILE, SESSION, Transcript};
use crate::user::{LEARNED, NOTES, User, note};

const HISTORY: &str = "toolcall-recover/history.md";

fn shift_jis(text: &str) -> Vec<u8> {
    encoding_rs::SHIFT_JIS.encode(text).0.into()
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn pending_ids(user: &User) -> Vec<String> {
    let notes = user.run(&["notes", "--pending", "--json"]).exits(0).lines();
    notes
        .iter()
        .map(|note| note["id"].as_str().unwrap().into())
        .collect()
}

#[test]
fn a_file_in_shift_jis_is_refused_by_its_encoding_and_left_alone() {
    let (learned, entry) = (
        r#"{"version": 1, "advice": [{"id": "a", "text": "短く"}]}"#,
        "## 2026-01-02 メモ\n",
    );
    let uses: [(&str, &str, &[&str]); 11] = [
        (LEARNED, learned, &["learn", "--advice", "Be brief."]),
        (LEARNED, learned, &["learn", "--forget", "a"]),
        (LEARNED, learned, &["learn", "--list"]),
        (NOTES, entry, &["notes"]),
        (NOTES, entry, &["report"]),
        (NOTES, entry, &note("ours")),
        (HISTORY, entry, &["history"]),
        (HISTORY, entry, &["notes", "--pending"]),
        ("reply.txt", "確認します", &["check", "reply.txt"]),
        (
            "reply.txt",
            "確認 @@run(",
            &["learn", "--signature", "@@run(", "--example", "reply.txt"],
        ),
        (
            "cases.jsonl",
            r#"{"expect": "allow", "message": "確認"}"#,
            &["corpus", "cases.jsonl"],
        ),
    ];
    for (file, content, arguments) in uses {
        let user = User::new();
        let path = user.write(file, shift_jis(content));
        user.run(arguments)
            .exits(3)
            .says("it is not UTF-8; its encoding");
        assert_eq!(fs::read(path).unwrap(), shift_jis(content));
    }
}

#[test]
fn keys_of_the_users_own_stay_in_the_learned_file() {
    let user = User::new();
    let advice = json!([{"id": "a", "text": "短く", "by": "me"}]);
    user.write(
        LEARNED,
        json!({"version": 1, "memo": {"n": 1}, "advice": advice}).to_string(),
    );
    user.run(&["learn", "--advice", "Be brief."]).exits(0);
    let file: Value = serde_json::from_str(&user.read(LEARNED)).unwrap();
    assert_eq!(
        (&file["memo"], &file["advice"][0]),
        (&json!({"n": 1}), &advice[0])
    );
}

#[test]
fn notes_in_utf16_with_a_bom_work_like_utf8() {
    let (user, original) = (User::new(), utf16("\u{FEFF}## 2026-01-02 手書き\r\n"));
    let path = user.write(NOTES, &original);
    user.note("追記").exits(0);
    user.run(&["notes"]).exits(0).says("手書き").says("追記");
    assert!(fs::read(path).unwrap().starts_with(&original));
}

#[test]
fn any_space_after_the_marks_makes_a_heading() {
    let user = User::new();
    user.write(
        NOTES,
        "##\t2026-01-02 a\n\n##\u{3000}2026-01-03 b\n\n##\u{A0}2026-01-04 c\n",
    );
    assert_eq!(pending_ids(&user).len(), 3);
}

#[test]
fn entries_that_share_an_id_are_handled_one_by_one() {
    let user = User::new();
    user.write(
        NOTES,
        "## 2026-01-02 original\n- Id: abc\n\n## 2026-01-03 copy\n- Id: abc\n",
    );
    for id in pending_ids(&user) {
        user.run(&["notes", "--pending"]).says("copy");
        user.run(&["history", "--change", "c", "--why", "w", "--notes", &id])
            .exits(0);
    }
    assert!(pending_ids(&user).is_empty());
}

#[test]
fn a_reply_in_utf16_with_no_bom_is_refused() {
    User::new()
        .pipe(&["check"], utf16(&leak("make")))
        .exits(3)
        .says("NUL bytes");
}

#[test]
fn a_transcript_in_utf16_is_refused_with_the_cause() {
    for (bom, command) in [("\u{FEFF}", "scan"), ("", "scan"), ("\u{FEFF}", "clean")] {
        let user = User::new();
        user.write(
            FILE,
            utf16(&(bom.to_owned() + &Transcript::new().say(&leak("make")).text())),
        );
        user.run(&[command, FILE]).exits(3).says("may be UTF-16");
    }
}

#[test]
fn clean_copies_an_invalid_byte_as_it_is() {
    let user = User::new();
    let text = Transcript::new().prompt("a~b").say(&leak("make")).text();
    user.write(
        FILE,
        text.bytes()
            .map(|byte| if byte == b'~' { 0xFF } else { byte })
            .collect::<Vec<_>>(),
    );
    let printed = user.run(&["clean", SESSION]).exits(0).stdout;
    let copy =
        fs::read(user.path(&FILE.replace(SESSION, printed.split_whitespace().last().unwrap())))
            .unwrap();
    assert!(copy.windows(3).any(|bytes| bytes == b"a\xFFb"));
}
