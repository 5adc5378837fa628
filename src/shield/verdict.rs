//! Puts a streamed reply to the policy, and turns its decision into the record and a verdict for the mod.

use serde_json::json;

use super::protocol::{Agent, Cut, Failure, Fallback, Filter, Need, StreamedReply, Verdict};
use super::repaired;
use super::seen::{caught_up, facts, facts_without_host, origin, written};
use crate::basics::text;
use crate::detect::{Call, Detector, defuse, flood, gravest, marker, thinking};
use crate::host::options::Options;
use crate::host::payload;
use crate::messages::{self, model};
use crate::record::recorder::Recorder;
use crate::repair::abilities::{Abilities, Facts, Repair};
use crate::repair::advice::Lesson;
use crate::repair::copied;
use crate::repair::decision::{Action, Decision};
use crate::repair::policy;
use crate::repair::reply::Reply;
use crate::repair::streak::{End, Streak};

/// Stands in the marker if the text could not be kept.
const NO_ID: &str = "0";

pub struct Judge<'a> {
    pub options: &'a Options,
    pub lessons: &'a [Lesson],
    pub detector: &'a Detector,
    pub recorder: Recorder<'a>,
}

impl Judge<'_> {
    pub fn filter(mut self, filter: &Filter) -> Verdict {
        let (streak, closed) = caught_up(&filter.agent);
        self.recorder.record(closed);
        let reply = Reply::new(written(&filter.reply), self.detector);
        let abilities = Abilities {
            holds_reply: true,
            has_fallback: self.options.fallback_model.is_some() && !filter.is_fallback_refused,
            lessons: self.lessons,
            tools: filter.tools.as_ref(),
            ..self.options.abilities()
        };
        let decide = |facts: Option<&Facts>| {
            policy::decide(&reply, origin(&filter.agent), streak.clone(), &Abilities { facts, ..abilities })
        };
        let facts = filter.fetched.as_ref().map(|fetched| facts(filter, fetched));
        let decision = decide(facts.as_ref());
        let Action::NeedFacts(calls) = decision.action else {
            let has_server_called = facts.map(|facts| facts.has_server_called);
            return Verdict { has_server_called, ..self.carry_out(decision, &reply, filter) };
        };
        let notices = self.take_notices();
        // What the host says of a call can only add a sign, so a call that runs without it runs with it too.
        let unless_copied = facts_without_host(filter, calls.len())
            .map(|facts| decide(Some(&facts)))
            .filter(|decision| matches!(decision.action, Action::Run(_)) && !decision.effects.withholds)
            .map(|decision| self.carry_out(decision, &reply, filter).into());
        let need = |call: Call| Need { clues: copied::clues(&call).into_iter().map(String::from).collect(), call };
        let needs = Some(calls.into_iter().map(need).collect());
        Verdict { needs, unless_copied, notices, memory: Some(streak).filter(Streak::is_open), ..Verdict::default() }
    }

    /// Records what is still open when a turn is over, and gives the notices.
    pub fn settle(mut self, agent: &Agent) -> Vec<String> {
        let (mut streak, closed) = caught_up(agent);
        self.recorder.record(closed);
        self.recorder.record(streak.end(End::Lost(messages::why_turn_ended())));
        self.save(agent, &streak);
        self.take_notices()
    }

    fn carry_out(&mut self, Decision { action, memory, effects }: Decision, reply: &Reply, filter: &Filter) -> Verdict {
        let withholds = effects.withholds && reply.can_be_cut();
        let id = withholds.then(|| self.recorder.attempt(|store| store.withhold(&reply.text()))).flatten();
        let is_flood = reply.has(|finding| finding.signature == flood::SIGNATURE);
        // Text that cannot be kept stays in the reply, unless it would do harm there.
        let cuts = withholds && (id.is_some() || is_flood || reply.invented_turn.is_some());
        let marker = cuts.then(|| self.marker(reply, id.as_deref().unwrap_or(NO_ID)));
        let mut verdict =
            Verdict { cut: marker.map(|it| cut(reply, &filter.reply, it)), at_stop: json!({}), ..Verdict::default() };
        // The host goes on with an unfinished reply by itself, unless a cut has taken the items that tell it to.
        let is_unfinished = matches!(filter.reply.stop_reason.as_deref(), Some("max_tokens" | "pause_turn"));
        let ending = (cuts || !is_unfinished).then_some("end_turn");
        let mut after_notice = id.map(messages::kept_as).unwrap_or_default();
        match &action {
            Action::Pass | Action::NeedFacts(_) => {}
            Action::Run(cleared) => {
                let signature = reply.leaked_calls().leaks.first().map_or("", |(leak, _)| leak.finding.signature);
                verdict.run = repaired::calls(cleared, signature);
                verdict.cut = Some(cut(reply, &filter.reply, String::new()));
                verdict.stop_reason = Some("tool_use");
            }
            Action::Warn(_) => verdict.note = effects.advice,
            // Under `never` the user's other Stop hooks run too, which only a block allows.
            Action::Ask(_) if self.options.repair == Repair::Never && ending.is_some() => {
                (verdict.at_stop, verdict.stop_reason) = (json!({"block": effects.advice}), ending);
            }
            // Added context continues the turn and shows no error. But after an interrupt the host would send it
            // behind the user's next prompt, so it is empty, and the advice goes as a note.
            Action::Ask(_) => {
                (verdict.at_stop, verdict.stop_reason) = (json!({"additionalContext": [""]}), ending);
                verdict.note = effects.advice;
            }
            Action::GiveUp { is_failure: false } => verdict.stop_reason = ending,
            Action::GiveUp { is_failure: true } => {
                let is_worth_reading = !is_flood && !reply.text().trim().is_empty();
                verdict.stop_reason = Some("tool_use");
                verdict.failure = Some(Failure {
                    text: model::turn_was_lost(),
                    note_for_parent: model::subagent_was_lost(),
                    last_answer: is_worth_reading.then(|| messages::last_answer(defuse(&reply.text(), self.detector))),
                });
                after_notice =
                    if filter.agent.id.is_some() { messages::remedy_subagent() } else { messages::remedy_main() };
            }
        }
        let fallback = self.options.fallback_model.clone().filter(|_| effects.uses_fallback);
        verdict.next_model =
            fallback.map(|model| Fallback { refusal_notice: messages::fallback_refused(&model), model });
        self.recorder.notices.extend(effects.notice.map(|notice| notice + &after_notice));
        self.recorder.record(effects.closed);
        // A repair is recorded a moment later, which is not worth a write. The copy on disk is for a killed session.
        if !matches!(action, Action::Run(_)) || !memory.awaiting.is_empty() {
            self.save(&filter.agent, &memory);
        }
        Verdict { notices: self.take_notices(), memory: Some(memory).filter(Streak::is_open), ..verdict }
    }

    /// A model imitates what stands in its own voice, so the marker is only for a reply that would be empty, and for
    /// `repair: never`, where an imitation cannot run.
    fn marker(&self, reply: &Reply, id: &str) -> String {
        let keeps_no_text = reply.texts.iter().all(|planned| planned.text[..planned.end].trim().is_empty());
        let is_empty = keeps_no_text && reply.calls_before_cut().next().is_none();
        let is_wanted = is_empty || self.options.repair == Repair::Never && !reply.starts_with_invented_turn();
        gravest(&reply.findings()).filter(|_| is_wanted).map(|leak| marker::write(leak, id)).unwrap_or_default()
    }

    fn save(&mut self, agent: &Agent, streak: &Streak) {
        let session = payload::session_key(agent.session.as_deref().unwrap_or_default());
        let key = format!("{session}-{}-shield", text::fingerprint(agent.id.as_deref().unwrap_or_default()));
        self.recorder.attempt(|store| store.save_streak(&key, streak));
    }

    fn take_notices(&mut self) -> Vec<String> {
        self.recorder.notices.drain(..).map(|notice| defuse(&notice, self.detector)).collect()
    }
}

/// A thinking block is signed, so it stays whole. Thinking in the text keeps its closing tag.
fn cut(reply: &Reply, streamed: &StreamedReply, marker: String) -> Cut {
    let end = |position: usize| if reply.is_thought { 0 } else { reply.texts[position].end };
    let mut in_thinking = reply.texts.iter().filter(|it| it.leaks.iter().any(|leak| leak.is_in_thinking));
    let closing_tag = in_thinking.find_map(|planned| thinking::closing_tag(planned.text)).unwrap_or_default();
    Cut {
        keep: streamed.blocks.iter().enumerate().map(|(position, block)| block.units(end(position))).collect(),
        marker: format!("{closing_tag}\n\n{marker}").trim().into(),
        drops_calls_from: reply.invented_turn.map(|position| streamed.blocks[position].index),
    }
}
