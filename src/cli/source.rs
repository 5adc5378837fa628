//! The replies that the user points `sample` and `learn` to.

use std::fs::File;
use std::path::Path;

use super::console::read_text;
use crate::basics::error::{During, Result};
use crate::host::transcript::entry::{self, Content, Role};
use crate::host::transcript::files;
use crate::host::transcript::reader::{self, Line};
use crate::record::Store;

/// `source` is the id of a withheld text, a file with one reply, `-` for stdin, or a session. The latest comes last.
pub fn replies(source: &Path) -> Result<Vec<String>> {
    if let Some(withheld) = withheld(&source.to_string_lossy())? {
        return Ok(vec![withheld]);
    }
    let path = if source == "-" {
        source.into()
    } else {
        files::resolve(source)?.remove(0)
    };
    if !files::is_transcript(&path) {
        return Ok(vec![read_text(&path)?]);
    }
    let subagents =
        Vec::from_iter(Some(files::side_folder(&path)).filter(|folder| folder.is_dir()));
    let mut replies = Vec::new();
    for transcript in files::under(&subagents) {
        replies.extend(in_transcript(transcript?.path())?);
    }
    replies.extend(in_transcript(&path)?);
    Ok(replies)
}

fn withheld(id: &str) -> Result<Option<String>> {
    Store::locate().map_or(Ok(None), |store| store.withheld(id))
}

/// Each reply as the model wrote it: with the text that we cut, and with its thinking if it has nothing else.
fn in_transcript(path: &Path) -> Result<Vec<String>> {
    let restored = |text: &str| withheld(entry::withheld_id(text)?).ok().flatten();
    let mut replies: Vec<(String, String)> = Vec::new();
    let visit = |line: Line| match line.role {
        Role::OurNote(advice) => replies.extend(restored(advice).map(|text| (text, String::new()))),
        Role::Reply(message) => {
            replies.extend(line.starts_reply.then(Default::default));
            let Some((spoken, last_thought)) = replies.last_mut() else {
                return;
            };
            for content in message.blocks() {
                match content {
                    Content::Text(text) => {
                        let text = text.text().unwrap_or_default();
                        let gap = if spoken.is_empty() { "" } else { "\n\n" };
                        *spoken = restored(&text).unwrap_or_else(|| format!("{spoken}{gap}{text}"));
                    }
                    Content::Thinking { thought, .. } => {
                        *last_thought = thought.text().unwrap_or_default().into()
                    }
                    _ => {}
                }
            }
        }
        _ => {}
    };
    File::open(path)
        .and_then(|file| reader::read(file, |_| true, visit))
        .reading(path)?;
    let texts = replies
        .into_iter()
        .map(|(spoken, thought)| if spoken.is_empty() { thought } else { spoken });
    Ok(texts.filter(|text| !text.trim().is_empty()).collect())
}
