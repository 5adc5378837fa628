//! What the model is told. It never quotes the reply, which the model would imitate.

use super::policy::Trouble;
use crate::basics::text;
use crate::detect::{Detector, defuse, stray::TELLTALE};
use crate::host::transcript::ADVICE_TAG;
use crate::record::learned;

const LONGEST: usize = 600;
/// What always fits beside the built-in advice.
pub const LONGEST_LEARNED: usize = 140;

/// The name and words of each step after the first. Identical advice, repeated, has led to floods.
const STEPS: [(&str, &str); 4] = [
    ("one minimal call", "Send one minimal call, alone, with no text before it."),
    ("re-read the true state", "Re-read the true state with one small call before you repeat a side effect."),
    ("distrust garbled results", "Do not trust garbled or unconfirmed results above; fetch them again."),
    ("split long arguments", "Split long arguments over several short calls."),
];

pub struct Advice {
    pub text: String,
    /// What a note calls it.
    pub name: String,
}

/// The advice after `tries` earlier ones in the streak.
pub fn advise(
    trouble: Trouble,
    tool: Option<&str>,
    tries: usize,
    learned: &[learned::Advice],
    detector: &Detector,
) -> Advice {
    let (mut extra, mut name) = (String::new(), "make the call first".to_owned());
    if let Some(step) = tries.checked_sub(1) {
        let (step_name, words) = STEPS[step % STEPS.len()];
        (extra, name) = (format!(" Attempt {}: {words}", tries + 1), step_name.into());
        // The newest first, since a streak may end before all have had their turn.
        if let Some(lesson) = learned.iter().rev().cycle().nth(step) {
            // The file may have been edited by hand.
            let words: String = text::one_line(&lesson.text).chars().take(LONGEST_LEARNED).collect();
            extra = format!("{extra} {}", defuse(&words, detector));
            name = format!("{name}, with {}", lesson.id);
        }
    }
    let named = tool.filter(|&tool| tool != TELLTALE).map(|tool| basics(trouble, tool) + &extra);
    let text = named.filter(|text| text.chars().count() <= LONGEST).unwrap_or_else(|| basics(trouble, "tool") + &extra);
    Advice { text, name }
}

fn basics(trouble: Trouble, tool: &str) -> String {
    let (what_happened, way_out) = match trouble {
        Trouble::Call => (format!("Your {tool} call was written as text, so it did not run"), ""),
        Trouble::HostGaveUp => (format!("Your {tool} call could not be parsed, so it did not run"), ""),
        Trouble::Suspect => (
            "Your reply has a stray word where a call may have been meant. That call did not run".into(),
            " If you meant no call, give your whole answer again, with that word inside a sentence.",
        ),
    };
    format!(
        "{ADVICE_TAG} {what_happened}, and any result written after it is not real. Make the real tool call now, \
         first, with no apology. Keep the user's language. An example belongs in a code fence. If the tool is \
         missing, say so.{way_out}"
    )
}
