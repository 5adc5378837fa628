//! `streaks/`: each agent's open incidents, kept until they have an outcome.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::files;
use super::store::Store;
use crate::basics::error::{Error, Result};
use crate::basics::folder;
use crate::repair::awaited::ANY_TOOL;
use crate::repair::decide::Memory;

const VERSION: u64 = 3;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Streak {
    pub memory: Memory,
    /// For the Stop hook: the agent's transcript, and its length when we last asked the model.
    pub transcript: Option<PathBuf>,
    pub offset: u64,
}

impl Store {
    fn streak_path(&self, key: &str) -> PathBuf {
        self.streak_folder().join(format!("{key}.json"))
    }

    pub fn streak(&self, key: &str) -> Result<Streak> {
        let path = self.streak_path(key);
        let parse = |mut file: Value| {
            let mut streak = if file["version"] == 1 {
                from_version_1(&file["streak"])
            } else {
                file["streak"].take()
            };
            if file["version"] == 2 {
                from_version_2(&mut streak);
            }
            serde_json::from_value(streak).map_err(|error| Error::broken(&path, error))
        };
        let streak = files::read_json(&path, VERSION).and_then(|file| file.map(parse).transpose());
        if let Err(Error::Broken { .. }) = streak {
            // Only a count is lost, and the transcript has that too.
            files::remove(&path)?;
        }
        Ok(streak?.unwrap_or_default())
    }

    /// Keeps an open streak, and removes the file of one that is over.
    pub fn save_streak(&self, key: &str, streak: &Streak) -> Result<()> {
        let path = self.streak_path(key);
        if streak.memory.is_empty() {
            files::remove(&path)
        } else {
            files::write_json(&path, &json!({"version": VERSION, "streak": streak}))
        }
    }

    /// The keys that start with `prefix`, and those of streaks that nothing has touched for a day.
    pub fn streak_keys(&self, prefix: &str) -> Vec<String> {
        let over = folder::list(&self.streak_folder())
            .filter(|(_, name, age)| name.starts_with(prefix) || *age > folder::DAY);
        over.filter_map(|(_, name, _)| name.strip_suffix(".json").map(String::from))
            .collect()
    }
}

/// Version 1 awaited tools and not calls, and counted the asks only in the incident.
fn from_version_1(streak: &Value) -> Value {
    let migrated = |old: &Value| {
        let mut incident = old.as_object()?.clone();
        let first_tool = old["tool"].as_str().unwrap_or(ANY_TOOL);
        let tools = old["awaited"]
            .as_array()
            .cloned()
            .unwrap_or_else(|| vec![first_tool.into()]);
        incident.insert(
            "awaited".into(),
            tools.iter().map(|tool| json!({"tool": tool})).collect(),
        );
        incident.insert("reason".into(), old["refusal"].clone());
        Some(incident)
    };
    let all = |list: &str| {
        Vec::from_iter(
            streak[list]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(migrated),
        )
    };
    let times: u64 = ["blocks", "wakes"]
        .iter()
        .filter_map(|count| streak["incident"][count].as_u64())
        .sum();
    let ledger = json!({"incident": migrated(&streak["incident"]), "awaiting": all("awaiting"), "repairing": all("repairing")});
    json!({
        "memory": {"asked": {"times": times}, "ledger": ledger},
        "transcript": streak["transcript"],
        "offset": streak["offset"].as_u64().unwrap_or(0),
    })
}

/// Version 2 knew a call by its first value, under no name, and had a topic of its own for a forged turn.
fn from_version_2(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            if let Some(first_value) = fields.remove("first_value").filter(Value::is_object) {
                fields.insert("aim".into(), json!([first_value]));
            }
            if let Some(topic) = fields
                .get_mut("about")
                .filter(|topic| *topic == "forged-turn")
            {
                *topic = "invented-turn".into();
            }
            fields.values_mut().for_each(from_version_2);
        }
        Value::Array(items) => items.iter_mut().for_each(from_version_2),
        _ => {}
    }
}
