//! Reads many transcripts at once, and gives the results in the order of the files.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::thread;

use super::files;
use crate::basics::error::Result;

/// More threads would wait for the disk.
const MOST_THREADS: usize = 8;
/// This bounds the results that are held in memory.
const FILES_AT_ONCE: usize = 256;

/// What `read` gives for each transcript under `roots`. A folder that cannot be listed is an error among them.
pub fn read_each<T: Send>(
    roots: &[PathBuf],
    read: impl Fn(&Path) -> T + Sync,
) -> impl Iterator<Item = Result<T>> {
    let thread_count = thread::available_parallelism()
        .map_or(1, usize::from)
        .min(MOST_THREADS);
    let mut files = files::under(roots).fuse();
    let next_batch = move || {
        let queue = Mutex::new(files.by_ref().take(FILES_AT_ONCE).enumerate());
        let next_file = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || {
            Vec::from_iter(
                std::iter::from_fn(next_file)
                    .map(|(at, file)| (at, file.map(|it| read(it.path())))),
            )
        };
        let mut batch: Vec<_> = thread::scope(|scope| {
            let threads: Vec<_> = (0..thread_count).map(|_| scope.spawn(work)).collect();
            // The scope alone does not wait until they are gone, and under Wine one that is ending can set the exit status.
            threads
                .into_iter()
                .flat_map(|thread| thread.join().expect("a reading thread panicked"))
                .collect()
        });
        batch.sort_by_key(|(at, _)| *at);
        Some(batch).filter(|batch| !batch.is_empty())
    };
    std::iter::from_fn(next_batch)
        .flatten()
        .map(|(_, result)| result)
}
