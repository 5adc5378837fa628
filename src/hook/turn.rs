//! Handles the end of a turn: judge the reply, carry the streak on or close it, and record it.

use super::policy::{self, Decision, Situation, Trouble};
use super::response::Response;
use super::streak::{Streak, TURN_ENDED, View};
use super::{advice, notice};
use crate::basics::error::{Error, Result};
use crate::detect::{Detector, Finding, Strength, gravest, marker};
use crate::host::options::Options;
use crate::host::payload::Payload;
use crate::host::transcript::GAVE_UP_SIGNATURE;
use crate::host::transcript::tail::{Event, Reply, Tail};
use crate::record::Store;
use crate::record::incident::{Evidence, Incident, Outcome};
use crate::record::learned::Learned;

pub struct Turn<'a> {
    pub payload: &'a Payload<'a>,
    pub store: Option<&'a Store>,
    pub learned: &'a Learned,
    pub detector: &'a Detector,
    pub response: &'a mut Response,
}

impl Turn<'_> {
    pub fn stopped(&mut self) -> Result<()> {
        let open = self.open_streak();
        let (reply, view) = match self.payload.last_assistant_message.text() {
            Some(message) => (message, None),
            None => {
                let view = self.view(open.as_ref(), |_| true)?;
                (view.reply_text().unwrap_or_default().into(), Some(view))
            }
        };
        let findings = self.detector.find(&reply);
        if findings.is_empty() && open.is_none() {
            return Ok(());
        }
        let is_this_reply =
            |written: &Reply| written.texts.last().is_none_or(|text| reply.trim().ends_with(text.trim()));
        let view = view.unwrap_or_else(|| self.view(open.as_ref(), is_this_reply).unwrap_or_default());
        match (gravest(&findings), self.carry_on(open, &view)) {
            (Some(leak), open) => {
                let trouble = if leak.strength == Strength::Call { Trouble::Call } else { Trouble::Suspect };
                let incident = open.unwrap_or_else(|| self.incident(&reply, &findings, &view));
                self.step_in(trouble, leak.tool, incident, &view);
            }
            (None, Some(incident)) if reply.trim().is_empty() => {
                self.close(&self.payload.agent_key(), &incident, &Outcome::NotRecovered("the next reply was empty"));
            }
            (None, Some(incident)) => self.close(&self.payload.agent_key(), &incident, &Outcome::CleanReply),
            (None, None) => {}
        }
        Ok(())
    }

    pub fn host_gave_up(&mut self) {
        let open = self.open_streak();
        let view = self.view(open.as_ref(), |reply| reply.host_gave_up).unwrap_or_default();
        let reply = view.reply_text().unwrap_or_default();
        let findings = self.detector.find(&reply);
        let incident = self.carry_on(open, &view).unwrap_or_else(|| self.incident(&reply, &findings, &view));
        self.step_in(Trouble::HostGaveUp, gravest(&findings).and_then(|leak| leak.tool), incident, &view);
    }

    /// Records the streaks that no later Stop will close: this session's, and abandoned ones.
    pub fn settle_streaks(&mut self) {
        for key in self.store.map(|store| store.streak_keys(&self.payload.session_key())).unwrap_or_default() {
            let Some(streak) = self.keep(|store| store.streak::<Streak>(&key)).flatten() else { continue };
            let tail =
                streak.transcript.as_ref().and_then(|path| Tail::read(path, Some(streak.offset), self.detector).ok());
            let outcome = tail.and_then(|tail| streak.end_in(&tail));
            self.close(&key, &streak.incident, &outcome.unwrap_or(Outcome::NotRecovered("the session ended")));
        }
    }

    /// An unreadable streak counts as none here; saving the next one reports what is wrong.
    fn open_streak(&self) -> Option<Streak> {
        self.store?.streak(&self.payload.agent_key()).ok()?
    }

    fn view(&self, open: Option<&Streak>, is_awaited: impl Fn(&Reply) -> bool) -> Result<View> {
        let path = self.payload.transcript();
        let since = open.filter(|streak| streak.transcript == path).map(|streak| streak.offset);
        let path = path.ok_or_else(|| Error::Input("the payload has neither a message nor a transcript".into()))?;
        View::of(&path, since, self.detector, is_awaited)
    }

    /// Gives the open incident back if its streak goes on, and closes it otherwise.
    fn carry_on(&mut self, open: Option<Streak>, view: &View) -> Option<Incident> {
        let mut streak = open?;
        streak.incident.model = streak.incident.model.take().or_else(|| view.tail.model.clone());
        let Some(outcome) = streak.end_in(&view.tail).or(self.payload.is_first_stop().then_some(TURN_ENDED)) else {
            return Some(streak.incident);
        };
        self.close(&self.payload.agent_key(), &streak.incident, &outcome);
        None
    }

    fn incident(&self, reply: &str, findings: &[Finding], view: &View) -> Incident {
        let id = gravest(findings).and_then(|leak| marker::withheld_id(reply, leak));
        let withheld = id.zip(self.store).map(|(id, store)| store.withheld(id)).unwrap_or_default();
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

    fn step_in(&mut self, trouble: Trouble, tool: Option<&str>, mut incident: Incident, view: &View) {
        let (key, options) = (self.payload.agent_key(), Options::from_environment());
        self.response.notices.extend(options.problems.iter().cloned());
        // The transcript keeps the count where the store could not.
        if view.is_current && !self.payload.is_first_stop() {
            incident.blocks = incident.blocks.max(view.tail.count_in_streak(&Event::Block));
            incident.wakes = incident.wakes.max(view.tail.count_in_streak(&Event::Wake));
        }
        let Incident { blocks, wakes, .. } = incident;
        let is_counted = view.is_current
            || self.payload.is_first_stop()
            || self.store.is_some_and(|store| store.check_writable().is_ok());
        let situation = Situation { trouble, is_subagent: incident.subagent.is_some(), blocks, wakes, is_counted };
        let advice = advice::advise(trouble, tool, blocks + wakes, &self.learned.advice, self.detector);
        match policy::decide(&situation, &options) {
            Decision::LetEnd(why) => {
                self.response.notices.push(notice::let_end(trouble, tool, why));
                return self.close(&key, &incident, &Outcome::NotRecovered(why));
            }
            Decision::Block => {
                // This block will be overridden, and in a headless run nothing may follow it.
                if options.host_cap == Some(blocks) {
                    let note = incident.note(&Outcome::NotRecovered("the host allows no more blocks in a row"));
                    self.keep(|store| store.add_note(&note));
                }
                (incident.blocks, self.response.block) = (blocks + 1, Some(advice.text));
            }
            Decision::Wake => (incident.wakes, self.response.wake) = (wakes + 1, Some(advice.text)),
        }
        incident.last_advice = Some(advice.name);
        let streak = Streak { incident, transcript: self.payload.transcript(), offset: view.tail.length };
        self.keep(|store| store.save_streak(&key, &streak));
        if blocks + wakes + 1 >= notice::LONG_STREAK {
            let transcript = self.payload.session_transcript();
            self.response.notices.push(notice::long_streak(blocks + wakes + 1, transcript.as_deref()));
        }
    }

    fn close(&mut self, key: &str, incident: &Incident, outcome: &Outcome) {
        self.keep(|store| store.add_note(&incident.note(outcome)));
        self.keep(|store| store.remove_streak(key));
    }

    /// Uses the store. A failure is told to the user, and changes nothing else.
    fn keep<T>(&mut self, action: impl FnOnce(&Store) -> Result<T>) -> Option<T> {
        let outcome = self.store.ok_or(Error::NoHome).and_then(action);
        outcome.inspect_err(|error| self.response.notices.push(format!("an incident is not recorded: {error}"))).ok()
    }
}
