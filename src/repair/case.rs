//! One reply under decision, and the bookkeeping that every outcome shares: its incident and the user's line.

use super::abilities::Abilities;
use super::decision::{Action, Effects};
use super::reason::Reason;
use super::reply::{LeakedCalls, RealCall, Reply, Stop};
use super::streak::{ANY_TOOL, End, Incident, Streak};
use crate::detect::{Call, Finding, flood, gravest, invented, marker, poison};
use crate::markup::tools;
use crate::messages;

pub struct Case<'a> {
    pub reply: &'a Reply<'a>,
    pub leaked: &'a LeakedCalls<'a, 'a>,
    pub calls: Vec<Call>,
    pub abilities: &'a Abilities<'a>,
    pub origin: Incident,
    pub streak: Streak,
    pub effects: Effects,
}

impl Case<'_> {
    pub fn give_up(&mut self, reason: Reason, why: String, is_failure: bool) -> Action {
        self.open_incident(&reason);
        self.lose(self.sentence(&reason), why, is_failure)
    }

    pub fn lose(&mut self, what_happened: String, why: String, is_failure: bool) -> Action {
        self.tell(messages::turn_ends(what_happened, &why));
        self.effects.needs_remedy = is_failure;
        self.effects.closed.extend(self.streak.end(End::Lost(why)));
        Action::GiveUp { is_failure }
    }

    pub fn note_real_calls<'c>(&mut self, calls: impl Iterator<Item = &'c RealCall>) {
        calls.for_each(|call| self.effects.closed.extend(self.streak.real_call(call)));
    }

    /// The open incident, or a new one, which now also awaits this reply's calls.
    pub fn open_incident(&mut self, reason: &Reason) -> &mut Incident {
        let (new, awaited) = (self.new_incident(), self.awaited_tools());
        let incident = self.streak.incident.get_or_insert_with(|| new.clone());
        incident.evidence.calls = incident.evidence.calls.max(new.evidence.calls);
        // An echo or a suspect in the middle of a streak adds no call, and must not hide why the first did not run.
        if !self.leaked.leaks.is_empty() || incident.reason.is_none() {
            incident.reason = Some(reason.words());
            let known = incident.awaited();
            known.extend(awaited.into_iter().filter(|tool| !known.contains(tool)).collect::<Vec<_>>());
        }
        incident
    }

    pub fn new_incident(&self) -> Incident {
        let findings = self.reply.findings();
        let leak = gravest(&findings);
        let mut incident = Incident {
            signature: leak.map_or(&*self.origin.signature, |leak| leak.signature).into(),
            tool: self.leaked_tools().into_iter().next(),
            awaited: Some(Vec::new()),
            ..self.origin.clone()
        };
        incident.evidence.calls = findings.iter().filter(|it| poison::is_markup(it) || marker::is_marker(it)).count();
        incident
    }

    /// The tool of each leaked call, or of the marker that stands for one.
    pub fn leaked_tools(&self) -> Vec<String> {
        let of_marker = self.reply.findings().into_iter().filter_map(|it| it.tool).filter(|_| self.calls.is_empty());
        self.calls.iter().map(|call| &*call.name).chain(of_marker).map(String::from).collect()
    }

    /// The tools that must be called for this reply's leaks to be made good.
    pub fn awaited_tools(&self) -> Vec<String> {
        let is_callable = |tool: &str| match self.abilities.tools {
            Some(known) => !known.surely_lacks(tool),
            None => tools::is_host_tool(tool) || tools::built_in(tool).is_some(),
        };
        let named = self.leaked_tools().into_iter().map(|tool| if is_callable(&tool) { tool } else { ANY_TOOL.into() });
        let mut awaited: Vec<_> = named.collect();
        // A flood or an invented turn shows no call, but a stray word or a marker stands for one.
        let stands_for_call = |it: &Finding| ![invented::SIGNATURE, flood::SIGNATURE].contains(&it.signature);
        let has_unnamed_call =
            self.reply.stop == Stop::HostGaveUp || self.reply.has(stands_for_call) || self.reply.has_stray_word();
        if awaited.is_empty() && has_unnamed_call {
            awaited.push(ANY_TOOL.into());
        }
        awaited
    }

    pub fn sentence(&self, reason: &Reason) -> String {
        let mut tools = self.leaked_tools();
        tools.dedup();
        reason.sentence(if tools.is_empty() {
            messages::unnamed_call()
        } else {
            messages::named_call(tools.join(", "))
        })
    }

    pub fn tell(&mut self, notice: String) {
        self.effects.notice = Some(match &self.origin.subagent {
            Some(kind) => messages::in_subagent(kind, notice),
            None => notice,
        });
    }
}
