//! What a transcript says of an agent's context, for a caller that cannot ask the host.

use std::fs::File;
use std::path::Path;

use memchr::memmem;

use super::entry::{self, Content, Role};
use super::files;
use super::reader::{self, Line};
use crate::basics::error::{During, Result};
use crate::host::call_id;

#[derive(Default)]
pub struct Context {
    /// What the person last typed, or a subagent's task.
    pub typed: String,
    /// The wanted prompts, tool results and attachments since the last compaction.
    pub texts: Vec<String>,
}

pub fn read(path: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Context> {
    let mut context = Context::default();
    let visit = |line: Line| {
        let Some(entry) = line.entry.filter(|_| !matches!(line.role, Role::Reply(_))) else { return };
        if entry.compact_metadata.raw().starts_with('{') {
            context.texts.clear();
        }
        let texts = entry.message.texts();
        if let Some(typed) =
            matches!(line.role, Role::Prompt).then(|| texts.join("\n")).filter(|it| entry::is_typed(it))
        {
            context.typed = typed;
        }
        let seen = texts.iter().map(AsRef::as_ref).chain([entry.attachment.raw()]);
        context.texts.extend(seen.filter(|text| is_wanted(text)).map(String::from));
    };
    File::open(path).and_then(|file| reader::read(file, |_, _| true, visit)).reading(path)?;
    Ok(context)
}

/// Whether any agent of the session has ever sent a real call. A transcript that cannot be read may hold one.
pub fn has_real_call(session_id: &str) -> bool {
    let transcripts = files::resolve(Path::new(session_id)).unwrap_or_default();
    let with_subagents = transcripts.into_iter().flat_map(|path| [files::side_folder(&path), path]);
    let roots: Vec<_> = with_subagents.filter(|path| path.exists()).collect();
    files::under(&roots).any(|file| file.and_then(|file| holds_real_call(file.path())).unwrap_or(true))
}

fn holds_real_call(path: &Path) -> Result<bool> {
    let is_real = |content: &Content| matches!(content, Content::Call { id, .. } if call_id::signature(&id.text().unwrap_or_default()).is_none());
    let is_found = std::cell::Cell::new(false);
    let may_matter = |line: &[u8], _: &str| !is_found.get() && memmem::find(line, br#""tool_use""#).is_some();
    let visit = |line: Line| {
        is_found.set(matches!(line.role, Role::Reply(message) if message.blocks().iter().any(is_real)));
    };
    File::open(path).and_then(|file| reader::read(file, may_matter, visit)).reading(path)?;
    Ok(is_found.get())
}
