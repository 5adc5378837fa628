//! Keeps one agent's open incidents, and gives each its outcome by what is seen later.
//! No action depends on it, but it says which dropped calls the user is told of.

use serde::{Deserialize, Serialize};

use super::awaited::{self, ANY_TOOL, Awaited};
use super::facts::{Facts, Person};
use super::incident::{Closed, End, Incident};
use super::reason::Reason;
use super::reply::{RealCall, Reply, Stop};
use super::step::Action;
use super::tally;
use crate::detect::{Call, gravest, invented, markerless, swallowed};
use crate::markup::call::Input;
use crate::markup::line;
use crate::messages;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// The incident that the model is being asked about. Further leaks belong to it until a real call comes.
    pub incident: Option<Incident>,
    /// Incidents after which the model made only other calls. Theirs may still come in this turn.
    pub awaiting: Vec<Incident>,
    /// Incidents whose calls we have made real. They are closed once the host has taken those calls.
    pub repairing: Vec<Incident>,
}

/// A reply, and what an incident that starts with it would hold.
pub struct Posting<'a> {
    pub reply: &'a Reply<'a>,
    pub facts: &'a Facts<'a>,
    pub origin: &'a Incident,
}

/// What the host did with the calls that we made of the last reply.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Repairs {
    /// Some never reached the host, as after an interrupt.
    pub are_unseen: bool,
    /// How many it refused as invalid or denied.
    pub failed: usize,
    /// Auto mode had no verdict on one, so the model was asked to make it for real.
    pub lack_verdict: bool,
}

impl Ledger {
    pub fn is_open(&self) -> bool {
        self.incident.is_some() || !self.awaiting.is_empty() || !self.repairing.is_empty()
    }

    /// The tools whose next calls must be compared with what is awaited.
    pub fn awaited_tools(&self) -> Vec<String> {
        let incidents = self
            .incident
            .iter()
            .chain(&self.awaiting)
            .chain(&self.repairing);
        incidents
            .flat_map(|incident| &incident.awaited)
            .map(|call| call.tool.clone())
            .collect()
    }

    /// Takes note of what was done about a reply. `limit` is why the model could not be asked again.
    pub fn post(&mut self, action: &Action, posting: &Posting, limit: &str) -> Closed {
        let reply = posting.reply;
        match action {
            // The Stop hook records a reply that is released to it.
            Action::AskPerson | Action::Release => Vec::new(),
            Action::Pass => self.let_pass(posting),
            Action::Run(cleared) => {
                self.start_repair(cleared.calls(), posting);
                Vec::new()
            }
            Action::AskModel(reason, _) => {
                let incident = self.open(reason, posting);
                *(if reply.stop == Stop::HostGaveUp {
                    &mut incident.wakes
                } else {
                    &mut incident.blocks
                }) += 1;
                Vec::new()
            }
            Action::Warn(reason) => {
                self.open(reason, posting);
                reply
                    .calls_before_cut()
                    .flat_map(|call| self.real_call(call))
                    .collect()
            }
            Action::Show(reason) => [self.show(reason, posting), self.let_pass(posting)].concat(),
            Action::GiveBack { was_answered } => {
                let end = self.give_back(*was_answered, posting);
                self.end_turn(end)
            }
            Action::Lose(Reason::NoAnswer) => self.end_turn(Some(End::Lost(messages::why_empty()))),
            Action::Lose(reason) => {
                self.open(reason, posting);
                self.end_turn(Some(End::Lost(limit.into())))
            }
        }
    }

    /// Records a reply about which nothing can be done.
    pub fn observe(&mut self, reason: &Reason, posting: &Posting, end: End) -> Closed {
        self.open(reason, posting);
        self.end_turn(Some(end))
    }

    /// The open incident, or a new one, which now also awaits this reply's calls.
    fn open(&mut self, reason: &Reason, posting: &Posting) -> &mut Incident {
        let incident = self.incident.get_or_insert_with(|| new_incident(posting));
        // A suspect in the middle of a streak must not hide why the first call did not run.
        let is_about_new_call =
            !reason.is_about_reply() && !matches!(reason, Reason::Echo | Reason::Fenced);
        if incident.reason.is_none() || is_about_new_call {
            incident.set_reason(reason);
        }
        incident.await_reply(tally::awaited_calls(posting.reply, posting.facts));
        incident
    }

    /// Takes note of a reply that is not healthy and stays whole.
    fn show(&mut self, reason: &Reason, posting: &Posting) -> Closed {
        let Posting { reply, facts, .. } = posting;
        let was_asked_about = self
            .incident
            .as_ref()
            .map(|incident| incident.signature.clone());
        let is_newly_fenced = *reason == Reason::Fenced
            && was_asked_about
                .as_ref()
                .is_some_and(|it| it != markerless::FENCED);
        let incident = self.open(reason, posting);
        let is_example = facts.person == Person::SaidText || is_newly_fenced;
        if is_example {
            incident.awaited.retain(|call| call.tool != ANY_TOOL);
            reply
                .leaks()
                .for_each(|placed| tally::excuse(&mut incident.awaited, &placed));
        } else {
            incident.doubt(&tally::awaited_calls(reply, facts));
        }
        let may_have_lost_work =
            reply.has_obeying_calls() || tally::has_call_to_lacking_tool(reply, facts);
        let end = if facts.person == Person::SaidText {
            End::PersonSaidText
        } else if is_newly_fenced {
            End::Fenced
        } else if may_have_lost_work {
            End::Unsure
        } else {
            End::Repeated
        };
        // A stray word that nobody was asked about may yet be followed by its call.
        let stays_open = incident.awaits_named_call()
            || was_asked_about.is_none() && !incident.awaited.is_empty();
        if stays_open {
            Vec::new()
        } else {
            self.close(end)
        }
    }

