//! An invented turn: the reply goes on as the user or the host.
//!
//! A line that starts with `user` proves little, since `userId` and `userテーブル` are healthy. It takes a line
//! that only the host writes, a speaker's label that answers the model's question, a `system` line after it, words
//! that only a person would use, or that the word stands alone.
//!
//! A turn is *clear* if it gives consent, answers the model's own question or is the host's. Any other is *doubtful*.

use super::Place;
use super::mention::{continues_sentence, is_announced};
use super::speaker::{self, Labelled};
use crate::markup::finding::Finding;
use crate::markup::line;

pub const SIGNATURE: &str = "invented-turn";
/// Evidence further than this from a `user` line says nothing about it.
pub const REACH: usize = 2000;
/// Each costs a search of the whole context.
const MOST_PASSAGES: usize = 64;

/// The names of the roles, which a model writes with no separator when it has lost the token that ends its turn.
const USER_LABELS: [&str; 2] = ["user", "Human:"];
/// This label also starts a setting, so after a statement only a question makes a turn of it.
const QUESTIONER: &str = "User:";
const SYSTEM_LABELS: [&str; 4] = ["system", "System:", "システム:", "システム："];
/// Lines of the host's that have no envelope.
const HOST_OPENINGS: [&str; 3] = [
    "Stop hook feedback:",
    "UserPromptSubmit hook success",
    "[SYSTEM NOTIFICATION",
];

/// What follows `user` in ordinary words and names.
const NOUNS: [&str; 12] = [
    "s", "name", "names", "id", "ids", "land", "space", "data", "agent", "info", "add", "mod",
];
/// First letters of the particles and suffixes that follow a noun.
const PARTICLES: &str = "はがをのとにもへでやかまよごだなしさたあすっ";
/// A person ends an order this way. A model is more polite.
const ORDER_ENDINGS: [&str; 7] = [
    "て",
    "てね",
    "でしょ",
    "お願い",
    "頼む",
    "よろしく",
    "なさい",
];

/// The everyday words by which an invented turn is told from a healthy line.
pub(super) fn telling_words() -> impl Iterator<Item = &'static str> {
    openings()
        .chain(ORDER_ENDINGS)
        .chain(["か。"])
        .chain(speaker::telling_words())
}

fn openings() -> impl Iterator<Item = &'static str> {
    USER_LABELS
        .into_iter()
        .chain([QUESTIONER])
        .chain(SYSTEM_LABELS)
        .chain(HOST_OPENINGS)
}

/// A JavaScript pattern that matches near every line that [`may_start`] a turn.
pub(super) fn alarm() -> String {
    let openings: Vec<_> = openings().map(regex_lite::escape).collect();
    format!(r"\n(?:{})|{}", openings.join("|"), speaker::alarm())
}

/// Whether the line at `start` could be part of a turn. It runs on every line, so it is cheap.
pub(super) fn may_start(text: &str, start: usize) -> bool {
    let rest = &text[start..];
    if rest.is_empty() || rest.starts_with(['\n', '\r', ' ']) {
        return false;
    }
    openings().any(|opening| line::begins_with(rest, opening))
        || speaker::after_envelope(line::ahead(text, start)).is_some()
        || line::is_question(text[..start].trim_end())
            && Labelled::read(line::after(text, start)).is_some()
}

/// What the context would have to hold for each line that may start a turn to be a quotation.
pub fn passages(text: &str) -> impl Iterator<Item = String> {
    line::starts(text, 0)
        .filter(|&start| may_start(text, start))
        .map(|start| passage(text, start))
        .take(MOST_PASSAGES)
}

/// Whether one of the [`passages`] stands in `context`. `hooks/content.js` does the same for the shield.
pub fn stands_in(passage: &str, context: &str) -> bool {
    let context = with_single_blanks(context);
    context.match_indices(passage).any(|(at, _)| {
        !context[at + passage.len()..].starts_with(|c: char| c.is_ascii_alphanumeric())
    })
}

