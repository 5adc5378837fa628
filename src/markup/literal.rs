//! Reads values in JSON, Python and Gemma's notation. It refuses invalid JSON, and a key that is given twice.

use serde_json::{Number, Value};

use super::call::{Call, Input, insert_once};
use super::{line, number};

/// Deeper values are refused, which bounds the recursion.
const DEEPEST: usize = 32;
/// A longer run of calls with no bracket around it is refused. Each of its lines is tried as a start, so this keeps
/// the work in step with the text.
pub const LONGEST_RUN: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Notation {
    Json,
    Python,
    /// Bare keys, and unescaped strings between two of this token.
    Gemma(&'static str),
}

pub struct Reader<'a> {
    text: &'a str,
    notation: Notation,
    depth: usize,
    /// Just past what has been read.
    pub at: usize,
    /// Python stood where the dialect has JSON, or a tool's name had a namespace.
    pub is_mended: bool,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str, at: usize, notation: Notation) -> Self {
        let first_key =
            text[at..].trim_start_matches(|c: char| c.is_whitespace() || matches!(c, '[' | '{'));
        let is_mended = notation == Notation::Json && first_key.starts_with('\'');
        Self {
            text,
            notation: if is_mended {
                Notation::Python
            } else {
                notation
            },
            depth: 0,
            at,
            is_mended,
        }
    }

    /// What comes after any white space.
    pub fn rest(&self) -> &'a str {
        self.text[self.at..].trim_start()
    }

    fn advance(&mut self, length: usize) {
        self.at = line::skip_space(self.text, self.at) + length;
    }

    pub fn eat(&mut self, token: &str) -> Option<()> {
        self.rest()
            .starts_with(token)
            .then(|| self.advance(token.len()))
    }

    fn word(&mut self) -> Option<&'a str> {
        line::identifier(self.rest()).inspect(|word| self.advance(word.len()))
    }

    /// A key with no quotes. Some of Grep's start with a hyphen.
    fn bare_key(&mut self) -> Option<String> {
        let hyphen = self.eat("-").map_or("", |()| "-");
        Some(format!("{hyphen}{}", self.word()?))
    }

    /// Reads items separated by commas, between two brackets.
    fn each(
        &mut self,
        [open, close]: [&str; 2],
        mut item: impl FnMut(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.eat(open).filter(|()| self.depth < DEEPEST)?;
        self.depth += 1;
        while self.eat(close).is_none() {
            item(self)?;
            let has_comma = self.eat(",").is_some();
            let is_last = self.rest().starts_with(close);
            (has_comma != is_last || has_comma && self.notation == Notation::Python)
                .then_some(())?;
        }
        self.depth -= 1;
        Some(())
    }

    pub fn object(&mut self) -> Option<Input> {
        let mut fields = Input::new();
        self.each(["{", "}"], |reader| {
            let bare = if let Notation::Gemma(_) = reader.notation {
                reader.bare_key()
            } else {
                None
            };
            let key = bare.or_else(|| reader.string())?;
            reader.eat(":")?;
            insert_once(&mut fields, key, reader.value()?)
        })?;
        Some(fields)
    }

    pub fn value(&mut self) -> Option<Value> {
        match self.rest().bytes().next()? {
            b'{' => self.object().map(Value::Object),
            b'[' => {
                let mut items = Vec::new();
                self.each(["[", "]"], |reader| {
                    reader.value().map(|item| items.push(item))
                })?;
                Some(Value::Array(items))
            }
            b'-' | b'0'..=b'9' => self.number().map(Value::Number),
            letter if letter.is_ascii_alphabetic() => {
                self.is_mended |= letter.is_ascii_uppercase() && self.notation != Notation::Python;
                match self.word()? {
                    "true" | "True" => Some(true.into()),
                    "false" | "False" => Some(false.into()),
                    "null" | "None" => Some(Value::Null),
                    _ => None,
                }
            }
            _ => self.string().map(Value::String),
        }
    }

    fn number(&mut self) -> Option<Number> {
        let rest = self.rest();
        let digits = &rest[..rest
            .find(|c: char| !c.is_ascii_digit() && !"+-.eE".contains(c))
            .unwrap_or(rest.len())];
        self.advance(digits.len());
        let is_exact = |read: &Number| {
            !read.is_f64() || digits.contains(['.', 'e', 'E']) && number::survives(digits)
        };
        digits.parse().ok().filter(is_exact)
    }

    fn string(&mut self) -> Option<String> {
        let rest = self.rest();
        let (string, length) = match self.notation {
            Notation::Json => json_string(rest)?,
            Notation::Python => python_string(rest)?,
            Notation::Gemma(quote) => {
                let (string, _) = rest.strip_prefix(quote)?.split_once(quote)?;
                (string.into(), string.len() + 2 * quote.len())
            }
        };
        self.advance(length);
        Some(string)
    }

    /// Reads `(key=value, …)`. A positional argument has no key, so it is refused.
    pub fn keywords(&mut self) -> Option<Input> {
        let mut input = Input::new();
        self.each(["(", ")"], |reader| {
            let key = reader.bare_key()?;
            reader.eat("=")?;
            insert_once(&mut input, key, reader.value()?)
        })?;
        Some(input)
    }

    /// Reads Python calls: a list of them, or one a line.
    pub fn python_calls(&mut self) -> Option<Vec<Call>> {
        let mut calls = Vec::new();
        let mut call = |reader: &mut Self| {
            Call::new(reader.word()?, reader.keywords()?).map(|call| calls.push(call))
        };
        if self.rest().starts_with('[') {
            self.each(["[", "]"], call)?;
        } else {
            call(self)?;
            let mut count = 1;
            while line::identifier(self.rest())
                .is_some_and(|name| self.rest()[name.len()..].starts_with('('))
            {
                call(self)?;
                count += 1;
                if count > LONGEST_RUN {
                    return None;
                }
            }
        }
        Some(calls)
    }
}

