//! What the host prints in stream-json: all of a finished run, or a live session.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Output, Stdio};

use serde_json::{Value, json};

use crate::model::strings;

#[derive(Debug)]
pub struct Run {
    pub succeeded: bool,
    pub messages: Vec<Value>,
    /// Empty for a turn of a live session.
    pub stderr: String,
}

impl Run {
    pub fn new(output: &Output) -> Self {
        let lines = String::from_utf8_lossy(&output.stdout);
        let messages: Vec<Value> = lines
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect();
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(!messages.is_empty(), "the host said: {lines}{stderr}");
        Self {
            succeeded: output.status.success(),
            messages,
            stderr,
        }
    }

    pub fn init(&self) -> &Value {
        self.messages
            .iter()
            .find(|message| message["subtype"] == "init")
            .unwrap()
    }

    pub fn session_id(&self) -> &str {
        self.init()["session_id"].as_str().unwrap()
    }

    pub fn result(&self) -> &Value {
        self.messages
            .iter()
            .rfind(|message| message["type"] == "result")
            .unwrap()
    }

    /// The lines that the mod showed the user.
    pub fn notices(&self) -> Vec<&str> {
        self.messages
            .iter()
            .filter(|it| it["subtype"] == "ui_log")
            .filter_map(|it| it["text"].as_str())
            .collect()
    }

    /// The texts of the main agent's messages, but for those that the host has retracted.
    pub fn answers(&self) -> Vec<&str> {
        let lists = self
            .messages
            .iter()
            .flat_map(|it| [&it["retracted_message_uuids"], &it["supersedes"]]);
        let retracted: Vec<_> = lists.filter_map(Value::as_array).flatten().collect();
        self.messages
            .iter()
            .filter(|it| {
                it["type"] == "assistant"
                    && it["parent_tool_use_id"].is_null()
                    && !retracted.contains(&&it["uuid"])
            })
            .filter_map(|it| it["message"]["content"].as_array())
            .flatten()
            .filter_map(|block| block["text"].as_str())
            .collect()
    }

    /// Every string in the calls that any agent made.
    pub fn calls(&self) -> String {
        let blocks = self
            .messages
            .iter()
            .filter_map(|it| it["message"]["content"].as_array())
            .flatten();
        blocks.map(|block| strings(&block["input"])).collect()
    }

    /// The pieces of text that were streamed as partial messages.
    pub fn pieces(&self) -> Vec<&str> {
        self.messages
            .iter()
            .filter_map(|message| message["event"]["delta"]["text"].as_str())
            .collect()
    }

    /// Every string that was printed, with streamed text put together again.
    pub fn everything(&self) -> String {
        self.messages.iter().map(strings).collect::<String>() + &self.pieces().concat()
    }
}

pub struct Session {
    host: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Session {
    pub fn start(command: &mut Command) -> Self {
        let mut host = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(host.stdout.take().unwrap()).lines();
        Self { host, lines }
    }

    pub fn send(&mut self, message: &Value) {
        writeln!(self.host.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    pub fn prompt(&mut self, prompt: &str) {
        self.send(&json!({"type": "user", "message": {"role": "user", "content": prompt}}));
    }

    /// What Esc does.
    pub fn interrupt(&mut self) -> Run {
        self.send(&json!({"type": "control_request", "request_id": "1", "request": {"subtype": "interrupt"}}));
        self.finish_turn()
    }

    pub fn turn(&mut self, prompt: &str) -> Run {
        self.prompt(prompt);
        self.finish_turn()
    }

    /// Runs one of our slash commands, and expects `output` in what it prints.
    #[track_caller]
    pub fn command(&mut self, command: &str, output: &str) -> Run {
        let run = self.turn(&format!("/toolcall-recover:{command}"));
        assert!(
            run.everything().contains(output),
            "no {output:?} after {command}: {}",
            run.everything()
        );
        run
    }

    /// Reads up to the end of the next turn.
    pub fn finish_turn(&mut self) -> Run {
        let mut messages = Vec::new();
        for line in self.lines.by_ref() {
            let message: Value = serde_json::from_str(&line.unwrap()).unwrap();
            let outcome = (message["type"] == "result").then(|| message["is_error"] == false);
            messages.push(message);
            if let Some(succeeded) = outcome {
                return Run {
                    succeeded,
                    messages,
                    stderr: String::new(),
                };
            }
        }
        panic!("the host ended in mid-turn: {messages:?}");
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        drop(self.host.stdin.take());
        self.lines.by_ref().for_each(drop);
        self.host.wait().unwrap();
    }
}
