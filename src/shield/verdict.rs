//! Puts a streamed reply to the policy, and turns its decision into the record and a verdict for the mod.

use super::protocol::{Agent, Dialog, Failure, Fallback, Filter, Verdict};
use super::{added, cut, seen};
use crate::basics::text;
use crate::detect::{Detector, defuse, flood};
use crate::host::options::Options;
use crate::host::payload;
use crate::messages::{self, model};
use crate::record::recorder::Recorder;
use crate::record::streaks::Streak;
use crate::repair::decide::{Decision, Memory, Setting};
use crate::repair::facts::{Facts, Person};
use crate::repair::incident::{End, Incident};
use crate::repair::reply::{Reply, Stop};
use crate::repair::step::Action;
use crate::repair::words::Lesson;
use crate::repair::{dialog, gates};

/// The fallback model takes a step after two questions have failed, so every third question goes to it.
const QUESTIONS_PER_FALLBACK: usize = 3;

pub struct Judge<'a> {
    pub options: &'a Options,
    pub lessons: &'a [Lesson],
    pub detector: &'a Detector,
    pub recorder: Recorder<'a>,
}

impl Judge<'_> {
    /// A verdict that asks for more changes nothing, so the mod can put the same question again with the answer.
    pub fn filter(mut self, filter: &Filter) -> Verdict {
        let reply = Reply::new(seen::written(&filter.reply), self.detector);
        if let Some(needs) = seen::needs(&reply).filter(|_| filter.fetched.is_none()) {
            return Verdict { needs: Some(needs), ..Verdict::default() };
        }
        let mut facts = seen::facts(filter, self.options);
        let dialog = (facts.person == Person::NotAskedYet).then(|| dialog_about(&reply, &facts)).flatten();
        if facts.person == Person::NotAskedYet && dialog.is_none() {
            facts.person = Person::Absent;
        }
        let (mut memory, repairs) = seen::caught_up(&filter.agent);
        let limit = seen::limit(&memory, self.options);
        let setting = Setting { origin: seen::origin(&filter.agent), limit, lessons: self.lessons };
        let decision = memory.decide(&reply, &facts, &setting);
        if decision.action == Action::AskPerson {
            return Verdict { dialog, ..Verdict::default() };
        }
        self.recorder.record(repairs);
        let verdict = self.carry_out(decision, &mut memory, &reply, filter);
        // A repair is recorded a moment later, which is not worth a write. The copy on disk is for a killed session.
        if verdict.run.is_empty() || !memory.ledger.awaiting.is_empty() {
            self.save(&filter.agent, &memory);
        }
        Verdict {
            notices: self.take_notices(),
            awaited_tools: memory.ledger.awaited_tools(),
            memory: Some(memory).filter(|memory| !memory.is_empty()),
            ..verdict
        }
    }

    /// Records what is still open when a turn is over, and gives the notices.
    pub fn settle(mut self, agent: &Agent) -> Vec<String> {
        let (mut memory, repairs) = seen::caught_up(agent);
        self.recorder.record(repairs);
        self.recorder.record_and_tell(memory.end_turn(Some(End::Lost(messages::why_turn_ended()))));
        self.save(agent, &memory);
        self.take_notices()
    }

    fn carry_out(&mut self, decision: Decision, memory: &mut Memory, reply: &Reply, filter: &Filter) -> Verdict {
        let Decision { action, words, mut closed } = decision;
        let (streamed, agent) = (&filter.reply, &filter.agent);
        let removes_words = match action {
            Action::AskModel(..) | Action::Warn(_) | Action::Lose(_) => reply.can_be_cut(),
            Action::Run(_) => reply.leaked_calls().has_invented_result(),
            _ => false,
        };
        let kept =
            removes_words.then(|| self.recorder.attempt(|store| cut::keep(reply, agent.session.as_deref(), store)));
        let may_cut = matches!(kept, Some(Some(_)));
        let id = kept.flatten().flatten();
        let remedy = match (&action, &agent.id) {
            (Action::Lose(_), Some(_)) => messages::remedy_subagent(),
            (Action::Lose(_), None) => messages::remedy_main(),
            _ => String::new(),
        };
        let line = words.for_user.map(|line| line + &remedy + &id.as_ref().map(messages::kept_as).unwrap_or_default());
        let mut verdict = Verdict { cut: cut::calls_only(reply, streamed), ..Verdict::default() };
        match &action {
            Action::Pass | Action::AskPerson | Action::Show(_) => verdict.cut = None,
            Action::ShowWithoutCalls => verdict.stop_reason = verdict.cut.is_some().then_some("end_turn"),
            Action::Run(cleared) => {
                let signature = reply.leaked_calls().leaks.first().map_or("", |placed| placed.leak.finding.signature);
                verdict.run = added::repaired(cleared, signature);
                verdict.cut = (may_cut || !removes_words).then(|| cut::before_call(reply, streamed));
                verdict.stop_reason = Some("tool_use");
            }
            Action::AskModel(..) => {
                verdict.cut = may_cut.then(|| cut::before_call(reply, streamed)).or(verdict.cut);
                verdict.note = words.for_model.map(|advice| note(advice + model::CALL_IS_OURS, may_cut, id.as_deref()));
                verdict.go_on = Some(added::go_on());
                verdict.stop_reason = Some("tool_use");
                verdict.next_model = self.fallback(memory, filter);
            }
            Action::Warn(_) => {
                verdict.cut = may_cut.then(|| cut::as_last_words(reply, streamed, id.as_deref())).or(verdict.cut);
                verdict.note = words.for_model.map(|advice| note(advice, may_cut, id.as_deref()));
            }
            Action::Lose(_) => {
                verdict.cut = may_cut.then(|| cut::as_last_words(reply, streamed, id.as_deref())).or(verdict.cut);
                verdict.failure = Some(self.failure(reply, line.clone().unwrap_or_default()));
                verdict.stop_reason = Some("tool_use");
            }
        }
        let incidents = closed.iter_mut().map(|(incident, _)| incident);
        let just_asked_about = memory.ledger.incident.iter_mut().chain(memory.ledger.awaiting.last_mut());
        for Incident { withheld, .. } in incidents.chain(just_asked_about).filter(|it| it.withheld.is_none()) {
            withheld.clone_from(&id);
        }
        line.into_iter().for_each(|line| self.recorder.tell(agent.subagent.as_deref(), line));
        self.recorder.record_and_tell(closed);
        verdict
    }

    fn fallback(&self, memory: &Memory, filter: &Filter) -> Option<Fallback> {
        let is_its_turn = memory.asked.times.is_multiple_of(QUESTIONS_PER_FALLBACK) && !filter.is_fallback_refused;
        let model = self.options.fallback_model.clone().filter(|_| is_its_turn)?;
        Some(Fallback { refusal_notice: messages::fallback_refused(text::without_account(&model)), model })
    }

    fn failure(&self, reply: &Reply, why: String) -> Failure {
        let answer = reply.text();
        let is_worth_reading = !reply.has_signature(flood::SIGNATURE) && reply.stop != Stop::CutShort;
        let last_answer = is_worth_reading.then(|| format!("\n\n{}", messages::last_answer(answer)));
        Failure {
            text: model::TURN_WAS_LOST,
            note_for_parent: model::SUBAGENT_WAS_LOST,
            explanation: defuse(&(why + &last_answer.unwrap_or_default()), self.detector),
        }
    }

    fn save(&mut self, agent: &Agent, memory: &Memory) {
        let session = payload::session_key(agent.session.as_deref().unwrap_or_default());
        let key = format!("{session}-{}-shield", text::fingerprint(agent.id.as_deref().unwrap_or_default()));
        self.recorder.attempt(|store| store.save_streak(&key, &Streak { memory: memory.clone(), ..Streak::default() }));
    }

    fn take_notices(&mut self) -> Vec<String> {
        self.recorder.notices.drain(..).map(|notice| defuse(&notice, self.detector)).collect()
    }
}

/// What the person would be asked about the reply's calls, unless those cannot be shown in full.
fn dialog_about(reply: &Reply, facts: &Facts) -> Option<Dialog> {
    let leaked = reply.leaked_calls();
    Some(Dialog {
        header: messages::dialog_header(),
        question: dialog::question(&gates::preview(&leaked, facts))?,
        choices: [messages::choice_text(), messages::choice_run(), messages::choice_grant()],
        dialects: leaked.leaks.iter().map(|placed| placed.leak.finding.signature.into()).collect(),
    })
}

/// The advice, with what only the shield can add. By the id, `scan` finds the text that was cut.
fn note(advice: String, is_cut: bool, id: Option<&str>) -> String {
    let cut = if is_cut { model::TEXT_IS_CUT } else { "" };
    let reference = id.map(|id| format!("{}{id}", model::BEFORE_ID)).unwrap_or_default();
    advice + cut + &reference
}
