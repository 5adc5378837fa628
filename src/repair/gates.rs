//! The gates that a reply must pass before any of its text runs. Nothing else can make a [`Cleared`].

use std::path::Path;

use serde_json::Value;

use super::facts::{Facts, HostCheck, Repair};
use super::reason::Reason;
use super::reply::{LeakedCalls, PlacedLeak, Reply, Stop};
use super::toolset::Toolset;
use super::{copied, proof, routine};
use crate::detect::quoted::Quoted;
use crate::detect::{Call, markerless};
use crate::markup::defect::Defect;
use crate::markup::dialect::PYTHON_WORDS;
use crate::markup::{number, tools};

/// Calls that have passed every gate and are proven to be meant, in the order written.
#[derive(Debug, PartialEq)]
pub struct Cleared {
    calls: Vec<Call>,
    reachable: usize,
}

impl Cleared {
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// Whether a permission rule denies a call before the one at `position`, which may build on it.
    pub fn follows_denied_call(&self, position: usize) -> bool {
        position >= self.reachable
    }
}

/// Clears all of the reply's calls, or gives the reason why none runs.
///
/// After the first three reasons we must not invite the model to make the call, so they come before any lesser fault.
pub fn clear(reply: &Reply, leaked: &LeakedCalls, facts: &Facts) -> Result<Cleared, Reason> {
    let calls = as_the_host_names_them(leaked, facts);
    require(!calls.iter().any(asks_for_rights), Reason::AsksForRights)?;
    require(!is_copied(leaked, facts.context), Reason::Copied)?;
    known(&calls, &facts.tools)?;
    unquoted(leaked)?;
    require(reply.real_calls.is_empty(), Reason::BesideRealCall)?;
    require(reply.stop != Stop::Edited, Reason::Edited)?;
    require(
        !leaked
            .leaks
            .iter()
            .any(|it| reply.detector.is_learned(it.leak.finding.signature)),
        Reason::Learned,
    )?;
    whole(leaked, reply.stop).map_err(Reason::Defect)?;
    require(
        leaked.end_the_reply() && !leaked.has_text_between,
        Reason::Defect(Defect::TextAfter),
    )?;
    require(!has_other_call(reply, leaked), Reason::OtherCall)?;
    require(
        facts.repair != Repair::Never && facts.checks.len() == calls.len(),
        Reason::CannotRun,
    )?;
    require(
        calls.iter().all(|call| facts.tools.has(&call.name)),
        Reason::Unlisted,
    )?;
    if let Some(auto_mode) = facts.auto_mode {
        let project = Path::new(auto_mode.working_folder);
        let needs_none = |(call, check): (&Call, &HostCheck)| {
            check.is_settled || routine::is_routine(call, check, project)
        };
        let need_none = calls.iter().zip(facts.checks).all(needs_none);
        require(
            need_none && !auto_mode.has_refused_repair,
            Reason::NeedsVerdict,
        )?;
    }
    require(!facts.would_lose_thinking, Reason::LosesThinking)?;
    proof::check(reply, leaked, facts)?;
    let first_denied = facts.checks.iter().position(|check| check.is_denied);
    let reachable =
        without_twins(calls[..first_denied.map_or(calls.len(), |position| position + 1)].to_vec())
            .len();
    Ok(Cleared {
        calls: without_twins(calls),
        reachable,
    })
}

/// The calls that would run, for the person to see.
pub fn preview(leaked: &LeakedCalls, facts: &Facts) -> Vec<Call> {
    without_twins(as_the_host_names_them(leaked, facts))
}

fn as_the_host_names_them(leaked: &LeakedCalls, facts: &Facts) -> Vec<Call> {
    let mut calls = leaked.calls();
    let checks = if facts.checks.len() == calls.len() {
        facts.checks
    } else {
        &[]
    };
    for (position, call) in calls.iter_mut().enumerate() {
        let by_host = checks.get(position).and_then(|check| check.tool.as_deref());
        call.name = by_host
            .unwrap_or_else(|| facts.tools.spelling(&call.name))
            .into();
    }
    calls
}

/// A model may stutter. The same call after another one is meant: it may undo what that one did.
fn without_twins(mut calls: Vec<Call>) -> Vec<Call> {
    calls.dedup();
    calls
}

fn require(holds: bool, reason: Reason) -> Result<(), Reason> {
    if holds { Ok(()) } else { Err(reason) }
}

