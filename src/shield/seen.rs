//! Turns what the mod has seen into what the policy is given.

use super::question::{Agent, Filter, StreamedCall};
use super::verdict::{ContextSearch, Needs};
use crate::detect::Detector;
use crate::detect::stray::STRAY_WORDS;
use crate::host::options::Options;
use crate::messages;
use crate::repair::decide::Memory;
use crate::repair::facts::{AutoMode, Facts};
use crate::repair::incident::{Closed, Incident};
use crate::repair::reply::{RealCall, Reply, Stop, Written};
use crate::repair::step::Event;
use crate::repair::{copied, hearsay, proof};

/// The reply, in which a doubtful turn before a real call is no finding if `spares_doubtful_turn`.
pub fn reply<'a>(
    filter: &'a Filter,
    spares_doubtful_turn: bool,
    detector: &'a Detector,
) -> Reply<'a> {
    let reply = Reply::new(written(filter), detector);
    if !spares_doubtful_turn || !reply.has_obeying_calls() {
        return reply;
    }
    let mut again = Written {
        spares_doubtful_turn,
        ..written(filter)
    };
    again
        .real_calls
        .iter_mut()
        .for_each(|call| call.is_repeat = true);
    Reply::new(again, detector)
}

fn written(Filter { reply, fetched, .. }: &Filter) -> Written<'_> {
    let stop = match reply.stop_reason.as_deref() {
        None => Stop::CutShort,
        Some("failed") => Stop::Failed,
        // The host goes on by itself, as it may after an error. It runs the call only from the second refusal on.
        Some("refusal") if !reply.calls.is_empty() => Stop::Failed,
        Some("refusal") => Stop::Refusal,
        Some("broken") => Stop::Broken,
        Some("max_tokens") => Stop::OutOfTokens,
        _ if !reply.is_intact => Stop::Edited,
        Some("end_turn") => Stop::EndTurn,
        Some("tool_use") => Stop::ToolUse,
        Some("stop_sequence") => Stop::Sequence,
        Some(_) => Stop::Other,
    };
    let real_call = |call: &StreamedCall| RealCall {
        name: call.name.clone(),
        input: call.input.clone(),
        texts_before: reply
            .blocks
            .partition_point(|block| block.index < call.index),
        is_repeat: call.is_repeat,
    };
    Written {
        texts: reply.blocks.iter().map(|block| &*block.text).collect(),
        thought: reply.thought.as_deref(),
        real_calls: reply
            .calls
            .iter()
            .filter(|_| stop != Stop::Failed)
            .map(real_call)
            .collect(),
        stop,
        quotations: fetched.as_ref().map_or(&[], |fetched| &fetched.quotations),
        spares_doubtful_turn: false,
    }
}

/// What the host must be asked before the reply can be decided, if anything.
pub fn needs(reply: &Reply) -> Option<Needs> {
    let leaked = reply.leaked_calls();
    let calls: Vec<_> = leaked
        .leaks
        .iter()
        .flat_map(|placed| placed.leak.calls.clone())
        .collect();
    let copies = calls.iter().map(|call| ContextSearch {
        clues: copied::clues(call),
        reach: copied::reach(call),
    });
    let is_used = |word: &&str| {
        leaked
            .leaks
            .iter()
            .any(|placed| proof::stray_word(placed) == Some(word))
    };
    let passages = STRAY_WORDS
        .iter()
        .copied()
        .filter(is_used)
        .flat_map(hearsay::searches);
    let passages: Vec<_> = passages
        .map(|(clues, reach)| ContextSearch { clues, reach })
        .collect();
    let copies = copies.collect();
    let quotations = reply.possible_quotations();
    (!calls.is_empty() || !passages.is_empty() || !quotations.is_empty()).then_some(Needs {
        quotations,
        calls,
        copies,
        passages,
    })
}

pub fn facts<'a>(filter: &'a Filter, options: &Options) -> Facts<'a> {
    let fetched = filter.fetched.as_ref();
    let has_refused_repair = filter.agent.repairs.lack_verdict;
    let auto_mode = fetched.filter(|fetched| fetched.is_auto_mode || has_refused_repair);
    Facts {
        repair: options.repair,
        tools: filter.tools.clone(),
        context: fetched.map_or(&[], |fetched| &fetched.context),
        passages: fetched.map_or(&[], |fetched| &fetched.passages),
        would_lose_thinking: filter.reply.has_thinking == Some(true),
        checks: fetched.map_or(&[], |fetched| &fetched.checks),
        auto_mode: auto_mode.map(|fetched| AutoMode {
            working_folder: &fetched.working_folder,
            has_refused_repair,
        }),
        person: filter.person,
        granted_dialects: &filter.granted_dialects,
        ..Facts::default()
    }
}

pub fn origin(agent: &Agent) -> Incident {
    Incident::starting(
        agent.session.as_deref(),
        agent.subagent.as_deref(),
        agent.model.as_deref(),
    )
}

/// The agent's memory, once it has taken in what the host did since the last verdict.
pub fn caught_up(agent: &Agent) -> (Memory, Closed) {
    let mut memory = agent.memory.clone().unwrap_or_default();
    for tool in &agent.swallowed {
        memory.ledger.refused_call(tool, origin(agent));
    }
    if agent.has_call_run {
        memory.hear(Event::CallRan);
        // No verdict has seen that call, so it may have been the one that we asked about.
        if let (true, Some(incident)) = (memory.asked().is_open(), &mut memory.ledger.incident) {
            incident.doubt(&incident.awaited.clone());
        }
    } else if agent.repairs.failed > 0 || !agent.swallowed.is_empty() {
        memory.hear(Event::CallRefused);
    }
    let closed = memory.ledger.finish_repairs(&agent.repairs);
    (memory, closed)
}

/// Why the model may not be asked once more. The host does not count our asks, so we keep to its cap ourselves.
pub fn limit(memory: &Memory, options: &Options) -> Option<String> {
    let times = memory.asked().times();
    let is_at_cap = options.host_cap.is_some_and(|cap| times >= cap);
    options
        .own_limit(times)
        .or_else(|| is_at_cap.then(messages::why_host_cap))
}
