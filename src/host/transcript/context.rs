//! What a transcript says of an agent's context, for a caller that cannot ask the host.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Take};
use std::path::Path;

use super::entry::Role;
use super::reader::{self, Line};
use crate::basics::error::{During, Result};
use crate::detect::{Leak, invented};

/// More than any context holds. A search for a quotation or a recent row goes no further back.
const REACH: u64 = 16 << 20;

/// The wanted prompts, tool results and attachments since the last compaction.
pub fn read(path: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<String>> {
    File::open(path)
        .and_then(|file| texts(file.take(u64::MAX), &is_wanted))
        .reading(path)
}

/// Those passages of `text` that read like a user's turn, and stand in the context before the offset `end`.
pub fn quotations(path: &Path, end: u64, text: &str, leaks: &[Leak]) -> Vec<String> {
    if !leaks
        .iter()
        .any(|leak| leak.finding.signature == invented::SIGNATURE)
    {
        return Vec::new();
    }
    let mut passages: Vec<_> = invented::passages(text).collect();
    let holds_one = |text: &str| passages.iter().any(|it| invented::stands_in(it, text));
    let context = before(path, end)
        .and_then(|part| texts(part, &holds_one))
        .unwrap_or_default();
    passages.retain(|passage| {
        context
            .iter()
            .any(|text| invented::stands_in(passage, text))
    });
    passages
}

/// Whether the transcript has lately been given a row with one of these ids.
pub fn has_any_row(path: &Path, ids: &[String]) -> bool {
    let mut end = Vec::new();
    let is_read = before(path, u64::MAX)
        .and_then(|mut part| part.read_to_end(&mut end))
        .is_ok();
    is_read
        && ids
            .iter()
            .any(|id| memchr::memmem::find(&end, id.as_bytes()).is_some())
}

fn before(path: &Path, end: u64) -> io::Result<Take<File>> {
    // A pipe cannot be read a second time, and counts as empty.
    let end = end.min(path.metadata()?.len());
    if end == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let mut file = File::open(path)?;
    let start = file.seek(SeekFrom::Start(end.saturating_sub(REACH)))?;
    Ok(file.take(end - start))
}

fn texts(source: Take<File>, is_wanted: &dyn Fn(&str) -> bool) -> io::Result<Vec<String>> {
    let mut context = Vec::new();
    let visit = |line: Line| {
        let Some(entry) = line.entry.filter(|_| !matches!(line.role, Role::Reply(_))) else {
            return;
        };
        if entry.compact_metadata.raw().starts_with('{') {
            context.clear();
        }
        let texts = entry.message.texts();
        let seen = texts
            .iter()
            .map(AsRef::as_ref)
            .chain([entry.attachment.raw()]);
        context.extend(seen.filter(|text| is_wanted(text)).map(String::from));
    };
    reader::read(source, |_| true, visit)?;
    Ok(context)
}
