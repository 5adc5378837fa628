//! Puts a streamed reply to the policy, and turns its decision into the record and a verdict for the mod.

use super::protocol::{Agent, Dialog, Fallback, Filter, Interruption, Verdict};
use super::{added, cut, failure, seen};
use crate::basics::text;
use crate::detect::{Detector, defuse};
use crate::host::options::Options;
use crate::host::payload;
use crate::messages::{self, model};
use crate::record::recorder::Recorder;
use crate::record::streaks::Streak;
use crate::repair::decide::{Decision, Memory, Setting};
use crate::repair::facts::{Facts, Person};
use crate::repair::incident::{End, Incident};
use crate::repair::ledger::Posting;
use crate::repair::reply::{Reply, Stop, Written};
use crate::repair::step::{Action, Way};
use crate::repair::words::Lesson;
use crate::repair::{dialog, gates};

/// The fallback model takes a step after two asks have failed, so every third ask goes to it.
const ASKS_PER_FALLBACK: usize = 3;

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
            return Verdict {
                needs: Some(needs),
                ..Verdict::default()
            };
        }
        let mut facts = seen::facts(filter, self.options);
        let dialog = (facts.person == Person::NotAskedYet)
            .then(|| dialog_about(&reply, &facts))
            .flatten();
        if facts.person == Person::NotAskedYet && dialog.is_none() {
            facts.person = Person::Absent;
        }
        let (mut memory, repairs) = seen::caught_up(&filter.agent);
        let limit = seen::limit(&memory, self.options);
        let setting = Setting {
            origin: seen::origin(&filter.agent),
            limit,
            way: self.way(&reply, &filter.agent),
            advice_left: Some(filter.agent.retries_left),
            lessons: self.lessons,
        };
        let decision = memory.decide(&reply, &facts, &setting);
        let may_run = matches!(decision.action, Action::Run(_) | Action::AskPerson);
        if may_run && filter.reply.is_unstreamed && filter.reply.has_thinking.is_none() {
            return Verdict {
                needs_thinking: true,
                ..Verdict::default()
            };
        }
        if decision.action == Action::AskPerson {
            return Verdict {
                dialog,
                ..Verdict::default()
            };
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
            is_ask_open: memory.asked().is_open(),
            memory: Some(memory).filter(|memory| !memory.is_empty()),
            ..verdict
        }
    }

    /// Records what is still open when a turn is over, and gives the notices.
    pub fn settle(mut self, agent: &Agent, interruption: Option<Interruption>) -> Vec<String> {
        let (mut memory, repairs) = seen::caught_up(agent);
        self.recorder.record(repairs);
        let end = if interruption.is_some() {
            End::Interrupted
        } else {
            End::Lost(messages::why_turn_ended())
        };
        if let Some(Interruption {
            held: Some(text),
            tools,
        }) = interruption
        {
            let reply = Reply::new(
                Written {
                    texts: vec![&text],
                    ..Written::default()
                },
                self.detector,
            );
            let posting = Posting {
                reply: &reply,
                facts: &Facts {
                    tools,
                    ..Facts::default()
                },
                origin: &seen::origin(agent),
            };
            let (trouble, mut closed) = memory.observe(&posting, End::Interrupted);
            let id = self.keep(&text, agent).flatten();
            note_id(closed.iter_mut().map(|(incident, _)| incident), &id);
            let line = messages::interrupted(trouble.unwrap_or_else(messages::reason_markup));
            self.recorder
                .tell(agent.subagent.as_deref(), line + &kept_as(&id));
            self.recorder.record_and_tell(closed);
        }
        self.recorder.record_and_tell(memory.end_turn(Some(end)));
        self.save(agent, &memory);
        self.take_notices()
    }

    fn way(&self, reply: &Reply, agent: &Agent) -> Way {
        let can_keep = || {
            self.recorder
                .store
                .is_some_and(|store| store.check_writable().is_ok())
        };
        match agent.can_advise {
            false => Way::RetryWithOrder,
            true if reply.leaks().next().is_some() && !can_keep() => Way::RetryWithNoCopy,
            true => Way::Retry,
        }
    }

    /// Keeps a text for `show`. It gives nothing if that fails, and no id if the session is not kept either.
    fn keep(&mut self, text: &str, agent: &Agent) -> Option<Option<String>> {
        self.recorder
            .attempt(|store| cut::keep(text, agent.session.as_deref(), store))
    }

    fn carry_out(
        &mut self,
        decision: Decision,
        memory: &mut Memory,
        reply: &Reply,
        filter: &Filter,
    ) -> Verdict {
        let Decision {
            action,
            words,
            mut closed,
        } = decision;
        let (streamed, agent) = (&filter.reply, &filter.agent);
        let has_leaks = reply.leaks().next().is_some();
        let removes_words = match action {
            Action::AskModel(..) | Action::Lose(_) => has_leaks,
            Action::Warn(_) => reply.can_be_cut(),
            Action::Run(_) => reply.leaked_calls().has_invented_result(),
            _ => false,
        };
        let kept = removes_words.then(|| self.keep(&reply.text(), agent));
        let may_cut = !matches!(kept, Some(None));
        let id = kept.flatten().flatten();
        let general_remedy = || {
            if agent.id.is_some() {
                messages::remedy_subagent()
            } else {
                messages::remedy_main()
            }
        };
        let remedy = words
            .remedy
            .or_else(|| matches!(action, Action::Lose(_)).then(general_remedy));
        let mut line = words
            .for_user
            .map(|line| line + &remedy.unwrap_or_default() + &kept_as(&id));
        // By the id, `scan` finds the text that was cut.
        let reference = id
            .as_ref()
            .map(|id| format!("{}{id}", model::BEFORE_ID))
            .unwrap_or_default();
        let advice = |fate: &str| words.for_model.map(|advice| advice + fate + &reference);
        let mut verdict = Verdict {
            cut: cut::calls_only(reply, streamed),
            // Of a clean reply, the Stop hook may have to note that it ends what that hook has asked about.
            is_judged: action != Action::Release && (has_leaks || action != Action::Pass),
            ..Verdict::default()
        };
        let cut_before_call = |verdict: &mut Verdict| {
            verdict.cut = may_cut
                .then(|| cut::before_call(reply, streamed))
                .or(verdict.cut.take());
            verdict.stop_reason = Some("tool_use");
        };
        match &action {
            Action::Pass | Action::AskPerson => verdict.cut = None,
            Action::GiveBack { .. } => verdict.gives_back = true,
            Action::Show(_) | Action::Release => {
                let would_go_on = reply.stop == Stop::ToolUse && action != Action::Release
                    || reply.has_obeying_calls();
                let ends_turn = reply.calls_before_cut().next().is_none()
                    && (would_go_on || reply.stop == Stop::CutShort);
                verdict.stop_reason = ends_turn.then_some("end_turn");
            }
            Action::Run(cleared) => {
                let signature = reply
                    .leaked_calls()
                    .leaks
                    .first()
                    .map_or("", |placed| placed.leak.finding.signature);
                let serial = filter.fetched.as_ref().map_or(0, |fetched| fetched.serial);
                verdict.run = added::repaired(cleared, signature, serial);
                cut_before_call(&mut verdict);
            }
            Action::AskModel(..) => {
                cut_before_call(&mut verdict);
                verdict.asks = true;
                *(if agent.can_advise {
                    &mut verdict.advice
                } else {
                    &mut verdict.note
                }) = advice(model::IS_WITHDRAWN);
                verdict.next_model = self.fallback(memory, filter);
            }
            Action::Warn(_) => {
                let cut = (may_cut && removes_words)
                    .then(|| cut::as_last_words(reply, streamed, id.as_deref()));
                let words = advice(if cut.is_some() {
                    model::TEXT_IS_CUT
                } else {
                    ""
                });
                *(if agent.can_advise {
                    &mut verdict.advice
                } else {
                    &mut verdict.note
                }) = words;
                verdict.cut = cut.or(verdict.cut);
            }
            Action::Lose(_) => {
                cut_before_call(&mut verdict);
                verdict.failure = Some(failure::of(
                    reply,
                    line.as_deref().unwrap_or_default(),
                    agent.id.is_some(),
                ));
                // The user reads it in the host's error.
                line.take_if(|_| agent.id.is_none() && agent.can_advise);
            }
        }
        let just_asked_about = memory
            .ledger
            .incident
            .iter_mut()
            .chain(memory.ledger.awaiting.last_mut());
        note_id(
            closed
                .iter_mut()
                .map(|(incident, _)| incident)
                .chain(just_asked_about),
            &id,
        );
        line.into_iter()
            .for_each(|line| self.recorder.tell(agent.subagent.as_deref(), line));
        self.recorder.record_and_tell(closed);
        verdict
    }

    fn fallback(&self, memory: &Memory, filter: &Filter) -> Option<Fallback> {
        let is_its_turn =
            memory.asked().times().is_multiple_of(ASKS_PER_FALLBACK) && !filter.is_fallback_refused;
        let model = self
            .options
            .fallback_model
            .clone()
            .filter(|_| is_its_turn)?;
        Some(Fallback {
            refusal_notice: messages::fallback_refused(text::without_account(&model)),
            model,
        })
    }

    fn save(&mut self, agent: &Agent, memory: &Memory) {
        let session = payload::session_key(agent.session.as_deref().unwrap_or_default());
        let key = format!(
            "{session}-{}-shield",
            text::fingerprint(agent.id.as_deref().unwrap_or_default())
        );
        self.recorder.attempt(|store| {
            store.save_streak(
                &key,
                &Streak {
                    memory: memory.clone(),
                    ..Streak::default()
                },
            )
        });
    }

    fn take_notices(&mut self) -> Vec<String> {
        self.recorder
            .notices
            .drain(..)
            .map(|notice| defuse(&notice, self.detector))
            .collect()
    }
}

/// What the person would be asked about the reply's calls, unless those cannot be shown in full.
fn dialog_about(reply: &Reply, facts: &Facts) -> Option<Dialog> {
    let leaked = reply.leaked_calls();
    Some(Dialog {
        header: messages::dialog_header(),
        question: dialog::question(&gates::preview(&leaked, facts))?,
        choices: [
            messages::choice_text(),
            messages::choice_run(),
            messages::choice_grant(),
        ],
        if_typed: messages::typed_is_sent("%s"),
        dialects: leaked
            .leaks
            .iter()
            .map(|placed| placed.leak.finding.signature.into())
            .collect(),
    })
}

/// Gives the id of a kept text to those of `incidents` that have none.
fn note_id<'a>(incidents: impl Iterator<Item = &'a mut Incident>, id: &Option<String>) {
    incidents
        .filter(|incident| incident.withheld.is_none())
        .for_each(|incident| incident.withheld.clone_from(id));
}

fn kept_as(id: &Option<String>) -> String {
    id.as_ref().map(messages::kept_as).unwrap_or_default()
}
