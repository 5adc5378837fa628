//! Keeps a scan from counting a reply again in each fork, cleaned copy or compaction of its session.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::host::transcript::scan::Identity;

/// Beyond this many replies, earlier ones are forgotten, which keeps memory flat.
const MOST_REMEMBERED: usize = 200_000;

#[derive(Default)]
pub struct Copies {
    project: PathBuf,
    /// For each reply, the copy that was seen first.
    replies: HashMap<u64, u32>,
    /// Kept apart, because a cleaned copy has the reply without its leak.
    leaks: HashMap<u64, u32>,
}

impl Copies {
    /// A copy lies in the same project as its original, so each project starts afresh.
    pub fn enter(&mut self, transcript: &Path) {
        let subagents = transcript.ancestors().find(|folder| folder.ends_with("subagents"));
        let project = subagents.and_then(Path::parent).unwrap_or(transcript).parent().unwrap_or(transcript);
        if project != self.project || self.replies.len() > MOST_REMEMBERED {
            self.project = project.to_owned();
            self.replies.clear();
            self.leaks.clear();
        }
    }

    pub fn is_first_reply(&mut self, identity: Identity) -> bool {
        *self.replies.entry(identity.reply).or_insert(identity.copy) == identity.copy
    }

    pub fn is_first_leak(&mut self, identity: Identity) -> bool {
        *self.leaks.entry(identity.reply).or_insert(identity.copy) == identity.copy
    }
}
