//! The stray word: alone, in a flood, or leading into a call.

use super::candidate::{Candidate, Ending};
use super::flood;
use crate::markup::line;

pub const SIGNATURE: &str = "stray-word";
/// The one stray word that is a sign of a leak even with no markup near it.
pub const TELLTALE: &str = "court";
/// Words that a model writes in place of the token that opens a call.
pub const STRAY_WORDS: &[&str] = &[
    TELLTALE, "count", "call", "course", "code", "card", "curt", "caught",
];
/// Fewer repeats than this could be a column of labels.
const FLOOD: usize = 10;

pub(super) fn word_at(text: &str, hit: usize) -> Option<&'static str> {
    let head = text.as_bytes()[hit..].first_chunk::<4>()?;
    STRAY_WORDS
        .iter()
        .copied()
        .find(|word| word.as_bytes().first_chunk() == Some(head) && text[hit..].starts_with(word))
}

pub(super) fn read<'a>(text: &str, hit: usize, word: &'static str) -> Option<Candidate<'a>> {
    let head = hit..hit + word.len();
    // Most hits are ordinary words, and end here.
    if word != TELLTALE
        && text.as_bytes()[head.end..].trim_ascii_start().first() != word.as_bytes().first()
    {
        return None;
    }
    if !text[head.end..]
        .chars()
        .next()
        .is_none_or(char::is_whitespace)
        || ends_in_word(&text[..hit])
    {
        return None;
    }
    if repeats(text, head.end, word).nth(FLOOD - 2).is_some() {
        return Some(Candidate::suspect(
            flood::SIGNATURE,
            head,
            Ending::Repeats(word),
        ));
    }
    let is_alone = word == TELLTALE && line::opens_at(text, hit) && line::ends_at(text, head.end);
    let is_first = is_alone && !text[..hit].trim_end().ends_with(word);
    (is_first && !has_reason_to_stand_alone(text, hit, end_of_repeats(text, head.end, word)))
        .then(|| Candidate::suspect(SIGNATURE, head, Ending::Repeats(word)))
}

fn ends_in_word(text: &str) -> bool {
    text.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
}

/// The end of each further `word` after `from`, for as long as only white space lies between.
fn repeats<'a>(text: &'a str, from: usize, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let next = move |&end: &usize| {
        let start = line::skip_space(text, end);
        let rest = text[start..].strip_prefix(word)?;
        (start > end && !rest.starts_with(|c: char| c.is_ascii_alphanumeric()))
            .then_some(start + word.len())
    };
    std::iter::successors(Some(from), next).skip(1)
}

pub fn end_of_repeats(text: &str, from: usize, word: &str) -> usize {
    repeats(text, from, word).last().unwrap_or(from)
}

/// Whether the lines from `start` to `end` are in a word list, a wrapped sentence or a heading.
fn has_reason_to_stand_alone(text: &str, start: usize, end: usize) -> bool {
    let (above_end, below_start) = (
        line::skip_space_back(text, start),
        line::skip_space(text, end),
    );
    let (above, below) = (
        line::before(text, above_end).trim_start(),
        line::after(text, below_start),
    );
    let is_adjacent = |gap: &str| gap.matches('\n').count() == 1;
    let touches_above = is_adjacent(&text[above_end..start]);
    let touches_below = is_adjacent(&text[end..below_start]) && !below.is_empty();
    let sentence_runs_in = touches_above && above.ends_with(|c| is_unfinished(c) || c == ',');
    let is_underlined = touches_below && (below.starts_with("---") || below.starts_with("==="));
    is_list_item(above, touches_above)
        || is_list_item(below, touches_below)
        || sentence_runs_in && touches_below
        || is_underlined
}

/// A Japanese sentence may end with no full stop, but then it ends in hiragana.
fn is_unfinished(last: char) -> bool {
    last.is_alphabetic() && !line::is_hiragana(last)
}

