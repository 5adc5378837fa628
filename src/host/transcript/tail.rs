//! The end of a transcript, as the moments that matter to a streak.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::entry::{Content, Role};
use super::reader::{self, Line};
use crate::basics::error::{During, Result};
use crate::repair::reply::RealCall;

const FIRST_WINDOW: u64 = 512 * 1024;
const LAST_WINDOW: u64 = 32 * 1024 * 1024;

#[derive(Clone, Debug, PartialEq)]
pub enum Moment {
    Prompt,
    Call(RealCall),
    OurBlock,
    OurWake,
}

impl Moment {
    pub fn ends_streak(&self) -> bool {
        matches!(self, Self::Prompt | Self::Call(_))
    }
}

#[derive(Default)]
pub struct LastReply {
    /// Where its last entry starts.
    pub offset: u64,
    pub texts: Vec<String>,
    pub thought: Option<String>,
    pub host_gave_up: bool,
}

#[derive(Default)]
pub struct Tail {
    /// Where the last whole entry ends.
    pub length: u64,
    pub reply: LastReply,
    /// The reply has no real call, and nothing has been said to the model after it.
    pub ends_in_reply: bool,
    pub model: Option<String>,
    moments: Vec<(u64, Moment)>,
}

impl Tail {
    /// Reads back as far as the last reply and the last prompt or real call, and at least to `since`.
    pub fn read(path: &Path, since: Option<u64>) -> Result<Self> {
        let mut file = File::open(path).reading(path)?;
        let length = file.metadata().reading(path)?.len();
        let mut window = FIRST_WINDOW;
        loop {
            let start = length.saturating_sub(window).min(since.unwrap_or(length));
            file.seek(SeekFrom::Start(start)).reading(path)?;
            let tail = Self::parse((&file).take(length - start), start).reading(path)?;
            let is_enough =
                tail.model.is_some() && tail.moments.iter().any(|(_, moment)| moment.ends_streak());
            if is_enough || start == 0 || window >= LAST_WINDOW {
                return Ok(tail);
            }
            window *= 4;
        }
    }

    fn parse(source: impl Read, start: u64) -> io::Result<Self> {
        let mut tail = Self::default();
        let visit = |line: Line| {
            // A line that the window cuts is no JSON object, and is passed over like any other.
            if line.entry.is_some() {
                tail.add(&line, start + line.offset);
                tail.length = start + line.offset + line.bytes.len() as u64;
            }
        };
        reader::read(source, |_| true, visit).map(|()| tail)
    }

    fn add(&mut self, line: &Line, offset: u64) {
        let is_of_reply = matches!(line.role, Role::Reply(_) | Role::HostGaveUp);
        if line.starts_reply || is_of_reply && !self.ends_in_reply {
            self.reply = LastReply::default();
        }
        match line.role {
            Role::Other | Role::OurFiller => return,
            Role::Prompt => self.moments.push((offset, Moment::Prompt)),
            Role::OurBlock => self.moments.push((offset, Moment::OurBlock)),
            Role::OurWake => self.moments.push((offset, Moment::OurWake)),
            Role::HostGaveUp => self.reply.host_gave_up = true,
            Role::Reply(message) => {
                self.model = message.model.text().map(String::from).or(self.model.take());
                for content in message.blocks() {
                    match content {
                        Content::Call { name, input, .. } => {
                            let input = input.object().unwrap_or_default();
                            let call = RealCall {
                                name: name.into(),
                                input,
                                ..RealCall::default()
                            };
                            self.moments.push((offset, Moment::Call(call)));
                        }
                        Content::Text(text) => self
                            .reply
                            .texts
                            .push(text.text().unwrap_or_default().into()),
                        Content::Thinking { thought, .. } => {
                            self.reply.thought = thought.text().map(String::from)
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
        self.ends_in_reply = is_of_reply && self.moments.last().is_none_or(|(at, _)| *at != offset);
        if is_of_reply {
            self.reply.offset = offset;
        }
    }

    /// How often `wanted` occurs since the last prompt or real call.
    pub fn count_in_streak(&self, wanted: &Moment) -> usize {
        let backwards = self.moments.iter().rev().map(|(_, moment)| moment);
        backwards
            .take_while(|moment| !moment.ends_streak())
            .filter(|&moment| moment == wanted)
            .count()
    }

    /// The prompts and real calls after both `offset` and our last word to the model, in order.
    pub fn moments_since(&self, offset: u64) -> impl Iterator<Item = &Moment> {
        let is_earlier = |(at, moment): &(u64, Moment)| *at < offset || !moment.ends_streak();
        self.moments
            .rsplit(is_earlier)
            .next()
            .unwrap_or_default()
            .iter()
            .map(|(_, moment)| moment)
    }
}
