//! `streaks/`: each agent's open incidents, kept until they have an outcome.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::files;
use super::store::Store;
use crate::basics::error::{Error, Result};
use crate::basics::folder;
use crate::repair::streak::Streak;

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u64,
    streak: T,
}

impl Store {
    fn streak_path(&self, key: &str) -> PathBuf {
        self.streak_folder().join(format!("{key}.json"))
    }

    pub fn streak(&self, key: &str) -> Result<Streak> {
        let path = self.streak_path(key);
        let stored = files::read_json::<Stored<Streak>>(&path);
        if let Err(Error::Broken { .. }) = stored {
            // Only a count is lost, and the transcript has that too.
            files::remove(&path)?;
        }
        Ok(stored?.map(|stored| stored.streak).unwrap_or_default())
    }

    /// Keeps an open streak, and removes the file of one that is over.
    pub fn save_streak(&self, key: &str, streak: &Streak) -> Result<()> {
        let path = self.streak_path(key);
        if streak.is_open() {
            files::write_json(&path, &Stored { version: files::FORMAT, streak })
        } else {
            files::remove(&path)
        }
    }

    /// The keys that start with `prefix`, and those of streaks that nothing has touched for a day.
    pub fn streak_keys(&self, prefix: &str) -> Vec<String> {
        let over =
            folder::list(&self.streak_folder()).filter(|(_, name, age)| name.starts_with(prefix) || *age > folder::DAY);
        over.filter_map(|(_, name, _)| name.strip_suffix(".json").map(String::from)).collect()
    }
}
