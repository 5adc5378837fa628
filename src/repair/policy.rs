//! The one decision about a reply, for the Stop hook and the shield alike.

use super::abilities::{Abilities, Observing};
use super::case::Case;
use super::decision::{Action, Decision, Effects};
use super::gates::{self, Cleared};
use super::intent::Intent;
use super::reason::Reason;
use super::reply::{self, Reply, Stop};
use super::streak::{Concern, End, Incident, Streak};
use crate::detect::{fences, flood, invented, marker, poison};
use crate::messages;

/// `origin` says when and where the reply was written, and becomes the incident if the reply starts one.
pub fn decide(reply: &Reply, origin: Incident, memory: Streak, abilities: &Abilities) -> Decision {
    let leaked = reply.leaked_calls();
    let checks = abilities.facts.map_or(&[][..], |facts| &facts.checks);
    let calls = gates::named(&leaked, abilities.tools, checks);
    let mut case =
        Case { reply, leaked: &leaked, calls, abilities, origin, streak: memory, effects: Effects::default() };
    let action = case.action();
    Decision { action, memory: case.streak, effects: case.effects }
}

impl Case<'_> {
    fn action(&mut self) -> Action {
        let reply = self.reply;
        let has_signature = |signature: &str| reply.has(|finding| finding.signature == signature);
        let (reason, concern) = match () {
            // The host has told the model not to repeat this reply, and will show its own error.
            () if reply.stop == Stop::Refusal => return Action::Pass,
            () if reply.has(poison::is_markup) => return self.judge_calls(),
            () if reply.stop == Stop::HostGaveUp => (Reason::HostGaveUp, Concern::Call),
            () if has_signature(invented::SIGNATURE) => (Reason::InventedTurn, Concern::InventedTurn),
            () if reply.has(reply::is_call) => return self.judge_calls(),
            () if has_signature(marker::CALL_SIGNATURE) => (Reason::Echo, Concern::Call),
            () if has_signature(flood::SIGNATURE) || reply.has(marker::is_marker) => (Reason::Flood, Concern::Flood),
            () if reply.has(|_| true) => (Reason::StrayWord, Concern::StrayWord),
            () => return self.pass_as_healthy(),
        };
        self.step_in(reason, concern)
    }

    fn judge_calls(&mut self) -> Action {
        let Some(facts) = self.abilities.facts else { return Action::NeedFacts(self.calls.clone()) };
        let asked = Incident { model: self.origin.model.clone(), ..self.streak.incident.clone().unwrap_or_default() };
        let intent = Intent::of(self.leaked, self.reply.stop, self.abilities.repair, facts, &asked);
        let reason = match gates::clear(self.reply, self.leaked, &intent, self.abilities, facts) {
            Ok(cleared) if self.abilities.observing.is_none() => return self.run(cleared),
            Ok(_) => Reason::CannotRun,
            Err(Reason::CannotRun) if self.reply.stop == Stop::HostGaveUp => Reason::HostGaveUp,
            Err(reason) => reason,
        };
        let is_invented = reason == Reason::AfterInventedTurn;
        let is_doubted = intent.doubt.is_some() || is_invented || matches!(reason, Reason::Doubt(_));
        match reason {
            // With no marker, a name that is none of the agent's tools is data.
            Reason::NoSuchTool { .. } if !self.reply.has(poison::is_markup) => self.pass_as_healthy(),
            _ if !self.reply.has(poison::is_markup) => self.step_in(reason, Concern::Markerless),
            // Asking is of no use where the model cannot answer with a real call.
            _ if is_doubted && !is_invented && intent.server_parses_nothing && self.may_be_the_answer() => {
                self.pass_as_example(reason)
            }
            _ => self.step_in(reason, if is_doubted { Concern::Doubt } else { Concern::Call }),
        }
    }

    fn run(&mut self, cleared: Cleared) -> Action {
        let mut tools: Vec<_> = cleared.calls().map(|(call, _)| call.name.as_str()).collect();
        let mut repaired: Vec<_> = tools.iter().flat_map(|tool| self.streak.take_made_good(tool)).collect();
        if repaired.is_empty() {
            repaired.push(self.new_incident());
        }
        self.streak.repairing.extend(repaired);
        tools.dedup();
        self.tell(messages::repaired(tools.join(", ")));
        self.effects.withholds = self.leaked.has_invented_result;
        Action::Run(cleared)
    }

    /// Deals with a reply that is not healthy and whose text does not run.
    fn step_in(&mut self, reason: Reason, concern: Concern) -> Action {
        let reply = self.reply;
        let is_suspect = !matches!(concern, Concern::Call | Concern::Doubt);
        let is_proven = reply.has_proof() || reply.stop == Stop::CutShort;
        let has_real_calls = reply.calls_before_cut().next().is_some();
        // Where the store has failed, the transcript still tells how often the model has been asked.
        let asked = self.streak.incident.as_ref().or(Some(&self.origin).filter(|origin| origin.tries() > 0));
        let is_again = asked.is_some_and(|asked| match concern {
            Concern::Markerless | Concern::StrayWord => asked.tries() > 0,
            Concern::Doubt => asked.has_raised(concern) && self.names_an_awaited_tool(asked),
            _ => asked.has_raised(concern),
        });
        let follows_certain_leak = asked.is_some_and(|it| it.evidence.calls > 0 && !it.has_raised(Concern::Doubt));
        if let Some(observing) = self.abilities.observing {
            return self.observe(reason, observing);
        }
        match concern {
            Concern::Doubt if is_again && self.may_be_the_answer() => self.pass_as_example(reason),
            // The real calls run in any case, so the model would never give this text again.
            _ if is_suspect && !is_proven && concern != Concern::InventedTurn && has_real_calls => {
                self.pass_as_healthy()
            }
            Concern::InventedTurn if is_again && !is_proven => self.pass_as_example(reason),
            _ if has_real_calls => self.warn(reason),
            _ if is_suspect && is_again => {
                let ran_out = concern == Concern::Flood && matches!(reply.stop, Stop::OutOfTokens | Stop::CutShort);
                if !(is_proven || ran_out || follows_certain_leak) {
                    return self.pass_as_example(reason);
                }
                self.effects.withholds = is_proven || ran_out;
                self.give_up(reason, messages::why_suspect(), ran_out || follows_certain_leak)
            }
            _ => self.ask(reason, concern),
        }
    }

    /// Whether a doubted call can be shown as the answer. No example has a stray word or a forged tag.
    fn may_be_the_answer(&self) -> bool {
        let is_plain = !self.reply.has_stray_word() && !self.reply.has_proof() && self.reply.stop != Stop::CutShort;
        is_plain && self.abilities.observing.is_none()
    }

    fn names_an_awaited_tool(&self, asked: &Incident) -> bool {
        let awaited = self.awaited_tools();
        asked.awaited.as_ref().is_none_or(|before| awaited.iter().all(|tool| before.contains(tool)))
    }

    /// A reply with no leak closes the incidents that its real calls make good, and all of them if it ends the turn.
    fn pass_as_healthy(&mut self) -> Action {
        let text = self.reply.text();
        let given_again =
            self.streak.incident.take_if(|asked| asked.evidence.calls == 0 && asked.is_given_again(&text));
        self.effects.closed.extend(given_again.map(|incident| (incident, End::Repeated)));
        self.note_real_calls(self.reply.real_calls.iter());
        if !self.reply.real_calls.is_empty() || !matches!(self.reply.stop, Stop::EndTurn | Stop::Sequence) {
            return Action::Pass;
        }
        let end = match &mut self.streak.incident {
            // The host asks again by itself after a reply of thinking alone.
            _ if text.trim().is_empty() && self.reply.has_thinking && self.abilities.holds_reply => {
                return Action::Pass;
            }
            Some(asked) if text.trim().is_empty() => {
                let is_failure = asked.evidence.calls > 0;
                return self.lose(messages::call_never_came(), messages::why_empty(), is_failure);
            }
            _ if has_fenced_leak(&text, self.reply) => End::FencedExample,
            asked => {
                if asked.as_mut().is_some_and(|it| it.awaited().is_empty()) {
                    End::Answered
                } else {
                    End::WentOn
                }
            }
        };
        self.effects.closed.extend(self.streak.end(end));
        Action::Pass
    }

    fn pass_as_example(&mut self, reason: Reason) -> Action {
        self.tell(messages::shown_whole(self.sentence(&reason)));
        self.open_incident(&reason);
        self.effects.closed.extend(self.streak.incident.take().map(|incident| (incident, End::Repeated)));
        self.pass_as_healthy()
    }

    fn observe(&mut self, reason: Reason, observing: Observing) -> Action {
        let why = if observing == Observing::ByMode { messages::why_observe() } else { messages::why_paused() };
        if observing == Observing::ByMode {
            self.tell(messages::turn_ends(self.sentence(&reason), &why));
        }
        self.open_incident(&reason);
        self.effects.closed.extend(self.streak.end(End::Observed(why)));
        Action::Pass
    }

    fn warn(&mut self, reason: Reason) -> Action {
        if self.open_incident(&reason).tries() == 0 {
            self.tell(messages::withheld(self.sentence(&reason)));
        }
        self.effects.advice = Some(self.advise(&reason, 0).text);
        self.effects.withholds = true;
        self.note_real_calls(self.reply.calls_before_cut());
        Action::Warn(reason)
    }
}

fn has_fenced_leak(text: &str, reply: &Reply) -> bool {
    fences::find(text).closed.into_iter().any(|fence| {
        let code = text[fence].split_once('\n').map_or("", |(_, code)| code.trim_end_matches(['`', '~']));
        !reply.detector.find(code.trim_start()).is_empty()
    })
}
