//! What the policy decides, as data for its caller to carry out.

use super::gates::Cleared;
use super::reason::Reason;
use super::streak::{Closed, Streak};
use crate::detect::Call;

#[derive(Debug, PartialEq)]
pub enum Action {
    /// The reply stays as it is.
    Pass,
    /// Decide again, with the facts about these calls. Nothing else in this decision counts.
    NeedFacts(Vec<Call>),
    Run(Cleared),
    /// The turn goes on, so that the model can answer the advice.
    Ask(Reason),
    /// The turn goes on anyway, because the reply has real calls. The advice goes with their results.
    Warn(Reason),
    /// The turn ends, and as a failure if a call is known not to have run.
    GiveUp {
        is_failure: bool,
    },
}

/// What the caller has to carry out.
#[derive(Default)]
pub struct Effects {
    /// For the notes.
    pub closed: Closed,
    /// One line for the user.
    pub notice: Option<String>,
    /// The notice needs a remedy, which only the caller knows.
    pub needs_remedy: bool,
    /// For the model.
    pub advice: Option<String>,
    /// Keep the reply's text for `show`, and cut the reply as its plan says.
    pub withholds: bool,
    /// The next request goes to the fallback model.
    pub uses_fallback: bool,
}

pub struct Decision {
    pub action: Action,
    pub memory: Streak,
    pub effects: Effects,
}
