//! Handles the end of a turn: judge the reply, carry the streak on or close it, and record it.

use super::remedy;
use super::response::Response;
use super::view::View;
use crate::basics::error::{Error, Result};
use crate::detect::{Detector, Finding, gravest, marker};
use crate::host::options::Options;
use crate::host::payload::Payload;
use crate::host::transcript::entry::GAVE_UP_SIGNATURE;
use crate::host::transcript::tail::{Event, Reply, Tail};
use crate::messages;
use crate::record::incident::{End, Evidence, Incident};
use crate::record::learned::Learned;
use crate::record::recorder::Recorder;
use crate::record::streak::Streak;
use crate::repair::advice;
use crate::repair::ladder::{self, Situation, Step, Trouble};

pub struct Turn<'a> {
    pub payload: &'a Payload<'a>,
    pub learned: &'a Learned,
    pub detector: &'a Detector,
    pub recorder: Recorder<'a>,
    pub response: Response,
}

impl Turn<'_> {
    pub fn stopped(&mut self) -> Result<()> {
        let mut streak = self.stored_streak();
        let (reply, view) = match self.payload.last_assistant_message.text() {
            Some(message) => (message, None),
            None => {
                let view = self.view(&streak, |_| true)?;
                (view.reply_text().unwrap_or_default().into(), Some(view))
            }
        };
        let findings = self.detector.find(&reply);
        if findings.is_empty() && !streak.is_open() {
            return Ok(());
        }
        let is_this_reply =
            |written: &Reply| written.texts.last().is_none_or(|text| reply.trim().ends_with(text.trim()));
        let view = view.unwrap_or_else(|| self.view(&streak, is_this_reply).unwrap_or_default());
        if self.payload.is_hosts_job() {
            return Ok(());
        }
        self.catch_up(&mut streak, &view.tail, self.payload.is_first_stop());
        match gravest(&findings) {
            Some(leak) => {
                let incident = streak.incident.take().unwrap_or_else(|| self.incident(&reply, &findings, &view));
                self.step_in(Trouble::of(leak), leak.tool, incident, &mut streak, &view);
            }
            None if reply.trim().is_empty() => self.recorder.record(streak.end(End::Lost(messages::why_empty()))),
            None => self.recorder.record(streak.end_on(&reply, self.detector)),
        }
        self.save(&self.payload.agent_key(), &streak);
        Ok(())
    }

    pub fn host_gave_up(&mut self) {
        let mut streak = self.stored_streak();
        let view = self.view(&streak, |reply| reply.host_gave_up).unwrap_or_default();
        let reply = view.reply_text().unwrap_or_default();
        let findings = self.detector.find(&reply);
        self.catch_up(&mut streak, &view.tail, self.payload.is_first_stop());
        let incident = streak.incident.take().unwrap_or_else(|| self.incident(&reply, &findings, &view));
        self.step_in(Trouble::HostGaveUp, gravest(&findings).and_then(|leak| leak.tool), incident, &mut streak, &view);
        self.save(&self.payload.agent_key(), &streak);
    }

    /// Records the streaks that no later Stop will close: this session's, and abandoned ones.
    pub fn settle_streaks(&mut self) {
        for key in self.recorder.store.map(|store| store.streak_keys(&self.payload.session_key())).unwrap_or_default() {
            let Some(mut streak) = self.recorder.attempt(|store| store.streak(&key)) else { continue };
            let tail =
                streak.transcript.as_ref().and_then(|path| Tail::read(path, Some(streak.offset), self.detector).ok());
            self.recorder.has_failed = false;
            self.catch_up(&mut streak, &tail.unwrap_or_default(), false);
            self.recorder.record(streak.end(End::Lost(messages::why_session_ended())));
            // A streak whose note could not be written stays, and a later session tries again.
            if !self.recorder.has_failed {
                self.save(&key, &streak);
            }
        }
    }

    /// An unreadable streak counts as none here; saving the next one reports what is wrong.
    fn stored_streak(&self) -> Streak {
        self.recorder.store.and_then(|store| store.streak(&self.payload.agent_key()).ok()).unwrap_or_default()
    }

    fn save(&mut self, key: &str, streak: &Streak) {
        self.recorder.attempt(|store| store.save_streak(key, streak));
    }

    fn view(&self, streak: &Streak, is_awaited: impl Fn(&Reply) -> bool) -> Result<View> {
        let path = self.payload.transcript();
        let since = (streak.is_open() && streak.transcript == path).then_some(streak.offset);
        View::of(&path.ok_or_else(|| Error::Other(messages::payload_has_no_reply()))?, since, self.detector, is_awaited)
    }

    /// Closes the incidents that real calls and prompts have ended since we last stepped in.
    fn catch_up(&mut self, streak: &mut Streak, tail: &Tail, is_new_turn: bool) {
        if let Some(incident) = streak.incident.as_mut().filter(|incident| incident.model.is_none()) {
            incident.model.clone_from(&tail.model);
        }
        for event in tail.events_since(streak.offset).chain(is_new_turn.then_some(&Event::Prompt)) {
            match event {
                Event::Call(tool) => self.recorder.record(streak.call(tool, false)),
                Event::Prompt => self.recorder.record(streak.end(End::Lost(messages::why_new_prompt()))),
                _ => {}
            }
        }
    }

    fn incident(&self, reply: &str, findings: &[Finding], view: &View) -> Incident {
        let id = gravest(findings).and_then(|leak| marker::withheld_id(reply, leak));
        let withheld = id.zip(self.recorder.store).and_then(|(id, store)| store.withheld(id).ok()?).unwrap_or_default();
        let behind_marker = self.detector.find(&withheld);
        let (reply, findings) =
            if behind_marker.is_empty() { (reply, findings) } else { (&*withheld, &*behind_marker) };
        let mut evidence = Evidence::in_reply(reply, findings);
        evidence.garbled_result = view.is_current && view.tail.follows_garbled_result();
        evidence.earlier_leaks = view.tail.leaks_before_reply();
        let (signature, tool) = gravest(findings).map_or((GAVE_UP_SIGNATURE, None), |leak| (leak.signature, leak.tool));
        let mut incident = Incident::new(signature, tool, evidence);
        incident.session = self.payload.session_id.text().map(String::from);
        incident.subagent = self.payload.subagent();
        incident.model = view.tail.model.clone().or_else(|| self.payload.model.text().map(String::from));
        incident
    }

    fn step_in(
        &mut self,
        trouble: Trouble,
        tool: Option<&str>,
        mut incident: Incident,
        streak: &mut Streak,
        view: &View,
    ) {
        let options = Options::read();
        self.recorder.notices.extend(options.problems.iter().cloned());
        // The transcript keeps the count where the store could not.
        if view.is_current && !self.payload.is_first_stop() {
            incident.blocks = incident.blocks.max(view.tail.count_in_streak(&Event::Block));
            incident.wakes = incident.wakes.max(view.tail.count_in_streak(&Event::Wake));
        }
        let tries = incident.blocks + incident.wakes;
        let advice = advice::advise(trouble, tool, tries, &self.learned.advice, self.detector);
        let end = match self.next_step(trouble, &incident, &options, view) {
            _ if self.recorder.store.is_some_and(|store| store.is_paused(&self.payload.session_key())) => {
                Some(End::Observed(messages::why_paused()))
            }
            _ if options.observes => {
                self.recorder.tell(messages::turn_ends(trouble.words(tool), messages::why_observe()));
                Some(End::Observed(messages::why_observe()))
            }
            Step::GiveUp(why) => {
                self.recorder.tell(messages::turn_ends(trouble.words(tool), &why));
                Some(End::Lost(why))
            }
            Step::Block => {
                // This block will be overridden, and in a headless run nothing may follow it.
                if options.host_cap == Some(incident.blocks) {
                    self.recorder.record(vec![(incident.clone(), End::Lost(messages::why_host_cap()))]);
                }
                incident.blocks += 1;
                self.response.block = Some(advice.text);
                None
            }
            Step::Wake => {
                incident.wakes += 1;
                self.response.wake = Some(advice.text);
                None
            }
        };
        let incident = streak.incident.insert(incident);
        if let Some(end) = end {
            return self.recorder.record(streak.end(end));
        }
        incident.last_advice = Some(advice.name);
        streak.transcript = self.payload.transcript();
        streak.offset = view.tail.length;
        if trouble == Trouble::InventedTurn {
            self.recorder.tell(messages::invented_turn_stays());
        }
        if tries + 1 >= ladder::LONG_STREAK {
            self.recorder.tell(remedy::for_long_streak(tries + 1, self.payload.session_transcript().as_deref()));
        }
    }

    fn next_step(&self, trouble: Trouble, incident: &Incident, options: &Options, view: &View) -> Step {
        let can_store = || self.recorder.store.is_some_and(|store| store.check_writable().is_ok());
        let situation = Situation {
            is_subagent: incident.subagent.is_some(),
            blocks: incident.blocks,
            wakes: incident.wakes,
            is_uncounted: !(view.is_current || self.payload.is_first_stop() || can_store()),
            max_blocks: options.max_blocks,
        };
        ladder::next_step(trouble, &situation)
    }
}
