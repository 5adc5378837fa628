//! Taking turns with other writers.

use std::fs::{File, TryLockError};
use std::thread;
use std::time::{Duration, Instant};

use super::files;
use super::store::Store;
use crate::basics::error::{During, Error, Result};

/// A holder that writes nothing for this long is stuck. A queue that moves is worth waiting in.
const LONGEST_STANDSTILL: Duration = Duration::from_secs(10);

impl Store {
    /// Keeps other writers out until the file is dropped. The system lets go if the process dies.
    pub(super) fn lock(&self) -> Result<File> {
        self.lock_unless_stuck_for(LONGEST_STANDSTILL)
    }

    fn lock_unless_stuck_for(&self, standstill: Duration) -> Result<File> {
        files::create_folder(&self.folder).writing(&self.folder)?;
        let path = self.folder.join(".lock");
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.write(true).create(true).open(&path).writing(&self.folder)?;
        let mut last_write = None;
        let mut moved_at = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(error)) => return Err(error).writing(&path),
                Err(TryLockError::WouldBlock) => thread::sleep(files::PAUSE),
            }
            // Each slow write ends in a rename, which dates the folder.
            let written = self.folder.metadata().and_then(|folder| folder.modified()).ok();
            if written != last_write {
                last_write = written;
                moved_at = Instant::now();
            }
            if moved_at.elapsed() > standstill || self.deadline.is_some_and(|end| Instant::now() > end) {
                return Err(Error::Locked(path));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stuck_writer_is_named_and_a_moving_queue_is_waited_for() {
        const STANDSTILL: Duration = Duration::from_millis(400);
        let folder = tempfile::tempdir().unwrap();
        let store = Store { folder: folder.path().into(), deadline: None };
        let held = store.lock().unwrap();
        let refusal = store.lock_unless_stuck_for(files::PAUSE).unwrap_err();
        assert!(refusal.to_string().contains("another toolcall-recover keeps"));
        thread::scope(|scope| {
            let queued = scope.spawn(|| store.lock_unless_stuck_for(STANDSTILL));
            for write in 0..30 {
                std::fs::write(folder.path().join(format!("written-{write}")), "").unwrap();
                thread::sleep(STANDSTILL / 20);
            }
            drop(held);
            assert!(queued.join().unwrap().is_ok());
        });
    }
}
