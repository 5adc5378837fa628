//! Past its size limit an input is refused, before it can exhaust the memory.

use crate::binary::binary;
use crate::markup::leak;
use crate::transcript::{FILE, Transcript};
use crate::user::{Outcome, User};

fn under_memory_cap(reply: &str) -> [Outcome; 3] {
    let user = User::new();
    user.write("reply.txt", reply);
    user.write(
        FILE,
        Transcript::new()
            .say("@")
            .text()
            .replace("\"@\"", &serde_json::json!(reply).to_string()),
    );
    [["check", "reply.txt"], ["scan", FILE], ["clean", FILE]].map(|arguments| {
        let script = r#"ulimit -v 1000000 && exec "$0" "$@""#;
        Outcome::of(
            user.program("sh")
                .args(["-c", script])
                .arg(binary())
                .args(arguments),
            "",
        )
    })
}

#[test]
fn oversize_input_is_refused_with_its_limit() {
    for outcome in under_memory_cap(&("` ".repeat(33 << 20) + &leak("make"))) {
        outcome.exits(3).says("over 64 MiB");
    }
}
