//! Masks the words of a reply and keeps its markup, so that a leak can leave the user's machine.

use std::collections::HashSet;
use std::ops::Range;

use regex_lite::Regex;

use super::detector::Detector;
use super::stray::STRAY_WORDS;
use super::{invented, marker, mention, speaker};
use crate::basics::text::is_in;
use crate::markup::finding::{Leak, gravest};
use crate::markup::{line, tools, values};

/// What the markup of calls is made of. A word stays only if all its parts are here, as in `run_tool`.
const VOCABULARY: &str = "action analysis api arg args argument arguments assistant begin call called calling calls \
    cdata channel close command commentary constrain content default description dsml end eom eot escape execute false \
    file function functions functools id im index input invoke json key list message minimax ml model name new none \
    null old open output param parameter parameters params path pattern notification plugin prefix previous print properties python read \
    reminder replace response result results role run search section seed sep server start string suffix system tag task think \
    thinking to tokens total tool toolcall tools true type use user value with write";
/// A word of markup stands beside one of these.
const MARKS: &str = "<>[]{}()|｜▁\"'=:@\n";
/// The only characters outside ASCII that stay.
const PUNCTUATION: &str = "。、，．！？：；「」『』（）“”‘’…・｜▁\u{3000}";

/// `text` with each private word as a filler of the same length in bytes, so that offsets and repeats stay as they are.
pub fn mask(text: &str, detector: &Detector) -> String {
    let signature =
        |text: &str| gravest(&detector.find(text)).map(|finding| finding.signature.to_owned());
    let strict = keeping(text, detector, false);
    if signature(&strict) == signature(text) {
        strict
    } else {
        keeping(text, detector, true)
    }
}

/// If `is_lenient`, the words that the detector reads stay even where no markup touches them. No word of a value does.
fn keeping(text: &str, detector: &Detector, is_lenient: bool) -> String {
    let leaks = detector.leaks(text);
    let values = value_ranges(text, &leaks);
    let mut stays = vec![false; text.len()];
    let lowered = text.to_ascii_lowercase();
    let telling_words = invented::telling_words()
        .filter(|_| is_lenient)
        .map(|it| it as &str);
    for literal in detector.needles().chain(marker::WORDS).chain(telling_words) {
        for (at, _) in lowered.match_indices(&literal.to_ascii_lowercase()) {
            stays[at..at + literal.len()].fill(true);
        }
    }
    // These are parts of many words, so they stay only where they are whole.
    for word in speaker::question_words()
        .chain(mention::INTENTIONS)
        .filter(|_| is_lenient)
    {
        let is_letter = |c: char| c.is_ascii_alphanumeric();
        for (at, _) in lowered.match_indices(&word.to_ascii_lowercase()) {
            if !text[..at].ends_with(is_letter) && !text[at + word.len()..].starts_with(is_letter) {
                stays[at..at + word.len()].fill(true);
            }
        }
    }
    for value in &values {
        stays[value.clone()].fill(false);
    }
    let names = names(text, &leaks, &values);
    // An escape stays, so that JSON is still valid. The digits of one that gives a code are masked.
    let token = Regex::new(r#"\\[\\"nrtbf/]|\\u[[:xdigit:]]{4}|\w+|[^\x00-\x7F]"#)
        .expect("the pattern is valid");
    let mut masked = String::new();
    for found in token.find_iter(text) {
        masked += &text[masked.len()..found.start()];
        let (word, before, after) = (found.as_str(), &text[..found.start()], &text[found.end()..]);
        let is_mark = |c: char| MARKS.contains(c);
        let touches_markup = before.trim_end_matches('/').ends_with(is_mark)
            || after.chars().next().is_none_or(is_mark);
        let is_known = (touches_markup || is_lenient) && (names.contains(word) || is_markup_word(word))
            // A reply may be cut off inside a tag.
            || is_lenient && after.is_empty() && "name".starts_with(word);
        match word.strip_prefix('\\') {
            Some(escape) => masked += if escape.len() > 1 { r"\u0078" } else { word },
            None if is_known && !is_in(&values, found.start()) => masked += word,
            None => masked.extend(word.char_indices().map(|(at, c)| {
                if stays[found.start() + at] {
                    c
                } else {
                    filler(c, at, word)
                }
            })),
        }
    }
    let rest = &text[masked.len()..];
    masked + rest
}

/// Where the values of the calls in `text` lie, in order.
fn value_ranges(text: &str, leaks: &[Leak]) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for Leak { finding, calls, .. } in leaks {
        let tools: Vec<_> = calls
            .iter()
            .map(|call| call.name.as_str())
            .chain(finding.tool)
            .collect();
        let offset = finding.range.start;
        let found = values::find(&text[finding.range.clone()], &tools);
        ranges.extend(found.map(|value| offset + value.range.start..offset + value.range.end));
    }
    ranges
}

