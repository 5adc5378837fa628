//! Keeps a scan from counting a reply again in each fork, cleaned copy or compaction of its session.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::host::transcript::files;
use crate::host::transcript::past::{Identity, Scanned};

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
    pub fn leave_out(&mut self, scanned: &mut Scanned) {
        // A copy lies in the same project as its original, so each project starts afresh.
        let project = files::session_path(&scanned.path)
            .parent()
            .unwrap_or(&scanned.path);
        if project != self.project || self.replies.len() > MOST_REMEMBERED {
            *self = Self {
                project: project.into(),
                ..Self::default()
            };
        }
        let is_first = |seen: &mut HashMap<_, _>, it: &Identity| {
            *seen.entry(it.reply).or_insert(it.copy) == it.copy
        };
        scanned
            .leaks
            .retain(|leak| is_first(&mut self.leaks, &leak.reply));
        scanned
            .replies
            .values_mut()
            .for_each(|replies| replies.retain(|reply| is_first(&mut self.replies, reply)));
    }
}
