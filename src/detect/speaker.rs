//! Lines that speak for the user or the host: a speaker's label, or one of the envelopes in which the host delivers news.

use crate::markup::line;

/// What chat logs call the user, in lower case.
#[rustfmt::skip]
const USERS: [&str; 36] = [
    "user", "human", "h", "you", "me", "operator", "ユーザー", "ユーザ", "人間", "あなた", "用户", "用戶", "使用者", "人类",
    "사용자", "유저", "usuario", "usuário", "humano", "utilisateur", "humain", "benutzer", "nutzer", "mensch", "utente",
    "gebruiker", "użytkownik", "uživatel", "användare", "kullanıcı", "pengguna", "пользователь", "человек",
    "користувач", "المستخدم", "उपयोगकर्ता",
];
/// Labels under which a writer answers a question of their own.
#[rustfmt::skip]
const HEADINGS: [&str; 24] = [
    "a", "ans", "answer", "default", "note", "recommendation", "recommended", "suggestion", "verdict", "result", "status",
    "reply", "conclusion", "回答", "答え", "答", "結論", "推奨", "答案", "respuesta", "resposta", "réponse", "antwort", "ответ",
];
/// How a person says yes.
#[rustfmt::skip]
const ASSENTS: [&str; 34] = [
    "yes", "yeah", "yep", "ok", "okay", "sure", "please", "thanks", "thank", "go", "continue", "proceed", "great",
    "perfect", "nice", "lgtm", "approved", "sí", "si", "sim", "sì", "oui", "ja", "tak", "evet", "да", "はい", "うん",
    "お願いします", "好", "好的", "是的", "可以", "네",
];
/// What a question in English starts with. The forms of "be" and "have" also follow `user` in a statement about it.
#[rustfmt::skip]
const QUESTION_WORDS: [&str; 18] = [
    "what", "why", "how", "when", "where", "which", "who", "do", "does", "did", "can", "could", "will", "would", "should",
    "shall", "any", "anything",
];
const WEAK_QUESTION_WORDS: [&str; 6] = ["is", "are", "was", "were", "has", "have"];
const SUBJECTS: [&str; 11] = [
    "it", "that", "this", "there", "these", "those", "they", "you", "we", "the", "my",
];
const FILLERS: [&str; 7] = ["and", "but", "so", "then", "also", "wait", "hmm"];
/// A model asks in Japanese with one of these, and a person seldom does.
const POLITE_FORMS: [&str; 6] = ["ます", "です", "ましょう", "でしょう", "ません", "ました"];
const LONGEST_LABEL: usize = 16;
/// The host's envelopes whose names have none of the endings below.
#[rustfmt::skip]
const ENVELOPES: [&str; 12] = [
    "total_tokens", "tick", "channel source=", "local-command-", "command-name", "command-args", "bash-input",
    "bash-stdout", "bash-stderr", "user-prompt-submit-hook", "ide_selection", "ide_opened_file",
];
/// The host names most envelopes after what they carry, as in `teammate-message`.
const ENVELOPE_ENDINGS: [&str; 3] = ["-message", "-notification", "-reminder"];

/// A line such as `Human: yes`, `[user] yes` or `**User:** yes`.
pub struct Labelled<'a> {
    name: &'a str,
    pub message: &'a str,
}

impl<'a> Labelled<'a> {
    pub fn read(line: &'a str) -> Option<Self> {
        let unopened = line.trim_start_matches(['*', '#', ' ', '[', '【', '<', '|']);
        let is_in_name =
            |c: char| !c.is_ascii_punctuation() && !c.is_whitespace() && !matches!(c, '：' | '】');
        let (name, rest) = unopened.split_at(unopened.find(|c| !is_in_name(c))?);
        let message = rest.trim_start_matches(['*', ' ', ']', '】', '|', '>', ':', '：']);
        let separator = &rest[..rest.len() - message.len()];
        let is_label =
            separator.contains([':', '：', ']', '】', '>']) && !message.starts_with(['(', '/']);
        (is_label && (1..=LONGEST_LABEL).contains(&name.chars().count()))
            .then_some(Self { name, message })
    }

