//! Bytes to text and back, and small text helpers.

use std::borrow::Cow;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};
use regex_lite::Regex;

use super::error::BadInput;

pub const MEBIBYTE: usize = 1024 * 1024;
/// The limit for a file that is read whole, and for one line of a transcript.
pub const LARGEST_INPUT: usize = 64 * MEBIBYTE;

/// All of `source`, unless it is longer than `limit`.
pub fn read_at_most(source: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(8 * 1024);
    source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        Err(BadInput::OverMebibytes(limit / MEBIBYTE).into())
    } else {
        Ok(bytes)
    }
}

/// A user's file as text: UTF-8, unless a BOM says otherwise. Nothing is guessed or replaced.
pub fn decode(bytes: &[u8]) -> io::Result<Cow<'_, str>> {
    match UTF_8.decode(bytes) {
        (_, encoding, true) => Err(BadInput::NotIn(encoding.name()).into()),
        (text, ..) if text.contains('\0') => Err(BadInput::Nul.into()),
        (text, ..) => Ok(text),
    }
}

/// What the host wrote, with U+FFFD for invalid bytes. A stray byte must not hide a leak.
pub fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode_with_bom_removal(bytes).0
}

/// `text` in the encoding of `original`, with its BOM.
pub fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    match Encoding::for_bom(original) {
        Some((encoding, bom)) if encoding != UTF_8 => {
            let to_bytes = if encoding == UTF_16BE {
                u16::to_be_bytes
            } else {
                u16::to_le_bytes
            };
            original[..bom]
                .iter()
                .copied()
                .chain(text.encode_utf16().flat_map(to_bytes))
                .collect()
        }
        found => [
            &original[..found.map_or(0, |(_, bom)| bom)],
            text.as_bytes(),
        ]
        .concat(),
    }
}

/// `text` with each run of white space, line breaks included, as one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The first `longest` characters of `text`, and an ellipsis if there are more.
pub fn shortened(text: &str, longest: usize) -> String {
    text.char_indices()
        .nth(longest)
        .map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// `text` without the account number of any Amazon resource name in it. Bedrock names a model by one.
pub fn without_account(text: &str) -> String {
    static ACCOUNT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(arn:[\w-]+:[\w-]+:[\w-]*:)\d+").expect("the pattern is valid")
    });
    if text.contains("arn:") {
        ACCOUNT.replace_all(text, "$1").into_owned()
    } else {
        text.to_owned()
    }
}

/// Whether `offset` lies in one of `ranges`, which are sorted and disjoint.
pub fn is_in(ranges: &[Range<usize>], offset: usize) -> bool {
    ranges
        .get(ranges.partition_point(|range| range.end <= offset))
        .is_some_and(|range| range.start <= offset)
}

/// A short id that depends on `text` alone. Stored files refer to these, so the hash must never change.
pub fn fingerprint(text: &str) -> String {
    uuid::Uuid::new_v5(&uuid::Uuid::NAMESPACE_OID, text.as_bytes())
        .simple()
        .to_string()[..8]
        .to_owned()
}

pub fn random_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()[..12].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decoding_and_encoding_give_back_every_byte() {
        for bytes in [
            &b"a\r\n"[..],
            b"\xef\xbb\xbfa",
            b"\xff\xfe\x42\x30",
            b"\xfe\xff\x30\x42",
        ] {
            assert_eq!(encode_like(bytes, &decode(bytes).unwrap()), bytes);
        }
    }

    #[test]
    fn shift_jis_and_utf16_with_no_bom_are_refused() {
        assert!(decode(b"\x83\x81").is_err() && decode(b"a\0b\0").is_err());
    }
}
