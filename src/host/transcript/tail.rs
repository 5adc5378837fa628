//! The end of a transcript, as the events that matter to a streak.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::entry::{Block, Role};
use super::reader::{self, Line};
use crate::basics::error::{During, Result};
use crate::detect::Detector;

const FIRST_WINDOW: u64 = 512 * 1024;
const LAST_WINDOW: u64 = 32 * 1024 * 1024;

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Prompt,
    Call(String),
    Result { is_garbled: bool },
    Leak,
    Block,
    Wake,
}

impl Event {
    pub fn ends_streak(&self) -> bool {
        matches!(self, Self::Prompt | Self::Call(_))
    }
}

/// The last reply, if nothing was said to the model after it.
#[derive(Default)]
pub struct Reply {
    /// Where its last entry starts.
    pub offset: u64,
    pub texts: Vec<String>,
    pub host_gave_up: bool,
}

#[derive(Default)]
pub struct Tail {
    /// Where the last whole entry ends.
    pub length: u64,
    pub reply: Option<Reply>,
    pub model: Option<String>,
    events: Vec<(u64, Event)>,
}

impl Tail {
    /// Reads back as far as the last prompt or real call, and at least to `since`.
    pub fn read(path: &Path, since: Option<u64>, detector: &Detector) -> Result<Self> {
        let mut file = File::open(path).reading(path)?;
        let length = file.metadata().reading(path)?.len();
        let mut window = FIRST_WINDOW;
        loop {
            let start = length.saturating_sub(window).min(since.unwrap_or(length));
            file.seek(SeekFrom::Start(start)).reading(path)?;
            let tail = Self::parse((&file).take(length - start), start, detector).reading(path)?;
            if start == 0 || window >= LAST_WINDOW || tail.events.iter().any(|(_, event)| event.ends_streak()) {
                return Ok(tail);
            }
            window *= 4;
        }
    }

    fn parse(source: impl Read, start: u64, detector: &Detector) -> io::Result<Self> {
        let mut tail = Self::default();
        reader::read(
            source,
            |_, _| true,
            |line| {
                // A line that the window cuts is no JSON object, and is passed over like any other.
                if line.entry.is_some() {
                    tail.add(&line, start + line.offset, detector);
                    tail.length = start + line.offset + line.bytes.len() as u64;
                }
                Ok(())
            },
        )?;
        Ok(tail)
    }

    fn add(&mut self, line: &Line, offset: u64, detector: &Detector) {
        let mut events = Vec::new();
        self.reply = match line.role {
            Role::Other => return,
            Role::HostGaveUp => Some(Reply { offset, host_gave_up: true, ..self.reply.take().unwrap_or_default() }),
            Role::Reply(message) => {
                let earlier = self.reply.take().filter(|_| !line.starts_reply);
                let mut reply = Reply { offset, ..earlier.unwrap_or_default() };
                for block in message.blocks() {
                    match block {
                        Block::Call { name, .. } => events.push(Event::Call(name.into())),
                        Block::Text(text) => {
                            let text = text.text().unwrap_or_default();
                            events.extend((!detector.find(&text).is_empty()).then_some(Event::Leak));
                            reply.texts.push(text.into());
                        }
                        _ => {}
                    }
                }
                self.model = message.model.text().map(String::from).or(self.model.take());
                Some(reply).filter(|_| !events.iter().any(Event::ends_streak))
            }
            said_to_model => {
                events.extend(match said_to_model {
                    Role::Prompt => Some(Event::Prompt),
                    Role::OurBlock => Some(Event::Block),
                    Role::OurWake => Some(Event::Wake),
                    Role::Results(message) => {
                        Some(Event::Result { is_garbled: message.blocks().iter().any(is_garbled) })
                    }
                    _ => None,
                });
                None
            }
        };
        self.events.extend(events.into_iter().map(|event| (offset, event)));
    }

    fn backwards(&self) -> impl Iterator<Item = &Event> {
        self.events.iter().rev().map(|(_, event)| event)
    }

    /// How often `event` occurs since the last prompt or real call.
    pub fn count_in_streak(&self, event: &Event) -> usize {
        self.backwards().take_while(|event| !event.ends_streak()).filter(|&other| other == event).count()
    }

    /// What happened after both `offset` and our last word to the model, in order.
    pub fn events_since(&self, offset: u64) -> impl Iterator<Item = &Event> {
        let is_earlier = |(at, event): &(u64, Event)| *at < offset || matches!(event, Event::Block | Event::Wake);
        self.events.rsplit(is_earlier).next().unwrap_or_default().iter().map(|(_, event)| event)
    }

    pub fn leaks_before_reply(&self) -> usize {
        let end = self.reply.as_ref().map_or(self.length, |reply| reply.offset);
        self.events.iter().filter(|(at, event)| *at < end && *event == Event::Leak).count()
    }

    pub fn follows_garbled_result(&self) -> bool {
        let mut since_call = self.backwards().take_while(|event| !event.ends_streak());
        since_call.any(|event| *event == Event::Result { is_garbled: true })
    }
}

/// Whether a tool result shows a decoding accident: U+FFFD, NUL, or UTF-8 kana read as Shift_JIS.
fn is_garbled(block: &Block) -> bool {
    let Block::Result(content) = block else { return false };
    content.raw().contains(['\u{FFFD}', '縺', '繧', '繝']) || content.raw().contains("\\u0000")
}
