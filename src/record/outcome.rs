//! How an incident ended, by what was seen.

use crate::messages;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// We made the real call.
    Repaired,
    /// The model made the same call. Nothing more is needed for a call to a tool that the agent lacks.
    Retried,
    /// Its tool was aimed at something else, it passed as text and no person said that it was text, or the user interrupted.
    Unsure,
    /// The person said that it was only text, the model put it in a fence, or a suspect was shown whole.
    Example,
    /// The model went on without the call, whatever it claimed.
    Dropped,
    /// The turn ended on a leak.
    Lost,
    /// Nothing was changed, by `mode` or `pause`.
    Observed,
}

impl Outcome {
    pub const ALL: [Self; 7] = [
        Self::Repaired,
        Self::Retried,
        Self::Unsure,
        Self::Example,
        Self::Dropped,
        Self::Lost,
        Self::Observed,
    ];

    /// As files and JSON have it.
    pub fn name(self) -> &'static str {
        [
            "repaired", "retried", "unsure", "example", "dropped", "lost", "observed",
        ][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|outcome| outcome.name() == name)
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Dropped | Self::Lost)
    }

    pub fn may_have_lost_work(self) -> bool {
        self.is_failure() || self == Self::Unsure
    }

    pub fn meaning(self) -> String {
        match self {
            Self::Repaired => messages::meaning_repaired(),
            Self::Retried => messages::meaning_retried(),
            Self::Unsure => messages::meaning_unsure(),
            Self::Example => messages::meaning_example(),
            Self::Dropped => messages::meaning_dropped(),
            Self::Lost => messages::meaning_lost(),
            Self::Observed => messages::meaning_observed(),
        }
    }
}
