//! Claude's own tags: tells a call, or what is left of one, from XML that uses the same names.

use super::candidate::{Candidate, Ending};
use super::stray;
use crate::markup::dialects::claude;
use crate::markup::line;
use crate::markup::tag::{Tag, TagKind};
use crate::markup::tools::{self, is_host_tool};

const TO_CLOSER: Ending = Ending::Closer("invoke>");

/// What a closing `invoke` tag would close.
#[derive(Default)]
enum Open<'a> {
    #[default]
    Nothing,
    /// This many nested elements.
    OrdinaryXml(usize),
    /// The start of a call that was not reported there, being headless or quoted by accident.
    Call(Candidate<'a>),
}

impl Open<'_> {
    fn ordinary_xml(depth: usize) -> Self {
        if depth == 0 {
            Self::Nothing
        } else {
            Self::OrdinaryXml(depth)
        }
    }
}

/// Reads the tags of one text, in order.
#[derive(Default)]
pub struct TagReader<'a> {
    open: Open<'a>,
    seen_parameter: bool,
    /// Where the last tag started. Several needles can lie in one.
    last: Option<usize>,
}

impl<'a> TagReader<'a> {
    pub fn read(&mut self, text: &'a str, inside: usize) -> Option<Candidate<'a>> {
        let tag = Tag::around(text, inside)?;
        let is_tag = tag.has_bracket || tag.label.is_some() && starts_afresh(text, tag.range.start);
        if !is_tag || self.last.replace(tag.range.start) == Some(tag.range.start) {
            return None;
        }
        match (tag.name, tag.kind) {
            ("invoke", TagKind::Closing) => self.invoke_closer(text, &tag),
            ("invoke", _) => self.invoke_opener(text, &tag),
            ("parameter", TagKind::Closing) => self.parameter_closer(text, &tag),
            ("parameter", _) => self.parameter_opener(text, &tag),
            ("function_calls" | "tool_call", _) => wrapper(text, &tag),
            ("tool_calls" | "calls", _) if has_model_prefix(&tag) => wrapper(text, &tag),
            _ => None,
        }
    }

    /// Call this once the open call has been reported or dismissed, so that its closer is not reported again.
    pub fn forget_open(&mut self) {
        self.open = Open::Nothing;
    }

    fn invoke_opener(&mut self, text: &'a str, tag: &Tag<'a>) -> Option<Candidate<'a>> {
        let start = tag.range.start;
        let next = Tag::after(text, tag.range.end);
        let is_models = has_model_prefix(tag) || tag.tool().is_some_and(is_host_tool);
        let is_marked = is_models || stray::directly_before(text, start);
        let is_plain = !tag.has_other_attributes && tag.prefix.is_empty();
        let is_call = match &next {
            Some(next) if next.opens("parameter") && tag.kind == TagKind::Opening => {
                let has_plain_argument = next.label.is_some() && !next.has_other_attributes;
                is_models
                    || is_plain
                        && (is_marked || has_plain_argument && !is_nested_in_xml(text, start))
            }
            _ if tag.has_other_attributes || !(is_models || is_plain) => false,
            Some(next) if next.closes("invoke") => {
                tag.label.is_some() && (is_marked || !is_nested_in_xml(text, start))
            }
            _ => {
                let ends_text = tag.kind != TagKind::SelfClosing
                    && line::skip_space(text, tag.range.end) == text.len();
                let is_named = tag.label.is_some() || tag.kind == TagKind::CutOff;
                is_named && stands_alone(text, tag) && (is_marked || ends_text)
            }
        };
        if !is_call {
            if next.is_some() || line::opens_at(text, start) {
                let outer = if let Open::OrdinaryXml(depth) = self.open {
                    depth
                } else {
                    0
                };
                self.open =
                    Open::ordinary_xml(outer + usize::from(tag.kind != TagKind::SelfClosing));
            }
            return None;
        }
        let ending = if tag.kind == TagKind::SelfClosing {
            Ending::Head
        } else {
            TO_CLOSER
        };
        let wrapper = Tag::before(text, start).filter(Tag::opens_wrapper);
        let id = wrapper.map_or("invoke", |wrapper| signature(&wrapper, "invoke"));
        let call = Candidate::call(signature(tag, id), tag.range.clone(), tag.tool(), ending);
        self.open = Open::Call(call.clone());
        Some(call)
    }

