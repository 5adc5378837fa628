//! Thinking that a model wrote into its text: between think tags, or before a lone closing one.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem;

use super::quoted::Quoted;
use crate::markup::finding::Leak;
use crate::markup::tag::{Tag, TagKind};

pub struct Section {
    /// With the tags.
    pub outer: Range<usize>,
    pub inner: Range<usize>,
}

/// The sections of thinking in `text`, in order. `leaks` are those found with no regard to thinking.
pub(super) fn sections(text: &str, leaks: &[Leak]) -> Vec<Section> {
    static CLOSER: LazyLock<memmem::Finder> = LazyLock::new(|| memmem::Finder::new("</think"));
    if leaks.is_empty() && CLOSER.find(text.as_bytes()).is_none() {
        return Vec::new();
    }
    let tags = memmem::find_iter(text.as_bytes(), "think").filter_map(|at| Tag::around(text, at));
    let mut tags = tags
        .filter(|tag| tag.has_bracket && matches!(tag.name, "think" | "thinking"))
        .peekable();
    let Some(quoted) = tags.peek().map(|_| Quoted::new(text)) else {
        return Vec::new();
    };
    let (mut sections, mut open) = (Vec::new(), None::<Range<usize>>);
    for tag in tags.filter(|tag| !quoted.contains(tag.range.start)) {
        let next =
            leaks.get(leaks.partition_point(|leak| leak.finding.range.end <= tag.range.start));
        // A call that is broken off in thinking seems to run on over the closing tag, and must not hide it.
        let is_in_value = next
            .filter(|leak| leak.finding.range.start < tag.range.start)
            .is_some_and(|leak| {
                !leak.calls.is_empty()
                    || open.is_none() && text[..leak.finding.range.end].ends_with('>')
            });
        match tag.kind {
            _ if is_in_value => {}
            TagKind::Opening => open = open.or(Some(tag.range)),
            TagKind::Closing if open.is_some() || sections.is_empty() => {
                let opener = open.take().unwrap_or(0..0);
                sections.push(Section {
                    outer: opener.start..tag.range.end,
                    inner: opener.end..tag.range.start,
                });
            }
            _ => {}
        }
    }
    // An opening tag later in the text may be a mention, so it needs its closer.
    let unclosed = open.filter(|opener| text[..opener.start].trim().is_empty());
    sections.extend(unclosed.map(|opener| Section {
        outer: opener.start..text.len(),
        inner: opener.end..text.len(),
    }));
    sections
}

/// The parts of a text of this `length` that lie outside its `sections`.
pub(super) fn spoken(sections: &[Section], length: usize) -> impl Iterator<Item = Range<usize>> {
    let starts = [0]
        .into_iter()
        .chain(sections.iter().map(|section| section.outer.end));
    starts
        .zip(
            sections
                .iter()
                .map(|section| section.outer.start)
                .chain([length]),
        )
        .map(|(start, end)| start..end)
}

/// The closing think tag that `text` ends with, if it ends with one.
pub fn closing_tag(text: &str) -> Option<&str> {
    Tag::before(text, text.len())
        .filter(|tag| tag.name.starts_with("think"))
        .map(|tag| &text[tag.range])
}

/// What `text` says after the thinking that it starts with.
pub fn after(text: &str) -> &str {
    let sections = sections(text, &[]);
    let opening = sections.iter().take_while({
        let mut end = 0;
        move |section| {
            text[std::mem::replace(&mut end, section.outer.end)..section.outer.start]
                .trim()
                .is_empty()
        }
    });
    &text[opening.last().map_or(0, |section| section.outer.end)..]
}