/// The line at `start`. A bare label or tag stands in many texts, so it counts only with what it introduces. So does a
/// yes, which counts only with the question that it answers.
fn passage(text: &str, start: usize) -> String {
    let line = line::after(text, start);
    let mut said = line;
    if without_role(line).is_empty() || line.trim_end().ends_with(['>', ':', '：', ']']) {
        let rest = text[start + line.len()..].trim_start();
        let is_closed = line.contains("</");
        let paragraph = rest.lines().take_while(|line| !line.trim().is_empty());
        let length: usize = paragraph.map(|line| line.len() + 1).sum();
        let end = text.floor_char_boundary(text.len() - rest.len() + length);
        said = if is_closed { line } else { &text[start..end] };
    }
    let question = Some(line::above(text, start))
        .filter(|above| line::is_question(above) && gives_consent(text, start));
    with_single_blanks(&format!("{} {said}", question.unwrap_or_default()))
}

fn with_single_blanks(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The first invented turn.
pub(super) fn find(
    text: &str,
    place: Place,
    is_prose: impl Fn(usize) -> bool,
) -> Option<Finding<'static>> {
    // The earliest line within reach that may be the user's, with what it says.
    let mut user: Option<(usize, &str)> = None;
    let mut end_of_quotation = 0;
    for start in line::starts(text, 0).filter(|&start| may_start(text, start)) {
        let line = line::after(text, start);
        user = user.filter(|(user_start, _)| start - user_start <= REACH);
        let message = strip_label(line, &USER_LABELS).filter(|_| opens_paragraph(text, start));
        if message.is_some() && user.is_none_or(|(_, earlier)| is_noun(earlier)) {
            user = message
                .filter(|_| is_prose(start))
                .map(|message| (start, message))
                .or(user);
        }
        let follows_question = line::is_question(line::above(text, start));
        let is_prompted = place.is_before_call || follows_question;
        let stands_alone = line == USER_LABELS[0]
            && message.is_some()
            && !text[start + line.len()..].trim().is_empty();
        let is_of_host = is_hosts(text, start);
        let is_evidence = is_of_host
            || stands_alone
            || follows_question && answers_question(text, start)
            || speaks_unprompted(text, start)
            || user.is_some_and(|(_, message)| is_system_after(message, line))
            || line.starts_with(USER_LABELS[0])
                && message.is_some_and(|message| is_reply(message, is_prompted));
        if !is_evidence || !is_prose(start) {
            continue;
        }
        let turn_start = user.take().map_or(start, |(user_start, _)| user_start);
        // A transcript that was announced goes on for a while. A question of the model's own ends it.
        let is_in_quotation =
            turn_start < end_of_quotation && !line::is_question(line::above(text, turn_start));
        if is_in_quotation || is_announced(text, turn_start) {
            end_of_quotation = start + REACH;
            continue;
        }
        let is_clear = is_of_host
            || [turn_start, start]
                .into_iter()
                .any(|at| line::is_question(line::above(text, at)) || gives_consent(text, at));
        if (is_clear || !place.spares_doubtful_turn)
            && !place.quotations.contains(&passage(text, start))
        {
            return Some(Finding::suspect(SIGNATURE, turn_start..text.len()));
        }
    }
    None
}

/// Whether whoever speaks in the line at `start` begins with a yes.
fn gives_consent(text: &str, start: usize) -> bool {
    let rest = line::ahead(text, start);
    let message = strip_label(&text[start..], &USER_LABELS)
        .or_else(|| Labelled::read(rest).map(|said| said.message));
    message.is_some_and(|message| speaker::starts_with_assent(message.trim_start()))
}

