//! One row of the dialect table, and the two ways to read it: leniently to notice a call, strictly to parse it.
//!
//! The parser mends what stands around the values, such as a missing or a spare closer, and never a value.

use std::ops::Range;

use serde::de::IgnoredAny;

use super::call::{Call, tool_name};
use super::finding::{Finding, Leak, Strength};
use super::literal::{Notation, Reader};
use super::pattern::{Match, Pattern};
use super::tagged::Tags;
use super::{line, objects, tokens, tools};

/// A call is `head`, `body`, `tail`. One or more of them may stand between `opener` and `closer`.
pub struct Dialect {
    pub id: &'static str,
    /// Literals of four bytes or more with which the opener or the head can start, after any preamble.
    pub needles: &'static [&'static str],
    /// Words that may come before the needle, from right to left. `%` is the tool's name, and `%\n` that name
    /// alone on the line above.
    preamble: &'static [&'static str],
    opener: Pattern,
    head: Pattern,
    body: Body,
    tail: Pattern,
    closer: Pattern,
    pub needs_own_line: bool,
    /// The form is too ordinary to count unless it names a tool of the host.
    pub needs_host_tool: bool,
    /// The form is too ordinary to count unless it names some tool.
    pub needs_tool: bool,
    /// The form is another row's with a token missing.
    lacks_token: bool,
    /// Only its opener tells it from another row.
    needs_opener: bool,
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

/// The dialect whose templates write `True`, `False` and `None` between tags.
pub const PYTHON_WORDS: &str = "qwen";

static OBJECT_START: Pattern = Pattern::new(r#"\{ ["'}]"#);
static BARE_KEY_START: Pattern = Pattern::new(r"\{");
static OBJECTS_START: Pattern =
    Pattern::new(r#"\[? \{ (?:["'](?:tool_)?name["'] : ["']%["']|["'])"#);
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
    pub is_mended: bool,
}

impl Parsed {
    pub fn into_leak<'a>(self, text: &'a str, signature: &'a str, strength: Strength) -> Leak<'a> {
        let written = &text[self.range.clone()];
        let tool = self
            .calls
            .first()
            .and_then(|call| written.matches(&call.name).next());
        let finding = Finding {
            signature,
            strength,
            range: self.range,
            tool,
        };
        let is_miscased =
            |call: &Call| tools::built_in(&call.name).is_some_and(|tool| tool != call.name);
        Leak {
            is_mended: self.is_mended || self.calls.iter().any(is_miscased),
            calls: self.calls,
            ..finding.into()
        }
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

    /// A dialect whose calls may stand in a wrapper.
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
            needs_tool: false,
            lacks_token: false,
            needs_opener: false,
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

    pub const fn naming_a_tool(mut self) -> Self {
        self.needs_tool = true;
        self
    }

    pub const fn lacking_token(mut self) -> Self {
        self.lacks_token = true;
        self
    }

    pub const fn only_wrapped(mut self) -> Self {
        self.needs_opener = true;
        self
    }

    pub fn is_readable(&self) -> bool {
        !matches!(self.body, Body::Unreadable)
    }

    /// Notices a call whose needle is at `hit`: its head, and the beginning of its body.
    pub fn notice<'a>(&self, text: &'a str, hit: usize) -> Option<Sighting<'a>> {
        let start = self
            .preamble
            .iter()
            .fold(hit, |end, word| step_back(text, end, word).unwrap_or(end));
        let head = self.head.next(
            text,
            self.opener
                .at(text, start)
                .map_or(start, |opener| opener.end),
        )?;
        let next = |pattern: &Pattern| pattern.next(text, head.end);
        let beginning = match self.body {
            Body::Tagged(tags) => next(&tags.opener)
                .or_else(|| next(&self.tail))
                .map(|_| None),
            Body::Arguments(Notation::Json) => next(&OBJECT_START).map(|_| None),
            Body::Arguments(_) => next(&BARE_KEY_START).map(|_| None),
            Body::Objects(_) => next(&OBJECTS_START).map(|found| found.name),
            Body::Python => next(&PYTHON_START).map(|found| found.name),
            Body::Unreadable => Some(None),
        }?;
        let tool = head.name.or(beginning).and_then(tool_name);
        (line::skip_space(text, head.end) >= hit).then_some(Sighting {
            head: start..head.end,
            tool,
        })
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
                brackets
                    .find_map(|(offset, _)| self.tail.at(text, from + offset))?
                    .end
            }
        };
        Some(self.closer.next(text, end).map_or(end, |closer| closer.end))
    }

    /// Parses the call at `start`, or every call in the wrapper there. Gives nothing unless there is one reading.
    pub fn parse(&self, text: &str, start: usize) -> Option<Vec<Parsed>> {
        let opened = self
            .opener
            .at(text, start)
            .map(|opener| opener.end)
            .filter(|&end| end > start);
        if self.needs_opener && opened.is_none() {
            return None;
        }
        let mut group = vec![self.parse_one(text, opened.unwrap_or(start))?];
        group[0].range.start = start;
        while let Some(next) = opened.and_then(|_| self.parse_one(text, group.last()?.range.end)) {
            group.push(next);
        }
        let last = group.last_mut()?;
        let closed = self
            .closer
            .next(text, last.range.end)
            .map(|it| it.end)
            .filter(|&end| end > last.range.end);
        let end = closed.unwrap_or(last.range.end);
        last.range.end = tokens::skip_spare(text, end);
        last.is_mended |= opened.is_some() != closed.is_some() || last.range.end > end;
        // In a wrapper that is still open, what follows could be a further call that is broken.
        let is_over = opened.is_none()
            || closed.is_some()
            || self.ends_without_closer(text, end, &self.opener);
        // Only a call that has tokens can end at a false one. The search then stops at the next such call, at the
        // latest, so a text of many calls is read once.
        let has_tokens = tokens::find(&text[start..end]).is_some();
        let has_false_ending = has_tokens && tokens::first_is_closer(&text[last.range.end..]);
        (is_over && !has_false_ending).then_some(group)
    }

    /// Whether something shows that the markup ends at `end`: the text's end, another closer, a result or the `next` call.
    fn ends_without_closer(&self, text: &str, end: usize, next: &Pattern) -> bool {
        let rest = text[end..].trim_start();
        rest.is_empty()
            || tokens::opens_result(rest)
            || tokens::skip_spare(text, end) > end
            || next.next(text, end).is_some()
    }

    fn parse_one(&self, text: &str, from: usize) -> Option<Parsed> {
        let head = self.head.next(text, from)?;
        let Parsed {
            mut calls,
            range,
            mut is_mended,
        } = self.parse_body(text, &head)?;
        let tail = self.tail.next(text, range.end);
        // Nothing but a closer shows that a call in tags has no further argument.
        if tail.is_none() && matches!(self.body, Body::Tagged(_)) {
            let has_ended = self.ends_without_closer(text, range.end, &self.head);
            (has_ended && !calls[0].input.is_empty()).then_some(())?;
        }
        if self.id == PYTHON_WORDS {
            calls
                .iter_mut()
                .for_each(|call| is_mended |= call.read_python_words());
        }
        // Some dialects name the tool twice.
        let mut names = [head.name, tail.as_ref().and_then(|tail| tail.name)]
            .into_iter()
            .flatten();
        let agrees = names.all(|name| calls.iter().all(|call| tool_name(name) == Some(&call.name)));
        is_mended |= self.lacks_token
            || tail.is_none()
            || head.name.is_some_and(|name| tool_name(name) != Some(name));
        let range = line::skip_space(text, from)..tail.map_or(range.end, |tail| tail.end);
        (agrees && !calls.is_empty()).then_some(Parsed {
            range,
            calls,
            is_mended,
        })
    }

    fn parse_body(&self, text: &str, head: &Match) -> Option<Parsed> {
        let notation = match self.body {
            Body::Arguments(notation) => notation,
            Body::Python => Notation::Python,
            _ => Notation::Json,
        };
        let mut reader = Reader::new(text, head.end, notation);
        let calls = match self.body {
            Body::Tagged(tags) => {
                let input;
                (input, reader.at) = tags.read(text, head.end)?;
                vec![Call::new(head.name?, input)?]
            }
            Body::Arguments(_) => vec![Call::new(head.name?, reader.object()?)?],
            Body::Objects(read) => read(&mut reader)?,
            Body::Python => reader.python_calls()?,
            Body::Unreadable => return None,
        };
        // A head that opens a code fence needs it closed.
        if text[..head.end]
            .trim_end()
            .trim_end_matches("json")
            .ends_with("```")
        {
            reader.eat("```")?;
        }
        Some(Parsed {
            range: head.end..reader.at,
            calls,
            is_mended: reader.is_mended,
        })
    }
}

