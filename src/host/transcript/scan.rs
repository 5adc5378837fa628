//! Finds the leaks in one transcript, and whether a real call followed each.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Read};

use memchr::memmem::Finder;
use serde::Serialize;

use super::entry::{Block, Entry, GAVE_UP_SIGNATURE, Message, Role};
use super::lines;
use crate::basics::text;
use crate::detect::{Detector, Strength};

/// Longer lines that cannot be replies are checked at their ends only. They are most of the bytes.
const LONGEST_CHECKED: usize = 256;

#[derive(Serialize)]
pub struct Leak {
    pub line: usize,
    pub time: Option<String>,
    pub model: Option<String>,
    pub signature: String,
    pub strength: Strength,
    pub tool: Option<String>,
    /// A real call to that tool followed in the turn; to any tool, if none is named.
    pub recovered: bool,
    #[serde(skip)]
    pub text: Option<String>,
}

pub enum Found {
    Leak(Leak),
    BadLine(usize),
    /// How many replies each model gave. It comes last.
    Replies(BTreeMap<Option<String>, usize>),
}

pub struct Scanner<'a> {
    pub detector: &'a Detector,
    /// Gives each leak the text of its block.
    pub keeps_text: bool,
}

#[derive(Default)]
struct Progress {
    line: usize,
    /// The leaks of this turn, from the first that no call has followed yet.
    waiting: VecDeque<Leak>,
    reply_id: String,
    model: Option<String>,
    replies: BTreeMap<Option<String>, usize>,
}

impl Scanner<'_> {
    /// Reports what is found in `source`; leaks come in the order of their lines.
    pub fn scan(&self, source: impl Read, mut report: impl FnMut(Found) -> io::Result<()>) -> io::Result<()> {
        let assistant = Finder::new("\"assistant\"");
        let mut progress = Progress::default();
        let outcome = lines::for_each(source, |line| {
            progress.line += 1;
            let line = line.trim_ascii();
            let is_whole = line.starts_with(b"{") && line.ends_with(b"}");
            let can_skip = is_whole && line.len() > LONGEST_CHECKED && progress.waiting.is_empty();
            if line.is_empty() || can_skip && assistant.find(line).is_none() {
                return Ok(());
            }
            let line = text::decode(line);
            let Ok(entry) = Entry::parse(&line) else { return report(Found::BadLine(progress.line)) };
            let ends_turn = self.read(&entry, &mut progress);
            let settled = progress.waiting.iter().take_while(|leak| leak.recovered || ends_turn).count();
            progress.waiting.drain(..settled).map(Found::Leak).try_for_each(&mut report)
        });
        progress.waiting.into_iter().map(Found::Leak).try_for_each(&mut report)?;
        report(Found::Replies(progress.replies)).and(outcome)
    }

    /// Says whether `entry` starts a new turn.
    fn read(&self, entry: &Entry, progress: &mut Progress) -> bool {
        match entry.role() {
            Role::Prompt => return true,
            Role::HostGaveUp => progress.waiting.push_back(progress.leak(entry, GAVE_UP_SIGNATURE, Strength::Call)),
            Role::Reply(message) => self.read_reply(entry, &message, progress),
            _ => {}
        }
        false
    }

    fn read_reply(&self, entry: &Entry, message: &Message, progress: &mut Progress) {
        if message.id.raw().is_empty() || message.id.raw() != progress.reply_id {
            message.id.raw().clone_into(&mut progress.reply_id);
            progress.model = message.model.text().map(String::from);
            *progress.replies.entry(progress.model.clone()).or_default() += 1;
        }
        if progress.waiting.is_empty() && !message.may_hold_text() {
            return;
        }
        for block in message.blocks() {
            match block {
                Block::Call(called) => {
                    for leak in &mut progress.waiting {
                        leak.recovered |= leak.tool.as_ref().is_none_or(|tool| *tool == called);
                    }
                }
                Block::Text(text) => {
                    let text = text.text().unwrap_or_default();
                    for finding in self.detector.find(&text) {
                        progress.waiting.push_back(Leak {
                            tool: finding.tool.map(String::from),
                            text: self.keeps_text.then(|| text.to_string()),
                            ..progress.leak(entry, finding.signature, finding.strength)
                        });
                    }
                }
                _ => {}
            }
        }
    }
}

impl Progress {
    fn leak(&self, entry: &Entry, signature: &str, strength: Strength) -> Leak {
        Leak {
            line: self.line,
            time: entry.timestamp.text().map(String::from),
            model: self.model.clone(),
            signature: signature.into(),
            strength,
            tool: None,
            recovered: false,
            text: None,
        }
    }
}
