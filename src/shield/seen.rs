//! Turns what the mod has seen into what the policy is given.

use super::protocol::{Agent, Fetched, Filter, StreamedCall, StreamedReply};
use crate::basics::clock::Time;
use crate::basics::text;
use crate::detect::swallowed;
use crate::host::call_id;
use crate::host::transcript::context;
use crate::messages;
use crate::repair::abilities::{Facts, HostCheck};
use crate::repair::reply::{RealCall, Stop, Written};
use crate::repair::streak::{Closed, Incident, Streak};

pub fn written(reply: &StreamedReply) -> Written<'_> {
    let stop = match reply.stop_reason.as_deref() {
        None => Stop::CutShort,
        Some("refusal") => Stop::Refusal,
        Some("max_tokens") => Stop::OutOfTokens,
        _ if !reply.is_intact => Stop::Other,
        Some("end_turn") => Stop::EndTurn,
        Some("tool_use") => Stop::ToolUse,
        Some("stop_sequence") => Stop::Sequence,
        Some(_) => Stop::Other,
    };
    let real_call = |StreamedCall { name, index, is_repeat }: &StreamedCall| RealCall {
        name: name.clone(),
        texts_before: reply.blocks.partition_point(|block| block.index < *index),
        is_repeat: *is_repeat,
    };
    Written {
        texts: reply.blocks.iter().map(|block| &*block.text).collect(),
        thought: reply.thought.as_deref(),
        real_calls: reply.calls.iter().map(real_call).collect(),
        stop,
    }
}

pub fn facts(filter: &Filter, fetched: &Fetched) -> Facts {
    // A fork's transcript may not be written yet, and only the transcripts tell of other agents and of what was compacted.
    let search = || {
        fetched.call_ids.iter().any(|id| call_id::signature(id).is_none())
            || filter.agent.session.as_deref().is_none_or(context::has_real_call)
    };
    Facts {
        typed: filter.typed.clone().unwrap_or_default(),
        context: fetched.context.clone(),
        checks: fetched.checks.clone(),
        has_server_called: filter.has_server_called.unwrap_or_else(search),
    }
}

/// The facts if the context holds no copy and the host has nothing to add, provided that the mod knows the others.
pub fn facts_without_host(filter: &Filter, calls: usize) -> Option<Facts> {
    Some(Facts {
        typed: filter.typed.clone()?,
        context: Vec::new(),
        checks: vec![HostCheck::default(); calls],
        has_server_called: filter.has_server_called?,
    })
}

pub fn origin(agent: &Agent) -> Incident {
    Incident {
        id: text::random_id(),
        started: Time::now(),
        session: agent.session.clone(),
        subagent: agent.subagent.clone(),
        model: agent.model.clone(),
        ..Incident::default()
    }
}

/// The agent's memory, once it has taken in what the host did since the last verdict.
pub fn caught_up(agent: &Agent) -> (Streak, Closed) {
    let refused = |tool: &str| Incident {
        signature: swallowed::SIGNATURE.into(),
        tool: Some(tool.into()),
        blocks: 1,
        reason: Some(messages::reason_swallowed()),
        ..origin(agent)
    };
    let mut streak = agent.memory.clone().unwrap_or_default();
    let closed = streak.catch_up(&agent.aftermath, refused, &messages::why_turn_ended());
    (streak, closed)
}
