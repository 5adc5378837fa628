//! `sessions/`: what one session's hooks leave for each other. `key` is the session's file name.

use std::path::PathBuf;

use super::files;
use super::store::Store;
use crate::basics::error::Result;

impl Store {
    fn session_file(&self, key: &str, kind: &str) -> PathBuf {
        self.session_folder().join(format!("{key}.{kind}"))
    }

    pub fn is_paused(&self, key: &str) -> bool {
        self.session_file(key, "paused").exists()
    }

    pub fn set_paused(&self, key: &str, is_paused: bool) -> Result<()> {
        let path = self.session_file(key, "paused");
        if is_paused {
            files::replace(&path, b"")
        } else {
            files::remove(&path)
        }
    }

    /// Keeps notices for the session's next Stop.
    pub fn postpone_notices(&self, key: &str, notices: &[String]) -> Result<()> {
        files::replace(
            &self.session_file(key, "notices"),
            notices.join("\n").as_bytes(),
        )
    }

    pub fn take_notices(&self, key: &str) -> Option<String> {
        let path = self.session_file(key, "notices");
        files::read_text(&path)
            .ok()
            .filter(|notices| !notices.is_empty() && files::remove(&path).is_ok())
    }
}
