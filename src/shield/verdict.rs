//! What the mod is told about a whole reply. `hooks/verdict.js` is the other side.
//!
//! Offsets count UTF-16 units, as JavaScript does.

use serde::{Deserialize, Serialize};

use crate::detect::Call;
use crate::markup::call::Input;
use crate::repair::decide::Memory;
use crate::repair::withdrawn::Withdrawn;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    pub action: ModAction,
    /// Our Stop hook must leave the reply alone.
    pub is_judged: bool,
    pub notices: Vec<String>,
    pub closing: Closing,
    /// `None` while there is nothing to remember, and then a clean reply needs no question.
    pub memory: Option<Memory>,
    pub awaited_tools: Vec<String>,
}

/// What is said after an agent's last words, which may claim work that never ran.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Closing {
    pub notices: Vec<String>,
    pub note_for_parent: Option<&'static str>,
}

/// The one thing that the mod does next. A `lead` is withdrawn words that go before the reply, and may be empty.
#[derive(Serialize)]
#[serde(
    tag = "kind",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum ModAction {
    /// Ask the host, and put the question again.
    Fetch { needs: Needs },
    /// Find out whether a reply that was not streamed had thinking, and put the question again.
    LookForThinking,
    /// Show the dialog, and put the question again.
    AskPerson { dialog: Dialog },
    /// The text stays whole. A `cut` drops only real calls.
    Pass {
        cut: Option<Cut>,
        ends_turn: bool,
        lead: String,
    },
    /// The host deals with this failure itself, and the ask stays open.
    Wait,
    Repair {
        cut: Option<Cut>,
        calls: Vec<Repaired>,
        lead: String,
    },
    /// The advice follows the results of the reply's real calls.
    Warn {
        cut: Option<Cut>,
        advice: String,
        lead: String,
    },
    /// The reply is withdrawn, and the model is asked again.
    Ask {
        cut: Option<Cut>,
        /// Absent if the host has no retry left to carry it.
        advice: Option<String>,
        next_model: Option<Fallback>,
        held: Held,
        /// What joins the host's error if the turn fails before the ask ends. It may be empty.
        if_turn_fails: String,
    },
    /// These blocks take the reply's place.
    GiveBack { texts: Vec<String> },
    /// The turn is to fail.
    Lose { cut: Option<Cut>, failure: Failure },
}

/// The words that an open ask has withdrawn.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Held {
    pub withdrawn: Withdrawn,
    /// The same, as an error may quote them.
    pub quotable: String,
}

impl From<ModAction> for Verdict {
    /// For an action after which the question is put again, so that nothing else counts.
    fn from(action: ModAction) -> Self {
        Self {
            action,
            is_judged: false,
            notices: Vec::new(),
            closing: Closing::default(),
            memory: None,
            awaited_tools: Vec::new(),
        }
    }
}

#[derive(Serialize)]
pub struct Needs {
    /// For the host to check.
    pub calls: Vec<Call>,
    /// For copies of those calls, in all that the model did not write.
    pub copies: Vec<ContextSearch>,
    /// For talk of the bug, in the whole context.
    pub passages: Vec<ContextSearch>,
    /// Passages that read like a user's turn, to look for in prompts and tool results.
    pub quotations: Vec<String>,
}

/// A part of the agent's context is wanted only if it holds all the `clues`, within `reach` of the first.
#[derive(Serialize)]
pub struct ContextSearch {
    pub clues: Vec<String>,
    pub reach: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Dialog {
    pub header: String,
    pub question: String,
    /// It is only text, run it, and run all such calls.
    pub choices: [String; 3],
    /// The line about words that the person types in place of a choice, with `%s` for them.
    pub if_typed: String,
    /// What the last choice grants.
    pub dialects: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Cut {
    /// How much of each block stays.
    pub keep: Vec<usize>,
    /// Ends the reply's text; may be empty.
    pub marker: String,
    /// Real calls from this block index on are dropped.
    pub drops_calls_from: Option<usize>,
}

/// A leaked call to make. The host converts text by the tool's schema, which we cannot see, so the last two fields tell
/// the mod what to check once it has.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Repaired {
    pub id: String,
    #[serde(flatten)]
    pub call: Call,
    /// A permission rule denies a call before it, so it must not run.
    pub follows_denied_call: bool,
    /// The refusal for when auto mode turns out to have no verdict on it.
    pub if_unjudged: String,
    /// Arguments that get these values back if they are still text.
    pub as_written: Input,
    /// Arguments that must still be text, each with the refusal for when it is not.
    pub text_only: Input,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Fallback {
    pub model: String,
    pub refusal_notice: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    /// In place of the host's words at the retries that are left.
    pub text: &'static str,
    pub note_for_parent: &'static str,
    /// Why the turn failed and what the model last wrote, for the user to read with the host's error.
    pub explanation: String,
}
