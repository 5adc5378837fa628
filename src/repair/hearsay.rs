//! Whether an agent's context speaks of the bug. A model that has seen it, or been told of it, can write a stray word on
//! purpose, and then the word proves nothing.

use serde::Deserialize;

/// The name of Claude's tag for a call.
const TAG_NAME: &str = "invoke";
/// The most characters between that name and a stray word.
const NEAR: usize = 200;
/// Room for an escaped less-than sign and a namespace.
const LONGEST_BRACKET: usize = 24;
/// What a less-than sign ends in, however often it has been escaped.
const BRACKETS: [&str; 14] = [
    "<", "‹", "＜", "〈", "⟨", "lt;", "#60;", "#060;", "#x3c;", "u003c", "u{3c}", "x3c", "%3c",
    "%253c",
];

/// Where in the context a text stands.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Speaker {
    /// CLAUDE.md, and whatever else the host adds to a conversation.
    Instructions,
    Prompt,
    Result,
    /// The model's text, or a value in one of its calls.
    Model,
}

#[derive(Clone, Deserialize)]
pub struct Passage {
    pub speaker: Speaker,
    pub text: String,
}

/// The passages that [`speaks_of_bug`] needs to see: each holds these words, within so many characters of the first.
pub fn searches(stray_word: &str) -> [(Vec<String>, usize); 2] {
    // A passage reaches a little further than the rule, so that its ends cut no word that counts.
    [
        (vec![TAG_NAME.into()], LONGEST_BRACKET),
        (
            vec![TAG_NAME.into(), stray_word.into()],
            NEAR + LONGEST_BRACKET,
        ),
    ]
}

/// Whether `text` holds Claude's opening tag for a call, in any escaping, or names it near `stray_word`.
pub fn speaks_of_bug(text: &str, stray_word: &str) -> bool {
    let text = text.to_ascii_lowercase();
    text.match_indices(TAG_NAME).any(|(at, name)| {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        let start = before
            .char_indices()
            .nth_back(NEAR + stray_word.len())
            .map_or(0, |(start, _)| start);
        let end = after
            .char_indices()
            .nth(NEAR + stray_word.len())
            .map_or(after.len(), |(end, _)| end);
        let mut nearby = text[start..at + name.len() + end].match_indices(stray_word);
        let is_named = is_word(&text, at, name)
            && nearby.any(|(offset, word)| is_word(&text, start + offset, word));
        is_named || is_tag(before, after)
    })
}

/// For a sentence that we put into the context, which must not cost a later call its proof.
pub fn without_tag_name(sentence: &str) -> String {
    let reword = |piece: &str| match piece.trim_end_matches(|c| !is_in_word(c)) {
        word if word.eq_ignore_ascii_case(TAG_NAME) => piece.replacen(word, "use", 1),
        _ => piece.to_owned(),
    };
    sentence
        .split_inclusive(|c| !is_in_word(c))
        .map(reword)
        .collect()
}

fn is_tag(before: &str, after: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric();
    let opens = |text: &str| {
        BRACKETS
            .iter()
            .any(|bracket| text.trim_end_matches([' ', '\\']).ends_with(bracket))
    };
    let in_namespace = before
        .strip_suffix(':')
        .or(before.strip_suffix("%3a"))
        .is_some_and(|prefix| {
            let namespace_start = prefix.trim_end_matches(is_in_name).len();
            (namespace_start..prefix.len())
                .take(LONGEST_BRACKET)
                .any(|at| opens(&prefix[..at]))
        });
    // A page that strips the bracket leaves the attribute.
    after.starts_with(" name=") || !after.starts_with(is_in_word) && (opens(before) || in_namespace)
}

/// Whether `word`, at the offset `at`, is no part of a longer one. An escape may stand hard against it.
fn is_word(text: &str, at: usize, word: &str) -> bool {
    let before = &text[..at];
    let follows_escape = ["\\n", "\\r", "\\t"]
        .iter()
        .any(|escape| before.ends_with(escape));
    (follows_escape || !before.ends_with(is_in_word))
        && !text[at + word.len()..].starts_with(is_in_word)
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_opening_tag_counts_in_any_escaping() {
        let brackets = [
            "<",
            "‹",
            "&lt;",
            "&amp;lt;",
            "&#60;",
            "&#x3C;",
            "\\u003c",
            "\\\\u003C",
            "\\x3c",
            "%3C",
            "< ",
        ];
        for bracket in brackets {
            for rest in [
                "invoke>",
                "invoke\nname=\"Bash\">",
                "ns:invoke>",
                "invoke%20name",
            ] {
                assert!(
                    speaks_of_bug(&format!("It wrote {bracket}{rest}"), "court"),
                    "{bracket}{rest}"
                );
            }
        }
        assert!(speaks_of_bug("It wrote invoke name=\"Bash\"", "court"));
    }

    #[test]
    fn the_name_counts_near_this_stray_word_alone() {
        let apart = |gap: usize| format!("「court」{}Invoke", "あ".repeat(gap));
        assert!(
            speaks_of_bug(&apart(190), "court")
                && speaks_of_bug("an invoke tag after\\ncourt", "court")
        );
        assert!(!speaks_of_bug(&apart(210), "court") && !speaks_of_bug(&apart(1), "count"));
    }

    #[test]
    fn everyday_text_does_not() {
        let texts = [
            "the tool call failed again",
            "invoked in court",
            "invoke the courtesy",
            "List<Invoker> court",
            "a::invoke()",
        ];
        for text in texts {
            assert!(!speaks_of_bug(text, "court"), "{text}");
        }
    }

    #[test]
    fn nor_does_learned_advice() {
        assert_eq!(
            without_tag_name("Invoke one call; it is invoked, so invoke."),
            "use one call; it is invoked, so use."
        );
    }

    #[test]
    fn no_skill_or_command_of_ours_does() {
        let folders =
            ["skills", "commands"].map(|name| format!("{}/{name}", env!("CARGO_MANIFEST_DIR")));
        let files = folders
            .iter()
            .flat_map(walkdir::WalkDir::new)
            .flatten()
            .filter(|it| it.file_type().is_file());
        let texts = files.map(|file| std::fs::read_to_string(file.path()).unwrap());
        for text in texts.chain([include_str!("../messages/model.rs").into()]) {
            assert!(
                !crate::detect::stray::STRAY_WORDS
                    .iter()
                    .any(|word| speaks_of_bug(&text, word)),
                "{text}"
            );
        }
    }
}
