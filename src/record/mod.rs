//! The user's folder. Each file in it is private, replaced whole or not at all, and safe under parallel sessions.

mod files;
mod history;
pub mod incident;
pub mod learned;
mod lock;
pub mod notes;
mod streaks;
mod withheld;

use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::basics::error::Result;
use crate::host;

pub struct Store {
    folder: PathBuf,
    deadline: Option<Instant>,
}

impl Store {
    /// Names the folder. Nothing is created until something is written.
    pub fn locate() -> Result<Self> {
        let folder = match host::path_in("TOOLCALL_RECOVER_HOME") {
            Some(folder) => folder,
            None => host::folder()?.join("toolcall-recover"),
        };
        Ok(Self { folder, deadline: None })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Removes old withheld text, and what killed writers left behind.
    pub fn prune(&self) {
        files::remove_older(&self.withheld_folder(), withheld::KEPT_FOR, |_| true);
        for folder in [&self.folder, &self.streak_folder()] {
            files::remove_older(folder, files::DAY, |name| name.starts_with(files::TEMPORARY));
        }
    }
}
