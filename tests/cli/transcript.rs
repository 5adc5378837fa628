//! Builds transcripts in the host's format.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::user::{User, with};

pub const SESSION: &str = "825a6df7-229e-43f3-a0f0-c418b75415b5";
pub const FILE: &str = "projects/app/825a6df7-229e-43f3-a0f0-c418b75415b5.jsonl";
pub const SUBAGENT_FILE: &str =
    "projects/app/825a6df7-229e-43f3-a0f0-c418b75415b5/subagents/agent-a1.jsonl";
pub const GAVE_UP: &str = "The model's tool call could not be parsed (retry also failed).";

#[derive(Clone)]
pub struct Transcript {
    pub lines: Vec<String>,
    model: &'static str,
    replies: usize,
    last_uuid: Option<String>,
}

impl Transcript {
    /// One that starts with a prompt.
    pub fn new() -> Self {
        Self {
            lines: Vec::new(),
            model: "opus",
            replies: 0,
            last_uuid: None,
        }
        .prompt("始めてください")
    }

    pub fn model(self, model: &'static str) -> Self {
        Self { model, ..self }
    }

    pub fn line(mut self, line: impl Into<String>) -> Self {
        self.lines.push(line.into());
        self
    }

    /// Adds an entry to the chain. Its uuid is "u" and its line number.
    pub fn entry(mut self, fields: Value) -> Self {
        let uuid = format!("u{}", self.lines.len() + 1);
        let parent = self.last_uuid.replace(uuid.clone());
        let chain = json!({"uuid": uuid, "parentUuid": parent, "sessionId": SESSION, "timestamp": "2026-05-04T03:02:01Z"});
        self.line(with(chain, fields).to_string())
    }

    pub fn prompt(self, text: &str) -> Self {
        self.entry(json!({"type": "user", "message": {"role": "user", "content": text}}))
    }

    /// A further entry of the current reply.
    pub fn and(self, content: Value) -> Self {
        let message =
            json!({"id": format!("m{}", self.replies), "model": self.model, "content": content});
        self.entry(json!({"type": "assistant", "message": message}))
    }

    pub fn reply(mut self, content: Value) -> Self {
        self.replies += 1;
        self.and(content)
    }

    pub fn say(self, words: &str) -> Self {
        self.reply(text(words))
    }

    pub fn call(self, tool: &str) -> Self {
        self.reply(tool_use(tool, "make")).result("ok")
    }

    pub fn error(self, message: &str) -> Self {
        let result = json!({"type": "tool_result", "content": message, "is_error": true});
        self.entry(json!({"type": "user", "message": {"content": [result]}}))
    }

    pub fn result(self, output: &str) -> Self {
        self.entry(json!({"type": "user", "message": {"content": [{"type": "tool_result", "content": output}]}}))
    }

    pub fn feedback(self, reason: &str) -> Self {
        let message = json!({"role": "user", "content": format!("Stop hook feedback:\n{reason}")});
        self.entry(json!({"type": "user", "isMeta": true, "message": message}))
    }

    pub fn our_block(self) -> Self {
        self.feedback("[toolcall-recover] Your Bash call was written as text.")
    }

    /// An ask as 0.4 made it: its own call at the end of the last reply, the host's error, and the advice.
    pub fn ask_of_0_4(self) -> Self {
        let result = json!({"type": "tool_result", "tool_use_id": "tcrb12345", "content": "No such tool", "is_error": true});
        let note = json!({"type": "plugin_note", "content": ["[toolcall-recover] Your Bash call was written as text."]});
        self.and(json!([{"type": "tool_use", "id": "tcrb12345", "name": "toolcall-recover", "input": {}}]))
            .entry(json!({"type": "user", "message": {"role": "user", "content": [result]}}))
            .entry(json!({"type": "attachment", "attachment": note}))
    }

    /// All that stays of a reply that the shield has asked about.
    pub fn withdrawn(self, advice: &str) -> Self {
        self.entry(
            json!({"type": "user", "message": {"role": "user", "content": advice}, "isMeta": true}),
        )
    }

    pub fn host_gives_up(self) -> Self {
        let message = json!({"model": "<synthetic>", "content": text(GAVE_UP)});
        self.entry(json!({"type": "assistant", "isApiErrorMessage": true, "message": message}))
    }

    pub fn text(&self) -> String {
        self.lines.join("\n") + "\n"
    }

    pub fn save(&self, user: &User) -> PathBuf {
        user.write(FILE, self.text())
    }
}

pub fn text(words: &str) -> Value {
    json!([{"type": "text", "text": words}])
}

pub fn tool_use(tool: &str, command: &str) -> Value {
    json!([{"type": "tool_use", "name": tool, "input": {"command": command}}])
}

pub fn thinking(thought: &str) -> Value {
    json!([{"type": "thinking", "thinking": thought, "signature": "c2ln"}])
}

/// The oddities of real files. Each variant holds one leak, after the words "Before it."
pub fn odd_transcripts(leak: &str) -> Vec<(&'static str, String)> {
    let reply = format!("Before it.\n\n{leak}");
    let plain = Transcript::new().say(&reply);
    let ending = |start: Transcript| start.say(&reply).text();
    vec![
        (
            "non-JSON lines",
            ending(
                Transcript::new()
                    .line("npm warn something")
                    .line("")
                    .line("[1, 2]"),
            ),
        ),
        (
            "unknown types",
            ending(Transcript::new().entry(json!({"type": "new-kind", "message": 7}))),
        ),
        (
            "string content",
            Transcript::new().reply(json!(reply)).text(),
        ),
        (
            "odd block",
            plain
                .text()
                .replace(r#""content":["#, r#""content":["cut \ud83d","#),
        ),
        ("BOM", format!("\u{FEFF}{}\n", plain.lines[1])),
        ("CRLF", plain.text().replace('\n', "\r\n")),
        (
            "lone surrogate",
            plain
                .text()
                .replace("Before", r"\ud83d \ud83d\ude00 Before")
                .replace("始", r"\udc00"),
        ),
        ("escaped tags", plain.text().replace('<', r"\u003c")),
        ("spaced JSON", plain.text().replace("\":", "\": ")),
        (
            "20 MB result",
            ending(Transcript::new().result(&"x".repeat(20 << 20))),
        ),
        (
            "20 MB leak",
            Transcript::new()
                .say(&reply.replace("make", &"9".repeat(20 << 20)))
                .text(),
        ),
        ("cut last line", plain.text() + &plain.lines[1][..90]),
        ("no last newline", plain.text().trim_end().into()),
    ]
}
