//! Copies one transcript without its leaks. Lines are spliced, never re-encoded, so what we do not know survives.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::context;
use super::entry::{Content, Entry, Message, Role};
use super::lines;
use super::reader::{self, Line};
use crate::basics::error::BadInput;
use crate::basics::json::Field;
use crate::detect::{Detector, Place};
use crate::messages;
use crate::repair::plan::Plan;
use crate::repair::proof;

/// Stands in for a text that must go where its entry cannot.
const PLACEHOLDER: &str = "(no content)";

type Splice = (Range<usize>, String);

pub struct Removal {
    pub line: usize,
    pub signature: String,
    pub tool: Option<String>,
}

enum Edit {
    Splice(Vec<Splice>),
    /// Drops the line, or else applies `splices` if a compaction boundary refers to it.
    Drop {
        uuid: String,
        parent: String,
        splices: Option<Vec<Splice>>,
    },
}

/// What will change in one transcript.
#[derive(Default)]
pub struct Rewrite {
    pub path: PathBuf,
    pub leaks: Vec<Removal>,
    pub feedback: usize,
    pub has_cut_last_line: bool,
    pub has_entries: bool,
    /// What the host appends later is left out, so both passes see the same lines.
    length: u64,
    edits: HashMap<usize, Edit>,
    /// For a line of a reply that must continue the reply before it, the id of that one.
    joined: HashMap<usize, String>,
}

/// The reply whose entries are being read.
struct ReplySoFar<'a> {
    detector: &'a Detector,
    plan: Plan,
    ends_in_thinking: bool,
}

/// Keeps the user and the model speaking in turn, as some chat templates demand. Where our advice stood between two
/// replies, the second gets the id of the first, and the host then sends them as one message.
#[derive(Default)]
struct LastSpeaker {
    /// The id of the reply that came last in the copy, unless something was said to the model after it.
    reply: Option<String>,
    has_lost_answer: bool,
}

impl LastSpeaker {
    /// Takes note of one entry, and gives the id that it must have in place of its own.
    fn hear(&mut self, role: Role, is_dropped: bool) -> Option<String> {
        match role {
            Role::Other | Role::HostGaveUp => {}
            Role::Reply(_) if is_dropped => {}
            Role::Reply(message) => match &self.reply {
                Some(id) if self.has_lost_answer => return Some(id.clone()),
                _ => self.reply = Some(message.id.raw().to_owned()).filter(|id| !id.is_empty()),
            },
            _ if is_dropped => self.has_lost_answer = self.reply.is_some(),
            _ => *self = Self::default(),
        }
        None
    }
}

impl Rewrite {
    pub fn new(path: &Path, detector: &Detector) -> io::Result<Self> {
        let file = File::open(path)?;
        let mut rewrite = Self {
            path: path.to_owned(),
            length: file.metadata()?.len(),
            ..Self::default()
        };
        let new_reply = || ReplySoFar {
            detector,
            plan: Plan::keeping_guides(proof::is_lacking_in),
            ends_in_thinking: false,
        };
        let mut reply = new_reply();
        let mut pinned = String::new();
        let mut speaker = LastSpeaker::default();
        let source = file.take(rewrite.length);
        let visit = |line: Line| {
            if line.starts_reply {
                reply = new_reply();
            }
            if let Some(entry) = line.entry {
                rewrite.has_entries = true;
                pinned += entry.compact_metadata.raw();
                let edit = rewrite.edit(&line, entry, &mut reply);
                let is_dropped = matches!(edit, Some(Edit::Drop { .. }));
                rewrite.joined.extend(
                    speaker
                        .hear(line.role, is_dropped)
                        .map(|id| (line.number, id)),
                );
                rewrite.edits.extend(edit.map(|edit| (line.number, edit)));
            } else if !line.bytes.ends_with(b"\n") && line.text.starts_with('{') {
                rewrite.has_cut_last_line = true;
                rewrite.length = line.offset;
            }
        };
        reader::read(source, |_| true, visit)?;
        rewrite.keep_pinned(&pinned);
        Ok(rewrite)
    }

    fn edit(&mut self, line: &Line, entry: &Entry, reply: &mut ReplySoFar) -> Option<Edit> {
        let drop = |splices| Edit::Drop {
            uuid: entry.uuid.raw().into(),
            parent: entry.parent_uuid.raw().into(),
            splices,
        };
        match line.role {
            Role::Reply(message) => {
                let follows_thinking = reply.ends_in_thinking;
                let (splices, is_emptied) = self.splice_reply(line, &message, reply);
                // The host discards thinking that nothing follows.
                let can_drop = is_emptied && !follows_thinking;
                (!splices.is_empty()).then(|| {
                    if can_drop {
                        drop(Some(splices))
                    } else {
                        Edit::Splice(splices)
                    }
                })
            }
            Role::OurFiller => Some(drop(None)),
            role if matches!(role, Role::OurBlock | Role::OurWake | Role::OurNote(_))
                || entry.echoes_our_hook() =>
            {
                self.feedback += usize::from(!matches!(role, Role::Other));
                Some(drop(
                    entry
                        .message
                        .content
                        .span(line.text)
                        .map(|span| vec![(span, format!("\"{PLACEHOLDER}\""))]),
                ))
            }
            _ => None,
        }
    }

