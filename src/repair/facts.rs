//! What the caller knows besides the reply itself.

use serde::Deserialize;

use super::hearsay::Passage;
use super::toolset::Toolset;

/// The option `repair`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Repair {
    Safe,
    Always,
    #[default]
    Never,
}

/// Where we stand with the person, about this reply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Person {
    /// Nobody can be asked.
    #[default]
    Absent,
    NotAskedYet,
    /// They were asked, and the question was withdrawn with no answer.
    Silent,
    SaidText,
    SaidRun,
}

#[derive(Clone, Default)]
pub struct Facts<'a> {
    pub repair: Repair,
    pub tools: Toolset,
    /// The parts of prompts and tool results that may hold a copy of one of the reply's calls.
    pub context: &'a [String],
    /// The parts of the whole context that may speak of the bug.
    pub passages: &'a [Passage],
    /// The stray words of which prose that we removed has spoken in that way.
    pub spoken_of: &'a [String],
    /// One for each of the reply's whole calls, or none if the host could not be asked. Then nothing runs.
    pub checks: &'a [HostCheck],
    /// Set in auto mode, where the server judges real calls and gives no verdict on one that we make.
    pub auto_mode: Option<AutoMode<'a>>,
    /// The reply came with thinking that the host would drop from a repair.
    pub would_lose_thinking: bool,
    pub person: Person,
    /// The dialects in which the person lets this model's calls run for the rest of the session.
    pub granted_dialects: &'a [String],
}

#[derive(Clone, Copy)]
pub struct AutoMode<'a> {
    pub working_folder: &'a str,
    /// The host has just refused a repaired call for want of a verdict, though we expected it to need none.
    pub has_refused_repair: bool,
}

/// What the host says of a call, without running it.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HostCheck {
    /// The tool that it would run, which differs from the call's name if that is an alias.
    pub tool: Option<String>,
    pub is_read_only: bool,
    /// The permission rules settle it, one way or the other, with nobody asked.
    pub is_settled: bool,
    pub is_denied: bool,
}
