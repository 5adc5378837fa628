//! Turns what the mod has seen into what the policy is given.

use super::protocol::{Agent, Filter, Need, StreamedCall, StreamedReply};
use crate::detect::Call;
use crate::host::options::Options;
use crate::messages;
use crate::repair::copied;
use crate::repair::decide::Memory;
use crate::repair::facts::{AutoMode, Facts, Repair};
use crate::repair::incident::{Closed, Incident};
use crate::repair::reply::{RealCall, Reply, Stop, Written};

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
    let real_call = |call: &StreamedCall| RealCall {
        name: call.name.clone(),
        input: call.input.clone(),
        texts_before: reply.blocks.partition_point(|block| block.index < call.index),
        is_repeat: call.is_repeat,
    };
    Written {
        texts: reply.blocks.iter().map(|block| &*block.text).collect(),
        thought: reply.thought.as_deref(),
        real_calls: reply.calls.iter().map(real_call).collect(),
        stop,
    }
}

/// What the host must be asked before the reply can be decided. Of a call that is broken there is nothing to ask.
pub fn needs(reply: &Reply) -> Option<Vec<Need>> {
    let leaked = reply.leaked_calls();
    let whole_calls = leaked.leaks.iter().flat_map(|placed| &placed.leak.calls);
    let need = |call| Need { clues: copied::clues(call), reach: copied::reach(call), call: Call::clone(call) };
    Some(whole_calls.map(need).collect::<Vec<_>>()).filter(|needs| !needs.is_empty())
}

pub fn facts<'a>(filter: &'a Filter, options: &Options) -> Facts<'a> {
    let fetched = filter.fetched.as_ref();
    let has_refused_repair = filter.agent.repairs.lack_verdict;
    let auto_mode = fetched.filter(|fetched| fetched.is_auto_mode || has_refused_repair);
    Facts {
        repair: if filter.reply.is_replayed { Repair::Never } else { options.repair },
        tools: filter.tools.clone(),
        context: fetched.map_or(&[], |fetched| &fetched.context),
        checks: fetched.map_or(&[], |fetched| &fetched.checks),
        auto_mode: auto_mode.map(|fetched| AutoMode { working_folder: &fetched.working_folder, has_refused_repair }),
        person: filter.person,
        granted_dialects: &filter.granted_dialects,
    }
}

pub fn origin(agent: &Agent) -> Incident {
    Incident::starting(agent.session.as_deref(), agent.subagent.as_deref(), agent.model.as_deref())
}

/// The agent's memory, once it has taken in what the host did since the last verdict.
pub fn caught_up(agent: &Agent) -> (Memory, Closed) {
    let mut memory = agent.memory.clone().unwrap_or_default();
    for tool in &agent.swallowed {
        memory.ledger.refused_call(tool, origin(agent));
    }
    let closed = memory.finish_repairs(&agent.repairs);
    (memory, closed)
}

/// Why the model may not be asked once more. The host does not count our questions, so we keep to its cap ourselves.
pub fn limit(memory: &Memory, options: &Options) -> Option<String> {
    let times = memory.asked.times;
    let is_at_cap = options.host_cap.is_some_and(|cap| times >= cap);
    options.own_limit(times).or_else(|| is_at_cap.then(messages::why_host_cap))
}
