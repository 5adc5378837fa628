//! Defines a message in both languages, and fills it in.

use std::fmt::{Display, Write};
use std::sync::OnceLock;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    English,
    Japanese,
}

static CHOOSE: OnceLock<fn() -> Language> = OnceLock::new();

/// Sets how the language is found. That reads files, so it waits for the first message, which a clean reply never needs.
pub fn choose_language_by(choose: fn() -> Language) {
    CHOOSE.get_or_init(|| choose);
}

pub fn language() -> Language {
    static CHOSEN: OnceLock<Language> = OnceLock::new();
    *CHOSEN.get_or_init(|| CHOOSE.get().map_or(Language::English, |choose| choose()))
}

/// Replaces each `{name}` with its value. `{count:leak|leaks}` gives "1 leak" or "2 leaks".
pub fn fill([english, japanese]: [&str; 2], values: &[(&str, &dyn Display)]) -> String {
    let mut pieces = if language() == Language::Japanese {
        japanese
    } else {
        english
    }
    .split('{');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for (hole, rest) in pieces.filter_map(|piece| piece.split_once('}')) {
        let (name, nouns) = hole.split_once(':').unwrap_or((hole, ""));
        let value = values
            .iter()
            .find(|(key, _)| *key == name)
            .map_or(String::new(), |(_, value)| value.to_string());
        let _ = match nouns.split_once('|') {
            Some((one, many)) => write!(
                text,
                "{value} {}{rest}",
                if value == "1" { one } else { many }
            ),
            None => write!(text, "{value}{rest}"),
        };
    }
    text
}

/// Each entry is a name, its values, the English and the Japanese. It becomes a function that gives a `String`.
macro_rules! messages {
    ($($name:ident($($value:ident),*) $english:literal $japanese:literal;)*) => {
        $(pub fn $name($($value: impl std::fmt::Display),*) -> String {
            $crate::messages::template::fill([$english, $japanese], &[$((stringify!($value), &$value)),*])
        })*

        #[test]
        fn every_message_exists_in_both_languages() {
            $($crate::messages::template::assert_translated([$english, $japanese], &[$(stringify!($value)),*]);)*
        }
    };
}
pub(super) use messages;

#[cfg(test)]
#[track_caller]
pub fn assert_translated(templates: [&str; 2], values: &[&str]) {
    let [english, japanese] = templates;
    let has_japanese =
        |text: &str| text.contains(|c| ('、'..='鿿').contains(&c) || ('！'..='～').contains(&c));
    assert!(
        !english.is_empty() && !has_japanese(english) && has_japanese(japanese),
        "{templates:?}"
    );
    for template in templates {
        let mut holes: Vec<_> = template
            .split('{')
            .skip(1)
            .filter_map(|hole| hole.split(['}', ':']).next())
            .collect();
        holes.sort_unstable();
        holes.dedup();
        assert!(
            holes.len() == values.len() && values.iter().all(|value| holes.contains(value)),
            "{template}"
        );
    }
}