    /// The splices for one entry of a reply, and whether they leave only placeholders.
    fn splice_reply(
        &mut self,
        line: &Line,
        message: &Message,
        reply: &mut ReplySoFar,
    ) -> (Vec<Splice>, bool) {
        let mut splices = Vec::new();
        let mut is_emptied = true;
        for block in message.blocks() {
            // The API rejects signed thinking once anything before it has changed.
            let is_after_edit = !self.edits.is_empty() || !splices.is_empty();
            reply.ends_in_thinking = matches!(block, Content::Thinking { .. }) && !is_after_edit;
            match block {
                Content::Thinking { whole, .. } if is_after_edit => {
                    splices.extend(placeholder_for(whole, line))
                }
                Content::GoOn(whole) => splices.extend(placeholder_for(whole, line)),
                Content::Text(field) => {
                    is_emptied &= self.splice_text(line, field, reply, &mut splices)
                }
                _ => is_emptied = false,
            }
        }
        (splices, is_emptied)
    }

    /// Adds the splices for one text block, and says whether they take all of it.
    fn splice_text(
        &mut self,
        line: &Line,
        field: Field,
        reply: &mut ReplySoFar,
        splices: &mut Vec<Splice>,
    ) -> bool {
        let (Some(text), Some(span)) = (field.text(), field.span(line.text)) else {
            return false;
        };
        let leaks = reply.detector.leaks_in_block(&text, Place::default());
        let place = Place {
            quotations: &context::quotations(&self.path, line.offset, &text, &leaks),
            ..Place::default()
        };
        let block = reply.plan.add_text(&text, place, reply.detector);
        self.leaks.extend(block.removed().map(|finding| Removal {
            line: line.number,
            signature: finding.signature.into(),
            tool: finding.tool.map(String::from),
        }));
        let is_emptied = !block.cuts.is_empty() && block.kept().trim().is_empty();
        if is_emptied {
            splices.push((span, format!("\"{PLACEHOLDER}\"")));
        } else {
            let in_line =
                |raw: Range<usize>| (span.start + raw.start..span.start + raw.end, String::new());
            splices.extend(
                block
                    .cuts
                    .iter()
                    .map(|range| field.raw_range(range))
                    .map(in_line),
            );
        }
        is_emptied
    }

    fn keep_pinned(&mut self, pinned: &str) {
        self.edits.retain(|_, edit| match edit {
            Edit::Drop { uuid, splices, .. } if !uuid.is_empty() && pinned.contains(&**uuid) => {
                splices
                    .take()
                    .map(|splices| *edit = Edit::Splice(splices))
                    .is_some()
            }
            _ => true,
        });
    }

    /// Writes the copy, as part of the session `session_id`.
    pub fn write(&self, session_id: &str, copy: &mut impl Write) -> io::Result<()> {
        let parents: HashMap<&str, &str> = self.edits.values().filter_map(Edit::dropped).collect();
        let surviving_ancestor = |link: Field| {
            // The bound guards against a cycle in a damaged file.
            let ancestors =
                std::iter::successors(parents.get(link.raw()), |uuid| parents.get(**uuid));
            ancestors
                .take(parents.len())
                .last()
                .map(|&uuid| if uuid.is_empty() { "null" } else { uuid }.to_owned())
        };
        let mut number = 0;
        lines::for_each(File::open(&self.path)?.take(self.length), |bytes| {
            number += 1;
            let mut splices = match self.edits.get(&number) {
                Some(Edit::Drop { .. }) => return Ok(()),
                Some(Edit::Splice(splices)) => splices.clone(),
                None => Vec::new(),
            };
            let line = lines::as_text(bytes);
            if let Ok(entry) = Entry::parse(&line) {
                let links = [
                    entry.parent_uuid,
                    entry.logical_parent_uuid,
                    entry.leaf_uuid,
                ]
                .into_iter();
                splices.extend(
                    links.filter_map(|link| link.span(&line).zip(surviving_ancestor(link))),
                );
                splices.extend(
                    entry
                        .session_id
                        .span(&line)
                        .map(|span| (span, format!("\"{session_id}\""))),
                );
                splices.extend(
                    entry
                        .message
                        .id
                        .span(&line)
                        .zip(self.joined.get(&number).cloned()),
                );
                // Two sessions with one title cannot be told apart in the host's list.
                let titles = [entry.custom_title, entry.ai_title]
                    .into_iter()
                    .filter(|title| title.text().is_some());
                let ends = titles
                    .filter_map(|title| title.span(&line))
                    .map(|span| span.end - 1..span.end - 1);
                splices.extend(ends.map(|end| (end, messages::cleaned_title_suffix())));
            }
            write_spliced(bytes, splices, copy)?;
            // The host appends to the copy, and must start on a new line.
            if bytes.ends_with(b"\n") {
                Ok(())
            } else {
                copy.write_all(b"\n")
            }
        })
    }
}

impl Edit {
    fn dropped(&self) -> Option<(&str, &str)> {
        match self {
            Self::Drop { uuid, parent, .. } if !uuid.is_empty() => Some((uuid, parent)),
            _ => None,
        }
    }
}

fn placeholder_for(block: Field, line: &Line) -> Option<Splice> {
    block
        .span(line.text)
        .map(|span| (span, format!(r#"{{"type":"text","text":"{PLACEHOLDER}"}}"#)))
}

fn write_spliced(line: &[u8], mut splices: Vec<Splice>, copy: &mut impl Write) -> io::Result<()> {
    splices.sort_by_key(|(range, _)| range.start);
    let mut written = 0;
    for (range, replacement) in splices {
        let kept = line
            .get(written..range.start)
            .filter(|_| range.end <= line.len());
        copy.write_all(kept.ok_or(BadInput::RewrittenMeanwhile)?)?;
        copy.write_all(replacement.as_bytes())?;
        written = range.end;
    }
    copy.write_all(&line[written..])
}
