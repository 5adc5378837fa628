//! Tells, without parsing it, whether a line can matter to a scan in which no leak is waiting for its call.
//!
//! Most bytes of a transcript are tool results, thinking and arguments, and few of those can.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::detect::swallowed;
use crate::host::call_id;
use crate::messages::model;

/// An entry's type and role stand within this many bytes of its start. Shorter lines are always parsed.
const HEAD: usize = 384;

/// `reply_id` is that of the last reply that was read, as JSON.
pub fn may_matter(line: &[u8], reply_id: &str) -> bool {
    static FINDERS: LazyLock<[Finder; 10]> = LazyLock::new(|| {
        [
            r#""message":{"role":"user""#,
            r#""assistant""#,
            model::TAG,
            "compact_boundary",
            r#""text""#,
            call_id::PREFIX,
            r#""content":[{"type":"thinking""#,
            r#""type":"tool_use""#,
            r#""id":"#,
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
        repaired,
        thinking,
        call,
        id,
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
    // A reply is counted at its first text or call, so its other blocks add nothing.
    let is_counted = || {
        !reply_id.is_empty()
            && id
                .find(line)
                .is_some_and(|at| line[at + id.needle().len()..].starts_with(reply_id.as_bytes()))
    };
    if has(text) || has(call) && (!is_counted() || has(repaired) || swallowed::may_be_in(line)) {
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
        None => !has(call),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn matters(content: Value, reply_id: &str) -> bool {
        let line = json!({"type": "assistant", "message": {"id": "m1", "content": content}, "cwd": "x".repeat(HEAD)});
        may_matter(line.to_string().as_bytes(), reply_id)
    }

    #[test]
    fn only_thinking_and_a_counted_replys_own_calls_are_passed_over() {
        let (thinking, call) = (
            json!({"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}),
            json!({"type": "tool_use", "id": "toolu_1"}),
        );
        assert!(!matters(json!([thinking]), "") && !matters(json!([call]), "\"m1\""));
        assert!(matters(json!([call]), "\"m0\"") && matters(json!([thinking, call]), ""));
        for content in [
            json!("words"),
            json!([thinking, {"type": "text"}]),
            json!([{"type": "tool_use", "id": call_id::PREFIX}]),
        ] {
            assert!(matters(content, "\"m1\""));
        }
    }
}
