//! Takes a reply's calls through the gates and the test of intent.

use super::protocol::{AgentMemory, Facts};
use super::reply::Planned;
use crate::detect::Call;
use crate::repair::gates::{self, Ending, Refusal};
use crate::repair::intent::{self, Intent, Signs};

pub enum Attempt {
    /// The host must be asked about these calls first.
    Needs(Vec<Call>),
    Run(Ending, Vec<Intent>),
    /// With the calls that an echo of the marker would run.
    Refused(Refusal, Vec<Call>),
}

pub struct Knowledge<'a> {
    pub tools: &'a [String],
    pub facts: Option<&'a Facts>,
    pub memory: &'a AgentMemory,
    pub is_waived: bool,
    pub has_leaked_for_certain: bool,
}

pub fn repair(planned: &Planned, known: &Knowledge) -> Attempt {
    decide(planned, known).unwrap_or_else(|refusal| Attempt::Refused(refusal, Vec::new()))
}

fn decide(planned: &Planned, known: &Knowledge) -> Result<Attempt, Refusal> {
    let reply = planned.reply;
    let stop_reason = reply.stop_reason.as_deref().unwrap_or_default();
    gates::require(reply.calls.is_empty(), Refusal::NotAlone)?;
    gates::require(
        reply.is_intact && matches!(stop_reason, "end_turn" | "tool_use" | "stop_sequence"),
        Refusal::NotWhole,
    )?;
    let ending = match &known.memory.withheld_calls[..] {
        calls @ [_, ..] if planned.is_echo() => Ending { calls: calls.to_vec(), ..Ending::default() },
        _ => gates::ending(&planned.blocks)?,
    };
    gates::check_calls(&ending.calls, known.tools)?;
    let Some(facts) = known.facts.filter(|facts| facts.permissions.len() == ending.calls.len()) else {
        return Ok(Attempt::Needs(ending.calls));
    };
    gates::check_origin(&ending.calls, &facts.context)?;
    let signs = Signs {
        is_markerless: ending.is_markerless,
        is_waived: known.is_waived,
        claims_call: stop_reason == "tool_use",
        told_tools: &known.memory.told_tools,
        has_leaked_for_certain: known.has_leaked_for_certain,
        asks_nobody: reply.permission_mode == "auto",
    };
    let intents = ending
        .calls
        .iter()
        .zip(&facts.permissions)
        .map(|(call, &permission)| intent::of(&call.name, permission, &signs));
    Ok(match intents.collect() {
        Some(intents) => Attempt::Run(ending, intents),
        None if ending.is_markerless => Attempt::Refused(Refusal::NoIntent, Vec::new()),
        None => Attempt::Refused(Refusal::NoIntent, ending.calls),
    })
}
