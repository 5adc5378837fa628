//! Puts the end of a turn to the policy, with what the payload and the transcript tell, and carries out its decision.

use super::remedy;
use super::response::Response;
use super::view::View;
use crate::basics::clock::Time;
use crate::basics::error::{Error, Result};
use crate::basics::text;
use crate::detect::{Call, Detector};
use crate::host::options::Options;
use crate::host::payload::Payload;
use crate::host::transcript::context;
use crate::host::transcript::entry::GAVE_UP_SIGNATURE;
use crate::host::transcript::tail::{LastReply, Moment, Tail};
use crate::messages;
use crate::record::learned::Learned;
use crate::record::recorder::Recorder;
use crate::repair::abilities::{Abilities, Facts, Observing};
use crate::repair::copied;
use crate::repair::decision::{Action, Decision};
use crate::repair::policy;
use crate::repair::reply::{RealCall, Reply, Stop, Written};
use crate::repair::streak::{End, Incident, Streak};

pub struct Turn<'a> {
    pub payload: &'a Payload<'a>,
    pub learned: &'a Learned,
    pub detector: &'a Detector,
    pub recorder: Recorder<'a>,
    pub response: Response,
}

impl Turn<'_> {
    pub fn stopped(&mut self) -> Result<()> {
        let streak = self.stored_streak();
        let Some(message) = self.payload.last_assistant_message.text() else {
            let view = self.view(&streak, |_| true)?;
            self.judge(written(view.reply(), Stop::EndTurn), streak, &view);
            return Ok(());
        };
        if streak.is_open() || !self.detector.find(&message).is_empty() {
            let is_this_reply =
                |last: &LastReply| last.texts.last().is_none_or(|it| message.trim().ends_with(it.trim()));
            let view = self.view(&streak, is_this_reply).unwrap_or_default();
            self.judge(Written { texts: vec![&message], stop: Stop::EndTurn, ..Written::default() }, streak, &view);
        }
        Ok(())
    }

    pub fn host_gave_up(&mut self) {
        let streak = self.stored_streak();
        let view = self.view(&streak, |reply| reply.host_gave_up).unwrap_or_default();
        self.judge(written(view.reply(), Stop::HostGaveUp), streak, &view);
    }

    /// Records the streaks that no later Stop will close: this session's, and abandoned ones.
    pub fn settle_streaks(&mut self) {
        for key in self.recorder.store.map(|store| store.streak_keys(&self.payload.session_key())).unwrap_or_default() {
            let Some(mut streak) = self.recorder.attempt(|store| store.streak(&key)) else { continue };
            let tail = streak.transcript.as_ref().and_then(|path| Tail::read(path, Some(streak.offset)).ok());
            self.recorder.has_failed = false;
            self.catch_up(&mut streak, &tail.unwrap_or_default(), false);
            self.recorder.record(streak.end(End::Lost(messages::why_session_ended())));
            // A streak whose note could not be written stays, and a later session tries again.
            if !self.recorder.has_failed {
                self.recorder.attempt(|store| store.save_streak(&key, &streak));
            }
        }
    }

    fn judge(&mut self, written: Written, mut streak: Streak, view: &View) {
        let reply = Reply::new(written, self.detector);
        let is_healthy = reply.stop != Stop::HostGaveUp && !reply.has(|_| true);
        if is_healthy && !streak.is_open() || self.payload.is_hosts_job() {
            return;
        }
        self.catch_up(&mut streak, &view.tail, self.payload.is_first_stop());
        let origin = self.origin(view);
        if let Some(incident) = &mut streak.incident {
            (incident.blocks, incident.wakes) = (incident.blocks.max(origin.blocks), incident.wakes.max(origin.wakes));
        }
        let options = Options::read();
        if !is_healthy {
            self.recorder.notices.extend(options.problems.iter().cloned());
        }
        let abilities = self.abilities(&options, view);
        let decide = |facts| policy::decide(&reply, origin.clone(), streak.clone(), &Abilities { facts, ..abilities });
        let mut decision = decide(None);
        let facts;
        if let Action::NeedFacts(calls) = &decision.action {
            facts = self.facts(calls);
            decision = decide(Some(&facts));
        }
        self.carry_out(decision, reply.stop, view);
    }

    fn carry_out(&mut self, Decision { action, mut memory, effects }: Decision, stop: Stop, view: &View) {
        self.recorder.record(effects.closed);
        let remedy = effects.needs_remedy.then(|| {
            remedy::for_streak(self.payload.subagent().is_some(), self.payload.session_transcript().as_deref())
        });
        self.recorder.notices.extend(effects.notice.map(|notice| notice + &remedy.unwrap_or_default()));
        if let Action::Ask(_) = action {
            *(if stop == Stop::HostGaveUp { &mut self.response.wake } else { &mut self.response.block }) =
                effects.advice;
            (memory.transcript, memory.offset) = (self.payload.transcript(), view.tail.length);
        }
        self.recorder.attempt(|store| store.save_streak(&self.payload.agent_key(), &memory));
    }

    /// An unreadable streak counts as none here; saving the next one reports what is wrong.
    fn stored_streak(&self) -> Streak {
        self.recorder.store.and_then(|store| store.streak(&self.payload.agent_key()).ok()).unwrap_or_default()
    }

    fn view(&self, streak: &Streak, is_awaited: impl Fn(&LastReply) -> bool) -> Result<View> {
        let path = self.payload.transcript();
        let since = (streak.is_open() && streak.transcript == path).then_some(streak.offset);
        View::of(&path.ok_or(Error::PayloadWithoutReply)?, since, is_awaited)
    }

    /// Closes the incidents that real calls and prompts have ended since we last stepped in.
    fn catch_up(&mut self, streak: &mut Streak, tail: &Tail, is_new_turn: bool) {
        if let Some(incident) = streak.incident.as_mut().filter(|incident| incident.model.is_none()) {
            incident.model.clone_from(&tail.model);
        }
        for moment in tail.moments_since(streak.offset).chain(is_new_turn.then_some(&Moment::Prompt)) {
            self.recorder.record(match moment {
                Moment::Call(tool) => streak.real_call(&RealCall { name: tool.clone(), ..RealCall::default() }),
                _ => streak.end(End::Lost(messages::why_new_prompt())),
            });
        }
    }

    fn origin(&self, view: &View) -> Incident {
        // The transcript keeps the count where the store could not.
        let is_counted = view.is_current && !self.payload.is_first_stop();
        let count = |moment| if is_counted { view.tail.count_in_streak(&moment) } else { 0 };
        Incident {
            id: text::random_id(),
            started: Time::now(),
            session: self.payload.session_id.text().map(String::from),
            subagent: self.payload.subagent(),
            model: view.tail.model.clone().or_else(|| self.payload.model.text().map(String::from)),
            signature: GAVE_UP_SIGNATURE.into(),
            blocks: count(Moment::OurBlock),
            wakes: count(Moment::OurWake),
            ..Incident::default()
        }
    }

    fn abilities(&self, options: &Options, view: &View) -> Abilities<'_> {
        let store = self.recorder.store;
        let is_paused = store.is_some_and(|store| store.is_paused(&self.payload.session_key()));
        let can_store = || store.is_some_and(|store| store.check_writable().is_ok());
        Abilities {
            observing: is_paused.then_some(Observing::ByPause).or(options.observes.then_some(Observing::ByMode)),
            is_uncounted: !(view.is_current || self.payload.is_first_stop() || can_store()),
            lessons: &self.learned.advice,
            ..options.abilities()
        }
    }

    /// Without a transcript there is no doubt and no copy to be found. That is safe, since the hook runs nothing.
    fn facts(&self, calls: &[Call]) -> Facts {
        let holds_copy = |text: &str| calls.iter().any(|call| copied::occurs_in(call, text));
        let context =
            self.payload.transcript().and_then(|path| context::read(&path, holds_copy).ok()).unwrap_or_default();
        let has_server_called = self.payload.session_id.text().is_none_or(|id| context::has_real_call(&id));
        Facts { typed: context.typed, context: context.texts, checks: Vec::new(), has_server_called }
    }
}

fn written(last: Option<&LastReply>, stop: Stop) -> Written<'_> {
    let texts = last.iter().flat_map(|last| &last.texts).map(String::as_str).collect();
    Written { texts, thought: last.and_then(|last| last.thought.as_deref()), real_calls: Vec::new(), stop }
}
