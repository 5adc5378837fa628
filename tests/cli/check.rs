//! `check` on files as people save them. Its exact output is in `tests/snapshots`.

use crate::markup::leak;
use crate::user::User;

#[test]
fn a_bom_crlf_or_utf16_changes_nothing() {
    let user = User::new();
    let reply = format!("設定を読みます。\n\n{}\n", leak("make"));
    let utf16: Vec<u8> = format!("\u{FEFF}{reply}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let variants = [
        format!("\u{FEFF}{reply}").into_bytes(),
        reply.replace('\n', "\r\n").into_bytes(),
        utf16,
    ];
    for arguments in [&["check"][..], &["check", "--json"]] {
        let plain = user.pipe(arguments, &reply).exits(1).stdout;
        for variant in &variants {
            assert_eq!(user.pipe(arguments, variant).exits(1).stdout, plain);
        }
    }
}

#[test]
fn an_unreadable_file_is_named_and_the_rest_are_judged() {
    let user = User::new();
    user.write("返信.txt", leak("make"));
    user.run(&["check", "absent.txt", "返信.txt"])
        .exits(3)
        .says("absent.txt")
        .says("返信.txt:1:1");
}

#[test]
fn colour_can_be_forced_and_no_color_wins() {
    let forced = User::new().variable("CLICOLOR_FORCE", "1");
    assert!(forced.pipe(&["check"], "court").stdout.contains('\x1b'));
    assert!(
        !forced
            .variable("NO_COLOR", "1")
            .pipe(&["check"], "court")
            .stdout
            .contains('\x1b')
    );
}
