//! Streams the lines of a transcript without copying them.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::{Mutex, PoisonError};

use memchr::memchr;

const BUFFER: usize = 256 * 1024;
const HUGE: usize = 2 * 1024 * 1024;

/// Held while a huge line is in memory, so that the peak does not grow with the number of threads.
static HUGE_LINE: Mutex<()> = Mutex::new(());

/// Calls `visit` with each line, its ending included. Only the last can be without one.
pub fn for_each(source: impl Read, mut visit: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let mut reader = BufReader::with_capacity(BUFFER, source);
    loop {
        let buffer = reader.fill_buf()?;
        if buffer.is_empty() {
            return Ok(());
        }
        if let Some(newline) = memchr(b'\n', buffer) {
            visit(&buffer[..=newline])?;
            reader.consume(newline + 1);
            continue;
        }
        let mut line = Vec::new();
        reader.by_ref().take(HUGE as u64).read_until(b'\n', &mut line)?;
        let is_huge = line.len() == HUGE && !line.ends_with(b"\n");
        let turn = is_huge.then(|| HUGE_LINE.lock().unwrap_or_else(PoisonError::into_inner));
        if is_huge {
            reader.read_until(b'\n', &mut line)?;
        }
        visit(&line)?;
        drop((line, turn));
    }
}
