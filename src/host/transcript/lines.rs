//! Streams the lines of a transcript out of one buffer.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::{self, Read};
use std::sync::{Mutex, PoisonError};

use encoding_rs::{Encoding, UTF_8};
use memchr::memchr_iter;

use crate::basics::error::BadInput;
use crate::basics::text::{LARGEST_INPUT, MEBIBYTE};

/// Small enough to stay in the processor's cache from the read to the search.
const CHUNK: usize = 64 * 1024;
const HUGE: usize = 2 * MEBIBYTE;

/// Held while a huge line is in memory, so that the peak does not grow with the number of threads.
static HUGE_LINE: Mutex<()> = Mutex::new(());

thread_local! {
    /// The last file's buffer, since a new one costs more than reading a small file.
    static SPARE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// Calls `visit` with each line, its ending included. Only the last can be without one.
pub fn for_each(mut source: impl Read, mut visit: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let mut turn = None;
    let mut buffer = SPARE.take();
    // The start of an unfinished line is kept at the front.
    let mut kept = 0;
    let mut is_first_read = true;
    loop {
        if kept > LARGEST_INPUT {
            return Err(BadInput::LineOverMebibytes(LARGEST_INPUT / MEBIBYTE).into());
        }
        if kept >= HUGE && turn.is_none() {
            turn = Some(HUGE_LINE.lock().unwrap_or_else(PoisonError::into_inner));
        }
        if buffer.len() < kept + CHUNK {
            buffer.resize(kept + CHUNK, 0);
        }
        let filled = match source.read(&mut buffer[kept..kept + CHUNK])? {
            0 if kept == 0 => {
                SPARE.set(buffer);
                return Ok(());
            }
            0 => return visit(&buffer[..kept]),
            count => kept + count,
        };
        // UTF-16 has a NUL beside the first brace, with or without a BOM.
        if std::mem::take(&mut is_first_read) && buffer[..filled.min(4)].contains(&0) {
            return Err(BadInput::TranscriptNotUtf8.into());
        }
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

/// A line as text of the same length: a BOM becomes spaces, and each invalid byte a question mark.
pub fn as_text(line: &[u8]) -> Cow<'_, str> {
    let bom = Encoding::for_bom(line).map_or(0, |(_, length)| length);
    UTF_8.decode_without_bom_handling_and_without_replacement(line).filter(|_| bom == 0).unwrap_or_else(|| {
        let chunks = line[bom..].utf8_chunks();
        chunks.fold(" ".repeat(bom), |text, chunk| text + chunk.valid() + &"?".repeat(chunk.invalid().len())).into()
    })
}
