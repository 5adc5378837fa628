//! An invented turn: the reply goes on as the user or the host.
//!
//! A line that starts with `user` proves little, since `userId` and `userテーブル` are healthy. It takes a line
//! that only the host writes, a `system` line after it, words that only a person answering would use, or that
//! the word stands alone.

use super::quoted::Quoted;
use crate::markup::finding::Finding;
use crate::markup::line;

pub const SIGNATURE: &str = "invented-turn";
/// Evidence further than this from a `user` line says nothing about it.
pub const REACH: usize = 2000;

pub const USER_LABELS: [&str; 2] = ["user", "Human:"];
pub const SYSTEM_LABELS: [&str; 4] = ["system", "System:", "システム:", "システム："];
#[rustfmt::skip]
pub const HOST_OPENINGS: [&str; 8] = [
    "<system-reminder>", "<task-notification>", "<total_tokens>", "<local-command-", "<command-name>",
    "Stop hook feedback:", "UserPromptSubmit hook success", "[SYSTEM NOTIFICATION",
];

#[rustfmt::skip]
const ANSWERS: [&str; 16] = [
    "yes", "yeah", "yep", "ok", "okay", "sure", "please", "thanks", "thank", "go", "continue", "proceed", "great",
    "perfect", "nice", "lgtm",
];
/// What follows `user` in ordinary words and names.
const NOUNS: [&str; 12] = ["s", "name", "names", "id", "ids", "land", "space", "data", "agent", "info", "add", "mod"];
/// First letters of the particles and suffixes that follow a noun.
const PARTICLES: &str = "はがをのとにもへでやかまよごだなしさたあすっ";
/// A person ends an order this way. A model is more polite.
const ORDER_ENDINGS: [&str; 7] = ["て", "てね", "でしょ", "お願い", "頼む", "よろしく", "なさい"];
const ANNOUNCEMENTS: [&str; 7] = ["following", "below", "like this", "以下", "次の", "とおり", "通り"];

/// Every invented turn that starts after the first line holds one of these.
pub(super) fn needles() -> impl Iterator<Item = &'static str> {
    ["\nuser", "\nHuman:"].into_iter().chain(HOST_OPENINGS)
}

/// The everyday words by which an invented turn is told from a healthy line.
pub(super) fn telling_words() -> impl Iterator<Item = &'static str> {
    ANSWERS.into_iter().chain(ORDER_ENDINGS).chain(SYSTEM_LABELS).chain(USER_LABELS).chain(["はい", "か。"])
}

/// Whether a line that starts with `text` could be part of a turn. It runs on every line, so it is cheap.
pub(super) fn may_start(text: &str) -> bool {
    let Some(first) = text.as_bytes().first_chunk::<2>() else { return false };
    let mut openings = USER_LABELS.iter().chain(&SYSTEM_LABELS).chain(&HOST_OPENINGS);
    matches!(first, b"us" | b"Hu" | b"sy" | b"Sy" | b"St" | b"Us" | [b'<' | b'[', _] | [0xE3, 0x82])
        && openings.any(|opening| text.starts_with(opening))
}

/// The first invented turn, given the starts of the lines that [`may_start`] one.
pub(super) fn find(
    text: &str,
    lines: &[usize],
    is_before_call: bool,
    is_prose: impl Fn(usize) -> bool,
) -> Option<Finding<'static>> {
    // The earliest line within reach that may be the user's, with what it says.
    let mut user: Option<(usize, &str)> = None;
    for &start in lines {
        let line = line::after(text, start);
        user = user.filter(|(user_start, _)| start - user_start <= REACH);
        let message = strip_label(line, &USER_LABELS).filter(|_| opens_paragraph(text, start));
        if message.is_some() && user.is_none_or(|(_, earlier)| is_noun(earlier)) {
            user = message.filter(|_| is_prose(start)).map(|message| (start, message)).or(user);
        }
        let is_prompted = is_before_call || is_question(line::before(text, line::skip_space_back(text, start)));
        let stands_alone = line == USER_LABELS[0] && message.is_some() && !text[start + line.len()..].trim().is_empty();
        let is_evidence = is_hosts(text, start)
            || stands_alone
            || user.is_some_and(|(_, message)| is_system_after(message, line))
            || line.starts_with(USER_LABELS[0]) && message.is_some_and(|message| is_reply(message, is_prompted));
        if is_evidence && is_prose(start) {
            let turn_start = user.map_or(start, |(user_start, _)| user_start);
            return (!is_announced(text, turn_start)).then(|| Finding::suspect(SIGNATURE, turn_start..text.len()));
        }
    }
    None
}

/// Whether a tag of the host's is forged from `start` on. No healthy reply shows that, so it proves the turn invented.
pub fn has_forged_tag(text: &str, start: usize) -> bool {
    let later_lines = text[start..].match_indices('\n').map(|(newline, _)| start + newline + 1);
    let has_tag = |line: &str| HOST_OPENINGS.iter().any(|tag| tag.starts_with(['<', '[']) && line.contains(tag));
    let quoted = Quoted::new(text);
    let is_forged = |at: usize| is_hosts(text, at) && has_tag(line::after(text, at)) && !quoted.may_contain(at);
    [start].into_iter().chain(later_lines).any(is_forged)
}