/// The names of tools and arguments, and in a reply with no finding, of the tags that may be an unknown leak's.
fn names(text: &str, leaks: &[Leak], values: &[Range<usize>]) -> HashSet<String> {
    let argument =
        r#"(?:<[\w:|｜ ]*param(?:eter)?(?: name)?=["']?|<arg_key>|\|>argument key=")([\w-]+)"#;
    let argument = Regex::new(argument).expect("the pattern is valid");
    let mut names = Vec::new();
    for leak in leaks {
        names.extend(leak.finding.tool);
        names.extend(
            leak.calls
                .iter()
                .flat_map(|call| call.input.keys().chain([&call.name]))
                .map(String::as_str),
        );
        let written = &text[leak.finding.range.clone()];
        let keys = argument
            .captures_iter(written)
            .filter_map(|found| found.get(1));
        let outside_values =
            keys.filter(|key| !is_in(values, leak.finding.range.start + key.start()));
        names.extend(outside_values.map(|key| key.as_str()));
    }
    if leaks.is_empty() {
        let tags = text
            .match_indices("</")
            .chain(text.match_indices("<|"))
            .map(|(at, _)| &text[at + 2..]);
        let tags = tags.filter_map(|rest| {
            line::identifier(rest).filter(|name| rest[name.len()..].starts_with(['>', '|']))
        });
        // A tag that is never opened is more likely a piece of a value.
        let opened: HashSet<_> = text
            .split('<')
            .skip(1)
            .filter_map(|it| line::identifier(it.trim_start_matches('|')))
            .collect();
        let is_plain = |name: &str| {
            name.bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte == b'_')
        };
        names.extend(tags.filter(|name| is_plain(name) && opened.contains(name)));
    }
    names
        .into_iter()
        .flat_map(|name| name.split(['-', '.']))
        .map(String::from)
        .collect()
}

fn is_markup_word(word: &str) -> bool {
    let is_part = |part: &str| {
        VOCABULARY
            .split(' ')
            .any(|known| known.eq_ignore_ascii_case(part))
    };
    // In pieces, because a model that reads this file must not meet the real prefix.
    let is_prefix = matches!(word, concat!("ant", "ml") | "atem" | "steptml");
    is_prefix
        || word.split('_').all(is_part)
        || STRAY_WORDS.contains(&word)
        || tools::built_in(word).is_some()
}

/// The stand-in for `c`, which is at offset `at` of `word`. It keeps what the detector and the parsers look at.
fn filler(c: char, at: usize, word: &str) -> char {
    match c {
        _ if word.bytes().all(|byte| byte.is_ascii_digit()) => '1',
        'A'..='Z' if at == 0 => 'X',
        _ if PUNCTUATION.contains(c) => c,
        _ if line::is_hiragana(c) => 'の',
        _ => ['x', 'é', '字', '𠀀'][c.len_utf8() - 1],
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// A call in several notations, whole and cut off. `VALUE` stands for the value, and `JSON` for it in quotes.
    const CALLS: [&str; 9] = [
        "court\n‹invoke name=\"Bash\">\n‹parameter name=\"command\">VALUE‹/parameter>\n‹/invoke>",
        "‹invoke name=\"Bash\">\n‹parameter name=\"command\">VALUE",
        "‹tool_call>\n‹function=Bash>\n‹parameter=command>\nVALUE\n‹/parameter>\n‹/function>\n‹/tool_call>",
        "‹tool_call>Bash\n‹arg_key>command‹/arg_key>\n‹arg_value>VALUE‹/arg_value>\n‹/tool_call>",
        "‹tool_call>{\"name\": \"Bash\", \"arguments\": {\"command\": JSON}}‹/tool_call>",
        "[TOOL_CALLS]Bash{\"command\": JSON",
        "{\"name\": \"Bash\", \"arguments\": {\"command\": JSON}}",
        "[Bash(command=JSON)]",
        "@@run_tool(Bash, VALUE)",
    ];
    /// What stands before a word in a value. Each looks like markup that would introduce a name.
    const LEAD_INS: [&str; 16] = [
        " ",
        "\n",
        "--param=",
        "auth_param=",
        "name=",
        " name=\"",
        "function=",
        "parameter=",
        "to=",
        "functions.",
        "\"name\": \"",
        "{\"",
        "‹",
        "‹/",
        "call:",
        "(",
    ];
    const ENDINGS: [&str; 6] = ["", "=", "\":", ">", "(", "\""];

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), cases: 1000, failure_persistence: None, ..Config::default() })]

        #[test]
        fn no_word_of_a_value_survives(
            call in select(CALLS.to_vec()),
            parts in prop::collection::vec((select(LEAD_INS.to_vec()), "zq[a-w]{4}|秘密[一-十]", select(ENDINGS.to_vec())), 1..4),
        ) {
            let value: String = parts.iter().map(|(before, word, after)| format!("{before}{word}{after}")).collect();
            let json = serde_json::to_string(&value).unwrap();
            let reply = call.replace("VALUE", &value).replace("JSON", &json).replace('‹', "<");
            let masked = mask(&reply, &Detector::default());
            prop_assert!(!parts.iter().any(|(_, word, _)| masked.contains(word)), "{masked}");
        }
    }
}
