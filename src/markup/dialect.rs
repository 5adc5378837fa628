//! One row of the dialect table, and the two ways to read it: leniently to notice a call, strictly to parse it.

use std::ops::Range;

use serde::de::IgnoredAny;

use super::call::{Call, tool_name};
use super::finding::{Finding, Leak, Strength};
use super::literal::{Notation, Reader};
use super::pattern::Pattern;
use super::tagged::Tags;
use super::{line, objects, tokens};

/// A call is `head`, `body`, `tail`. One or more of them may stand between `opener` and `closer`.
pub struct Dialect {
    pub id: &'static str,
    /// Literals of four bytes or more with which the opener or the head can start, after any preamble.
    pub needles: &'static [&'static str],
    /// Words that may come before the needle, from right to left. `%` is the tool's name.
    preamble: &'static [&'static str],
    opener: Pattern,
    head: Pattern,
    body: Body,
    tail: Pattern,
    closer: Pattern,
    pub needs_own_line: bool,
    /// The form is too ordinary to count unless it names a tool of the host.
    pub needs_host_tool: bool,
}

#[derive(Clone, Copy)]
pub enum Body {
    /// Arguments between tags.
    Tagged(&'static Tags),
    /// One object of arguments.
    Arguments(Notation),
    /// JSON objects that each hold a name, and the way to read them.
    Objects(fn(&mut Reader) -> Option<Vec<Call>>),
    /// Python calls.
    Python,
    /// The row only notices a call, or what is left of one.
    Unreadable,
}

pub const JSON_ARGUMENTS: Body = Body::Arguments(Notation::Json);
pub const JSON_CALLS: Body = Body::Objects(objects::named);

static OBJECT_START: Pattern = Pattern::new(r#"\{ ["'}]"#);
static BARE_KEY_START: Pattern = Pattern::new(r"\{");
static OBJECTS_START: Pattern = Pattern::new(r#"\[? \{ (?:"(?:tool_)?name" : "%"|["'])"#);
static PYTHON_START: Pattern = Pattern::new(r"\[? %\(");

/// A call that was noticed.
pub struct Sighting<'a> {
    pub head: Range<usize>,
    pub tool: Option<&'a str>,
}

/// The calls that one head introduces, and the text that they take.
pub struct Parsed {
    pub range: Range<usize>,
    pub calls: Vec<Call>,
}

impl Parsed {
    pub fn into_leak<'a>(self, text: &'a str, signature: &'a str, strength: Strength) -> Leak<'a> {
        let written = &text[self.range.clone()];
        let tool = self.calls.first().and_then(|call| written.matches(&call.name).next());
        Leak { finding: Finding { signature, strength, range: self.range, tool }, calls: self.calls }
    }
}

impl Dialect {
    pub const fn new(
        id: &'static str,
        needles: &'static [&'static str],
        form: (&'static str, Body, &'static str),
    ) -> Self {
        Self::wrapped(id, needles, "", form, "")
    }

    /// A dialect whose calls may stand in a wrapper. An opener needs its closer; a closer may stand alone.
    pub const fn wrapped(
        id: &'static str,
        needles: &'static [&'static str],
        opener: &'static str,
        (head, body, tail): (&'static str, Body, &'static str),
        closer: &'static str,
    ) -> Self {
        Self {
            id,
            needles,
            preamble: &[],
            opener: Pattern::new(opener),
            head: Pattern::new(head),
            body,
            tail: Pattern::new(tail),
            closer: Pattern::new(closer),
            needs_own_line: false,
            needs_host_tool: false,
        }
    }

