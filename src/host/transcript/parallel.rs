//! Scans many transcripts at once, and hands over what is found in the order of the files.
//!
//! Only so many files are read ahead, so memory does not grow with their number.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, PoisonError};
use std::thread;

use super::files;
use super::scan::{Found, Scanner};
use crate::basics::error::{During, Result};

/// More threads would wait for the disk.
const MOST_THREADS: usize = 8;
const FILES_AHEAD: usize = 64;

type Job = (PathBuf, Sender<Result<Found>>);

/// Calls `report` with each thing found and its file. An unreadable file is one of them.
pub fn scan(
    roots: &[PathBuf],
    scanner: &Scanner,
    on_bytes_read: &(impl Fn(usize) + Sync),
    mut report: impl FnMut(&Path, Result<Found>) -> Result<()>,
) -> Result<()> {
    let (add_job, jobs) = mpsc::channel::<Job>();
    let jobs = Mutex::new(jobs);
    thread::scope(|scope| {
        let (add_in_order, in_order) = mpsc::sync_channel(FILES_AHEAD);
        let count = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        let mut threads: Vec<_> = (0..count).map(|_| scope.spawn(|| work(&jobs, scanner, on_bytes_read))).collect();
        threads.push(scope.spawn(move || {
            files::under(roots).try_for_each(|file| {
                // Unbounded, so that a worker never waits while it holds the turn for huge lines.
                let (send, receive) = mpsc::channel();
                let path = file.as_ref().map(|file| file.path().to_owned()).unwrap_or_default();
                match file {
                    Ok(file) => add_job.send((file.into_path(), send)).ok()?,
                    Err(error) => send.send(Err(error)).ok()?,
                }
                add_in_order.send((path, receive)).ok()
            });
        }));
        let outcome = in_order
            .into_iter()
            .try_for_each(|(path, found)| found.into_iter().try_for_each(|found| report(&path, found)));
        // The scope alone does not wait until they are gone, and under Wine one that is ending can set the exit status.
        threads.into_iter().for_each(|thread| thread.join().expect("a scanning thread panicked"));
        outcome
    })
}

fn work(jobs: &Mutex<Receiver<Job>>, scanner: &Scanner, on_bytes_read: &impl Fn(usize)) {
    let next_job = || jobs.lock().unwrap_or_else(PoisonError::into_inner).recv();
    while let Ok((path, send)) = next_job() {
        let report = |found| send.send(Ok(found)).map_err(|_| io::ErrorKind::BrokenPipe.into());
        let outcome = File::open(&path).and_then(|file| scanner.scan(Counted { file, on_bytes_read }, report));
        if let Err(error) = outcome.reading(&path) {
            // If nobody is listening, the scan has been called off.
            let _ = send.send(Err(error));
        }
    }
}

struct Counted<F> {
    file: File,
    on_bytes_read: F,
}

impl<F: Fn(usize)> Read for Counted<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer).inspect(|&count| (self.on_bytes_read)(count))
    }
}
