//! A streak between two runs of the hook, and what the transcript says has become of it.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::basics::error::Result;
use crate::detect::Detector;
use crate::host::transcript::tail::{Event, Reply, Tail};
use crate::markup::line::identifier;
use crate::record::incident::{Incident, Outcome};

/// The host writes its transcript about every 100 ms. A clean reply outside a streak never waits.
const LONGEST_LAG: Duration = Duration::from_millis(300);
const POLL: Duration = Duration::from_millis(20);

pub const TURN_ENDED: Outcome = Outcome::NotRecovered("the turn ended, and a new prompt came");

#[derive(Serialize, Deserialize)]
pub struct Streak {
    pub incident: Incident,
    pub transcript: Option<PathBuf>,
    /// The transcript's length when we last stepped in.
    pub offset: u64,
}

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
        detector: &Detector,
        is_awaited: impl Fn(&Reply) -> bool,
    ) -> Result<Self> {
        // A session's first reply can come before its file does.
        let may_appear =
            path.ancestors().any(|folder| folder.ends_with("projects") && folder.parent().is_some_and(Path::exists));
        let start = Instant::now();
        loop {
            let view = Tail::read(path, since, detector).map(|tail| Self {
                is_current: tail.reply.as_ref().is_some_and(|reply| Some(reply.offset) >= since && is_awaited(reply)),
                tail,
            });
            if view.as_ref().map_or(!may_appear, |view| view.is_current) || start.elapsed() > LONGEST_LAG {
                return view;
            }
            thread::sleep(POLL);
        }
    }

    pub fn reply_text(&self) -> Option<String> {
        self.tail.reply.as_ref().filter(|_| self.is_current).map(|reply| reply.texts.join("\n\n"))
    }
}

impl Streak {
    /// How the streak ended, if `tail` shows that it did.
    pub fn end_in(&self, tail: &Tail) -> Option<Outcome> {
        tail.end_of_streak(self.offset).map(|event| match event {
            Event::Call(tool) => Outcome::RealCall(identifier(tool).unwrap_or("tool").into()),
            _ => TURN_ENDED,
        })
    }
}
