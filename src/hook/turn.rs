//! Puts the end of a turn to the policy, with what the payload and the transcript tell, and carries out its decision.

use super::remedy;
use super::response::Response;
use super::view::View;
use crate::basics::error::{Error, Result};
use crate::basics::text;
use crate::detect::Detector;
use crate::host::options::Options;
use crate::host::payload::Payload;
use crate::host::transcript::context;
use crate::host::transcript::entry::GAVE_UP_SIGNATURE;
use crate::host::transcript::tail::{LastReply, Moment, Tail};
use crate::messages;
use crate::record::learned::Learned;
use crate::record::recorder::Recorder;
use crate::record::streaks::Streak;
use crate::repair::copied;
use crate::repair::decide::{Decision, Memory, Setting};
use crate::repair::facts::Facts;
use crate::repair::incident::{End, Incident};
use crate::repair::ledger::Posting;
use crate::repair::reason::Reason;
use crate::repair::reply::{Reply, Stop, Written};
use crate::repair::step::{Action, Event, Topic, Way};

/// By this ask, asking alone is unlikely to help.
const LONG_STREAK: usize = 3;
/// Some hosts would take wakes without end.
const MOST_WAKES: usize = 8;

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
        if !streak.memory.is_empty() || !self.detector.find(&message).is_empty() {
            let is_this_reply = |last: &LastReply| {
                last.texts
                    .last()
                    .is_none_or(|it| message.trim().ends_with(it.trim()))
            };
            let view = self.view(&streak, is_this_reply).unwrap_or_default();
            self.judge(
                Written {
                    texts: vec![&message],
                    stop: Stop::EndTurn,
                    ..Written::default()
                },
                streak,
                &view,
            );
        }
        Ok(())
    }

    pub fn host_gave_up(&mut self) {
        let streak = self.stored_streak();
        let view = self
            .view(&streak, |reply| reply.host_gave_up)
            .unwrap_or_default();
        self.judge(written(view.reply(), Stop::HostGaveUp), streak, &view);
    }

    /// Records the streaks that no later Stop will close: this session's, and abandoned ones.
    pub fn settle_streaks(&mut self) {
        for key in self
            .recorder
            .store
            .map(|store| store.streak_keys(&self.payload.session_key()))
            .unwrap_or_default()
        {
            let Some(mut streak) = self.recorder.attempt(|store| store.streak(&key)) else {
                continue;
            };
            let tail = streak
                .transcript
                .as_ref()
                .and_then(|path| Tail::read(path, Some(streak.offset)).ok());
            self.recorder.has_failed = false;
            self.catch_up(&mut streak, &tail.unwrap_or_default(), false);
            self.recorder.record(
                streak
                    .memory
                    .end_turn(Some(End::Lost(messages::why_session_ended()))),
            );
            // A streak whose note could not be written stays, and a later session tries again.
            if !self.recorder.has_failed {
                self.recorder
                    .attempt(|store| store.save_streak(&key, &streak));
            }
        }
    }

    fn judge(&mut self, written: Written, mut streak: Streak, view: &View) {
        let quotations = self.quotations(&written.texts);
        let written = Written {
            quotations: &quotations,
            ..written
        };
        let reply = Reply::new(written, self.detector);
        let is_healthy = reply.stop != Stop::HostGaveUp && reply.leaks().next().is_none();
        if is_healthy && streak.memory.is_empty() || self.payload.is_hosts_job() {
            return;
        }
        self.catch_up(&mut streak, &view.tail, self.payload.is_first_stop());
        let options = Options::read();
        if !is_healthy {
            self.recorder
                .notices
                .extend(options.problems.iter().cloned());
        }
        let memory = &mut streak.memory;
        let origin = self.count_asks(memory, view);
        let context = self.context(&reply);
        // The Stop hook is told of no tools and has no checks, so it makes no call real.
        let facts = Facts {
            repair: options.repair,
            context: &context,
            ..Facts::default()
        };
        let is_paused = self
            .recorder
            .store
            .is_some_and(|store| store.is_paused(&self.payload.session_key()));
        if is_paused || options.observes {
            let why = if is_paused {
                messages::why_paused()
            } else {
                messages::why_observe()
            };
            let posting = Posting {
                reply: &reply,
                facts: &facts,
                origin: &origin,
            };
            let (trouble, closed) = memory.observe(&posting, End::Observed(why.clone()));
            self.tell(
                trouble
                    .filter(|_| !is_paused)
                    .map(|trouble| messages::turn_ends(trouble, why)),
            );
            self.recorder.record(closed);
        } else {
            let limit = self.limit(&options, memory, reply.stop, view);
            let setting = Setting {
                origin,
                limit,
                way: Way::StopHook,
                advice_left: None,
                lessons: &self.learned.advice,
            };
            let decision = memory.decide(&reply, &facts, &setting);
            self.carry_out(decision, memory, reply.stop, &options);
        }
        streak.transcript = self.payload.transcript();
        streak.offset = view.tail.length;
        self.recorder
            .attempt(|store| store.save_streak(&self.payload.agent_key(), &streak));
    }

    fn carry_out(
        &mut self,
        Decision {
            action,
            words,
            closed,
        }: Decision,
        memory: &mut Memory,
        stop: Stop,
        options: &Options,
    ) {
        self.recorder.record_and_tell(closed);
        let Action::AskModel(reason, _) = action else {
            let remedy = words
                .remedy
                .or_else(|| matches!(action, Action::Lose(_)).then(|| self.remedy()));
            self.tell(
                words
                    .for_user
                    .map(|line| line + &remedy.unwrap_or_default()),
            );
            // Whatever the reply was, a Stop that we do not block ends the turn.
            return self.recorder.record_and_tell(memory.end_turn(None));
        };
        *(if stop == Stop::HostGaveUp {
            &mut self.response.wake
        } else {
            &mut self.response.block
        }) = words.for_model;
        // The host shows each block, so a line of ours is kept for what a block does not say.
        let (asked, times) = (memory.asked(), memory.asked().times());
        let past_cap = memory
            .ledger
            .incident
            .as_ref()
            .filter(|it| options.host_cap.is_some_and(|cap| it.blocks == cap + 1));
        if let Some(incident) = past_cap {
            // The host will override this block and end the turn without a word to us. An old one has no cap.
            let lost = Incident {
                blocks: incident.blocks - 1,
                ..incident.clone()
            };
            self.recorder
                .record(vec![(lost, End::Lost(messages::why_host_cap()))]);
            self.tell(Some(
                messages::turn_ends(reason.words(), messages::why_host_cap()) + &self.remedy(),
            ));
        } else if reason == Reason::InventedTurn && times == 1 {
            self.tell(Some(messages::invented_turn_stays()));
        } else if asked.is_about(Topic::Call)
            && times == LONG_STREAK
            && self.payload.subagent().is_none()
        {
            self.tell(Some(messages::long_streak(LONG_STREAK) + &self.remedy()));
        }
    }

    fn tell(&mut self, line: Option<String>) {
        if let Some(line) = line {
            self.recorder.tell(self.payload.subagent().as_deref(), line);
        }
    }

    fn remedy(&self) -> String {
        remedy::for_streak(
            self.payload.subagent().is_some(),
            self.payload.session_transcript().as_deref(),
        )
    }

    /// An unreadable streak counts as none here; saving the next one reports what is wrong.
    fn stored_streak(&self) -> Streak {
        self.recorder
            .store
            .and_then(|store| store.streak(&self.payload.agent_key()).ok())
            .unwrap_or_default()
    }

    fn view(&self, streak: &Streak, is_awaited: impl Fn(&LastReply) -> bool) -> Result<View> {
        let path = self.payload.transcript();
        let since =
            (!streak.memory.is_empty() && streak.transcript == path).then_some(streak.offset);
        View::of(&path.ok_or(Error::PayloadWithoutReply)?, since, is_awaited)
    }

    /// Closes the incidents that real calls and prompts have ended since we last stepped in.
    fn catch_up(&mut self, streak: &mut Streak, tail: &Tail, is_new_turn: bool) {
        let memory = &mut streak.memory;
        if let Some(incident) = memory
            .ledger
            .incident
            .as_mut()
            .filter(|incident| incident.model.is_none())
        {
            incident.model = tail.model.as_deref().map(text::without_account);
        }
        for moment in tail
            .moments_since(streak.offset)
            .chain(is_new_turn.then_some(&Moment::Prompt))
        {
            self.recorder.record(match moment {
                Moment::Call(call) => {
                    memory.hear(Event::CallRan);
                    memory.ledger.real_call(call)
                }
                _ => memory.end_turn(Some(End::Lost(messages::why_new_prompt()))),
            });
        }
    }

    /// Raises the counts in `memory` to those of the transcript, which keeps them where the store could not, and gives
    /// the incident that this reply would start.
    fn count_asks(&self, memory: &mut Memory, view: &View) -> Incident {
        let is_counted = view.is_current && !self.payload.is_first_stop();
        let count = |moment| {
            if is_counted {
                view.tail.count_in_streak(&moment)
            } else {
                0
            }
        };
        let (blocks, wakes) = (count(Moment::OurBlock), count(Moment::OurWake));
        // With no count at all, we take it that we have asked before, or a suspect would never pass.
        let at_least = (blocks + wakes).max(self.is_uncounted(view).into());
        memory.hear(Event::Recounted(at_least));
        if let Some(incident) = &mut memory.ledger.incident {
            incident.blocks = incident.blocks.max(blocks);
            incident.wakes = incident.wakes.max(wakes);
        }
        let (session, subagent) = (self.payload.session_id.text(), self.payload.subagent());
        let model = view
            .tail
            .model
            .as_deref()
            .map(Into::into)
            .or_else(|| self.payload.model.text());
        let origin = Incident::starting(session.as_deref(), subagent.as_deref(), model.as_deref());
        Incident {
            signature: GAVE_UP_SIGNATURE.into(),
            blocks,
            wakes,
            ..origin
        }
    }

    /// Whether neither the store nor the transcript can say how often we have asked.
    fn is_uncounted(&self, view: &View) -> bool {
        let can_store = || {
            self.recorder
                .store
                .is_some_and(|store| store.check_writable().is_ok())
        };
        !(view.is_current || self.payload.is_first_stop() || can_store())
    }

    /// Why the model may not be asked once more. The host's own cap ends a streak of blocks, but not one of wakes.
    fn limit(&self, options: &Options, memory: &Memory, stop: Stop, view: &View) -> Option<String> {
        let own_limit = options.own_limit(memory.asked().times());
        if own_limit.is_some() || stop != Stop::HostGaveUp {
            return own_limit;
        }
        let stored_wakes = memory
            .ledger
            .incident
            .as_ref()
            .map_or(0, |incident| incident.wakes);
        if self.payload.subagent().is_some() {
            // The wake would go to the parent.
            Some(messages::why_subagent())
        } else if self.is_uncounted(view) {
            Some(messages::why_uncounted())
        } else {
            let wakes = stored_wakes.max(view.tail.count_in_streak(&Moment::OurWake));
            (wakes >= MOST_WAKES).then(|| messages::why_wakes(MOST_WAKES))
        }
    }

    fn quotations(&self, texts: &[&str]) -> Vec<String> {
        let path = self.payload.transcript().unwrap_or_default();
        let of_text =
            |text: &&str| context::quotations(&path, u64::MAX, text, &self.detector.leaks(text));
        texts.iter().flat_map(of_text).collect()
    }

    /// The texts in the agent's context that hold a copy of one of the reply's calls. Without a transcript none is
    /// found, which is safe, since the hook runs nothing.
    fn context(&self, reply: &Reply) -> Vec<String> {
        let calls: Vec<_> = reply
            .leaks()
            .flat_map(|placed| &placed.leak.calls)
            .collect();
        let holds_copy = |text: &str| calls.iter().any(|call| copied::occurs_in(call, text));
        let transcript = self.payload.transcript().filter(|_| !calls.is_empty());
        transcript
            .and_then(|path| context::read(&path, holds_copy).ok())
            .unwrap_or_default()
    }
}

fn written(last: Option<&LastReply>, stop: Stop) -> Written<'_> {
    let texts = last
        .iter()
        .flat_map(|last| &last.texts)
        .map(String::as_str)
        .collect();
    Written {
        texts,
        thought: last.and_then(|last| last.thought.as_deref()),
        stop,
        ..Written::default()
    }
}
