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
        Ok(Self {
            folder,
            deadline: None,
        })
    }

    /// For a caller that the host will not wait for, and whose answer matters more than a note.
    pub fn waiting_at_most(self, limit: Duration) -> Self {
        Self {
            deadline: Some(Instant::now() + limit),
            ..self
        }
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

    pub(super) fn lock_path(&self) -> PathBuf {
        self.folder.join(".lock")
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
        for folder in [
            self.folder.clone(),
            self.streak_folder(),
            self.withheld_folder(),
            self.session_folder(),
        ] {
            remove_older(&folder, DAY, UNFINISHED);
        }
    }

    /// Fails as a write would, but leaves nothing behind.
    pub fn check_writable(&self) -> Result<()> {
        for folder in [&self.folder, &self.withheld_folder(), &self.streak_folder()] {
            // A link that leads nowhere is there too, and in the way.
            let existing = folder
                .ancestors()
                .find(|it| it.symlink_metadata().is_ok())
                .unwrap_or(Path::new("."));
            let write = || tempfile::tempfile_in(existing)?.write_all(b"probe");
            write().writing(folder)?;
        }
        for path in [
            self.notes_path(),
            self.history_path(),
            self.learned_path(),
            self.lock_path(),
        ] {
            if files::is_read_only(&path) || path.is_dir() {
                let cause = if path.is_dir() {
                    ErrorKind::IsADirectory
                } else {
                    ErrorKind::PermissionDenied
                };
                return Err(io::Error::from(cause)).writing(&path);
            }
        }
        Ok(())
    }

    /// The same, and it also takes its turn as a writer does, which can mean waiting.
    pub fn check_recordable(&self) -> Result<()> {
        self.check_writable()?;
        if self.folder.exists() {
            self.lock().map(drop)
        } else {
            Ok(())
        }
    }
}
