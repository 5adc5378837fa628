//! Looking around an offset. Each view is bounded, so one huge line cannot make the detector quadratic.

use memchr::{memchr, memchr_iter, memrchr};

const WINDOW: usize = 1024;

/// The text from `at` on, as far as any rule looks.
pub fn ahead(text: &str, at: usize) -> &str {
    &text[at..text.floor_char_boundary(at + WINDOW)]
}

/// The part of the line that lies before `at`.
pub fn before(text: &str, at: usize) -> &str {
    let window = &text[text.ceil_char_boundary(at.saturating_sub(WINDOW))..at];
    memrchr(b'\n', window.as_bytes()).map_or(window, |newline| &window[newline + 1..])
}

/// The last line before `at` that is not blank.
pub fn above(text: &str, at: usize) -> &str {
    before(text, skip_space_back(text, at))
}

/// The rest of the line from `at`, without white space at its end.
pub fn after(text: &str, at: usize) -> &str {
    let window = ahead(text, at);
    memchr(b'\n', window.as_bytes())
        .map_or(window, |newline| &window[..newline])
        .trim_end()
}

/// The start of each line that begins after `from`, and of the first line if `from` is 0.
pub fn starts(text: &str, from: usize) -> impl Iterator<Item = usize> {
    let later = memchr_iter(b'\n', &text.as_bytes()[from..]).map(move |newline| from + newline + 1);
    (from == 0).then_some(0).into_iter().chain(later)
}

/// Whether nothing is said on the line before `at`. What ends in the closer of thinking was thought, and not said.
pub fn opens_at(text: &str, at: usize) -> bool {
    const THOUGHT_CLOSERS: [&str; 6] = [
        "</think>",
        "</thinking>",
        "</seed:think>",
        "[/THINK]",
        "<channel|>",
        "<|open|>response<|sep|>",
    ];
    let before = before(text, at).trim();
    before.is_empty()
        || THOUGHT_CLOSERS
            .iter()
            .any(|closer| before.ends_with(closer))
}

pub fn ends_at(text: &str, at: usize) -> bool {
    after(text, at).is_empty()
}

/// The offset of the first character at or after `at` that is not white space.
pub fn skip_space(text: &str, at: usize) -> usize {
    text.len() - text[at..].trim_start().len()
}

/// The offset just past the last character before `at` that is not white space.
pub fn skip_space_back(text: &str, at: usize) -> usize {
    text[..at].trim_end().len()
}

/// The columns of white space that `line` starts with.
pub fn indentation(line: &str) -> usize {
    let blanks = line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t'));
    blanks.fold(0, |column, byte| {
        if byte == b'\t' {
            column / 4 * 4 + 4
        } else {
            column + 1
        }
    })
}

/// `line` without the list marker that it starts with, if it starts with one.
pub fn strip_list_marker(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let rest = match line.trim_start_matches(|c: char| c.is_ascii_digit()) {
        rest if rest.len() < line.len() => rest.strip_prefix(['.', ')'])?,
        _ => line.strip_prefix(['-', '*', '+', '•'])?,
    };
    rest.strip_prefix([' ', '\t'])
}

pub fn ends_sentence(text: &str) -> bool {
    text.trim_end()
        .ends_with(['.', '!', '?', '。', '！', '？', '…'])
}

pub fn ends_sentence_or_lead_in(text: &str) -> bool {
    ends_sentence(text) || text.trim_end().ends_with([':', '：'])
}

pub fn is_question(line: &str) -> bool {
    line.ends_with(['?', '？', '؟']) || line.ends_with("か。")
}

pub fn is_hiragana(c: char) -> bool {
    ('ぁ'..='ゖ').contains(&c)
}

fn is_identifier_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

/// The plain identifier that `text` starts with: a name, and too short to carry a message.
pub fn identifier(text: &str) -> Option<&str> {
    const LONGEST: usize = 96;
    let length = text
        .chars()
        .take(LONGEST + 1)
        .take_while(|&c| is_identifier_char(c))
        .count();
    let starts_well = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    (starts_well && length <= LONGEST).then(|| &text[..length])
}

/// The plain identifier that `text` ends with.
pub fn last_identifier(text: &str) -> Option<&str> {
    let word = &text[text.trim_end_matches(is_identifier_char).len()..];
    // A sentence may be glued to the front.
    identifier(word.rsplit('.').next()?)
}

/// Compares the first byte apart, which spares a library call for most needles.
pub fn begins_with(text: &str, needle: &str) -> bool {
    text.as_bytes().first() == needle.as_bytes().first() && text.starts_with(needle)
}