    pub fn names_user(&self) -> bool {
        USERS.contains(&&*self.name.to_lowercase())
    }

    /// Whether the message is more than a value.
    pub fn is_sentence(&self) -> bool {
        self.message.split_whitespace().count() >= 3
            || self.message.chars().filter(|c| !c.is_ascii()).count() >= 6
    }

    /// Whether somebody who is not the writer, under whatever name, gives a short yes.
    pub fn is_consent(&self) -> bool {
        const LONGEST: usize = 40;
        let first_word = self
            .message
            .split(|c: char| !c.is_alphanumeric())
            .next()
            .unwrap_or_default();
        let is_name =
            self.name.chars().count() > 1 && !HEADINGS.contains(&&*self.name.to_lowercase());
        is_name && is_assent(first_word) && self.message.chars().count() <= LONGEST
    }
}

/// Whether `message` is a whole question as a person puts it, and not the rest of a sentence that starts with `user`.
pub fn is_persons_question(message: &str) -> bool {
    if message.contains(line::is_hiragana) {
        return line::is_question(message)
            && !POLITE_FORMS.iter().any(|form| message.contains(form));
    }
    let lowered = message.to_lowercase();
    let words = lowered
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty());
    let mut words = words.skip_while(|word| FILLERS.contains(word));
    let (first, second) = (
        words.next().unwrap_or_default(),
        words.next().unwrap_or_default(),
    );
    let is_inverted = WEAK_QUESTION_WORDS.contains(&first) && SUBJECTS.contains(&second);
    line::is_question(message) && (QUESTION_WORDS.contains(&first) || is_inverted)
}

pub fn is_assent(word: &str) -> bool {
    ASSENTS.contains(&&*word.to_lowercase())
}

/// Whether `message` begins with a yes. Some scripts put no blank after it.
pub fn starts_with_assent(message: &str) -> bool {
    let message = message.trim_start_matches(|c: char| !c.is_alphanumeric());
    let word = message.split(|c: char| !c.is_alphanumeric()).next();
    let is_unspaced = |assent: &&str| assent.chars().all(|c| c.len_utf8() > 2);
    let mut unspaced = ASSENTS.into_iter().filter(is_unspaced);
    word.is_some_and(is_assent) || unspaced.any(|assent| message.starts_with(assent))
}

/// What follows the opening tag, if `line` starts with an envelope of the host's.
pub fn after_envelope(line: &str) -> Option<&str> {
    let tag = line.strip_prefix('<')?;
    let name = line::identifier(tag)?;
    let is_listed = |envelope: &&str| {
        *envelope == name || envelope.ends_with(['-', '=']) && tag.starts_with(envelope)
    };
    let is_envelope = ENVELOPES.iter().any(is_listed)
        || ENVELOPE_ENDINGS.iter().any(|ending| name.ends_with(ending));
    is_envelope.then(|| tag.split_once('>').map_or("", |(_, rest)| rest))
}

/// A JavaScript pattern that matches near every line that this module could take for the user's or the host's.
pub fn alarm() -> String {
    let envelopes = format!(
        r"{}|[\w-]+(?:{})",
        ENVELOPES.join("|"),
        ENVELOPE_ENDINGS.join("|")
    );
    let label = format!(r"[*# \[【<|]*[^\s:：]{{1,{LONGEST_LABEL}}} ?[:：\]】>]");
    format!(r"\n<(?:{envelopes})|(?:[?？؟]|か。)\s*\n{label}")
}

/// The everyday words that these rules read, but for those of questions.
pub fn telling_words() -> impl Iterator<Item = &'static str> {
    USERS
        .into_iter()
        .chain(ASSENTS)
        .chain(ENVELOPES)
        .chain(ENVELOPE_ENDINGS)
        .filter(|word| word.len() > 1)
}

pub fn question_words() -> impl Iterator<Item = &'static str> {
    QUESTION_WORDS
        .into_iter()
        .chain(WEAK_QUESTION_WORDS)
        .chain(SUBJECTS)
        .chain(FILLERS)
}
