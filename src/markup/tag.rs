//! Reads one XML-like tag, as loosely as a model writes it.

use std::ops::Range;

use super::line;

const BARS: [char; 2] = ['|', '｜'];

#[derive(Debug)]
pub struct Tag<'a> {
    pub range: Range<usize>,
    pub has_bracket: bool,
    pub kind: TagKind,
    /// The namespace, or a vendor's token, with its separator.
    pub prefix: &'a str,
    pub name: &'a str,
    /// The value of the `name` attribute.
    pub label: Option<&'a str>,
    pub has_other_attributes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TagKind {
    Opening,
    Closing,
    SelfClosing,
    /// The text ends inside the tag.
    CutOff,
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | ':' | '▁') || BARS.contains(&c)
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_name_char(c)).unwrap_or(text.len()))
}

/// Whether `text` ends in DeepSeek's marker, after which its version 4.1 leaves a blank.
fn ends_in_dsml(text: &str) -> bool {
    text.ends_with(BARS) && text.trim_end_matches(BARS).ends_with("DSML")
}

/// Splits off a tag's name, with its namespace or marker.
fn split_qualified_name(text: &str) -> (&str, &str) {
    let (marker, rest) = split_name(text);
    match rest.strip_prefix(' ').filter(|_| ends_in_dsml(marker)) {
        Some(named) => text.split_at(text.len() - split_name(named).1.len()),
        None => (marker, rest),
    }
}

/// Splits off an attribute's value. A quote that is never closed ends with its line.
fn split_value(text: &str) -> Option<(&str, &str)> {
    const QUOTES: [char; 4] = ['"', '\'', '“', '”'];
    let Some(quoted) = text.strip_prefix(QUOTES) else {
        return Some(split_name(text))
            .filter(|(value, rest)| !value.is_empty() || rest.trim().is_empty());
    };
    let end = quoted.find(|c| QUOTES.contains(&c) || matches!(c, '>' | '\r' | '\n'));
    let (value, rest) = quoted.split_at(end.unwrap_or(quoted.len()));
    Some((value, rest.strip_prefix(QUOTES).unwrap_or(rest)))
}

impl<'a> Tag<'a> {
    /// The tag whose name holds the offset `inside`.
    pub fn around(text: &'a str, inside: usize) -> Option<Self> {
        let before = line::before(text, inside);
        let outside = before.trim_end_matches(is_name_char);
        let marked = outside.strip_suffix(' ').filter(|it| ends_in_dsml(it));
        let outside = marked.map_or(outside, |it| it.trim_end_matches(is_name_char));
        let bracket = ["</", "< /", "<", "< "]
            .iter()
            .find_map(|bracket| outside.strip_suffix(bracket));
        Self::at(
            text,
            inside - (before.len() - bracket.unwrap_or(outside).len()),
        )
    }

    /// The tag that comes next after `offset`, with only white space between.
    pub fn after(text: &'a str, offset: usize) -> Option<Self> {
        Self::at(text, line::skip_space(text, offset)).filter(|tag| tag.has_bracket)
    }

    /// The tag that comes last before `offset`, with only white space between.
    pub fn before(text: &'a str, offset: usize) -> Option<Self> {
        let end = line::skip_space_back(text, offset);
        let line = Some(line::before(text, end)).filter(|line| line.ends_with('>'))?;
        Self::at(text, end - line.len() + line.rfind('<')?).filter(|tag| tag.range.end == end)
    }

    fn at(text: &'a str, start: usize) -> Option<Self> {
        if text[..start].ends_with('\\') {
            return None;
        }
        let window = line::ahead(text, start);
        let inside = window.strip_prefix('<');
        let rest = inside.unwrap_or(window).trim_start_matches(' ');
        let closing = rest.strip_prefix('/');
        let (qualified, mut rest) = split_qualified_name(closing.unwrap_or(rest));
        let qualified = qualified.trim_end_matches(BARS);
        let name = qualified
            .rsplit([':', ' ', BARS[0], BARS[1]])
            .next()
            .filter(|name| !name.is_empty())?;
        let (mut label, mut has_other_attributes) = (None, false);
        let kind = loop {
            let next = rest.trim_start();
            if let Some(after) = next.strip_prefix("/>") {
                rest = after;
                break TagKind::SelfClosing;
            } else if next.starts_with(['>', '<']) {
                rest = next.strip_prefix('>').unwrap_or(rest);
                break if closing.is_some() {
                    TagKind::Closing
                } else {
                    TagKind::Opening
                };
            } else if next.is_empty() && start + window.len() == text.len() {
                break TagKind::CutOff;
            }
            let (key, after_key) = Some(split_name(next)).filter(|(key, _)| !key.is_empty())?;
            rest = after_key;
            if "name".starts_with(key) && rest.trim().is_empty() {
                continue;
            }
            let (value, after_value) =
                split_value(rest.trim_start().strip_prefix('=')?.trim_start())?;
            rest = after_value;
            match key {
                "name" => label = Some(value),
                // DeepSeek's tags keep this when a server strips their token.
                "string" => {}
                _ => has_other_attributes = true,
            }
        };
        Some(Self {
            range: start..start + window.len() - rest.len(),
            has_bracket: inside.is_some(),
            kind,
            prefix: &qualified[..qualified.len() - name.len()],
            name,
            label,
            has_other_attributes,
        })
    }

    pub fn opens(&self, name: &str) -> bool {
        self.name == name && matches!(self.kind, TagKind::Opening | TagKind::CutOff)
    }

    pub fn closes(&self, name: &str) -> bool {
        self.name == name && self.kind == TagKind::Closing
    }

    /// Whether this starts a group of calls, in any dialect.
    pub fn opens_wrapper(&self) -> bool {
        let is_about_calls = self.name.contains("call") && self.label.is_none();
        is_about_calls && self.kind == TagKind::Opening && !self.name.ends_with("end")
    }

    /// Whether this ends a call or a group of calls, in any dialect.
    pub fn ends_call(&self) -> bool {
        let is_about_calls =
            self.name.contains("call") || matches!(self.name, "invoke" | "function");
        let is_token =
            self.prefix.ends_with(BARS) && (self.name.ends_with("end") || self.name == "call");
        is_about_calls && (self.kind == TagKind::Closing || is_token)
    }

    /// The label, if all of it is a plain identifier.
    pub fn tool(&self) -> Option<&'a str> {
        self.label
            .filter(|&label| self.kind != TagKind::CutOff && line::identifier(label) == Some(label))
    }
}
