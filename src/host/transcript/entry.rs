//! One line of a transcript, and what it means for a turn.

use std::borrow::Cow;

use serde::Deserialize;

use crate::basics::json::{self, Field};
use crate::detect::marker;
use crate::host::call_id;
use crate::markup::line;
use crate::messages::NOTICE_TAG;
use crate::messages::model::{self, TAG as ADVICE_TAG};

/// Stands for a signature where the host gave up, whatever the reply held.
pub const GAVE_UP_SIGNATURE: &str = "host-gave-up";

const BLOCK_OPENING: &str = "Stop hook feedback:";
const WAKE_OPENING: &str = "<task-notification>\n<summary>Stop hook feedback";

/// The tool that a piece of our advice is about, if it is about a call that names one.
pub fn advised_tool(advice: &str) -> Option<&str> {
    let subject = advice
        .split_once(ADVICE_TAG)?
        .1
        .strip_prefix(model::BEFORE_TOOL)?;
    line::identifier(subject).filter(|&word| word != model::ANY_TOOL && word != model::WHOLE_REPLY)
}

/// The id of the withheld text that our advice or our marker is about.
pub fn withheld_id(text: &str) -> Option<&str> {
    let (_, rest) = text
        .rsplit_once(model::BEFORE_ID)
        .or_else(|| text.rsplit_once(marker::KEPT_AS))?;
    rest.split(|c: char| !c.is_ascii_hexdigit())
        .next()
        .filter(|id| id.len() > 1)
}

fn is_go_on(id: Field) -> bool {
    call_id::signature(id.raw().trim_matches('"')) == Some(call_id::GO_ON)
}

/// Whether a message in the user's role is our wake and nothing else. A prompt that quotes one goes on after it.
fn is_our_wake(text: &str) -> bool {
    text.starts_with(WAKE_OPENING) && text.contains(ADVICE_TAG) && text.trim_end().ends_with('>')
}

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
    pub message: Message<'a>,
    pub attachment: Field<'a>,
    hook_errors: Field<'a>,
    hook_additional_context: Field<'a>,
    pub custom_title: Field<'a>,
    pub ai_title: Field<'a>,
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
struct RawContent<'a> {
    r#type: Field<'a>,
    text: Field<'a>,
    name: Field<'a>,
    id: Field<'a>,
    input: Field<'a>,
    tool_use_id: Field<'a>,
    thinking: Field<'a>,
    content: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Attachment<'a> {
    r#type: Field<'a>,
    content: Field<'a>,
    blocking_error: Field<'a>,
}