    /// A broken or unreadable call, which runs from `head` to `tail`. With no tail, it is the head alone.
    pub const fn remnant(
        id: &'static str,
        needles: &'static [&'static str],
        head: &'static str,
        tail: &'static str,
    ) -> Self {
        Self::new(id, needles, (head, Body::Unreadable, tail))
    }

    pub const fn after(mut self, preamble: &'static [&'static str]) -> Self {
        self.preamble = preamble;
        self
    }

    pub const fn on_own_line(mut self) -> Self {
        self.needs_own_line = true;
        self
    }

    pub const fn naming_host_tool(mut self) -> Self {
        self.needs_host_tool = true;
        self
    }

    pub fn is_readable(&self) -> bool {
        !matches!(self.body, Body::Unreadable)
    }

    /// Notices a call whose needle is at `hit`: its head, and the beginning of its body.
    pub fn notice<'a>(&self, text: &'a str, hit: usize) -> Option<Sighting<'a>> {
        let start = self.preamble.iter().fold(hit, |end, word| step_back(text, end, word).unwrap_or(end));
        let head = self.head.next(text, self.opener.at(text, start).map_or(start, |opener| opener.end))?;
        let next = |pattern: &Pattern| pattern.next(text, head.end);
        let beginning = match self.body {
            Body::Tagged(tags) => next(&tags.opener).or_else(|| next(&self.tail)).map(|_| None),
            Body::Arguments(Notation::Json) => next(&OBJECT_START).map(|_| None),
            Body::Arguments(_) => next(&BARE_KEY_START).map(|_| None),
            Body::Objects(_) => next(&OBJECTS_START).map(|found| found.name),
            Body::Python => next(&PYTHON_START).map(|found| found.name),
            Body::Unreadable => Some(None),
        }?;
        let tool = head.name.or(beginning).and_then(tool_name);
        (head.end >= hit).then_some(Sighting { head: start..head.end, tool })
    }

    /// Where a call whose head ends at `from` seems to end, however broken it is.
    pub fn loose_end(&self, text: &str, from: usize) -> Option<usize> {
        let end = match self.body {
            Body::Unreadable if self.tail.is_empty() => from,
            _ if self.tail.at("", 0).is_some() => {
                let end = json_end(text, from)?;
                self.tail.next(text, end).map_or(end, |tail| tail.end)
            }
            _ => {
                let mut brackets = text[from..].match_indices(['<', '[', ']', ')', '}']);
                brackets.find_map(|(offset, _)| self.tail.at(text, from + offset))?.end
            }
        };
        Some(self.closer.next(text, end).map_or(end, |closer| closer.end))
    }

    /// Parses the call at `start`, or every call in the wrapper there. Gives nothing unless there is one reading.
    pub fn parse(&self, text: &str, start: usize) -> Option<Vec<Parsed>> {
        let opened = self.opener.at(text, start).map(|opener| opener.end).filter(|&end| end > start);
        let mut group = vec![self.parse_one(text, opened.unwrap_or(start))?];
        group[0].range.start = start;
        loop {
            let last = group.last_mut()?;
            let closer = self.closer.next(text, last.range.end);
            if closer.is_some() || opened.is_none() {
                last.range.end = closer.map_or(last.range.end, |closer| closer.end);
                return (!tokens::first_is_closer(&text[last.range.end..])).then_some(group);
            }
            let next = self.parse_one(text, last.range.end)?;
            group.push(next);
        }
    }

    fn parse_one(&self, text: &str, from: usize) -> Option<Parsed> {
        let head = self.head.next(text, from)?;
        let (calls, end) = match self.body {
            Body::Tagged(tags) => {
                let (input, end) = tags.read(text, head.end)?;
                (vec![Call::new(head.name?, input)?], end)
            }
            Body::Arguments(notation) => {
                let mut reader = Reader::new(text, head.end, notation);
                (vec![Call::new(head.name?, reader.object()?)?], reader.at)
            }
            Body::Objects(read) => {
                let mut reader = Reader::new(text, head.end, Notation::Json);
                (read(&mut reader)?, reader.at)
            }
            Body::Python => {
                let mut reader = Reader::new(text, head.end, Notation::Python);
                (reader.python_calls()?, reader.at)
            }
            Body::Unreadable => return None,
        };
        // Some dialects name the tool twice.
        let tail = self.tail.next(text, end)?;
        let names = [head.name, tail.name].into_iter().flatten();
        let agrees = names.map(tool_name).all(|name| calls.iter().all(|call| name == Some(&call.name)));
        (agrees && !calls.is_empty()).then(|| Parsed { range: line::skip_space(text, from)..tail.end, calls })
    }
}

/// Where `word` starts, if it is the last thing on the line before `end`.
fn step_back(text: &str, end: usize, word: &str) -> Option<usize> {
    let before = line::before(text, end);
    let rest = match word {
        "%" => {
            let unnumbered = before.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(':').unwrap_or(before);
            unnumbered.strip_suffix(line::last_identifier(unnumbered)?)
        }
        _ => before.trim_end().strip_suffix(word),
    };
    Some(end - before.len() + rest?.len())
}

/// The end of the first JSON object or array of objects after `from`, and of the brackets around it.
fn json_end(text: &str, from: usize) -> Option<usize> {
    let before = text[from..from + line::ahead(text, from).find('{')?].trim_end();
    let end_of = |start: usize| {
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<IgnoredAny>();
        values.next()?.ok().map(|_| start + values.byte_offset())
    };
    let array = before.strip_suffix('[').and_then(|before| end_of(from + before.len()));
    let end = array.or_else(|| end_of(from + before.len()))?;
    Some(text.len() - text[end..].trim_start_matches([')', ']']).len())
}
