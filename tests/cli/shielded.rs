//! Stands in for the mod: puts an agent's replies to the binary, and keeps its memory between them.

use serde_json::{Value, json};

use crate::transcript::{SESSION, Transcript};
use crate::user::{User, with};

pub struct Shielded<'a> {
    pub user: &'a User,
    pub model: &'a str,
    pub person: &'a str,
    pub memory: Value,
    /// What a line which reads like a user's turn may be quoting.
    pub prompt: &'a str,
    pub held: Value,
}

pub fn ask(user: &User, question: &Value) -> Value {
    user.pipe(&["shield"], question.to_string())
        .exits(0)
        .lines()
        .remove(0)
}

impl<'a> Shielded<'a> {
    /// In a session that the host keeps.
    pub fn new(user: &'a User) -> Self {
        Transcript::new().save(user);
        Self::unsaved(user)
    }

    pub fn unsaved(user: &'a User) -> Self {
        Self {
            user,
            model: "models/opus",
            person: "absent",
            memory: Value::Null,
            prompt: "",
            held: json!({}),
        }
    }

    pub fn reply(&mut self, text: &str) -> Value {
        self.reply_with(text, json!({}))
    }

    /// The verdict on a reply that holds `text`, with `fields` in place of the usual ones.
    pub fn reply_with(&mut self, text: &str, fields: Value) -> Value {
        let reply = with(
            json!({"blocks": [{"text": text, "shown": 0}], "stopReason": "end_turn", "isIntact": true}),
            fields,
        );
        let mut question = json!({
            "ask": "filter", "held": self.held, "reply": reply, "person": self.person, "tools": {"names": ["Bash", "Read"], "isWhole": true},
            "agent": {"model": self.model, "session": SESSION, "memory": self.memory, "retriesLeft": 2, "canAdvise": true},
        });
        let mut verdict = ask(self.user, &question);
        let needs = &verdict["action"]["needs"];
        if let (Some(calls), Some(lines)) =
            (needs["calls"].as_array(), needs["quotations"].as_array())
        {
            let is_quoted = |line: &&Value| self.prompt.contains(line.as_str().unwrap());
            let quotations: Vec<_> = lines.iter().filter(is_quoted).collect();
            question["fetched"] =
                json!({"checks": vec![json!({}); calls.len()], "quotations": quotations});
            verdict = ask(self.user, &question);
        }
        let action = &verdict["action"];
        if action["kind"] != "askPerson" {
            self.memory = verdict["memory"].clone();
        }
        match action["kind"].as_str().unwrap() {
            "ask" => self.held = action["held"].clone(),
            "askPerson" | "wait" => {}
            _ => self.held = json!({}),
        }
        verdict
    }
}

/// The calls that a verdict runs.
pub fn repairs(verdict: &Value) -> Vec<Value> {
    verdict["action"]["calls"]
        .as_array()
        .cloned()
        .unwrap_or_default()
}
