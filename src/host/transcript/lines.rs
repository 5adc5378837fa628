//! Streams the lines of a transcript out of one buffer.

use std::io::{self, Read};
use std::sync::{Mutex, PoisonError};

use memchr::memchr_iter;

/// Small enough to stay in the processor's cache from the read to the search.
const CHUNK: usize = 64 * 1024;
const HUGE: usize = 2 * 1024 * 1024;

/// Held while a huge line is in memory, so that the peak does not grow with the number of threads.
static HUGE_LINE: Mutex<()> = Mutex::new(());

/// Calls `visit` with each line, its ending included. Only the last can be without one.
pub fn for_each(mut source: impl Read, mut visit: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let mut turn = None;
    let mut buffer = vec![0; 2 * CHUNK];
    // The start of an unfinished line is kept at the front.
    let mut kept = 0;
    loop {
        if kept >= HUGE && turn.is_none() {
            turn = Some(HUGE_LINE.lock().unwrap_or_else(PoisonError::into_inner));
        }
        if buffer.len() < kept + CHUNK {
            buffer.resize(kept + CHUNK, 0);
        }
        let filled = match source.read(&mut buffer[kept..kept + CHUNK])? {
            0 if kept == 0 => return Ok(()),
            0 => return visit(&buffer[..kept]),
            count => kept + count,
        };
        let mut start = 0;
        for newline in memchr_iter(b'\n', &buffer[kept..filled]) {
            visit(&buffer[start..=kept + newline])?;
            start = kept + newline + 1;
        }
        kept = filled - start;
        if start > 0 {
            buffer.copy_within(start..filled, 0);
            if turn.is_some() {
                buffer.truncate(2 * CHUNK);
                buffer.shrink_to_fit();
                turn = None;
            }
        }
    }
}
