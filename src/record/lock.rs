//! Taking turns with other writers.

use std::fs::{File, TryLockError};
use std::thread;
use std::time::{Duration, Instant};

use super::{Store, files};
use crate::basics::error::{During, Error, Result};

/// A holder that writes nothing for this long is stuck. A queue that moves is worth waiting in.
const LONGEST_STANDSTILL: Duration = Duration::from_secs(10);

impl Store {
    /// Waits for no other writer once `limit` has passed, for a caller whose answer is worth more than a note.
    pub fn waiting_at_most(self, limit: Duration) -> Self {
        Self { deadline: Some(Instant::now() + limit), ..self }
    }

    /// Keeps other writers out until the file is dropped. The system lets go if the process dies.
    pub(super) fn lock(&self) -> Result<File> {
        files::create_folder(&self.folder).during("create", &self.folder)?;
        let path = self.folder.join(".lock");
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.write(true).create(true).open(&path).during("write in", &self.folder)?;
        let (mut last_write, mut moved_at) = (None, Instant::now());
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(error)) => return Err(error).during("lock", &path),
                Err(TryLockError::WouldBlock) => thread::sleep(files::PAUSE),
            }
            // Each write ends in a rename, which dates the folder.
            let written = self.folder.metadata().and_then(|folder| folder.modified()).ok();
            if written != last_write {
                (last_write, moved_at) = (written, Instant::now());
            }
            if moved_at.elapsed() > LONGEST_STANDSTILL || self.deadline.is_some_and(|end| Instant::now() > end) {
                return Err(Error::Busy(path));
            }
        }
    }
}