fn is_list_item(line: &str, is_adjacent: bool) -> bool {
    let most_words = if is_adjacent { 3 } else { 1 };
    line.ends_with(is_unfinished)
        && line
            .chars()
            .all(|c| c.is_alphabetic() || matches!(c, ' ' | '-'))
        && line.split(' ').count() <= most_words
}

/// The known stray word that `text` ends with, unless it is the end of a phrase such as "I will call".
fn last_stray_word(text: &str) -> Option<&'static str> {
    let word = STRAY_WORDS.iter().find(|&word| text.ends_with(word))?;
    let before = line::before(text, text.len() - word.len()).trim();
    let is_apart = before.is_empty() || line::ends_sentence_or_lead_in(before);
    (is_apart || before.ends_with(line::is_hiragana) || before.ends_with(word)).then_some(word)
}

/// Whether `leak`, the text of a finding, starts with a known stray word.
pub fn leads(leak: &str) -> bool {
    let first_word = leak.split(|c: char| c.is_whitespace() || c == '<').next();
    first_word.is_some_and(|word| STRAY_WORDS.contains(&word))
}

/// The stray word that the leak at `start` opens with, if it stands directly before a tag and is no part of the prose
/// before it.
pub fn before_call(text: &str, start: usize) -> Option<&str> {
    let (words, _) = text[start..].split_once('<')?;
    let are_stray = leads(words)
        && words
            .split_whitespace()
            .all(|word| STRAY_WORDS.contains(&word));
    words
        .split_whitespace()
        .next_back()
        .filter(|_| are_stray && follows_finished_prose(text, start))
}

fn follows_finished_prose(text: &str, start: usize) -> bool {
    let prose = line::above(text, start).trim_matches(['*', '_', ' ', '\t']);
    let line_breaks = text[line::skip_space_back(text, start)..start]
        .matches('\n')
        .count();
    if prose.is_empty() || ends_full_sentence(prose) {
        return true;
    }
    let ends_in_colon = prose.ends_with([':', '：']);
    let is_heading = prose.starts_with('#') || ends_in_colon && is_label(prose);
    let ends_block = ends_in_colon || prose.ends_with("```") || prose.ends_with("think>");
    match line_breaks {
        0 => false,
        // Without a full stop, the line above may be a sentence that was wrapped before its last word.
        1 => ends_block && !is_heading,
        _ => !is_heading,
    }
}

/// The dot of "e.g." or of a list's "1." ends no sentence.
fn ends_full_sentence(prose: &str) -> bool {
    let last_word = prose
        .rsplit([' ', '('])
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase();
    let is_abbreviation =
        ["e.g.", "eg.", "i.e.", "ie.", "ex.", "cf.", "vs."].contains(&&*last_word);
    let is_list_number = prose
        .trim_end_matches('.')
        .bytes()
        .all(|byte| byte.is_ascii_digit());
    line::ends_sentence(prose) && !is_abbreviation && !is_list_number
}

/// Whether `prose`, which ends in a colon, only names what follows, as "For example:" does. "Let me look:" is a sentence.
fn is_label(prose: &str) -> bool {
    const MOST_WORDS: usize = 2;
    const MOST_IDEOGRAPHS: usize = 4;
    // The dot in a file's name ends no sentence.
    let last_sentence = [". ", "! ", "? ", "。", "！", "？"]
        .iter()
        .filter_map(|end| prose.rsplit(end).next());
    let words = last_sentence
        .min_by_key(|it| it.len())
        .unwrap_or(prose)
        .trim_end_matches([':', '：'])
        .trim_end();
    // Japanese and Korean end a sentence in a verb, and Chinese puts no spaces between its words.
    let ends_in_verb = words.ends_with(|c| "うくぐすつぬぶむるただいねよ다요죠".contains(c))
        || words.contains('を');
    let is_japanese = words.contains(|c| ('ぁ'..='ヿ').contains(&c));
    let ideographs = words.chars().filter(|c| ('一'..='鿿').contains(c)).count();
    words.split_whitespace().count() <= MOST_WORDS
        && !ends_in_verb
        && (is_japanese || ideographs <= MOST_IDEOGRAPHS)
}

