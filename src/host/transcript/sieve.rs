//! Tells, without parsing it, whether a line can matter to a scan in which no leak is waiting for its call.
//!
//! Most bytes of a transcript are tool results and thinking, and few of those can.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::messages::model;

/// An entry's type and role stand within this many bytes of its start. Shorter lines are always parsed.
const HEAD: usize = 384;

pub fn may_matter(line: &[u8]) -> bool {
    static FINDERS: LazyLock<[Finder; 8]> = LazyLock::new(|| {
        [
            r#""message":{"role":"user""#,
            r#""assistant""#,
            model::TAG,
            "compact_boundary",
            r#""text""#,
            r#""content":[{"type":"thinking""#,
            r#""type":"tool_use""#,
            r#"","signature":"#,
        ]
        .map(Finder::new)
    });
    let [
        user,
        assistant,
        advice,
        compaction,
        text,
        thinking,
        call,
        signature,
    ] = &*FINDERS;
    let line = line.trim_ascii();
    let is_whole = line.starts_with(b"{") && line.ends_with(b"}");
    let Some(head) = line.get(..HEAD).filter(|_| is_whole) else {
        return true;
    };
    let has = |finder: &Finder| finder.find(line).is_some();
    if user.find(head).is_some() {
        return advice.find(head).is_some();
    }
    if !has(assistant) {
        return advice.find(head).or(compaction.find(head)).is_some();
    }
    if has(text) || has(call) {
        return true;
    }
    // A call ends in a bracket, which a thought seldom does. The thought stands just before its signature.
    let ends_in_bracket = |end: usize| {
        let last = line[..end]
            .iter()
            .rposition(|byte| !b"\\nr ".contains(byte));
        last.is_some_and(|last| b">}])`".contains(&line[last]))
    };
    match thinking.find(line) {
        Some(start) => signature
            .find(&line[start..])
            .is_none_or(|length| ends_in_bracket(start + length)),
        None => true,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn matters(content: Value) -> bool {
        let line = json!({"type": "assistant", "message": {"id": "m1", "content": content}, "cwd": "x".repeat(HEAD)});
        may_matter(line.to_string().as_bytes())
    }

    #[test]
    fn of_a_reply_only_thinking_is_passed_over() {
        let thinking = json!({"type": "thinking", "thinking": "Hm.", "signature": "c2ln"});
        assert!(!matters(json!([thinking])) && matters(json!("words")));
        for kind in ["text", "tool_use"] {
            assert!(matters(json!([thinking, {"type": kind}])) && matters(json!([{"type": kind}])));
        }
    }
}