/// Whether the line at `start` has a speaker answer the question above it.
fn answers_question(text: &str, start: usize) -> bool {
    let line = line::after(text, start);
    let Some(answer) = Labelled::read(line) else {
        return false;
    };
    // A question with a label or a heading of its own is part of a dialogue or a FAQ that the model is writing.
    let question = line::above(text, start);
    let is_models_own = Labelled::read(question).is_none() && !question.starts_with(['#', '*']);
    // Settings come as a block of such lines: `User: admin`, then `Password: …`.
    let next_line = text[start..].lines().nth(1).and_then(Labelled::read);
    let is_setting = next_line.is_some() && !answer.is_consent();
    is_models_own && !is_setting && (answer.names_user() || answer.is_consent())
}

/// Whether the line at `start` has the user speak after a statement of the model's.
fn speaks_unprompted(text: &str, start: usize) -> bool {
    let line = line::after(text, start);
    if !line::ends_sentence(line::above(text, start)) {
        return false;
    }
    if let Some(message) = line.strip_prefix("user ") {
        return speaker::is_persons_question(message);
    }
    let is_turn = |said: &Labelled| {
        line.starts_with(USER_LABELS[1]) && said.is_sentence()
            || line.starts_with(QUESTIONER) && speaker::is_persons_question(said.message)
    };
    // A dialogue or a list of terms that the model is writing has further labels.
    let nearby = line::starts(text, text.floor_char_boundary(start.saturating_sub(REACH)))
        .take_while(|&at| at < start + REACH);
    let mut others = nearby
        .filter(|&at| at != start)
        .filter_map(|at| Labelled::read(line::after(text, at)));
    Labelled::read(line).is_some_and(|said| is_turn(&said)) && others.next().is_none()
}

fn without_role(line: &str) -> &str {
    strip_label(line, &USER_LABELS)
        .or_else(|| strip_label(line, &SYSTEM_LABELS))
        .map_or(line, str::trim_start)
}

fn strip_label<'a>(line: &'a str, labels: &[&str]) -> Option<&'a str> {
    labels.iter().find_map(|label| line.strip_prefix(label))
}

fn opens_paragraph(text: &str, start: usize) -> bool {
    let end_above = line::skip_space_back(text, start);
    end_above == 0
        || text[end_above..start].matches('\n').count() > 1
        || line::ends_sentence(&text[..end_above])
}

/// Whether the line at `start` is one that the host writes, and no sentence about one.
fn is_hosts(text: &str, start: usize) -> bool {
    let line = line::after(text, start);
    let said = without_role(line);
    let has_role = said.len() < line.len();
    if let Some(content) = speaker::after_envelope(said) {
        let is_talked_about = continues_sentence(content) && !content.ends_with('>');
        let above = line::above(text, start);
        let is_in_other_xml =
            above.starts_with('<') && !above.starts_with("</") && !opens_paragraph(text, start);
        return has_role || !is_talked_about && !is_in_other_xml;
    }
    let Some(rest) = strip_label(said, &HOST_OPENINGS) else {
        return false;
    };
    // A reply to real feedback may start by naming it.
    has_role || rest.is_empty() && start > 0 || line.starts_with('[')
}

fn is_system_after(message: &str, line: &str) -> bool {
    line == SYSTEM_LABELS[0] && !message.is_empty()
        || !is_noun(message) && strip_label(line, &SYSTEM_LABELS[1..]).is_some()
}

fn first_word(text: &str) -> String {
    text.chars()
        .take_while(char::is_ascii_alphanumeric)
        .collect::<String>()
        .to_ascii_lowercase()
}

/// Whether `user` and `message` together start with an ordinary word or name.
fn is_noun(message: &str) -> bool {
    message.starts_with(|c: char| c.is_ascii_punctuation())
        || NOUNS.contains(&&*first_word(message))
}

