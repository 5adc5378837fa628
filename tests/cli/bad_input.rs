//! The hook fails open and says why; commands fail with status 3.

use serde_json::json;

use crate::binary::binary;
use crate::markup::leak;
use crate::user::{User, stop, with};

#[test]
fn what_cannot_be_judged_ends_the_turn_with_its_cause() {
    let whole = stop(&leak("make")).to_string();
    let inputs: [(Vec<u8>, &str); 7] = [
        (Vec::new(), "it is empty"),
        (whole[..whole.len() - 30].into(), "not valid JSON"),
        ((0..=255).cycle().take(70_000).collect(), "not valid JSON"),
        ("[".repeat(200_000).into(), "not a JSON object"),
        (r#"{"a":"#.repeat(200_000).into(), "not valid JSON"),
        (
            stop(&leak(&"x".repeat(8 << 20))).to_string().into(),
            "over 8 MiB",
        ),
        (
            r#"{"last_assistant_message": 7}"#.into(),
            "neither a message nor a transcript",
        ),
    ];
    for (input, cause) in inputs {
        let outcome = User::new().pipe(&["hook"], input);
        assert!(
            !outcome.blocks() && outcome.notice().contains(cause),
            "{cause}: {outcome:?}"
        );
    }
}

#[test]
fn a_leak_is_judged_beside_invalid_bytes_surrogates_and_odd_fields() {
    let payload = stop(&format!("AB\n\n{}", leak("make"))).to_string();
    let (head, tail) = payload.split_once("AB").unwrap();
    let deep = format!(
        r#"{{"extra": {}{}, {}"#,
        "[".repeat(100_000),
        "]".repeat(100_000),
        &payload[1..]
    );
    let odd_types = with(
        stop(&leak("make")),
        json!({"session_id": 5, "transcript_path": [], "agent_id": null}),
    );
    let inputs: [Vec<u8>; 5] = [
        [head.as_bytes(), b"\xff\xc0", tail.as_bytes()].concat(),
        format!(r"{head}\ud83d{tail}").into(),
        format!("\u{FEFF}{payload}\r\n").into(),
        deep.into(),
        odd_types.to_string().into(),
    ];
    for input in inputs {
        assert!(User::new().pipe(&["hook"], input).blocks());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn oversize_input_is_refused_without_being_held() {
    let user = User::new();
    let script = r#"head -c 400000000 /dev/zero | (ulimit -d 64000 && exec "$0" hook)"#;
    crate::user::Outcome::of(user.program("sh").args(["-c", script]).arg(binary()), "")
        .exits(0)
        .says("over 8 MiB");
}

#[test]
fn a_session_id_cannot_name_a_file() {
    let user = User::new();
    assert!(
        user.hook(&with(
            stop(&leak("make")),
            json!({"session_id": "../../x", "agent_id": "/y"})
        ))
        .blocks()
    );
    let files = user.files();
    assert!(
        files.len() == 1 && files[0].starts_with("toolcall-recover/streaks/"),
        "{files:?}"
    );
}

#[test]
fn usage_errors_exit_3() {
    let user = User::new();
    let misuses: [&[&str]; 7] = [
        &["nonsense"],
        &["hook", "--now"],
        &["check", "--jsno"],
        &["clean"],
        &["note", "--symptom", "alone"],
        &["learn"],
        &["learn", "--signature", "@@run("],
    ];
    for arguments in misuses {
        user.run(arguments).exits(3).says("error:");
    }
    user.note("  ").exits(3).says("it is empty");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let user = User::new();
    user.write("many.txt", format!("{}\n\n", leak("make")).repeat(2000));
    let mut child = user
        .program(binary())
        .args(["check", "many.txt"])
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
}
