//! Finds the leaks in one transcript, what the plugin did about each, and whether a real call followed.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};

use serde::Serialize;

use super::entry::{self, Block, Entry, GAVE_UP_SIGNATURE, Message, Role};
use super::reader::{self, Line};
use super::sieve;
use crate::basics::clock::Time;
use crate::detect::{Detector, Strength, marker};

const REPLIES_PER_BATCH: usize = 1024;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Handling {
    Repaired,
    Withheld,
    Blocked,
}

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
    /// What the plugin did, if it did anything.
    pub handling: Option<Handling>,
    #[serde(skip)]
    pub text: Option<String>,
    #[serde(skip)]
    pub reply: Identity,
}

/// Tells a reply from its copies, which forking, cleaning and compacting make.
#[derive(Clone, Copy, Default)]
pub struct Identity {
    /// The same in every copy.
    pub reply: u64,
    /// Differs from copy to copy.
    pub copy: u32,
}

pub enum Found {
    Leak(Box<Leak>),
    BadLine(usize),
    /// Some replies by one model.
    Replies(Option<String>, Vec<Identity>),
    End,
}

pub struct Scanner<'a> {
    pub detector: &'a Detector,
    /// Gives each leak the text of its block.
    pub keeps_text: bool,
    pub since: Option<Time>,
}

#[derive(Default)]
struct Progress {
    /// The leaks of this turn that are not reported yet. The last reply's stay, since our answer to it comes later.
    waiting: VecDeque<Leak>,
    reply_start: usize,
    reply: Identity,
    model: Option<String>,
    /// The replies that are not reported yet, by model. Each report wakes another thread, so they go in batches.
    batches: BTreeMap<Option<String>, Vec<Identity>>,
    compactions: usize,
}

impl Scanner<'_> {
    /// Reports what is found in `source`; leaks come in the order of their lines.
    pub fn scan(&self, source: impl Read, mut report: impl FnMut(Found) -> io::Result<()>) -> io::Result<()> {
        let mut progress = Progress::default();
        let is_waiting = std::cell::Cell::new(false);
        let outcome = reader::read(
            source,
            |line, reply_id| is_waiting.get() || sieve::may_matter(line, reply_id),
            |line| {
                let Some(entry) = line.entry else { return report(Found::BadLine(line.number)) };
                progress.compactions += usize::from(entry.compact_metadata.raw().starts_with('{'));
                let is_too_old =
                    |since| entry.timestamp.text().and_then(|time| Time::parse(&time)).is_some_and(|time| time < since);
                if !self.since.is_some_and(is_too_old) {
                    self.read(&line, entry, &mut progress, &mut report)?;
                }
                let ends_turn = matches!(line.role, Role::Prompt);
                let is_settled = |leak: &&Leak| ends_turn || leak.recovered && leak.line < progress.reply_start;
                let settled = progress.waiting.iter().take_while(is_settled).count();
                is_waiting.set(settled < progress.waiting.len());
                progress.waiting.drain(..settled).try_for_each(|leak| report(Found::Leak(leak.into())))
            },
        );
        progress.waiting.into_iter().try_for_each(|leak| report(Found::Leak(leak.into())))?;
        progress.batches.into_iter().try_for_each(|(model, batch)| report(Found::Replies(model, batch)))?;
        report(Found::End).and(outcome)
    }

    fn read(
        &self,
        line: &Line,
        entry: &Entry,
        progress: &mut Progress,
        report: &mut impl FnMut(Found) -> io::Result<()>,
    ) -> io::Result<()> {
        match line.role {
            Role::HostGaveUp => progress.waiting.push_back(progress.leak(line, entry, GAVE_UP_SIGNATURE)),
            Role::OurBlock | Role::OurWake => drop(progress.handle_last_reply(Handling::Blocked)),
            // The shield leaves nothing in the reply, so its advice is the only trace of the leak.
            Role::OurNote(advice) if !progress.handle_last_reply(Handling::Blocked) => {
                let tool = entry::advised_tool(advice).map(String::from);
                let leak = progress.leak(line, entry, marker::CALL_SIGNATURE);
                progress.waiting.push_back(Leak { tool, handling: Some(Handling::Withheld), ..leak });
            }
            Role::Reply(message) => {
                if line.starts_reply {
                    progress.start_reply(line.number, entry, &message, report)?;
                }
                self.read_reply(line, entry, &message, progress);
            }
            _ => {}
        }
        Ok(())
    }

    fn read_reply(&self, line: &Line, entry: &Entry, message: &Message, progress: &mut Progress) {
        for block in message.blocks() {
            match block {
                Block::Call { name, id } => {
                    for leak in &mut progress.waiting {
                        leak.recovered |= leak.tool.as_ref().is_none_or(|tool| *tool == name);
                    }
                    if let Some(signature) = entry::repaired_signature(id) {
                        let leak = progress.leak(line, entry, signature);
                        let handling = Some(Handling::Repaired);
                        progress.waiting.push_back(Leak { tool: Some(name.into()), recovered: true, handling, ..leak });
                    }
                }
                Block::Text(text) => {
                    let text = text.text().unwrap_or_default();
                    for finding in self.detector.find(&text) {
                        progress.waiting.push_back(Leak {
                            strength: finding.strength,
                            tool: finding.tool.map(String::from),
                            handling: marker::is_marker(&finding).then_some(Handling::Withheld),
                            text: self.keeps_text.then(|| text.to_string()),
                            ..progress.leak(line, entry, finding.signature)
                        });
                    }
                }
                _ => {}
            }
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Progress {
    fn start_reply(
        &mut self,
        line: usize,
        entry: &Entry,
        message: &Message,
        report: &mut impl FnMut(Found) -> io::Result<()>,
    ) -> io::Result<()> {
        self.model = message.model.text().map(String::from);
        self.reply_start = line;
        // Some gateways give every reply the same id, so the time counts too.
        let reply = hash((message.id.raw(), entry.timestamp.raw()));
        self.reply = Identity { reply, copy: hash((entry.session_id.raw(), self.compactions)) as u32 };
        let batch = self.batches.entry(self.model.clone()).or_default();
        batch.push(self.reply);
        if batch.len() == REPLIES_PER_BATCH {
            report(Found::Replies(self.model.clone(), std::mem::take(batch)))?;
        }
        Ok(())
    }

    /// Notes what was done about the last reply's leaks, and says whether it has any.
    fn handle_last_reply(&mut self, handling: Handling) -> bool {
        let leaks = self.waiting.iter_mut().filter(|leak| leak.line >= self.reply_start);
        leaks.map(|leak| leak.handling.get_or_insert(handling)).count() > 0
    }

    fn leak(&self, line: &Line, entry: &Entry, signature: &str) -> Leak {
        Leak {
            line: line.number,
            time: entry.timestamp.text().map(String::from),
            model: self.model.clone(),
            signature: signature.into(),
            strength: Strength::Call,
            tool: None,
            recovered: false,
            handling: None,
            text: None,
            reply: self.reply,
        }
    }
}