fn asks_for_rights(call: &Call) -> bool {
    let starts_agent = tools::is_same(&call.name, "Agent");
    call.input
        .iter()
        .any(|(key, value)| match &*key.to_ascii_lowercase() {
            "mode" if starts_agent => value != "default" && value != "plan",
            "isolation" if starts_agent => value != "worktree",
            "allowedprompts" => true,
            key => {
                key.starts_with("dangerously") && value != &Value::Bool(false) && value != "false"
            }
        })
}

fn is_copied(leaked: &LeakedCalls, context: &[String]) -> bool {
    let mut whole_calls = leaked.leaks.iter().flat_map(|placed| &placed.leak.calls);
    whole_calls.any(|call| context.iter().any(|text| copied::occurs_in(call, text)))
}

pub fn known(calls: &[Call], tools: &Toolset) -> Result<(), Reason> {
    match calls.iter().find(|call| tools.surely_lacks(&call.name)) {
        Some(Call { name, .. }) => Err(Reason::NoSuchTool {
            name: name.clone(),
            nearest: tools.nearest(name),
        }),
        None => Ok(()),
    }
}

fn unquoted(leaked: &LeakedCalls) -> Result<(), Reason> {
    let first = leaked.leaks.first().ok_or(Reason::Quoted)?;
    require(
        !leaked
            .leaks
            .iter()
            .any(|placed| markerless::is_fenced(&placed.leak.finding)),
        Reason::Fenced,
    )?;
    // The thinking that a call ends is no quotation of it.
    let think_tag = leaked
        .before
        .rfind("<think")
        .filter(|_| first.leak.is_in_thinking);
    let opened_thought = think_tag.and_then(|tag| leaked.before[tag..].split_once('>'));
    let before = opened_thought.map_or(&*leaked.before, |(_, thought)| thought);
    let up_to_the_call = [before, first.written()].concat();
    require(
        Quoted::new(&up_to_the_call).surely_excludes(before.len()),
        Reason::Quoted,
    )
}

fn whole(leaked: &LeakedCalls, stop: Stop) -> Result<(), Defect> {
    if stop == Stop::OutOfTokens {
        return Err(Defect::OutOfTokens);
    }
    for placed in &leaked.leaks {
        let calls = &placed.leak.calls;
        if calls.is_empty() {
            return Err(Defect::of(placed.written()));
        }
        let has_ended = match stop {
            Stop::EndTurn | Stop::ToolUse | Stop::HostGaveUp => true,
            // A closer that is missing after a stop sequence may have had more before it.
            Stop::Sequence => !placed.leak.is_mended,
            _ => false,
        };
        if !has_ended {
            return Err(Defect::CutOff);
        }
        if calls
            .iter()
            .any(|call| number::would_be_rounded(&Value::from(call.input.clone()).to_string()))
        {
            return Err(Defect::LongNumber);
        }
        if has_bare_null(placed) {
            return Err(Defect::Null);
        }
    }
    Ok(())
}

/// The host never converts such a word for an MCP tool, and we cannot see whether the tool takes text there.
fn has_bare_null(placed: &PlacedLeak) -> bool {
    let is_bare = |word: &str| {
        let count = |mark| {
            placed
                .written()
                .matches(&format!("{mark}{word}{mark}"))
                .count()
        };
        count("") > count("\"") + count("'")
    };
    let is_null = |word: &str| {
        word == "null" || word == "None" && placed.leak.finding.signature == PYTHON_WORDS
    };
    placed
        .leak
        .calls
        .iter()
        .filter(|call| call.name.starts_with(tools::MCP_PREFIX))
        .flat_map(|call| call.input.values().filter_map(Value::as_str))
        .map(str::trim)
        .any(|word| is_null(word) && is_bare(word))
}

/// Whether the reply has a call that the detector passed over, as it does with one that is indented or in thinking.
/// The others may build on it. Only a rehearsal, in thinking, of the very calls that follow is harmless.
fn has_other_call(reply: &Reply, leaked: &LeakedCalls) -> bool {
    let calls = leaked.calls();
    let (inline_thought, spoken) = leaked
        .before
        .rsplit_once("</think")
        .unwrap_or(("", &leaked.before));
    let thought = reply
        .thought
        .filter(|_| !reply.is_thought)
        .unwrap_or_default();
    let in_thinking = [inline_thought, thought]
        .iter()
        .any(|text| reply.detector.holds_other_call(text, &calls));
    in_thinking
        || [spoken, &leaked.after]
            .iter()
            .any(|text| reply.detector.holds_other_call(text, &[]))
}
