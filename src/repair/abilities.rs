//! What the caller of the policy can see and do. This is all that sets the Stop hook and the shield apart.

use serde::Deserialize;

use super::advice::Lesson;
use super::toolset::Toolset;

/// The option `repair`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Repair {
    Safe,
    Always,
    #[default]
    Never,
}

/// Why nothing may be changed.
#[derive(Clone, Copy, PartialEq)]
pub enum Observing {
    ByMode,
    ByPause,
}

#[derive(Clone, Copy, Default)]
pub struct Abilities<'a> {
    pub repair: Repair,
    pub observing: Option<Observing>,
    /// The caller holds the reply, so it can cut it, make its calls real and fail the turn. The Stop hook cannot.
    pub holds_reply: bool,
    pub max_blocks: Option<usize>,
    /// How many blocks in a row the host honours.
    pub host_cap: Option<usize>,
    /// Neither the store nor the transcript can say how long the streak is.
    pub is_uncounted: bool,
    pub has_fallback: bool,
    pub lessons: &'a [Lesson],
    pub tools: Option<&'a Toolset>,
    /// Absent until the policy has asked for them, because they are costly to fetch.
    pub facts: Option<&'a Facts>,
}

pub struct Facts {
    /// What the person last typed, or a subagent's task.
    pub typed: String,
    /// The prompts and tool results in the agent's context. Those that cannot hold one of the calls may be left out.
    pub context: Vec<String>,
    /// One for each call that the policy asked about, or none if the caller cannot ask the host.
    pub checks: Vec<HostCheck>,
    /// The server has sent a real call in this session, for any agent or before a resume.
    pub has_server_called: bool,
}

/// What the host says of a call, without running it.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HostCheck {
    /// The tool that it would run, which differs from the call's name if that is an alias.
    pub tool: Option<String>,
    pub is_read_only: bool,
    /// It needs approval, and a person is there to give it.
    pub asks_person: bool,
}
