//! Taking turns with other writers.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use super::files;
use super::store::Store;
use crate::basics::error::{During, Error, Result};
use crate::basics::folder;

/// No writer holds the lock for this long, so a folder that is older was left by one that died.
const LONGEST_HOLD: Duration = Duration::from_secs(10);

/// Keeps other writers out until it is dropped.
#[derive(Debug)]
pub(super) struct Lock {
    /// The system lets go of it if the process dies.
    file: File,
    /// Stands in for a lock on that file, on a file system that has none.
    stand_in: Option<PathBuf>,
}

impl Store {
    pub(super) fn lock(&self) -> Result<Lock> {
        let path = self.lock_path();
        folder::create_private(&self.folder).writing(&self.folder)?;
        let file = File::options()
            .write(true)
            .open(&path)
            .or_else(|_| folder::create_private_file(&path));
        let mut lock = Lock {
            file: file.writing(&self.folder)?,
            stand_in: None,
        };
        loop {
            let is_held = match lock.file.try_lock() {
                Ok(()) => true,
                Err(TryLockError::WouldBlock) => false,
                Err(TryLockError::Error(_)) => lock
                    .try_stand_in(path.with_extension("held"))
                    .writing(&self.folder)?,
            };
            if is_held {
                return Ok(lock);
            }
            if self
                .deadline
                .is_some_and(|deadline| Instant::now() > deadline)
            {
                return Err(Error::Locked(path));
            }
            thread::sleep(files::PAUSE);
        }
    }
}

impl Lock {
    /// Every file system creates a folder for one of its callers alone.
    fn try_stand_in(&mut self, path: PathBuf) -> io::Result<bool> {
        match fs::create_dir(&path) {
            Ok(()) => self.stand_in = Some(path),
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            Err(_) => {
                if is_stale(&path) {
                    fs::remove_dir(&path)
                        .or_else(|error| if path.exists() { Err(error) } else { Ok(()) })?;
                }
            }
        }
        Ok(self.stand_in.is_some())
    }
}

/// The clock of a network drive may differ from ours, so a new file there tells the time. A clock may also be set back.
fn is_stale(stand_in: &Path) -> bool {
    let distance = || -> io::Result<Duration> {
        let held = stand_in.metadata()?.modified()?;
        let probe = tempfile::tempfile_in(stand_in.parent().unwrap_or(stand_in))?;
        let now = probe.metadata()?.modified()?;
        Ok(now
            .duration_since(held)
            .unwrap_or_else(|ahead| ahead.duration()))
    };
    distance().is_ok_and(|distance| distance > LONGEST_HOLD)
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.stand_in
            .iter()
            .for_each(|path| _ = fs::remove_dir(path));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stand_in_keeps_a_second_writer_out_until_it_is_dropped_or_stale() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("held");
        let new_lock = || Lock {
            file: tempfile::tempfile().unwrap(),
            stand_in: None,
        };
        let (mut first, mut second) = (new_lock(), new_lock());
        assert!(
            first.try_stand_in(path.clone()).unwrap()
                && !second.try_stand_in(path.clone()).unwrap()
        );
        drop(first);
        assert!(second.try_stand_in(path.clone()).unwrap());
        #[cfg(unix)]
        for is_past in [true, false] {
            let now = std::time::SystemTime::now();
            let time = if is_past {
                now - 2 * LONGEST_HOLD
            } else {
                now + 2 * LONGEST_HOLD
            };
            File::open(&path).unwrap().set_modified(time).unwrap();
            let mut third = new_lock();
            assert!((0..2).any(|_| third.try_stand_in(path.clone()).unwrap()));
            // It dies with the lock in hand.
            third.stand_in = None;
        }
    }

    #[test]
    fn a_writer_with_a_deadline_names_the_holder_and_one_without_waits_its_turn() {
        let folder = tempfile::tempdir().unwrap();
        let store = || Store {
            folder: folder.path().into(),
            deadline: None,
        };
        let held = store().lock().unwrap();
        let refusal = store().waiting_at_most(files::PAUSE).lock().unwrap_err();
        assert!(
            refusal
                .to_string()
                .contains("another toolcall-recover keeps")
        );
        thread::scope(|scope| {
            let queued = scope.spawn(|| store().lock());
            drop(held);
            assert!(queued.join().unwrap().is_ok());
        });
    }
}
