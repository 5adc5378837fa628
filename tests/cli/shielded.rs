//! Stands in for the mod: puts an agent's replies to the binary, and keeps its memory between them.

use serde_json::{Value, json};

use crate::transcript::{SESSION, Transcript};
use crate::user::{User, with};

pub struct Shielded<'a> {
    pub user: &'a User,
    pub model: &'a str,
    pub person: &'a str,
    pub memory: Value,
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
            "ask": "filter", "reply": reply, "person": self.person, "tools": {"names": ["Bash", "Read"], "isWhole": true},
            "agent": {"model": self.model, "session": SESSION, "memory": self.memory, "retriesLeft": 2, "canAdvise": true},
        });
        let mut verdict = ask(self.user, &question);
        if let Some(needs) = verdict["needs"]["calls"].as_array() {
            question["fetched"] = json!({"checks": vec![json!({}); needs.len()]});
            verdict = ask(self.user, &question);
        }
        if verdict["dialog"].is_null() {
            self.memory = verdict["memory"].clone();
        }
        verdict
    }
}