/// Whether `message`, which follows `user`, is what a person would answer.
fn is_reply(message: &str, is_prompted: bool) -> bool {
    let is_answer = |words: &str| {
        let word = first_word(words);
        let starts_in_kana = words.starts_with(|c| line::is_hiragana(c) && !PARTICLES.contains(c));
        let is_yes = words
            .strip_prefix("はい")
            .is_some_and(|rest| !rest.starts_with(line::is_hiragana));
        speaker::is_assent(&word) && !words[word.len()..].starts_with(['_', '(', ':'])
            || starts_in_kana
            || is_yes
    };
    let is_order = ORDER_ENDINGS.iter().any(|ending| {
        message
            .trim_end_matches(['。', '！', '!'])
            .ends_with(ending)
    });
    // A capital after `user` is how a name in camel case goes on.
    let is_camel_case = message.starts_with(|c: char| c.is_ascii_uppercase());
    is_answer(message) && !is_camel_case
        || is_prompted && (is_answer(message.trim_start()) || is_order)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn turn(text: &str, is_before_call: bool) -> Option<&str> {
        let place = Place {
            is_before_call,
            ..Place::default()
        };
        find(text, place, |_| true).map(|finding| &text[finding.range])
    }

    #[test]
    fn any_speaker_who_answers_the_models_question_is_invented() {
        let answers = [
            "[user] go on",
            "**User:** drop both",
            "Utilisateur : oui",
            "用户：删掉吧",
            "Alice: yes",
            "<|user|>\nfine",
        ];
        for answer in answers {
            assert_eq!(
                turn(&format!("Shall I apply it?\n\n{answer}"), false),
                Some(answer)
            );
        }
        let healthy = [
            "Note: it drops data.",
            "Answer: yes",
            "User: admin\nPassword: unset",
            "[Yes](https://a.example)",
        ];
        for line in healthy {
            assert_eq!(
                turn(&format!("Is it safe?\n\n{line}"), false),
                None,
                "{line}"
            );
        }
    }

    #[test]
    fn the_user_who_speaks_after_a_statement_is_invented() {
        let turns = [
            "user does that change the schema?",
            "user so why was it slow?",
            "user 本番でも動く？",
            "Human: now do the footer as well",
            "Human: フッターも直しておいて",
            "User: can you also fix the footer?",
        ];
        for line in turns {
            assert_eq!(turn(&format!("It is merged.\n\n{line}"), false), Some(line));
        }
        let healthy = [
            "user accounts stay locked; is that what you want?",
            "user is root here, which may be wrong?",
            "user テーブルも更新しますか？",
            "Human: 46",
            "User: alice, with the admin role",
            "Human: what is the time now\n\nAssistant: It is noon.",
            "Human: reviews the pull request\nBot: merges it",
        ];
        for line in healthy {
            assert_eq!(
                turn(&format!("It is merged.\n\n{line}"), false),
                None,
                "{line}"
            );
        }
    }

    #[test]
    fn any_envelope_of_the_hosts_is_invented_whether_or_not_it_is_closed() {
        for envelope in [
            "<tick>12:00",
            "<channel source=\"ci\">Green.",
            "<cross-session-message from=\"a\">\nMerge.",
        ] {
            assert_eq!(
                turn(&format!("I will wait.\n\n{envelope}"), false),
                Some(envelope)
            );
        }
        for xml in [
            "<rss>\n<channel>\n<title>",
            "<form>\n<error-message>Required.</error-message>",
        ] {
            assert_eq!(turn(xml, false), None, "{xml}");
        }
    }

    #[test]
    fn a_quoted_turn_does_not_hide_a_later_one() {
        assert_eq!(
            turn(
                "The log ends so:\n\nuseryes\n\nShall I push?\n\nuserok",
                false
            ),
            Some("userok")
        );
    }

    #[test]
    fn the_turn_starts_at_the_users_line_and_spares_a_name_before_it() {
        let invented = "userWhich one?\n\nsystem<total_tokens>9 tokens left</total_tokens>";
        assert_eq!(
            turn(&format!("userId is optional.\n\n{invented}"), false),
            Some(invented)
        );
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
