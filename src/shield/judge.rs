//! Puts a streamed reply to the policy, and turns its decision into the record and a verdict for the mod.

use super::action::Decided;
use super::question::{Agent, Filter, Interruption};
use super::verdict::{Closing, Dialog, Fallback, ModAction, Verdict};
use super::{cut, seen};
use crate::basics::text;
use crate::detect::{Detector, defuse};
use crate::host::options::Options;
use crate::host::payload;
use crate::messages::{self, model};
use crate::record::recorder::Recorder;
use crate::record::streaks::Streak;
use crate::repair::decide::{Decision, Memory, Setting};
use crate::repair::facts::{Facts, Person};
use crate::repair::incident::{Closed, End, Incident};
use crate::repair::ledger::Posting;
use crate::repair::reply::{Reply, Written};
use crate::repair::step::{Action, Owed, Way};
use crate::repair::words::{Lesson, Words};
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
        let (mut memory, repairs) = seen::caught_up(&filter.agent);
        let limit = seen::limit(&memory, self.options);
        let spares_doubtful_turn = memory.asked().spares_doubtful_turn(limit.is_some());
        let reply = seen::reply(filter, spares_doubtful_turn, self.detector);
        if let Some(needs) = seen::needs(&reply).filter(|_| filter.fetched.is_none()) {
            return ModAction::Fetch { needs }.into();
        }
        let mut facts = seen::facts(filter, self.options);
        let dialog = (facts.person == Person::NotAskedYet)
            .then(|| dialog_about(&reply, &facts))
            .flatten();
        if facts.person == Person::NotAskedYet && dialog.is_none() {
            facts.person = Person::Absent;
        }
        let setting = Setting {
            origin: seen::origin(&filter.agent),
            limit,
            way: self.way(&reply, &filter.agent),
            advice_left: Some(filter.agent.retries_left),
            lessons: self.lessons,
        };
        let owed = memory.asked().owed();
        let decision = memory.decide(&reply, &facts, &setting);
        let may_run = matches!(decision.action, Action::Run(_) | Action::AskPerson);
        if may_run && filter.reply.is_unstreamed && filter.reply.has_thinking.is_none() {
            return ModAction::LookForThinking.into();
        }
        if let Some(dialog) = dialog.filter(|_| decision.action == Action::AskPerson) {
            return ModAction::AskPerson { dialog }.into();
        }
        self.recorder.record(repairs);
        // Of a clean reply, the Stop hook may have to note that it ends what that hook has asked about.
        let is_clean = decision.action == Action::Pass
            && owed.is_none_or(|owed| owed == Owed::Prose)
            && filter.fetched.is_none()
            && reply.leaks().next().is_none();
        let is_judged = decision.action != Action::Release && !is_clean;
        let is_repair = matches!(decision.action, Action::Run(_));
        let (action, closed) = self.carry_out(decision, owed, &mut memory, &reply, filter);
        // A repair is recorded a moment later, which is not worth a write. The copy on disk is for a killed session.
        if !is_repair || !memory.ledger.awaiting.is_empty() {
            self.save(&filter.agent, &memory);
        }
        Verdict {
            action,
            is_judged,
            notices: self.take_notices(),
            closing: self.close(closed, &filter.agent),
            awaited_tools: memory.ledger.awaited_tools(),
            memory: Some(memory).filter(|memory| !memory.is_empty()),
        }
    }

    /// Records what is still open when a turn is over, and says what the user and a subagent's parent are told.
    pub fn settle(mut self, agent: &Agent, interruption: Option<Interruption>) -> Closing {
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
        let closed = memory.end_turn(Some(end));
        self.save(agent, &memory);
        self.close(closed, agent)
    }

    fn close(&mut self, closed: Closed, agent: &Agent) -> Closing {
        let has_dropped_call = closed.iter().any(|(_, end)| *end == End::WentOn);
        self.recorder.record_and_tell(closed);
        Closing {
            notices: self.take_notices(),
            note_for_parent: (has_dropped_call && agent.id.is_some())
                .then_some(model::SUBAGENT_DROPPED_CALL),
        }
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
        self.recorder.attempt(|store| cut::keep(text, agent, store))
    }

    /// Keeps the text that the decision removes, and gives what the mod is to do and the incidents that are over.
    fn carry_out(
        &mut self,
        decision: Decision,
        owed: Option<Owed>,
        memory: &mut Memory,
        reply: &Reply,
        filter: &Filter,
    ) -> (ModAction, Closed) {
        let Decision {
            action,
            words,
            mut closed,
        } = decision;
        let agent = &filter.agent;
        let kept = removes_words(&action, reply).then(|| self.keep(&reply.text(), agent));
        let may_cut = !matches!(kept, Some(None));
        let id = kept.flatten().flatten();
        let line = line_for_user(&words, &action, agent, &id);
        let for_mod = Decided {
            action: &action,
            reply,
            filter,
            owed,
            is_ask_open: memory.asked().is_open(),
            may_cut,
            id: id.as_deref(),
            advice: words.for_model,
            line: line.as_deref().unwrap_or_default(),
            next_model: self.fallback(memory, filter),
        }
        .for_mod();
        // The user reads that line in the host's error.
        let is_in_error =
            matches!(action, Action::Lose(_)) && agent.id.is_none() && agent.can_advise;
        if let Some(line) = line.filter(|_| !is_in_error) {
            self.recorder.tell(agent.subagent.as_deref(), line);
        }
        let ledger = &mut memory.ledger;
        let incidents = closed.iter_mut().map(|(incident, _)| incident);
        let just_asked_about = ledger.incident.iter_mut().chain(ledger.awaiting.last_mut());
        note_id(incidents.chain(just_asked_about), &id);
        (for_mod, closed)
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
                    memory: memory.ledger_alone(),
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

fn removes_words(action: &Action, reply: &Reply) -> bool {
    match action {
        Action::AskModel(..) | Action::Lose(_) | Action::GiveBack { .. } => {
            reply.leaks().next().is_some() || reply.has_words()
        }
        Action::Warn(_) => reply.can_be_cut(),
        Action::Run(_) => reply.leaked_calls().has_invented_result(),
        _ => false,
    }
}

/// `id` is that of the reply's text, if it was kept.
fn line_for_user(
    words: &Words,
    action: &Action,
    agent: &Agent,
    id: &Option<String>,
) -> Option<String> {
    let remedy = match (&words.remedy, action) {
        (Some(remedy), _) => remedy.clone(),
        (None, Action::Lose(_)) if agent.id.is_some() => messages::remedy_subagent(),
        (None, Action::Lose(_)) => messages::remedy_main(),
        (None, _) => String::new(),
    };
    let where_kept = match (id, action) {
        (Some(id), Action::GiveBack { .. }) => messages::discarded_as(id),
        _ => kept_as(id),
    };
    Some(words.for_user.clone()? + &remedy + &where_kept)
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
