//! The gates that a reply must pass before any of its text runs. Nothing else can make a [`Cleared`].

use serde_json::Value;

use super::abilities::{Abilities, Facts, HostCheck, Repair};
use super::copied;
use super::doubt::Doubt;
use super::intent::{Intent, Sign};
use super::reason::Reason;
use super::reply::{LeakedCalls, Reply, Stop};
use super::toolset::Toolset;
use crate::detect::quoted::Quoted;
use crate::detect::{Call, markerless};
use crate::markup::defect::Defect;
use crate::markup::number;

/// Calls that have passed every gate, each with a sign that it is meant.
#[derive(Debug, PartialEq)]
pub struct Cleared(Vec<(Call, Sign)>);

impl Cleared {
    /// In the order written, each with whether it may run only once a person has approved it.
    pub fn calls(&self) -> impl Iterator<Item = (&Call, bool)> {
        self.0.iter().map(|(call, sign)| (call, *sign == Sign::PersonDecides))
    }
}

/// The calls of a reply under the names that the host knows them by, as far as `checks` tell.
pub fn named(leaked: &LeakedCalls, tools: Option<&Toolset>, checks: &[HostCheck]) -> Vec<Call> {
    let rename = |(position, call): (usize, Call)| {
        let by_host = checks.get(position).and_then(|check| check.tool.as_deref());
        Call { name: by_host.or(tools.map(|tools| tools.spelling(&call.name))).unwrap_or(&call.name).into(), ..call }
    };
    leaked.distinct().into_iter().enumerate().map(rename).collect()
}

/// Clears the reply's calls, or gives the reason why none runs. The reasons after which we must not invite the call
/// come first, so that a lesser fault cannot hide them.
pub fn clear(
    reply: &Reply,
    leaked: &LeakedCalls,
    intent: &Intent,
    abilities: &Abilities,
    facts: &Facts,
) -> Result<Cleared, Reason> {
    let calls = named(leaked, abilities.tools, &facts.checks);
    require(!reply.starts_with_invented_turn(), Reason::AfterInventedTurn)?;
    require(!calls.iter().any(asks_for_rights), Reason::Immodest)?;
    require(is_own(leaked, &facts.context), Reason::Copied)?;
    abilities.tools.map_or(Ok(()), |tools| known(&calls, tools))?;
    require(is_unquoted(leaked), Reason::Doubt(Doubt::Quoted))?;
    intent.doubt.map_or(Ok(()), |doubt| Err(Reason::Doubt(doubt)))?;
    require(reply.real_calls.is_empty(), Reason::BesideRealCall)?;
    whole(leaked, reply.stop).map_err(Reason::Defect)?;
    require(!leaked.has_text_after, Reason::Defect(Defect::TextAfter))?;
    let can_run = abilities.holds_reply && abilities.tools.is_some() && abilities.repair != Repair::Never;
    require(can_run && facts.checks.len() == calls.len(), Reason::CannotRun)?;
    let mut cleared: Vec<(Call, Sign)> = Vec::new();
    for (call, check) in calls.into_iter().zip(&facts.checks) {
        let sign = intent.sign(&call.name, check).ok_or(Reason::NoSign)?;
        // Two spellings of a name can turn out to be one call.
        if cleared.iter().all(|(earlier, _)| *earlier != call) {
            cleared.push((call, sign));
        }
    }
    Ok(Cleared(cleared))
}

fn require(holds: bool, reason: Reason) -> Result<(), Reason> {
    if holds { Ok(()) } else { Err(reason) }
}

fn asks_for_rights(call: &Call) -> bool {
    let starts_agent = ["Agent", "Task"].iter().any(|tool| tool.eq_ignore_ascii_case(&call.name));
    call.input.iter().any(|(key, value)| match &*key.to_ascii_lowercase() {
        "mode" if starts_agent => value != "default" && value != "plan",
        "isolation" if starts_agent => value != "worktree",
        "allowedprompts" => true,
        key => key.starts_with("dangerously") && value != &Value::Bool(false) && value != "false",
    })
}

fn is_own(leaked: &LeakedCalls, context: &[String]) -> bool {
    let mut calls = leaked.leaks.iter().flat_map(|(leak, _)| &leak.calls);
    !calls.any(|call| context.iter().any(|text| copied::occurs_in(call, text)))
}

fn known(calls: &[Call], tools: &Toolset) -> Result<(), Reason> {
    match calls.iter().map(|call| &call.name).find(|name| !tools.has(name)) {
        None => Ok(()),
        Some(name) if tools.surely_lacks(name) => {
            Err(Reason::NoSuchTool { name: name.clone(), nearest: tools.nearest(name) })
        }
        Some(_) => Err(Reason::Unlisted),
    }
}

fn is_unquoted(leaked: &LeakedCalls) -> bool {
    let Some(&(first, written)) = leaked.leaks.first() else { return false };
    // The thinking that a call ends is no quotation of it.
    let opened_thought = leaked.before.rfind("<think").filter(|_| first.is_in_thinking);
    let thought = opened_thought.and_then(|tag| leaked.before[tag..].split_once('>'));
    let before = thought.map_or(&*leaked.before, |(_, thought)| thought);
    !leaked.leaks.iter().any(|(leak, _)| markerless::is_fenced(&leak.finding))
        && Quoted::new(&[before, written].concat()).surely_excludes(before.len())
}

fn whole(leaked: &LeakedCalls, stop: Stop) -> Result<(), Defect> {
    if stop == Stop::OutOfTokens {
        return Err(Defect::OutOfTokens);
    }
    for (leak, written) in &leaked.leaks {
        // A closer that is missing after a stop sequence may have had more before it.
        let has_ended = matches!(stop, Stop::EndTurn | Stop::ToolUse | Stop::HostGaveUp)
            || stop == Stop::Sequence && !leak.is_mended;
        let is_rounded = |call: &Call| number::would_be_rounded(&Value::from(call.input.clone()).to_string());
        match () {
            () if leak.calls.is_empty() => return Err(Defect::of(written)),
            () if !has_ended => return Err(Defect::CutOff),
            () if leak.calls.iter().any(is_rounded) => return Err(Defect::LongNumber),
            () => {}
        }
    }
    Ok(())
}
