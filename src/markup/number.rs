//! The host keeps every number as a 64-bit float, which rounds one that has too many digits.

/// Whether the number that is written as `digits` is still the same number once the host has read it.
pub fn survives(digits: &str) -> bool {
    let significant = |digits: &str| {
        let mantissa = digits.split(['e', 'E']).next().unwrap_or_default();
        mantissa
            .replace(['-', '+', '.'], "")
            .trim_matches('0')
            .to_owned()
    };
    digits
        .parse::<f64>()
        .is_ok_and(|number| significant(&format!("{number:e}")) == significant(digits))
}

/// Whether `text` is JSON that holds a number which would not survive.
pub fn would_be_rounded(text: &str) -> bool {
    if serde_json::from_str::<serde::de::IgnoredAny>(text).is_err() {
        return false;
    }
    let unescaped = text.replace(r"\\", "").replace("\\\"", "");
    let outside_strings = unescaped.split('"').step_by(2);
    let words = outside_strings
        .flat_map(|part| part.split(|c: char| c.is_whitespace() || "[]{},:".contains(c)));
    words
        .filter(|word| word.starts_with(|c: char| c == '-' || c.is_ascii_digit()))
        .any(|word| !survives(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_number_with_too_many_digits_is_rounded() {
        for json in [
            "9007199254740993",
            "0.12345678901234567890",
            r#"{"a\"": [1, -9007199254740993]}"#,
            "1e-999",
        ] {
            assert!(would_be_rounded(json), "{json}");
        }
        for text in [
            "9007199254740992",
            "1.50",
            "0",
            "-2e10",
            r#"["9007199254740993"]"#,
            "id 9007199254740993",
        ] {
            assert!(!would_be_rounded(text), "{text}");
        }
    }
}
