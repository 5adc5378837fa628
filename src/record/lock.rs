//! Taking turns with other writers.

use std::fs::{File, TryLockError};
use std::thread;
use std::time::Instant;

use super::files;
use super::store::Store;
use crate::basics::error::{During, Error, Result};
use crate::basics::folder;

impl Store {
    /// Keeps other writers out until the file is dropped. The system lets go if the process dies.
    pub(super) fn lock(&self) -> Result<File> {
        let path = self.folder.join(".lock");
        folder::create_private(&self.folder).writing(&self.folder)?;
        let file = File::options().write(true).open(&path).or_else(|_| folder::create_private_file(&path));
        let file = file.writing(&self.folder)?;
        let Some(deadline) = self.deadline else { return file.lock().writing(&path).map(|()| file) };
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(error)) => return Err(error).writing(&path),
                Err(TryLockError::WouldBlock) if Instant::now() > deadline => return Err(Error::Locked(path)),
                Err(TryLockError::WouldBlock) => thread::sleep(files::PAUSE),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_writer_with_a_deadline_names_the_holder_and_one_without_waits_its_turn() {
        let folder = tempfile::tempdir().unwrap();
        let store = || Store { folder: folder.path().into(), deadline: None };
        let held = store().lock().unwrap();
        let refusal = store().waiting_at_most(files::PAUSE).lock().unwrap_err();
        assert!(refusal.to_string().contains("another toolcall-recover keeps"));
        thread::scope(|scope| {
            let queued = scope.spawn(|| store().lock());
            drop(held);
            assert!(queued.join().unwrap().is_ok());
        });
    }
}
