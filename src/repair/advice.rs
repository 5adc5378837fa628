//! Chooses what the model is told. It never quotes the reply, which the model would imitate.

use serde::{Deserialize, Serialize};

use super::ladder::Trouble;
use crate::basics::text;
use crate::detect::stray::TELLTALE;
use crate::detect::{Detector, defuse};
use crate::messages::model;

const LONGEST: usize = 600;
/// What always fits beside the built-in advice.
pub const LONGEST_LEARNED: usize = 140;

/// A sentence that the user taught.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lesson {
    pub id: String,
    pub text: String,
}

pub struct Advice {
    pub text: String,
    /// What a note calls it.
    pub name: String,
}

/// The advice after `tries` earlier ones in the streak. It changes each time: identical advice has led to floods.
pub fn advise(trouble: Trouble, tool: Option<&str>, tries: usize, lessons: &[Lesson], detector: &Detector) -> Advice {
    let mut extra = String::new();
    let mut name = model::FIRST_STEP.to_owned();
    if let Some(step) = tries.checked_sub(1) {
        let (step_name, words) = model::STEPS[step % model::STEPS.len()];
        // Each step asks for a call, which must not be done for a tool that does not exist.
        extra = model::attempt(tries + 1, if trouble == Trouble::MissingTool { "" } else { words });
        name = step_name.into();
        // The newest first, since a streak may end before all have had their turn.
        if let Some(lesson) = lessons.iter().rev().cycle().nth(step) {
            // The file may have been edited by hand.
            let words: String = text::one_line(&lesson.text).chars().take(LONGEST_LEARNED).collect();
            extra = format!("{extra} {}", defuse(&words, detector));
            name = format!("{name}, with {}", lesson.id);
        }
    }
    let named = tool.filter(|&tool| tool != TELLTALE).map(|tool| basics(trouble, tool) + &extra);
    let text = named
        .filter(|text| text.chars().count() <= LONGEST)
        .unwrap_or_else(|| basics(trouble, model::ANY_TOOL) + &extra);
    Advice { text, name }
}

fn basics(trouble: Trouble, tool: &str) -> String {
    match trouble {
        Trouble::Call | Trouble::Echo => model::call_did_not_run(tool),
        Trouble::MissingTool => model::tool_is_missing(tool),
        Trouble::HostGaveUp => model::call_was_not_parsed(tool),
        Trouble::Markerless => model::may_be_a_call(tool),
        Trouble::StrayWord => model::stray_word(),
        Trouble::Flood => model::flood(),
        Trouble::InventedTurn => model::invented_turn(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_about_a_missing_tool_never_asks_for_the_call() {
        for tries in 0..6 {
            let advice = advise(Trouble::MissingTool, Some("fly"), tries, &[], &Detector::default()).text;
            assert!(
                advice.contains("no tool named fly") && !advice.contains("real tool call") && !advice.contains("Send")
            );
        }
    }
}