    /// A parameter with no `invoke` before it is everyday XML, unless what precedes it says otherwise.
    fn parameter_opener(&mut self, text: &'a str, tag: &Tag<'a>) -> Option<Candidate<'a>> {
        self.seen_parameter = true;
        let previous = Tag::before(text, tag.range.start);
        let is_headless = matches!(self.open, Open::Nothing) && tag.kind != TagKind::SelfClosing;
        if !is_headless || previous.is_none() && !starts_afresh(text, tag.range.start) {
            return None;
        }
        let misspelt = previous
            .filter(|previous| previous.label.is_some() && previous.kind == TagKind::Opening);
        let head = misspelt.as_ref().unwrap_or(tag);
        let tool = misspelt.as_ref().and_then(Tag::tool);
        let call = Candidate::call(
            signature(tag, "parameter"),
            head.range.start..tag.range.end,
            tool,
            TO_CLOSER,
        );
        let is_plain = tag.label.is_some() && !tag.has_other_attributes;
        let is_hosts_argument = tag
            .label
            .is_some_and(|key| tools::TELLING_ARGUMENTS.contains(&key))
            && line::before(text, head.range.start).is_empty()
            && Tag::before(text, text.len()).is_some_and(|last| last.closes("parameter"));
        let is_call = has_model_prefix(tag)
            || is_plain && is_hosts_argument
            || has_model_prefix(head)
            || is_plain
                && (tool.is_some_and(is_host_tool)
                    || stray::telltale_before(text, head.range.start));
        if is_plain || is_call || tool.is_some() {
            self.open = Open::Call(call.clone());
        }
        is_call.then_some(call)
    }

    fn invoke_closer(&mut self, text: &'a str, tag: &Tag<'a>) -> Option<Candidate<'a>> {
        let open = std::mem::take(&mut self.open);
        if let Open::OrdinaryXml(depth) = open {
            self.open = Open::ordinary_xml(depth - 1);
            return None;
        }
        let parameter =
            Tag::before(text, tag.range.start).filter(|previous| previous.closes("parameter"));
        let start = parameter.as_ref().unwrap_or(tag).range.start;
        let is_alone = line::opens_at(text, tag.range.start) && line::ends_at(text, tag.range.end);
        let is_in_sentence = !line::opens_at(text, start) && text[..start].ends_with(' ');
        if !is_alone && (is_in_sentence || parameter.is_none() && !has_model_prefix(tag)) {
            return None;
        }
        let closers = Candidate::call(
            signature(tag, "closers"),
            start..tag.range.end,
            None,
            Ending::Head,
        );
        let call = match open {
            Open::Nothing | Open::OrdinaryXml(_) => closers,
            Open::Call(call) => Candidate {
                head: call.head.start..tag.range.end,
                ending: Ending::Head,
                ..call
            },
        };
        Some(Candidate {
            anchor: tag.range.start,
            ..call
        })
    }

    fn parameter_closer(&mut self, text: &'a str, tag: &Tag<'a>) -> Option<Candidate<'a>> {
        let next = Tag::after(text, tag.range.end);
        if next
            .as_ref()
            .is_some_and(|next| next.closes("invoke") || next.opens("parameter"))
        {
            return None;
        }
        if matches!(self.open, Open::Call(_)) {
            self.forget_open();
        }
        let ends_call =
            line::ends_at(text, tag.range.end) || next.is_some_and(|next| next.ends_call());
        (!self.seen_parameter && line::opens_at(text, tag.range.start) && ends_call).then(|| {
            Candidate::call(
                signature(tag, "closers"),
                tag.range.clone(),
                None,
                Ending::Head,
            )
        })
    }
}

fn wrapper<'a>(text: &str, tag: &Tag) -> Option<Candidate<'a>> {
    let is_bare =
        tag.label.is_none() && !tag.has_other_attributes && tag.kind != TagKind::SelfClosing;
    (is_bare && stands_alone(text, tag) && !is_nested_in_xml(text, tag.range.start)).then(|| {
        Candidate::call(
            signature(tag, "wrapper"),
            tag.range.clone(),
            None,
            Ending::Head,
        )
    })
}

/// The dialects that borrow these tags go by their own ids.
fn signature(tag: &Tag, otherwise: &'static str) -> &'static str {
    match tag.prefix {
        "minimax:" => "minimax",
        prefix if prefix.contains("DSML") => "deepseek",
        _ => otherwise,
    }
}

fn has_model_prefix(tag: &Tag) -> bool {
    matches!(tag.prefix, claude::PREFIX | "minimax:") || tag.prefix.contains("DSML")
}

/// Whether `start` is where a call would begin: on a new line, or after a sentence or a stray word.
fn starts_afresh(text: &str, start: usize) -> bool {
    line::opens_at(text, start)
        || line::ends_sentence(line::before(text, start))
        || stray::directly_before(text, start)
}

fn stands_alone(text: &str, tag: &Tag) -> bool {
    starts_afresh(text, tag.range.start) && line::ends_at(text, tag.range.end)
}

/// Whether the tag at `start` is indented under, or beside, an element that is no part of a call.
fn is_nested_in_xml(text: &str, start: usize) -> bool {
    let is_foreign = |tag: Tag| !tag.opens_wrapper() && !tag.ends_call();
    !line::before(text, start).is_empty() && Tag::before(text, start).is_some_and(is_foreign)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signatures(text: &str) -> Vec<String> {
        let text = text.replace('‹', "<");
        let mut tags = TagReader::default();
        let candidates = text
            .match_indices('<')
            .filter_map(|(at, _)| tags.read(&text, at + 3));
        candidates
            .map(|candidate| candidate.signature.into())
            .collect()
    }

    #[test]
    fn closers_are_a_leak_unless_they_close_ordinary_xml() {
        assert_eq!(signatures("Done.\n‹/invoke>"), ["closers"]);
        assert!(
            signatures("‹invoke link=\"a\">\n‹invoke link=\"b\">\n‹/invoke>\n‹/invoke>").is_empty()
        );
    }

    #[test]
    fn a_headless_parameter_counts_if_it_is_one_of_the_hosts() {
        assert_eq!(
            signatures("‹parameter name=\"file_path\">a‹/parameter>"),
            ["parameter"]
        );
        assert!(signatures("‹parameter name=\"timeout\">5‹/parameter>").is_empty());
    }
}
