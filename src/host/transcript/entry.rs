//! One line of a transcript, and what it means for a turn.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::Deserialize;

use crate::basics::json::{self, Field};

/// What our advice to the model starts with, by which we know it again in a transcript.
pub const ADVICE_TAG: &str = "[toolcall-recover]";
/// What our messages to the user start with.
pub const NOTICE_TAG: &str = "toolcall-recover: ";
/// Stands for a signature where the host gave up, whatever the reply held.
pub const GAVE_UP_SIGNATURE: &str = "host-gave-up";

/// Whether `message` is the host's word that its retries of a malformed call ran out.
pub fn is_giving_up(message: &str) -> bool {
    message.contains("tool call could not be parsed")
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Entry<'a> {
    r#type: Field<'a>,
    pub uuid: Field<'a>,
    pub parent_uuid: Field<'a>,
    pub logical_parent_uuid: Field<'a>,
    pub leaf_uuid: Field<'a>,
    pub session_id: Field<'a>,
    pub timestamp: Field<'a>,
    pub compact_metadata: Field<'a>,
    is_meta: Field<'a>,
    is_compact_summary: Field<'a>,
    is_api_error_message: Field<'a>,
    /// Parsed in the same pass as the entry, which spares `scan` a second one over most of the line.
    message: Message<'a>,
    attachment: Field<'a>,
    hook_errors: Field<'a>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Message<'a> {
    pub id: Field<'a>,
    pub model: Field<'a>,
    pub content: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct RawBlock<'a> {
    r#type: Field<'a>,
    text: Field<'a>,
    name: Field<'a>,
    content: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Attachment<'a> {
    r#type: Field<'a>,
    content: Field<'a>,
    blocking_error: Field<'a>,
}

pub enum Block<'a> {
    Text(Field<'a>),
    Call(Cow<'a, str>),
    Result(Field<'a>),
    Thinking,
    Other,
}

pub enum Role<'a> {
    /// Part of a reply by the model.
    Reply(Message<'a>),
    HostGaveUp,
    Prompt,
    Results(Message<'a>),
    OurBlock,
    OurWake,
    /// Said to the model by the host or another hook, within a turn.
    Aside,
    Other,
}

impl<'a> Message<'a> {
    /// The blocks of the content. A plain string is one block of text.
    pub fn blocks(&self) -> Vec<Block<'a>> {
        if self.content.raw().starts_with('"') {
            return vec![Block::Text(self.content)];
        }
        let block = |raw: RawBlock<'a>| match raw.r#type.text().as_deref() {
            Some("text") => Block::Text(raw.text),
            Some("tool_use") => Block::Call(raw.name.text().unwrap_or_default()),
            Some("tool_result") => Block::Result(raw.content),
            Some("thinking" | "redacted_thinking") => Block::Thinking,
            _ => Block::Other,
        };
        self.content.items().into_iter().map(|item| item.object().map_or(Block::Other, block)).collect()
    }

    /// Much cheaper than [`blocks`](Self::blocks), and true of every message that has a block of text.
    pub fn may_hold_text(&self) -> bool {
        static TEXT: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"text\""));
        self.content.raw().starts_with('"') || TEXT.find(self.content.raw().as_bytes()).is_some()
    }

    fn first_text(&self) -> Cow<'a, str> {
        match self.blocks().first() {
            Some(Block::Text(text)) => text.text().unwrap_or_default(),
            _ => Cow::default(),
        }
    }
}

impl<'a> Entry<'a> {
    pub fn parse(line: &'a str) -> serde_json::Result<Self> {
        // A kind of entry that we do not know may hold anything as its message.
        json::object(line).or_else(|_| json::object_without(line, "message"))
    }

    pub fn role(&self) -> Role<'a> {
        let message = self.message;
        match self.r#type.text().as_deref() {
            Some("assistant") => {
                let is_hosts = self.is_api_error_message.is_true() || message.model.is("<synthetic>");
                match is_hosts {
                    false => Role::Reply(message),
                    true if is_giving_up(&message.first_text()) => Role::HostGaveUp,
                    true => Role::Other,
                }
            }
            Some("user") => self.user_role(message),
            _ => Role::Other,
        }
    }

    fn user_role(&self, message: Message<'a>) -> Role<'a> {
        if message.blocks().iter().any(|block| matches!(block, Block::Result(_))) {
            return Role::Results(message);
        }
        let text = message.first_text();
        let is_ours = text.contains(ADVICE_TAG);
        if is_ours && text.starts_with("Stop hook feedback:") && self.is_meta.is_true() {
            Role::OurBlock
        } else if is_ours && text.starts_with("<task-notification>\n<summary>Stop hook feedback") {
            Role::OurWake
        } else if self.is_meta.is_true() || self.is_compact_summary.is_true() {
            Role::Aside
        } else {
            Role::Prompt
        }
    }

    /// Where the message's content stands in `line`.
    pub fn content_span(&self, line: &str) -> Option<Range<usize>> {
        self.message.content.span(line)
    }

    /// Whether this is one of the host's further copies of what our hook said.
    pub fn echoes_our_hook(&self) -> bool {
        let errors = self.hook_errors.items();
        let attachment = self.attachment.object::<Attachment>().unwrap_or_default();
        let is_our_notice = attachment.content.text().is_some_and(|notice| notice.starts_with(NOTICE_TAG));
        attachment.blocking_error.raw().contains(ADVICE_TAG)
            || attachment.r#type.is("hook_system_message") && is_our_notice
            || !errors.is_empty() && errors.iter().all(|error| error.raw().contains(ADVICE_TAG))
    }
}