/// The string that `text` starts with, and its length as written.
fn json_string(text: &str) -> Option<(String, usize)> {
    let mut strings = serde_json::Deserializer::from_str(text).into_iter();
    Some((strings.next()?.ok()?, strings.byte_offset()))
}

fn python_string(text: &str) -> Option<(String, usize)> {
    let quote = ["\"\"\"", "'''", "\"", "'"]
        .into_iter()
        .find(|quote| text.starts_with(quote))?;
    let mut chars = text[quote.len()..].chars();
    let mut string = String::new();
    while !chars.as_str().starts_with(quote) {
        match chars.next()? {
            '\n' if quote.len() == 1 => return None,
            '\\' => unescape(&mut chars, &mut string)?,
            plain => string.push(plain),
        }
    }
    Some((string, text.len() - chars.as_str().len() + quote.len()))
}

/// Reads what follows a backslash in a Python string.
fn unescape(chars: &mut std::str::Chars, string: &mut String) -> Option<()> {
    let letter = chars.next()?;
    let mut code = |digits| {
        char::from_u32(
            (0..digits).try_fold(0, |sum, _| Some(sum * 16 + chars.next()?.to_digit(16)?))?,
        )
    };
    let meant = match letter {
        '\\' | '\'' | '"' => letter,
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'x' => code(2)?,
        'u' => code(4)?,
        'U' => code(8)?,
        // Python reads these as control characters, where a model may mean a path or a regular expression.
        'a' | 'b' | 'f' | 'v' | 'N' | '0'..='7' | '\n' => return None,
        _ => {
            string.push('\\');
            letter
        }
    };
    string.push(meant);
    Some(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(text: &str, notation: Notation) -> Option<Value> {
        Reader::new(text, 0, notation).value()
    }

    #[test]
    fn each_notation_keeps_its_types() {
        let value = Some(json!({"a": [1, -2.5, true, null], "b": " x\n"}));
        assert_eq!(
            read(
                r#"{"a": [1, -2.5, true, null], "b": " x\n"}"#,
                Notation::Json
            ),
            value
        );
        assert_eq!(
            read(
                r"{'a': [1, -2.5, True, None,], 'b': ' \x78\n'}",
                Notation::Python
            ),
            value
        );
        assert_eq!(
            read("{a:[1,-2.5,true,null],b:~ x\n~}", Notation::Gemma("~")),
            value
        );
    }

    #[test]
    fn invalid_json_is_refused() {
        let deep = "[".repeat(99) + &"]".repeat(99);
        let broken = [
            r#"{"a": 1,}"#,
            r#"{"a": 'b'}"#,
            r#"{"a": 1 "b": 2}"#,
            r#"{"a": {"b": 1, "b": 2}}"#,
            "[01]",
            "[Yes]",
        ];
        for text in broken.into_iter().chain([
            "\"a\nb\"",
            r#""\ud83d""#,
            "123456789012345678901234567890",
            &deep,
        ]) {
            assert_eq!(read(text, Notation::Json), None, "{text}");
        }
    }

    #[test]
    fn a_python_escape_with_two_readings_is_refused() {
        assert_eq!(read(r"'\d+'", Notation::Python), Some(json!(r"\d+")));
        assert_eq!(read(r"'\bword'", Notation::Python), None);
    }
}
