//! `withheld/`: each reply that the shield cut, as the model wrote it.

use std::path::PathBuf;
use std::time::Duration;

use super::{Store, files};
use crate::basics::error::Result;

pub const KEPT_FOR: Duration = files::DAY.saturating_mul(14);

impl Store {
    pub(super) fn withheld_folder(&self) -> PathBuf {
        self.folder.join("withheld")
    }

    pub fn withheld_path(&self, id: &str) -> PathBuf {
        self.withheld_folder().join(format!("{id}.txt"))
    }

    pub fn withhold(&self, id: &str, reply: &str) -> Result<()> {
        self.prune();
        files::replace(&self.withheld_path(id), reply.as_bytes())
    }

    /// The reply kept under `id`; empty if there is none.
    pub fn withheld(&self, id: &str) -> String {
        files::read_text(&self.withheld_path(id)).unwrap_or_default()
    }
}
