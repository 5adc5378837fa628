//! The steps for a leak that is not repaired: ask again, ask another model, give up.

use crate::detect::{Finding, Strength, flood, invented, markerless};
use crate::messages;

/// From this block on, a retry alone is unlikely to help.
pub const LONG_STREAK: usize = 3;
/// Some hosts would take wakes without end.
const MOST_WAKES: usize = 8;
/// A model that only echoes the marker has nothing new to say.
const MOST_ECHOES: usize = 2;
const FAILED_BLOCKS_BEFORE_FALLBACK: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    Call,
    /// A call to a tool that the agent does not have.
    MissingTool,
    /// The model wrote our marker back, and the call behind it cannot be run.
    Echo,
    HostGaveUp,
    Markerless,
    StrayWord,
    Flood,
    InventedTurn,
}

impl Trouble {
    pub fn of(finding: &Finding) -> Self {
        match finding.signature {
            _ if finding.strength == Strength::Call => Self::Call,
            _ if markerless::is_markerless(finding) => Self::Markerless,
            flood::SIGNATURE => Self::Flood,
            invented::SIGNATURE => Self::InventedTurn,
            _ => Self::StrayWord,
        }
    }

    /// Whether a healthy reply could look the same.
    pub fn is_suspect(self) -> bool {
        matches!(self, Self::Markerless | Self::StrayWord | Self::Flood | Self::InventedTurn)
    }

    /// What happened, for the user.
    pub fn words(self, tool: Option<&str>) -> String {
        let call = tool.map_or_else(messages::unnamed_call, messages::named_call);
        match self {
            Self::Call | Self::Echo | Self::Markerless => messages::trouble_call(call),
            Self::MissingTool => messages::trouble_missing_tool(call),
            Self::HostGaveUp => messages::trouble_unparsed(call),
            Self::StrayWord => messages::trouble_stray_word(),
            Self::Flood => messages::trouble_flood(),
            Self::InventedTurn => messages::trouble_invented_turn(),
        }
    }
}

#[derive(Default)]
pub struct Situation {
    pub is_subagent: bool,
    /// Earlier ones in this streak.
    pub blocks: usize,
    pub wakes: usize,
    /// Neither the store nor the transcript can say how long the streak is.
    pub is_uncounted: bool,
    pub max_blocks: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Block,
    Wake,
    /// With the reason.
    GiveUp(String),
}

pub fn next_step(trouble: Trouble, situation: &Situation) -> Step {
    let tries = situation.blocks + situation.wakes;
    Step::GiveUp(match trouble {
        _ if situation.max_blocks.is_some_and(|most| tries >= most) => messages::why_max_blocks(),
        Trouble::Echo if tries >= MOST_ECHOES => messages::why_echo(),
        Trouble::Call | Trouble::MissingTool | Trouble::Echo => return Step::Block,
        // The host's cap ends an uncounted streak of blocks, but not one of wakes.
        _ if situation.is_uncounted => messages::why_uncounted(),
        // The wake would go to the parent.
        Trouble::HostGaveUp if situation.is_subagent => messages::why_subagent(),
        Trouble::HostGaveUp if situation.wakes >= MOST_WAKES => messages::why_wakes(MOST_WAKES),
        Trouble::HostGaveUp => return Step::Wake,
        _ if tries == 0 => return Step::Block,
        _ => messages::why_suspect(),
    })
}

/// Whether the next step goes to the fallback model. After that step, the session's own model has its tries again.
pub fn is_fallbacks_turn(failed_blocks: usize) -> bool {
    failed_blocks % (FAILED_BLOCKS_BEFORE_FALLBACK + 1) == FAILED_BLOCKS_BEFORE_FALLBACK
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blocks_given(trouble: Trouble, max_blocks: Option<usize>) -> usize {
        let is_blocked = |&blocks: &usize| {
            next_step(trouble, &Situation { blocks, max_blocks, ..Situation::default() }) == Step::Block
        };
        (0..20).take_while(is_blocked).count()
    }

    #[test]
    fn the_surer_the_trouble_the_more_often_it_is_blocked() {
        assert_eq!(
            [Trouble::Call, Trouble::Echo, Trouble::Flood].map(|trouble| blocks_given(trouble, None)),
            [20, 2, 1]
        );
        assert_eq!(blocks_given(Trouble::Call, Some(3)), 3);
    }

    #[test]
    fn the_fallback_gets_every_third_step() {
        assert_eq!(Vec::from_iter((0..8).filter(|&failed| is_fallbacks_turn(failed))), [2, 5]);
    }
}
