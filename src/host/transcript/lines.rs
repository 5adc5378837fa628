//! Streams the lines of a transcript.
//!
//! `BufReader` allocates a buffer for each file, which makes a scan of many small files three times as slow.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_8};
use memchr::memchr_iter;

use crate::basics::error::BadInput;
use crate::basics::text::{LARGEST_INPUT, MEBIBYTE};

/// Small enough to stay in the processor's cache from the read to the search.
const CHUNK: usize = 64 * 1024;

thread_local! {
    static LAST_BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// Calls `visit` with each line, its ending included. Only the last can be without one.
pub fn for_each(
    mut source: impl Read,
    mut visit: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffer = LAST_BUFFER.take();
    // The length of the unfinished line at the front of the buffer.
    let mut kept = 0;
    let mut is_first_read = true;
    while kept <= LARGEST_INPUT {
        buffer.resize(buffer.len().max(kept + CHUNK), 0);
        let filled = kept + source.read(&mut buffer[kept..kept + CHUNK])?;
        if filled == kept {
            let outcome = if kept == 0 {
                Ok(())
            } else {
                visit(&buffer[..kept])
            };
            LAST_BUFFER.set(buffer);
            return outcome;
        }
        // UTF-16 has a NUL beside the first brace, with or without a BOM.
        if std::mem::take(&mut is_first_read) && buffer[..filled.min(4)].contains(&0) {
            return Err(BadInput::TranscriptNotUtf8.into());
        }
        let mut start = 0;
        for newline in memchr_iter(b'\n', &buffer[kept..filled]) {
            visit(&buffer[start..=kept + newline])?;
            start = kept + newline + 1;
        }
        if start > 0 {
            buffer.copy_within(start..filled, 0);
        }
        kept = filled - start;
    }
    Err(BadInput::LineOverMebibytes(LARGEST_INPUT / MEBIBYTE).into())
}

/// A line as text of the same length: a BOM becomes spaces, and each invalid byte a question mark.
pub fn as_text(line: &[u8]) -> Cow<'_, str> {
    let bom = Encoding::for_bom(line).map_or(0, |(_, length)| length);
    UTF_8
        .decode_without_bom_handling_and_without_replacement(line)
        .filter(|_| bom == 0)
        .unwrap_or_else(|| {
            let chunks = line[bom..].utf8_chunks();
            chunks
                .fold(" ".repeat(bom), |text, chunk| {
                    text + chunk.valid() + &"?".repeat(chunk.invalid().len())
                })
                .into()
        })
}
