//! Tells a sentence about markup from markup that a model meant to run.

use std::ops::Range;

use super::stray;
use crate::markup::{line, tokens};

pub const OPENING_MARKS: [char; 9] = ['"', '\'', '`', '“', '‘', '「', '『', '(', '（'];
/// With these a model announces a step of its own.
pub const INTENTIONS: [&str; 6] = ["Let me", "Let's", "I'll", "I will", "I need", "I'm going"];
const CLOSING_MARKS: [char; 9] = ['"', '\'', '`', '”', '’', '」', '』', ')', '）'];

pub fn is_in_quotation_marks(text: &str, range: Range<usize>) -> bool {
    text[..range.start].ends_with(OPENING_MARKS) && text[range.end..].starts_with(CLOSING_MARKS)
}

/// Whether the markup at `start` is being talked about. `end` is where it ends, if on the same line.
pub fn is_mention(text: &str, start: usize, end: Option<usize>) -> bool {
    if stray::directly_before(text, start) {
        return false;
    }
    let before = if line::opens_at(text, start) {
        ""
    } else {
        line::before(text, start)
    };
    let is_set_off = before.ends_with(OPENING_MARKS) || is_item(before);
    let is_mid_sentence = !before.trim().is_empty() && !line::ends_sentence(before);
    let Some(end) = end else {
        let rest = line::after(text, start);
        let markup_goes_on = text[start + rest.len()..]
            .trim_start()
            .starts_with(['<', '{']);
        return is_set_off && !markup_goes_on || is_mid_sentence && line::ends_sentence(rest);
    };
    // A second call on the same line does not make a sentence of the first.
    let rest = if tokens::is_at(text, line::skip_space(text, end)) {
        ""
    } else {
        line::after(text, end)
    };
    is_set_off || is_mid_sentence && !rest.is_empty() || continues_sentence(rest)
}

/// Whether the line before `start` says that a quotation follows.
pub fn is_announced(text: &str, start: usize) -> bool {
    const ANNOUNCEMENTS: [&str; 7] = [
        "following",
        "below",
        "like this",
        "以下",
        "次の",
        "とおり",
        "通り",
    ];
    let above = line::above(text, start);
    above.ends_with([':', '：'])
        || !line::is_question(above) && ANNOUNCEMENTS.iter().any(|words| above.contains(words))
}

/// Whether `example` stands between a line that presents it and a line that goes on explaining. For one under a
/// bold label either line is enough, since that is how a document sets out an example.
pub fn is_taught(text: &str, example: &Range<usize>) -> bool {
    let is_own_step = INTENTIONS
        .iter()
        .any(|words| line::above(text, example.start).contains(words));
    let goes_on_in_prose = text[example.end..]
        .trim_start()
        .starts_with(char::is_alphabetic);
    let is_presented = is_announced(text, example.start) && !is_own_step;
    let is_in_document = text[example.start..].starts_with("**")
        && (is_presented || goes_on_in_prose && !is_own_step);
    is_presented && goes_on_in_prose || is_in_document
}

/// Whether the line so far is a list item, a heading, a table row or a search result.
fn is_item(before: &str) -> bool {
    let is_search_result = before
        .strip_suffix(':')
        .is_some_and(|rest| rest.ends_with(|c: char| c.is_ascii_digit()));
    let is_structured = line::strip_list_marker(before).is_some()
        || before.trim_start().starts_with(['#', '|', '・']);
    is_search_result || is_structured && !line::ends_sentence(before)
}

pub fn continues_sentence(rest: &str) -> bool {
    let is_lowercase_word = rest
        .strip_prefix(' ')
        .is_some_and(|word| word.starts_with(|c: char| c.is_ascii_lowercase()));
    is_lowercase_word
        || rest
            .trim_start()
            .starts_with(['は', 'が', 'を', 'の', 'と', 'に', '、', ','])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_a_mention_where_a_sentence_or_a_list_holds_it() {
        let judge = |text: &str| {
            is_mention(
                text,
                text.find('@').unwrap(),
                text.rfind('@').map(|at| at + 1),
            )
        };
        for text in [
            "Write @…@ to call it.",
            "- @…@",
            "「@…@」",
            "@…@は呼び出しです",
        ] {
            assert!(judge(text), "{text}");
        }
        for text in ["@…@", "I will look. @…@", "- Done. @…@"] {
            assert!(!judge(text), "{text}");
        }
    }
}
