//! Makes text safe to hand to a model, which imitates the markup it reads.

use super::detector::Detector;
use super::marker;
use crate::markup::dialects;

/// `text` with look-alikes in place of the characters that make markup live.
///
/// Each character maps to one character, so lines and columns stay where they were.
pub fn defuse(text: &str, detector: &Detector) -> String {
    let mut text: String = text
        .char_indices()
        .map(|(at, c)| harmless(c, &text[at + c.len_utf8()..]))
        .collect();
    // Tags are harmless by now, so only needles that are no part of one are left.
    let built_in = dialects::needles().filter(|needle| {
        !needle.contains('>') && !needle.starts_with(":") || needle.ends_with(':')
    });
    let mut needles: Vec<&str> = built_in
        .chain([marker::OPENING, "< invoke", "< parameter", "< /"])
        .collect();
    needles.extend(
        detector
            .search
            .learned()
            .iter()
            .map(|literal| literal.text.as_str()),
    );
    for needle in needles {
        if text.contains(needle) {
            text = text.replace(needle, &disguise(needle));
        }
    }
    text
}

fn harmless(c: char, rest: &str) -> char {
    match c {
        // Any tag, since the text may be about a dialect that no signature knows yet.
        '<' if rest.starts_with(|next: char| {
            !next.is_whitespace() && !next.is_ascii_digit() && next != '='
        }) =>
        {
            '‹'
        }
        '\n' | '\t' => c,
        // Control characters would reach the user's terminal.
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    }
}

/// `needle` with one character changed: its first ASCII mark, or else its first character.
fn disguise(needle: &str) -> String {
    let chosen = needle.find(|c: char| c.is_ascii_punctuation()).unwrap_or(0);
    let full_width = |c: char| {
        char::from_u32(c as u32 + 0xFEE0)
            .filter(|_| c.is_ascii_graphic())
            .unwrap_or('·')
    };
    needle
        .char_indices()
        .map(|(at, c)| if at == chosen { full_width(c) } else { c })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::poison;

    #[test]
    fn no_case_of_the_corpus_holds_markup_once_it_is_defused() {
        let detector = Detector::default();
        for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/corpus")).unwrap()
        {
            let path = file.unwrap().path();
            for line in std::fs::read_to_string(path)
                .unwrap()
                .lines()
                .filter(|line| line.starts_with('{'))
            {
                let case: serde_json::Value = serde_json::from_str(line).unwrap();
                let defused = defuse(case["message"].as_str().unwrap(), &detector);
                assert!(
                    !detector.find(&defused).iter().any(poison::is_markup),
                    "{}",
                    case["id"]
                );
            }
        }
    }
}
