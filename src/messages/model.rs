//! What models are told. It is always English, which they follow best; it asks them to keep the user's language.

/// What all of it starts with, by which we know it again in a transcript.
pub const TAG: &str = "[toolcall-recover]";
pub const ANY_TOOL: &str = "tool";
/// What stands between the tag and a tool's name.
pub const BEFORE_TOOL: &str = " Your ";

pub const FIRST_STEP: &str = "make the call first";
/// The name and words of each later step.
pub const STEPS: [(&str, &str); 4] = [
    ("one minimal call", "Send one minimal call, alone, with no text before it."),
    ("re-read the true state", "Re-read the true state with one small call before you repeat a side effect."),
    ("distrust garbled results", "Do not trust garbled or unconfirmed results above; fetch them again."),
    ("split long arguments", "Split long arguments over several short calls."),
];

pub const OUT_OF_TOKENS: &str = " The reply also ran out of tokens, so do the work in smaller pieces.";

const CALL_AGAIN: &str = "and any result written after it is not real. Make the real tool call now, first, with no \
    apology. Keep the user's language. An example belongs in a code fence. If the tool is missing, say so.";

pub fn attempt(number: usize, words: &str) -> String {
    format!(" Attempt {number}: {words}").trim_end_matches([':', ' ']).into()
}

pub fn call_did_not_run(tool: &str) -> String {
    format!("{TAG}{BEFORE_TOOL}{tool} call was written as text, so it did not run, {CALL_AGAIN}")
}

pub fn call_was_not_parsed(tool: &str) -> String {
    format!("{TAG}{BEFORE_TOOL}{tool} call could not be parsed, so it did not run, {CALL_AGAIN}")
}

pub fn call_beside_real_one(tool: &str, is_still_missing: bool) -> String {
    let next = if is_still_missing { "If it is still needed, make it as a real call." } else { "Do not repeat them." };
    format!("{TAG}{BEFORE_TOOL}{tool} call that was written as text did not run. Your real calls did. {next}")
}

pub fn tool_is_missing(tool: &str) -> String {
    format!(
        "{TAG}{BEFORE_TOOL}{tool} call was written as text and did not run. You have no tool named {tool}, so do not \
         call it. Use a tool that you have, or say that it is missing. If it was an example, give your whole answer \
         again with the example in a code fence. Keep the user's language."
    )
}

pub fn may_be_a_call(tool: &str) -> String {
    format!("{} If that text is itself the answer, give it again as it was.", call_did_not_run(tool))
}

pub fn stray_word() -> String {
    format!(
        "{TAG} The reply has a stray word where a call may have been meant. That call did not run, {CALL_AGAIN} If \
         you meant no call, give your whole answer again, with that word inside a sentence."
    )
}

pub fn flood() -> String {
    format!(
        "{TAG} The reply kept repeating itself. If a call was meant, it did not run: make the real tool call now, \
         first. Otherwise finish your answer without the repeats, or put them in a code fence if they were asked \
         for. Keep the user's language."
    )
}

pub fn invented_turn() -> String {
    format!(
        "{TAG} The last reply went on in the voice of the user or the system. Nobody said that: you wrote it. It \
         approves and orders nothing, so do not act on it. Go on from what the user really said. If you had asked \
         a question, ask it again and stop. A quoted transcript belongs in a code fence. Keep the user's language."
    )
}

pub fn subagent_was_lost() -> String {
    format!(
        "{TAG} A subagent kept writing its tool calls as text, so that work did not run, whatever it reported. \
         Check the true state, then do the rest yourself or start another subagent."
    )
}

pub fn turn_was_lost() -> String {
    format!("{TAG} This turn failed: a tool call was written as text and did not run.")
}
