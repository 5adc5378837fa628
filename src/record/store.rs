//! Where the user's folder is, and what lies where in it.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::files;
use crate::basics::error::{During, Result};
use crate::basics::folder::{DAY, KEPT_FOR, UNFINISHED, remove_older};
use crate::host::folders;

pub struct Store {
    pub(super) folder: PathBuf,
    /// After this, no other writer is waited for.
    pub(super) deadline: Option<Instant>,
}

impl Store {
    /// Names the folder. Nothing is created until something is written.
    pub fn locate() -> Result<Self> {
        let folder = match folders::path_in("TOOLCALL_RECOVER_HOME") {
            Some(folder) => folder,
            None => folders::config()?.join("toolcall-recover"),
        };
        Ok(Self { folder, deadline: None })
    }

    /// For a caller that the host will not wait for, and whose answer matters more than a note.
    pub fn waiting_at_most(self, limit: Duration) -> Self {
        Self { deadline: Some(Instant::now() + limit), ..self }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn notes_path(&self) -> PathBuf {
        self.folder.join("notes.md")
    }

    pub fn history_path(&self) -> PathBuf {
        self.folder.join("history.md")
    }

    pub fn learned_path(&self) -> PathBuf {
        self.folder.join("learned.json")
    }

    pub(super) fn streak_folder(&self) -> PathBuf {
        self.folder.join("streaks")
    }

    pub(super) fn withheld_folder(&self) -> PathBuf {
        self.folder.join("withheld")
    }

    pub(super) fn session_folder(&self) -> PathBuf {
        self.folder.join("sessions")
    }

    /// Removes old withheld text, the state of old sessions, and what killed writers left behind.
    pub fn prune(&self) {
        for folder in [self.withheld_folder(), self.session_folder()] {
            remove_older(&folder, KEPT_FOR, "");
        }
        for folder in [self.folder.clone(), self.streak_folder(), self.withheld_folder(), self.session_folder()] {
            remove_older(&folder, DAY, UNFINISHED);
        }
    }

    /// Fails as a write would, but leaves nothing behind.
    pub fn check_writable(&self) -> Result<()> {
        let existing = self.folder.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
        let write = || tempfile::tempfile_in(existing)?.write_all(b"probe");
        write().writing(&self.folder)?;
        let records = [self.notes_path(), self.history_path(), self.learned_path()];
        match records.iter().find(|path| files::is_read_only(path)) {
            Some(path) => Err(io::Error::from(ErrorKind::PermissionDenied)).writing(path),
            None => Ok(()),
        }
    }
}