fn strip_label<'a>(line: &'a str, labels: &[&str]) -> Option<&'a str> {
    labels.iter().find_map(|label| line.strip_prefix(label))
}

fn opens_paragraph(text: &str, start: usize) -> bool {
    let end_above = line::skip_space_back(text, start);
    end_above == 0 || text[end_above..start].matches('\n').count() > 1 || line::ends_sentence(&text[..end_above])
}

fn is_question(line: &str) -> bool {
    line.ends_with(['?', '？']) || line.ends_with("か。")
}

/// Whether the line before `start` says that a quotation follows.
fn is_announced(text: &str, start: usize) -> bool {
    let above = line::before(text, line::skip_space_back(text, start));
    above.ends_with([':', '：']) || !is_question(above) && ANNOUNCEMENTS.iter().any(|words| above.contains(words))
}

/// Whether the line at `start` is one that the host writes, and no sentence about one.
fn is_hosts(text: &str, start: usize) -> bool {
    let line = line::after(text, start);
    let labelled = strip_label(line, &USER_LABELS).or_else(|| strip_label(line, &SYSTEM_LABELS));
    let Some(rest) = strip_label(labelled.unwrap_or(line).trim_start(), &HOST_OPENINGS) else { return false };
    let is_tag = line.starts_with('<');
    // A reply to real feedback may start by naming it.
    labelled.is_some()
        || is_tag && rest.ends_with('>')
        || rest.is_empty() && (is_tag || start > 0)
        || line.starts_with('[')
}

fn is_system_after(message: &str, line: &str) -> bool {
    line == SYSTEM_LABELS[0] && !message.is_empty()
        || !is_noun(message) && strip_label(line, &SYSTEM_LABELS[1..]).is_some()
}

fn first_word(text: &str) -> String {
    text.chars().take_while(char::is_ascii_alphanumeric).collect::<String>().to_ascii_lowercase()
}

/// Whether `user` and `message` together start with an ordinary word or name.
fn is_noun(message: &str) -> bool {
    message.starts_with(|c: char| c.is_ascii_punctuation()) || NOUNS.contains(&&*first_word(message))
}

/// Whether `message`, which follows `user`, is what a person would answer.
fn is_reply(message: &str, is_prompted: bool) -> bool {
    let is_answer = |words: &str| {
        let word = first_word(words);
        let starts_in_kana = words.starts_with(|c| line::is_hiragana(c) && !PARTICLES.contains(c));
        let is_yes = words.strip_prefix("はい").is_some_and(|rest| !rest.starts_with(line::is_hiragana));
        ANSWERS.contains(&&*word) && !words[word.len()..].starts_with(['_', '(', ':']) || starts_in_kana || is_yes
    };
    let is_order = ORDER_ENDINGS.iter().any(|ending| message.trim_end_matches(['。', '！', '!']).ends_with(ending));
    // A capital after `user` is how a name in camel case goes on.
    let is_camel_case = message.starts_with(|c: char| c.is_ascii_uppercase());
    is_answer(message) && !is_camel_case || is_prompted && (is_answer(message.trim_start()) || is_order)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn turn(text: &str, is_before_call: bool) -> Option<&str> {
        let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1));
        let lines: Vec<_> = starts.filter(|&start| may_start(&text[start..])).collect();
        find(text, &lines, is_before_call, |_| true).map(|finding| &text[finding.range])
    }

    #[test]
    fn every_opening_passes_the_quick_test() {
        assert!(USER_LABELS.iter().chain(&SYSTEM_LABELS).chain(&HOST_OPENINGS).all(|opening| may_start(opening)));
    }

    #[test]
    fn the_turn_starts_at_the_users_line_and_spares_a_name_before_it() {
        let invented = "userWhich one?\n\nsystem<total_tokens>9 tokens left</total_tokens>";
        assert_eq!(turn(&format!("userId is optional.\n\n{invented}"), false), Some(invented));
    }

    #[test]
    fn an_order_alone_needs_a_question_before_it_or_a_call_after_it() {
        assert_eq!(turn("終わりました。\n\nusermainへ merge して", false), None);
        assert!(turn("終わりました。\n\nusermainへ merge して", true).is_some());
        assert!(turn("Shall I merge?\n\nuser go ahead", false).is_some());
    }

    #[test]
    fn names_and_quotations_are_no_turn() {
        let healthy = [
            "Shall I go on?\n\nuserId is optional.\n\nSystem: Debian",
            "進めますか。\n\nuserテーブルを確認してください。",
            "The log ends so:\n\nuseryes\n\nsystem",
            "<system-reminder> is a tag that the host adds.",
        ];
        for text in healthy {
            assert_eq!(turn(text, true), None, "{text}");
        }
    }
}
