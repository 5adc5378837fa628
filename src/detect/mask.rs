//! Masks the words of a reply and keeps its markup, so that a leak can leave the user's machine.

use std::collections::HashSet;
use std::ops::Range;

use regex_lite::Regex;

use super::detector::Detector;
use super::stray::STRAY_WORDS;
use super::{invented, marker};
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
    let signature = |text: &str| gravest(&detector.find(text)).map(|finding| finding.signature.to_owned());
    let strict = keeping(text, detector, false);
    if signature(&strict) == signature(text) { strict } else { keeping(text, detector, true) }
}

/// If `is_lenient`, the words that the detector reads stay even where no markup touches them. No word of a value does.
fn keeping(text: &str, detector: &Detector, is_lenient: bool) -> String {
    let leaks = detector.leaks(text);
    let values = value_ranges(text, &leaks);
    let mut stays = vec![false; text.len()];
    let lowered = text.to_ascii_lowercase();
    let telling_words = invented::telling_words().filter(|_| is_lenient).map(|it| it as &str);
    for literal in detector.needles().chain(marker::WORDS).chain(telling_words) {
        for (at, _) in lowered.match_indices(&literal.to_ascii_lowercase()) {
            stays[at..at + literal.len()].fill(true);
        }
    }
    for value in &values {
        stays[value.clone()].fill(false);
    }
    let names = names(text, &leaks, &values);
    // An escape stays, so that JSON is still valid. The digits of one that gives a code are masked.
    let token = Regex::new(r#"\\[\\"nrtbf/]|\\u[[:xdigit:]]{4}|\w+|[^\x00-\x7F]"#).expect("the pattern is valid");
    let mut masked = String::new();
    for found in token.find_iter(text) {
        masked += &text[masked.len()..found.start()];
        let (word, before, after) = (found.as_str(), &text[..found.start()], &text[found.end()..]);
        let is_mark = |c: char| MARKS.contains(c);
        let touches_markup =
            before.trim_end_matches('/').ends_with(is_mark) || after.chars().next().is_none_or(is_mark);
        let is_known = (touches_markup || is_lenient) && (names.contains(word) || is_markup_word(word))
            // A reply may be cut off inside a tag.
            || is_lenient && after.is_empty() && "name".starts_with(word);
        match word.strip_prefix('\\') {
            Some(escape) => masked += if escape.len() > 1 { r"\u0078" } else { word },
            None if is_known && !is_in(&values, found.start()) => masked += word,
            None => masked.extend(
                word.char_indices().map(|(at, c)| if stays[found.start() + at] { c } else { filler(c, at, word) }),
            ),
        }
    }
    let rest = &text[masked.len()..];
    masked + rest
}

/// Where the values of the calls in `text` lie, in order.
fn value_ranges(text: &str, leaks: &[Leak]) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for Leak { finding, calls, .. } in leaks {
        let tools: Vec<_> = calls.iter().map(|call| call.name.as_str()).chain(finding.tool).collect();
        let offset = finding.range.start;
        let found = values::find(&text[finding.range.clone()], &tools);
        ranges.extend(found.map(|value| offset + value.range.start..offset + value.range.end));
    }
    ranges
}

/// The names of tools and arguments, and in a reply with no finding, of the tags that may be an unknown leak's.
fn names(text: &str, leaks: &[Leak], values: &[Range<usize>]) -> HashSet<String> {
    let argument = r#"(?:<[\w:|｜ ]*param(?:eter)?(?: name)?=["']?|<arg_key>|\|>argument key=")([\w-]+)"#;
    let argument = Regex::new(argument).expect("the pattern is valid");
    let mut names = Vec::new();
    for leak in leaks {
        names.extend(leak.finding.tool);
        names.extend(leak.calls.iter().flat_map(|call| call.input.keys().chain([&call.name])).map(String::as_str));
        let written = &text[leak.finding.range.clone()];
        let keys = argument.captures_iter(written).filter_map(|found| found.get(1));
        let outside_values = keys.filter(|key| !is_in(values, leak.finding.range.start + key.start()));
        names.extend(outside_values.map(|key| key.as_str()));
    }
    if leaks.is_empty() {
        let tags = text.match_indices("</").chain(text.match_indices("<|")).map(|(at, _)| &text[at + 2..]);
        let tags =
            tags.filter_map(|rest| line::identifier(rest).filter(|name| rest[name.len()..].starts_with(['>', '|'])));
        names.extend(tags.filter(|name| name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')));
    }
    names.into_iter().flat_map(|name| name.split(['-', '.'])).map(String::from).collect()
}

fn is_markup_word(word: &str) -> bool {
    let is_part = |part: &str| VOCABULARY.split(' ').any(|known| known.eq_ignore_ascii_case(part));
    // In pieces, because a model that reads this file must not meet the real prefix.
    let is_prefix = matches!(word, concat!("ant", "ml") | "atem" | "steptml");
    is_prefix || word.split('_').all(is_part) || STRAY_WORDS.contains(&word) || tools::built_in(word).is_some()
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