/// Where `word` starts, if it is the last thing on the line before `end`.
fn step_back(text: &str, end: usize, word: &str) -> Option<usize> {
    let before = line::before(text, end);
    let rest = match word {
        "%" => {
            let unnumbered = before
                .trim_end_matches(|c: char| c.is_ascii_digit())
                .strip_suffix(':')
                .unwrap_or(before);
            unnumbered.strip_suffix(line::last_identifier(unnumbered)?)
        }
        "%\n" if before.is_empty() => {
            let above_end = line::skip_space_back(text, end);
            let above = line::before(text, above_end);
            let is_name = line::identifier(above) == Some(above) && !line::ends_sentence(above);
            return is_name.then(|| above_end - above.len());
        }
        _ => before.trim_end().strip_suffix(word),
    };
    Some(end - before.len() + rest?.len())
}

/// The end of the first JSON object or array of objects after `from`, and of the brackets around it.
fn json_end(text: &str, from: usize) -> Option<usize> {
    let before = text[from..from + line::ahead(text, from).find('{')?].trim_end();
    let end_of = |start: usize| {
        let mut values =
            serde_json::Deserializer::from_str(&text[start..]).into_iter::<IgnoredAny>();
        values.next()?.ok().map(|_| start + values.byte_offset())
    };
    let array = before
        .strip_suffix('[')
        .and_then(|before| end_of(from + before.len()));
    let end = array.or_else(|| end_of(from + before.len()))?;
    Some(text.len() - text[end..].trim_start_matches([')', ']']).len())
}