pub enum Content<'a> {
    Text(Field<'a>),
    Call {
        name: Cow<'a, str>,
        id: Field<'a>,
        input: Field<'a>,
    },
    Result(Field<'a>),
    /// The call with which 0.4 went on with a turn, or the host's answer to it.
    GoOn(Field<'a>),
    Thinking {
        whole: Field<'a>,
        thought: Field<'a>,
    },
    Other,
}

#[derive(Clone, Copy)]
pub enum Role<'a> {
    /// Part of a reply by the model.
    Reply(Message<'a>),
    HostGaveUp,
    Prompt,
    Results(Message<'a>),
    OurBlock,
    OurWake,
    /// What we added only to fail a turn, or the host's answer to the call with which 0.4 went on with one.
    OurFiller,
    /// The shield's advice, as the JSON that holds it.
    OurNote(&'a str),
    /// What the user typed while a turn was under way.
    QueuedPrompt,
    /// Said to the model by the host or another hook, within a turn.
    Aside,
    Other,
}

impl<'a> Message<'a> {
    /// The blocks of the content. A plain string is one block of text.
    pub fn blocks(&self) -> Vec<Content<'a>> {
        if self.content.raw().starts_with('"') {
            return vec![Content::Text(self.content)];
        }
        let block = |item: Field<'a>, raw: RawContent<'a>| match raw.r#type.text().as_deref() {
            Some("text") => Content::Text(raw.text),
            Some("tool_use" | "tool_result") if is_go_on(raw.id) || is_go_on(raw.tool_use_id) => {
                Content::GoOn(item)
            }
            Some("tool_use") => Content::Call {
                name: raw.name.text().unwrap_or_default(),
                id: raw.id,
                input: raw.input,
            },
            Some("tool_result") => Content::Result(raw.content),
            Some("thinking" | "redacted_thinking") => Content::Thinking {
                whole: item,
                thought: raw.thinking,
            },
            _ => Content::Other,
        };
        // The host writes one block an entry.
        if let Some((item, raw)) = self.content.only_object() {
            return vec![block(item, raw)];
        }
        self.content
            .items()
            .into_iter()
            .map(|item| item.object().map_or(Content::Other, |raw| block(item, raw)))
            .collect()
    }

    /// Every text in the content, those in tool results included.
    pub fn texts(&self) -> Vec<Cow<'a, str>> {
        let texts = |block| match block {
            Content::Text(text) => Vec::from_iter(text.text()),
            Content::Result(content) => Self {
                content,
                ..Self::default()
            }
            .texts(),
            _ => Vec::new(),
        };
        self.blocks().into_iter().flat_map(texts).collect()
    }

    fn first_text(&self) -> Cow<'a, str> {
        match self.blocks().first() {
            Some(Content::Text(text)) => text.text().unwrap_or_default(),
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
                let is_hosts =
                    self.is_api_error_message.is_true() || message.model.is("<synthetic>");
                match is_hosts {
                    _ if is_our_failure(message) => Role::OurFiller,
                    false => Role::Reply(message),
                    true if is_giving_up(&message.first_text()) => Role::HostGaveUp,
                    true => Role::Other,
                }
            }
            Some("user") => self.user_role(message),
            Some("attachment") => {
                let attachment = self.attachment.object::<Attachment>().unwrap_or_default();
                let is_note = attachment.r#type.is("plugin_note")
                    || attachment.r#type.is("hook_additional_context");
                if is_note && are_all_ours(attachment.content) {
                    Role::OurNote(attachment.content.raw())
                } else if attachment.r#type.is("queued_command") {
                    Role::QueuedPrompt
                } else {
                    Role::Other
                }
            }
            _ => Role::Other,
        }
    }

    fn user_role(&self, message: Message<'a>) -> Role<'a> {
        let blocks = message.blocks();
        if blocks
            .iter()
            .any(|block| matches!(block, Content::Result(_)))
        {
            return Role::Results(message);
        }
        if let [Content::GoOn(_)] = blocks[..] {
            return Role::OurFiller;
        }
        let text = message.first_text();
        if text.starts_with(BLOCK_OPENING) && text.contains(ADVICE_TAG) && self.is_meta.is_true() {
            Role::OurBlock
        } else if text.starts_with(ADVICE_TAG) && self.is_meta.is_true() {
            if is_our_failure(message) {
                Role::OurFiller
            } else {
                Role::OurNote(message.content.raw())
            }
        } else if is_our_wake(&text) {
            Role::OurWake
        } else if self.is_meta.is_true() || self.is_compact_summary.is_true() {
            Role::Aside
        } else {
            Role::Prompt
        }
    }

    /// Whether this is one of the host's further copies of what our hook said.
    pub fn echoes_our_hook(&self) -> bool {
        let attachment = self.attachment.object::<Attachment>().unwrap_or_default();
        let is_our_notice = attachment
            .content
            .text()
            .is_some_and(|notice| notice.starts_with(NOTICE_TAG));
        attachment.blocking_error.raw().contains(ADVICE_TAG)
            || attachment.r#type.is("hook_system_message") && is_our_notice
            || are_all_ours(self.hook_errors)
            || are_all_ours(self.hook_additional_context)
    }
}

fn is_our_failure(message: Message) -> bool {
    const LONGEST: usize = 256;
    message.content.raw().len() < LONGEST && message.first_text() == model::TURN_WAS_LOST
}

fn are_all_ours(texts: Field) -> bool {
    let texts = texts.items();
    !texts.is_empty() && texts.iter().all(|text| text.raw().contains(ADVICE_TAG))
}