/// Whether `repeats`, which end a text, are of a stray word and more than a healthy reply could show. All but the
/// telltale are everyday words, so a column of data may hold hundreds of them.
pub fn proves_flood(repeats: &str) -> bool {
    const LONGEST_COLUMN: usize = 12 * 1024;
    let is_flood_of = |word: &&str| {
        let is_long_enough = *word == TELLTALE || repeats.len() > LONGEST_COLUMN;
        is_long_enough
            && repeats
                .split_whitespace()
                .rev()
                .skip(1)
                .take(FLOOD - 1)
                .all(|other| other == *word)
    };
    leads(repeats) && STRAY_WORDS.iter().any(is_flood_of)
}

/// Whether a known stray word comes last before `offset`.
pub fn directly_before(text: &str, offset: usize) -> bool {
    last_stray_word(text[..offset].trim_end()).is_some()
}

pub fn telltale_before(text: &str, offset: usize) -> bool {
    last_stray_word(text[..offset].trim_end()) == Some(TELLTALE)
}

/// Where the stray words at the end of `text` start: the text's length if there are none.
pub fn lead_start(text: &str) -> usize {
    let mut start = text.len();
    while let Some(word) = last_stray_word(text[..start].trim_end()) {
        start = line::skip_space_back(text, start) - word.len();
    }
    if start < text.len() {
        return start;
    }
    // The word varies, so any short one alone on the line above counts.
    let end = text.trim_end().len();
    let above = line::before(text, end);
    let word = above.trim_start();
    let is_word =
        (2..=12).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_ideograph =
        word.chars().count() == 1 && word.starts_with(|c| ('一'..='鿿').contains(&c));
    let is_level = line::indentation(above) <= line::indentation(line::before(text, start));
    let is_close = text[end..].matches('\n').count() <= 1;
    if (is_word || is_ideograph) && is_level && is_close {
        end - word.len()
    } else {
        start
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_telltale_counts_only_where_nothing_explains_it() {
        let is_stray = |text: &str| read(text, text.find(TELLTALE).unwrap(), TELLTALE).is_some();
        assert!(is_stray("Opening it.\n\ncourt"));
        for text in ["The court is closed.", "judge\ncourt\njury", "court\n====="] {
            assert!(!is_stray(text), "{text}");
        }
    }

    #[test]
    fn a_stray_word_proves_a_call_only_where_no_prose_explains_it() {
        let proves =
            |prose: &str| before_call(&format!("{prose}call\n<tag>"), prose.len()) == Some("call");
        let lead_ins = [
            "Now update the callers in `setup.go`:\n\n",
            "テストを実行する：\n",
            "確認する:\n\n",
            "我来运行测试：\n",
            "테스트를 실행합니다:\n\n",
        ];
        for prose in lead_ins {
            assert!(proves(prose), "{prose}");
        }
        for prose in [
            "",
            "Done. ",
            "確認します。",
            "Done.\n",
            "Let me look:\n\n",
            "確認します：\n",
            "- one\n- two\n\n",
        ] {
            assert!(proves(prose), "{prose}");
        }
        let explaining = [
            "Here is such a\n",
            "Example: ",
            "For example:\n",
            "**Example:**\n\n",
            "例：\n",
            "呼び出しの例：\n",
            "例如：\n",
            "예를 들면:\n",
            "It is in `a.md`. Example:\n",
            "So, e.g. ",
            "1. ",
            "# Form\n\n",
        ];
        for prose in explaining {
            assert!(!proves(prose), "{prose}");
        }
    }

    #[test]
    fn a_lead_takes_stray_words_and_leaves_a_phrase() {
        for (text, kept) in [
            ("Doing. court\n", "Doing. "),
            ("Now.\n\nzeal\n", "Now.\n\n"),
            ("I will call ", "I will call "),
        ] {
            assert_eq!(&text[..lead_start(text)], kept);
        }
    }
}
