//! How an incident ended, by what was seen.

use crate::messages;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// We made the real call.
    Repaired,
    /// Every withheld call's tool was called. Any call will do for a leak that names none, or one that the agent lacks.
    Retried,
    /// It was meant as text: it came back in a fence, or again as it was.
    Example,
    /// The model went on without the call, whatever it claimed.
    Dropped,
    /// The turn ended on a leak.
    Lost,
    /// Nothing was changed, by `mode` or `pause`.
    Observed,
}

impl Outcome {
    pub const ALL: [Self; 6] =
        [Self::Repaired, Self::Retried, Self::Example, Self::Dropped, Self::Lost, Self::Observed];

    /// As files and JSON have it.
    pub fn name(self) -> &'static str {
        ["repaired", "retried", "example", "dropped", "lost", "observed"][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|outcome| outcome.name() == name)
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Dropped | Self::Lost)
    }

    pub fn meaning(self) -> String {
        match self {
            Self::Repaired => messages::meaning_repaired(),
            Self::Retried => messages::meaning_retried(),
            Self::Example => messages::meaning_example(),
            Self::Dropped => messages::meaning_dropped(),
            Self::Lost => messages::meaning_lost(),
            Self::Observed => messages::meaning_observed(),
        }
    }
}
