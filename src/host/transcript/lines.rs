//! Streams the lines of a transcript.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read};

use bstr::io::BufReadExt;
use encoding_rs::{Encoding, UTF_8};

use crate::basics::error::BadInput;
use crate::basics::text::{LARGEST_INPUT, MEBIBYTE};

/// Small enough to stay in the processor's cache from the read to the search.
const CHUNK: usize = 64 * 1024;

/// Calls `visit` with each line, its ending included. Only the last can be without one.
pub fn for_each(source: impl Read, mut visit: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let since_last_line = Cell::new(0);
    let mut reader = BufReader::with_capacity(CHUNK, LineLimit { source, since_last_line: &since_last_line });
    // UTF-16 has a NUL beside the first brace, with or without a BOM.
    if reader.fill_buf()?.iter().take(4).any(|&byte| byte == 0) {
        return Err(BadInput::TranscriptNotUtf8.into());
    }
    reader.for_byte_line_with_terminator(|line| {
        since_last_line.set(0);
        visit(line).map(|()| true)
    })
}

/// Fails once too much has been read with no line's end, so that a huge line cannot take all the memory.
struct LineLimit<'a, R> {
    source: R,
    since_last_line: &'a Cell<usize>,
}

impl<R: Read> Read for LineLimit<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.since_last_line.get() > LARGEST_INPUT {
            return Err(BadInput::LineOverMebibytes(LARGEST_INPUT / MEBIBYTE).into());
        }
        let count = self.source.read(buffer)?;
        self.since_last_line.update(|so_far| so_far + count);
        Ok(count)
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
