//! Which calls a reply leaves owing, and which of those a later reply has shown to be examples.

use super::awaited::{self, ANY_TOOL, Awaited};
use super::facts::Facts;
use super::reply::{PlacedLeak, Reply, Stop};
use crate::detect::{fences, flood, poison, stray};

/// A reply with more calls than this awaits only the first, which keeps the work on each later call small.
const MOST_AWAITED: usize = 64;

/// The calls that must be made for this reply's leaks to have lost no work.
pub fn awaited_calls(reply: &Reply, facts: &Facts) -> Vec<Awaited> {
    // A stray word, alone or in a flood, stands for a call that it does not name. So does markup that has lost its head.
    let stands_for_call = |placed: PlacedLeak| match placed.leak.finding.signature {
        flood::SIGNATURE => stray::leads(placed.written()),
        _ => placed.leak.finding.tool.is_none(),
    };
    let names_tool = reply
        .own_leaks()
        .any(|placed| placed.leak.finding.tool.is_some());
    let has_unnamed_call =
        !names_tool && (reply.stop == Stop::HostGaveUp || reply.own_leaks().any(stands_for_call));
    if has_unnamed_call && !facts.tools.is_empty() {
        return vec![Awaited::call_to(ANY_TOOL)];
    }
    let leaks: Vec<_> = reply.own_leaks().take(MOST_AWAITED).collect();
    // A model may stutter, and then one call does for both.
    let mut calls: Vec<_> = leaks
        .chunk_by(is_stutter)
        .flat_map(|twins| Awaited::all_in(&twins[0]))
        .collect();
    // A call to a tool that the agent lacks could have done no work.
    calls.retain(|call| facts.tools.may_have(&call.tool));
    calls.truncate(MOST_AWAITED);
    calls
}

fn is_stutter(one: &PlacedLeak, next: &PlacedLeak) -> bool {
    !one.leak.calls.is_empty() && one.leak.calls == next.leak.calls
}

/// Whether it may have meant one of the agent's tools by another name.
pub fn has_call_to_lacking_tool(reply: &Reply, facts: &Facts) -> bool {
    let mut calls = reply
        .own_leaks()
        .filter(|it| poison::is_markup(&it.leak.finding))
        .flat_map(|it| it.calls());
    !facts.tools.is_empty() && calls.any(|call| !facts.tools.may_have(&call.name))
}

/// Strikes off the calls of a leak that was called an example.
pub fn excuse(awaited: &mut Vec<Awaited>, example: &PlacedLeak) {
    for (call, same) in example.calls().iter().zip(Awaited::all_in(example)) {
        awaited::strike_off(awaited, &call.name, |it| {
            it.is_same_call(&same) || it.is_made_by(&call.name, &call.input)
        });
    }
}

/// Strikes off the calls that stand in the reply's code fences, and says whether any fence holds a leak.
pub fn excuse_fenced(awaited: &mut Vec<Awaited>, reply: &Reply) -> bool {
    let text = reply.text();
    let mut has_example = false;
    for fence in fences::find(&text).closed {
        let block = text[fence]
            .split_once('\n')
            .map_or("", |(_, code)| code.trim_end_matches(['`', '~']))
            .trim_start();
        for leak in &reply.detector.leaks(block) {
            excuse(awaited, &PlacedLeak { leak, block });
            has_example = true;
        }
    }
    has_example
}
