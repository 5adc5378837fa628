//! Whether to step in. Pure.

use crate::host::options::Options;

/// Some hosts would take wakes without end.
const MOST_WAKES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Trouble {
    Call,
    Suspect,
    HostGaveUp,
}

pub struct Situation {
    pub trouble: Trouble,
    pub is_subagent: bool,
    /// Earlier ones in this streak.
    pub blocks: usize,
    pub wakes: usize,
    /// False if neither the store nor the transcript can say how long the streak is.
    pub is_counted: bool,
}

#[derive(Clone, Copy)]
pub enum Decision {
    Block,
    Wake,
    /// Lets the turn end, for this reason.
    LetEnd(&'static str),
}

pub fn decide(situation: &Situation, options: &Options) -> Decision {
    let tries = situation.blocks + situation.wakes;
    match situation.trouble {
        _ if options.observes => Decision::LetEnd("the mode is observe"),
        _ if options.max_blocks.is_some_and(|most| tries >= most) => Decision::LetEnd("max_blocks was reached"),
        Trouble::Call => Decision::Block,
        // The host's cap ends an uncounted streak of blocks, but not one of wakes.
        _ if !situation.is_counted => Decision::LetEnd("earlier tries could not be counted"),
        Trouble::Suspect if tries == 0 => Decision::Block,
        Trouble::Suspect => Decision::LetEnd("a stray word is blocked only at the start of a streak"),
        // The wake would go to the parent.
        Trouble::HostGaveUp if situation.is_subagent => Decision::LetEnd("a subagent cannot be woken"),
        Trouble::HostGaveUp if situation.wakes >= MOST_WAKES => Decision::LetEnd("8 wakes in a row did not help"),
        Trouble::HostGaveUp => Decision::Wake,
    }
}
