//! What the transcript says of the reply that is being judged.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use crate::basics::error::Result;
use crate::host::transcript::tail::{LastReply, Tail};

/// The host writes its transcript about every 100 ms. A clean reply outside a streak never waits.
const LONGEST_LAG: Duration = Duration::from_millis(300);
const POLL: Duration = Duration::from_millis(20);

/// The transcript's tail, and whether it has caught up with the reply being judged.
#[derive(Default)]
pub struct View {
    pub tail: Tail,
    pub is_current: bool,
}

impl View {
    /// Waits a moment for the transcript to end in a reply at or after `since` that `is_awaited`.
    pub fn of(
        path: &Path,
        since: Option<u64>,
        is_awaited: impl Fn(&LastReply) -> bool,
    ) -> Result<Self> {
        // A session's first reply can come before its file does.
        let may_appear = path.ancestors().any(|folder| {
            folder.ends_with("projects") && folder.parent().is_some_and(Path::exists)
        });
        let start = Instant::now();
        loop {
            let view = Tail::read(path, since).map(|tail| Self {
                is_current: tail.ends_in_reply
                    && Some(tail.reply.offset) >= since
                    && is_awaited(&tail.reply),
                tail,
            });
            if view.as_ref().map_or(!may_appear, |view| view.is_current)
                || start.elapsed() > LONGEST_LAG
            {
                return view;
            }
            thread::sleep(POLL);
        }
    }

    pub fn reply(&self) -> Option<&LastReply> {
        self.is_current.then_some(&self.tail.reply)
    }
}
