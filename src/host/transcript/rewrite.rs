//! Copies one transcript without its leaks. Lines are spliced, never re-encoded, so what we do not know survives.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::entry::{Block, Entry, Message, Role};
use super::lines;
use crate::basics::json::Field;
use crate::basics::text;
use crate::detect::{Detector, poison};

/// Stands in for a text that must go where its entry cannot.
const PLACEHOLDER: &str = "\"(no content)\"";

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
pub struct Plan {
    pub path: PathBuf,
    pub leaks: Vec<Removal>,
    pub feedback: usize,
    pub has_cut_last_line: bool,
    pub has_entries: bool,
    /// What the host appends later is left out, so both passes see the same lines.
    length: u64,
    edits: HashMap<usize, Edit>,
}

/// What is known of the reply whose entries are being read.
#[derive(Default)]
struct ReplySoFar {
    id: String,
    has_leaked: bool,
    ends_in_thinking: bool,
}

impl Plan {
    pub fn new(path: &Path, detector: &Detector) -> io::Result<Self> {
        let mut plan = Self { path: path.to_owned(), ..Self::default() };
        let (mut number, mut reply, mut pinned) = (0, ReplySoFar::default(), String::new());
        let file = File::open(path)?;
        lines::for_each((&file).take(file.metadata()?.len()), |bytes| {
            let line = text::decode(bytes);
            let entry = Entry::parse(&line);
            plan.has_cut_last_line = entry.is_err() && !bytes.ends_with(b"\n") && line.starts_with('{');
            if !plan.has_cut_last_line {
                (number, plan.length) = (number + 1, plan.length + bytes.len() as u64);
            }
            if let Ok(entry) = entry {
                plan.has_entries = true;
                pinned += entry.compact_metadata.raw();
                let edit = plan.edit(&line, number, &entry, &mut reply, detector);
                plan.edits.extend(edit.map(|edit| (number, edit)));
            }
            Ok(())
        })?;
        plan.keep_pinned(&pinned);
        Ok(plan)
    }

    fn edit(
        &mut self,
        line: &str,
        number: usize,
        entry: &Entry,
        reply: &mut ReplySoFar,
        detector: &Detector,
    ) -> Option<Edit> {
        let drop =
            |splices| Edit::Drop { uuid: entry.uuid.raw().into(), parent: entry.parent_uuid.raw().into(), splices };
        match entry.role() {
            Role::Reply(message) => {
                if message.id.raw().is_empty() || message.id.raw() != reply.id {
                    *reply = ReplySoFar { id: message.id.raw().into(), ..ReplySoFar::default() };
                }
                let follows_thinking = reply.ends_in_thinking;
                let (splices, is_emptied) = self.splice_reply(line, number, &message, reply, detector);
                // The host discards thinking that nothing follows.
                let can_drop = is_emptied && !follows_thinking;
                (!splices.is_empty()).then(|| if can_drop { drop(Some(splices)) } else { Edit::Splice(splices) })
            }
            role if matches!(role, Role::OurBlock | Role::OurWake) || entry.echoes_our_hook() => {
                self.feedback += usize::from(!matches!(role, Role::Other));
                Some(drop(entry.content_span(line).map(|span| vec![(span, PLACEHOLDER.into())])))
            }
            _ => None,
        }
    }

    /// The splices for one entry of a reply, and whether they leave only placeholders.
    fn splice_reply(
        &mut self,
        line: &str,
        number: usize,
        message: &Message,
        reply: &mut ReplySoFar,
        detector: &Detector,
    ) -> (Vec<Splice>, bool) {
        let (mut splices, mut is_emptied) = (Vec::new(), true);
        for block in message.blocks() {
            reply.ends_in_thinking = matches!(block, Block::Thinking);
            let Block::Text(field) = block else {
                is_emptied = false;
                continue;
            };
            let text = field.text().unwrap_or_default();
            let findings = detector.find(&text);
            let is_invented = reply.has_leaked && poison::is_invented_result(&text);
            let ranges = poison::ranges(&text, &findings);
            reply.has_leaked |= findings.iter().any(poison::is_markup);
            self.leaks.extend(findings.iter().map(|finding| Removal {
                line: number,
                signature: finding.signature.into(),
                tool: finding.tool.map(String::from),
            }));
            let visible = |text: &str| text.split_whitespace().map(str::len).sum::<usize>();
            let removed: usize = ranges.iter().map(|range| visible(&text[range.clone()])).sum();
            let Some(span) = field.span(line) else { continue };
            if is_invented || removed > 0 && removed == visible(&text) {
                splices.push((span, PLACEHOLDER.into()));
            } else {
                is_emptied = false;
                let in_line = |raw: Range<usize>| (span.start + raw.start..span.start + raw.end, String::new());
                splices.extend(ranges.iter().map(|range| field.raw_range(range)).map(in_line));
            }
        }
        (splices, is_emptied)
    }

    fn keep_pinned(&mut self, pinned: &str) {
        self.edits.retain(|_, edit| match edit {
            Edit::Drop { uuid, splices, .. } if !uuid.is_empty() && pinned.contains(&**uuid) => {
                splices.take().map(|splices| *edit = Edit::Splice(splices)).is_some()
            }
            _ => true,
        });
    }

    /// Writes the copy, as part of the session `session_id`.
    pub fn write(&self, session_id: &str, copy: &mut impl Write) -> io::Result<()> {
        let parents: HashMap<&str, &str> = self.edits.values().filter_map(Edit::dropped).collect();
        let surviving_ancestor = |link: Field| {
            // The bound guards against a cycle in a damaged file.
            let ancestors = std::iter::successors(parents.get(link.raw()), |uuid| parents.get(**uuid));
            ancestors.take(parents.len()).last().map(|&uuid| if uuid.is_empty() { "null" } else { uuid }.to_owned())
        };
        let mut number = 0;
        lines::for_each(File::open(&self.path)?.take(self.length), |bytes| {
            number += 1;
            let mut splices = match self.edits.get(&number) {
                Some(Edit::Drop { .. }) => return Ok(()),
                Some(Edit::Splice(splices)) => splices.clone(),
                None => Vec::new(),
            };
            let line = text::decode(bytes);
            match Entry::parse(&line) {
                Ok(entry) => {
                    let links = [entry.parent_uuid, entry.logical_parent_uuid, entry.leaf_uuid].into_iter();
                    splices.extend(links.filter_map(|link| link.span(&line).zip(surviving_ancestor(link))));
                    splices.extend(entry.session_id.span(&line).map(|span| (span, format!("\"{session_id}\""))));
                    write_spliced(&line, splices, copy)?;
                }
                Err(_) => copy.write_all(bytes)?,
            }
            // The host appends to the copy, and must start on a new line.
            if bytes.ends_with(b"\n") { Ok(()) } else { copy.write_all(b"\n") }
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

fn write_spliced(line: &str, mut splices: Vec<Splice>, copy: &mut impl Write) -> io::Result<()> {
    splices.sort_by_key(|(range, _)| range.start);
    let mut written = 0;
    for (range, replacement) in splices {
        let kept = line.get(written..range.start).filter(|_| line.is_char_boundary(range.end));
        write!(copy, "{}{replacement}", kept.ok_or_else(|| io::Error::other("the original was rewritten meanwhile"))?)?;
        written = range.end;
    }
    copy.write_all(&line.as_bytes()[written..])
}
