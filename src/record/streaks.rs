//! `streaks/`: one file per agent whose streak is still open.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Store, files};
use crate::basics::error::{During, Error, Result};

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u64,
    streak: T,
}

impl Store {
    pub(super) fn streak_folder(&self) -> PathBuf {
        self.folder.join("streaks")
    }

    fn streak_path(&self, key: &str) -> PathBuf {
        self.streak_folder().join(format!("{key}.json"))
    }

    pub fn streak<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let stored = files::read_json::<Stored<T>>(&self.streak_path(key));
        if let Err(Error::Broken { .. }) = stored {
            // Only a count is lost, and the transcript has that too.
            self.remove_streak(key)?;
        }
        Ok(stored?.map(|stored| stored.streak))
    }

    pub fn save_streak(&self, key: &str, streak: &impl Serialize) -> Result<()> {
        files::write_json(&self.streak_path(key), &Stored { version: files::FORMAT, streak })
    }

    pub fn remove_streak(&self, key: &str) -> Result<()> {
        let path = self.streak_path(key);
        match fs::remove_file(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(()),
            outcome => outcome.during("remove", &path),
        }
    }

    /// The keys that start with `prefix`, and those of streaks that nothing has touched for a day.
    pub fn streak_keys(&self, prefix: &str) -> Vec<String> {
        let over =
            files::list(&self.streak_folder()).filter(|(_, name, age)| name.starts_with(prefix) || *age > files::DAY);
        over.filter_map(|(_, name, _)| name.strip_suffix(".json").map(String::from)).collect()
    }
}