    /// How the open incident ends, now that its first reply passes as text. With no end, its calls decide.
    fn give_back(
        &mut self,
        was_answered: bool,
        Posting { reply, facts, .. }: &Posting,
    ) -> Option<End> {
        let incident = self.incident.as_mut()?;
        let first_calls: Vec<_> = incident
            .awaited
            .iter()
            .filter(|call| call.reply == 0)
            .cloned()
            .collect();
        incident.doubt(&first_calls);
        // What a flood, an invented turn or a stray word stood for, only an answer could have told.
        let is_explained = was_answered || incident.awaited.is_empty() && incident.tool.is_some();
        let came_again = tally::has_call_to_lacking_tool(reply, facts);
        (!incident.awaits_named_call()).then_some(if is_explained && !came_again {
            End::Repeated
        } else {
            End::Unsure
        })
    }

    /// Takes note of a reply that goes on to the host: of its real calls, and of the end of the turn.
    fn let_pass(&mut self, Posting { reply, .. }: &Posting) -> Closed {
        if reply.calls_before_cut().next().is_some() {
            return reply
                .calls_before_cut()
                .flat_map(|call| self.real_call(call))
                .collect();
        }
        if reply.real_calls.is_empty() && !reply.ends_turn() {
            return Vec::new();
        }
        let end = self.incident.as_mut().and_then(|incident| {
            if !incident.awaited.is_empty() && reply.text().trim().is_empty() {
                return Some(End::Lost(messages::why_empty()));
            }
            let has_example = tally::excuse_fenced(&mut incident.awaited, reply);
            (has_example && !incident.awaits_named_call()).then_some(End::Fenced)
        });
        self.end_turn(end)
    }

    fn close(&mut self, end: End) -> Closed {
        Vec::from_iter(self.incident.take().map(|incident| (incident, end)))
    }

    pub fn real_call(&mut self, call: &RealCall) -> Closed {
        let close = |incident: Incident| {
            let is_meant_as_it_was = call.is_repeat
                && [swallowed::SIGNATURE, invented::SIGNATURE].contains(&&*incident.signature);
            let tool = line::identifier(&call.name).unwrap_or("tool");
            (
                incident,
                if is_meant_as_it_was {
                    End::Repeated
                } else {
                    End::RealCall(tool.into())
                },
            )
        };
        self.strike_off(&call.name, &call.input);
        self.awaiting
            .extract_if(.., |incident| incident.awaited.is_empty())
            .map(close)
            .collect()
    }

    /// Strikes a call off every incident that awaits it. Any call ends the asks about it.
    fn strike_off(&mut self, tool: &str, input: &Input) {
        self.awaiting.extend(self.incident.take());
        for incident in &mut self.awaiting {
            awaited::strike_off(&mut incident.awaited, tool, |call| {
                call.is_made_by(tool, input)
            });
        }
    }

    /// The incidents that awaited these calls now wait for the host to take them. If none did, one starts here.
    fn start_repair(&mut self, calls: &[Call], posting: &Posting) {
        for call in calls {
            self.strike_off(&call.name, &call.input);
        }
        self.repairing.extend(
            self.awaiting
                .extract_if(.., |incident| incident.awaited.is_empty()),
        );
        if self.repairing.is_empty() {
            self.repairing.push(new_incident(posting));
        }
        self.repairing[0].awaited = tally::awaited_calls(posting.reply, posting.facts);
    }

    /// Closes the repairs that the host has now seen.
    pub fn finish_repairs(&mut self, repairs: &Repairs) -> Closed {
        let mut failed = repairs.failed;
        let mut closed = Vec::new();
        for mut incident in std::mem::take(&mut self.repairing) {
            if repairs.lack_verdict && self.incident.is_none() {
                incident.blocks += 1;
                incident.set_reason(&Reason::NeedsVerdict);
                self.incident = Some(incident);
            } else if repairs.are_unseen {
                closed.push((incident, End::Interrupted));
            } else {
                closed.push((
                    incident,
                    End::Repaired {
                        failed: std::mem::take(&mut failed),
                    },
                ));
            }
        }
        closed
    }

    /// Opens an incident for a real call to `tool` that we refused for swallowed arguments.
    pub fn refused_call(&mut self, tool: &str, origin: Incident) {
        self.awaiting.push(Incident {
            signature: swallowed::SIGNATURE.into(),
            tool: Some(tool.into()),
            awaited: vec![Awaited::call_to(tool)],
            blocks: 1,
            reason: Some(messages::reason_swallowed()),
            ..origin
        });
    }

    /// Closes every incident, since the turn is over. `end`, if given, is that of the one that we were asking about.
    pub fn end_turn(&mut self, end: Option<End>) -> Closed {
        let asked_about = end.map(|end| self.close(end)).unwrap_or_default();
        let mut closed = self.finish_repairs(&Repairs::default());
        for incident in self.awaiting.drain(..).chain(self.incident.take()) {
            let end = incident.end_without_call();
            closed.push((incident, end));
        }
        [closed, asked_about].concat()
    }
}

fn new_incident(
    Posting {
        reply,
        origin,
        facts,
    }: &Posting,
) -> Incident {
    let findings = reply.findings();
    let signature = gravest(&findings).map_or(&*origin.signature, |finding| finding.signature);
    let tool = findings
        .iter()
        .find_map(|finding| finding.tool)
        .map(|tool| facts.tools.spelling(tool).into());
    Incident {
        signature: signature.into(),
        tool,
        ..(*origin).clone()
    }
}
