//! Lenient access to the host's JSON, whose fields change type and whose strings may hold lone surrogates.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use serde::de::value::MapDeserializer;
use serde::de::{Error as _, Visitor};
use serde::{Deserialize, Deserializer as _};
use serde_json::value::RawValue;

use crate::messages;

/// A value that is not parsed until it is asked for. One of the wrong type reads as absent.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(from = "Option<&'a RawValue>", bound(deserialize = "'de: 'a"))]
pub struct Field<'a>(&'a str);

impl<'a> From<Option<&'a RawValue>> for Field<'a> {
    fn from(value: Option<&'a RawValue>) -> Self {
        Self(value.map_or("", RawValue::get))
    }
}

/// Parses an object. Serde alone would also fill a struct from an array.
pub fn object<'a, T: Deserialize<'a>>(json: &'a str) -> serde_json::Result<T> {
    match json.trim_start().bytes().next() {
        Some(b'{') => serde_json::from_str(json),
        Some(_) => Err(serde_json::Error::custom(messages::not_an_object())),
        None => Err(serde_json::Error::custom(messages::is_empty())),
    }
}

/// Parses an object as if it had no field `name`.
pub fn object_without<'a, T: Deserialize<'a>>(json: &'a str, name: &str) -> serde_json::Result<T> {
    let fields: BTreeMap<String, &RawValue> = object(json)?;
    T::deserialize(MapDeserializer::new(
        fields.into_iter().filter(|(key, _)| key != name),
    ))
}

impl<'a> Field<'a> {
    /// The value as it is written; empty if it is absent or null.
    pub fn raw(self) -> &'a str {
        self.0
    }

    pub fn is_true(self) -> bool {
        self.raw() == "true"
    }

    pub fn is(self, text: &str) -> bool {
        self.text().is_some_and(|own| own == text)
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        let inside = self.raw().strip_prefix('"')?.strip_suffix('"')?;
        if !inside.contains('\\') {
            return Some(inside.into());
        }
        serde_json::Deserializer::from_str(self.raw())
            .deserialize_bytes(Lossy)
            .ok()
            .map(Cow::Owned)
    }

    pub fn object<T: Deserialize<'a>>(self) -> Option<T> {
        object(self.raw()).ok()
    }

    pub fn items(self) -> Vec<Self> {
        if self.raw().starts_with('[') {
            serde_json::from_str(self.raw()).unwrap_or_default()
        } else {
            Vec::new()
        }
    }

    /// The only item of an array, if it is an object. It takes one pass where [`items`](Self::items) makes two.
    pub fn only_object<T: Deserialize<'a>>(self) -> Option<(Self, T)> {
        let item = Self(
            self.raw()
                .strip_prefix('[')?
                .strip_suffix(']')?
                .trim_ascii(),
        );
        Some((item, item.object()?))
    }

    /// Where the value stands in `json`, the text that it was parsed from.
    pub fn span(self, json: &str) -> Option<Range<usize>> {
        let start = Some(self.raw())
            .filter(|raw| !raw.is_empty())?
            .as_ptr()
            .addr()
            - json.as_ptr().addr();
        Some(start..start + self.raw().len())
    }

    /// Where a part of this string's [`text`](Self::text) is written within [`raw`](Self::raw).
    pub fn raw_range(self, part: &Range<usize>) -> Range<usize> {
        let raw = self.raw();
        let unit =
            |at: usize| u16::from_str_radix(raw.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
        let (mut written, mut decoded) = (1, 0);
        let mut advance_to = |offset| {
            while decoded < offset {
                let (width, length) = match (raw.as_bytes()[written], unit(written)) {
                    (b'\\', None) => (2, 1),
                    (_, None) => (1, 1),
                    (_, Some(first)) => {
                        match char::decode_utf16([first, unit(written + 6).unwrap_or(0)]).next() {
                            Some(Ok(c)) => (6 * c.len_utf16(), c.len_utf8()),
                            // Each of a lone surrogate's three bytes became U+FFFD.
                            _ => (6, 3 * char::REPLACEMENT_CHARACTER.len_utf8()),
                        }
                    }
                };
                (written, decoded) = (written + width, decoded + length);
            }
            written
        };
        advance_to(part.start)..advance_to(part.end)
    }
}

/// Reads a string as bytes, the one way in which serde_json accepts a lone surrogate.
struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(encoding_rs::UTF_8
            .decode_without_bom_handling(bytes)
            .0
            .into_owned())
    }
}
