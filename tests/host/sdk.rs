//! The plugin under Anthropic's Agent SDK, and its stream as Anthropic's own client reads it.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Output;

use serde_json::{Value, json};

use crate::binary::ROOT;
use crate::markup::{leak, tagged};
use crate::model::Model;
use crate::reply::{Block, blocks, broken, leaked, text, touch};
use crate::sandbox::{Host, Sandbox, required, succeeded};

/// Prints the message that `MessageStream` makes of the events in `events.jsonl`.
const READ_STREAM: &str = r#"
    import { MessageStream } from "@anthropic-ai/sdk/lib/MessageStream";
    import { readFileSync } from "node:fs";
    const stream = MessageStream.fromReadableStream(new Blob([readFileSync("events.jsonl")]).stream());
    console.log(JSON.stringify((await stream.finalMessage()).content));"#;

fn node(sandbox: &Sandbox, model: &Model, source: &str) -> Output {
    symlink(required("SDK_MODULES"), sandbox.path("node_modules")).unwrap();
    fs::write(sandbox.path("main.mjs"), source).unwrap();
    let mut node = sandbox.isolated(required("NODE"));
    node.arg(sandbox.path("main.mjs"))
        .env("ANTHROPIC_BASE_URL", &model.url)
        .env("PLUGIN", sandbox.plugin());
    node.output().unwrap()
}

#[test]
fn the_documented_example_is_rescued_and_fails_on_a_lost_turn() {
    let page = fs::read_to_string(format!("{ROOT}/docs/unattended.md")).unwrap();
    let example = page
        .split("```js\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let control = example.replace("plugins:", "unused:");
    let runs = [
        (&*control, vec![leaked("made")], [true, false]),
        (example, vec![leaked("made")], [true, true]),
        (example, vec![broken(), touch("made")], [true, true]),
        (example, vec![broken(); 9], [false, false]),
    ];
    for (source, script, expected) in runs {
        let sandbox = Sandbox::new(Host::New);
        let output = node(&sandbox, &Model::scripted(script), source);
        assert_eq!(
            [output.status.success(), sandbox.has("made")],
            expected,
            "{output:?}"
        );
    }
}

#[test]
fn a_repaired_call_streams_as_a_real_one_does() {
    let thought = || Block::Thinking("A thought.".into());
    let two_calls = format!(
        "{}\n{}",
        leak("touch other"),
        tagged("Bash", &[("command", "touch made")])
    );
    let replies = [
        leaked("made"),
        leaked("made").unstreamed(),
        text(leak("touch made")),
        text(two_calls),
        blocks([thought(), Block::Text(leak("touch made")), thought()]),
        blocks([Block::Thinking(leak("touch made"))]),
    ];
    for (position, reply) in replies.into_iter().enumerate() {
        let (sandbox, model) = (Sandbox::new(Host::New), Model::scripted([reply]));
        let run = sandbox.session(&model).turn("Create the file.");
        let events: Vec<_> = run
            .messages
            .iter()
            .map(|it| &it["event"])
            .filter(|event| event.is_object())
            .collect();
        let first_reply = events
            .split_inclusive(|event| event["type"] == "message_stop")
            .next()
            .unwrap();
        fs::write(
            sandbox.work().join("events.jsonl"),
            first_reply
                .iter()
                .map(|it| format!("{it}\n"))
                .collect::<String>(),
        )
        .unwrap();
        let content: Value =
            serde_json::from_str(&succeeded(&node(&sandbox, &model, READ_STREAM))).unwrap();
        assert_eq!(
            content.as_array().unwrap().last().unwrap()["input"],
            json!({"command": "touch made"}),
            "{position}"
        );
        if position == 0 {
            let bounds = first_reply
                .iter()
                .filter(|it| it["index"].is_number() && it["delta"].is_null());
            assert_eq!(
                bounds.map(|event| &event["index"]).collect::<Vec<_>>(),
                [0, 0, 1, 1]
            );
        }
    }
}
