//! What a transcript says of an agent's context, for a caller that cannot ask the host.

use std::fs::File;
use std::path::Path;

use super::entry::Role;
use super::reader::{self, Line};
use crate::basics::error::{During, Result};

/// The wanted prompts, tool results and attachments since the last compaction.
pub fn read(path: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<String>> {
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
    File::open(path)
        .and_then(|file| reader::read(file, |_| true, visit))
        .reading(path)?;
    Ok(context)
}
