//! Names what is wrong with a call that cannot be read, so that the model's next try can be right.

use serde_json::Value;

use super::{number, objects, tokens};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Defect {
    CutOff,
    OutOfTokens,
    TextAfter,
    InvalidJson,
    /// It describes a tool, and does not call one.
    Definition,
    LongNumber,
    /// A value between tags is `null`, which an MCP tool would get as text, whatever it takes.
    Null,
    /// It has no reading, or more than one, for another reason than those above.
    Unclear,
}

impl Defect {
    /// The defect of `written`, a call that the parser refused. This only chooses words, so a good guess will do.
    pub fn of(written: &str) -> Self {
        let (openers, closers) = tokens::count_value_marks(written);
        let Some(brace) = written.find('{').filter(|_| openers + closers == 0) else {
            let is_only_an_opening = closers == 0 && !tokens::has_closer(written);
            return if openers > closers || is_only_an_opening {
                Self::CutOff
            } else {
                Self::Unclear
            };
        };
        let json = &written[brace..];
        let mut values = serde_json::Deserializer::from_str(json).into_iter::<Value>();
        match values.next() {
            Some(Ok(value)) if objects::holds_schema(&value) => Self::Definition,
            Some(Ok(_)) if number::would_be_rounded(&json[..values.byte_offset()]) => {
                Self::LongNumber
            }
            Some(Err(error)) if error.is_eof() && !tokens::has_closer(json) => Self::CutOff,
            Some(Err(_)) => Self::InvalidJson,
            _ => Self::Unclear,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_defect_is_named() {
        let cases = [
            (
                "‹invoke name=\"Bash\">‹parameter name=\"command\">echo {",
                Defect::CutOff,
            ),
            (
                "‹function=Bash>‹parameter=command>ls‹/function>",
                Defect::CutOff,
            ),
            ("‹invoke name=\"Bash\">", Defect::CutOff),
            (
                r#"‹tool_call>{"name": "Bash", "arguments": {"command": "l"#,
                Defect::CutOff,
            ),
            (
                r#"‹tool_call>{"name": "Bash", "arguments": {"command": "a"b"}}‹/tool_call>"#,
                Defect::InvalidJson,
            ),
            (
                r#"‹tool_call>{"name": "Bash", "arguments": {"command": "ls}}‹/tool_call>"#,
                Defect::InvalidJson,
            ),
            (
                r#"[TOOL_CALLS]{"name": "a", "parameters": {"type": "object", "properties": {}}}"#,
                Defect::Definition,
            ),
            (
                r#"[TOOL_CALLS]Read{"limit": 0.12345678901234567890}"#,
                Defect::LongNumber,
            ),
            (
                r#"[TOOL_CALLS]Read{"limit": 1, "limit": 2}"#,
                Defect::Unclear,
            ),
            (
                "‹function=Bash>‹parameter=command>ls‹/parameter>‹/parameter>‹/function>",
                Defect::Unclear,
            ),
        ];
        for (written, defect) in cases {
            assert_eq!(Defect::of(&written.replace('‹', "<")), defect, "{written}");
        }
    }
}
