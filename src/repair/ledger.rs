//! Keeps one agent's open incidents, and gives each its outcome by what is seen later. It decides nothing.

use serde::{Deserialize, Serialize};

use super::awaited::{ANY_TOOL, Awaited};
use super::facts::{Facts, Person};
use super::incident::{Closed, End, Incident};
use super::reason::Reason;
use super::reply::{PlacedLeak, RealCall, Reply, Stop};
use super::step::Action;
use crate::detect::{Call, fences, flood, gravest, markerless, stray, swallowed};
use crate::markup::call::Input;
use crate::markup::line;
use crate::messages::{self, model::GO_ON_TOOL};

/// A reply with more calls than this awaits only the first, which keeps the work on each later call small.
const MOST_AWAITED: usize = 64;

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
        let incidents = self.incident.iter().chain(&self.awaiting).chain(&self.repairing);
        incidents.flat_map(|incident| &incident.awaited).map(|call| call.tool.clone()).collect()
    }

    /// Takes note of what was done about a reply. `limit` is why the model could not be asked again.
    pub fn post(&mut self, action: &Action, posting: &Posting, limit: &str) -> Closed {
        let reply = posting.reply;
        match action {
            Action::AskPerson => Vec::new(),
            Action::Pass => self.let_pass(posting, true),
            Action::Run(cleared) => {
                self.start_repair(cleared.calls(), posting);
                Vec::new()
            }
            Action::AskModel(reason, _) => {
                let incident = self.open(reason, posting);
                *(if reply.stop == Stop::HostGaveUp { &mut incident.wakes } else { &mut incident.blocks }) += 1;
                Vec::new()
            }
            Action::Warn(reason) => {
                self.open(reason, posting);
                reply.calls_before_cut().flat_map(|call| self.real_call(call)).collect()
            }
            Action::Show(reason) => [self.show(reason, posting), self.let_pass(posting, true)].concat(),
            Action::ShowWithoutCalls => {
                [self.show(&Reason::InventedTurn, posting), self.let_pass(posting, false)].concat()
            }
            Action::Lose(reason) => {
                self.open(reason, posting);
                self.end_turn(Some(End::Lost(limit.into())))
            }
        }
    }

    /// Records a reply that is left alone because nothing may be changed.
    pub fn observe(&mut self, reason: &Reason, posting: &Posting, why: &str) -> Closed {
        self.open(reason, posting);
        self.end_turn(Some(End::Observed(why.into())))
    }

    /// The open incident, or a new one, which now also awaits this reply's calls.
    fn open(&mut self, reason: &Reason, posting: &Posting) -> &mut Incident {
        let incident = self.incident.get_or_insert_with(|| new_incident(posting));
        let calls = awaited_calls(posting);
        // A suspect in the middle of a streak must not hide why the first call did not run.
        let is_about_new_call = !reason.is_about_reply() && !matches!(reason, Reason::Echo | Reason::Fenced);
        if incident.reason.is_none() || is_about_new_call {
            incident.reason = Some(reason.words());
        }
        for call in calls {
            let is_known = |known: &Awaited| known.tool == call.tool && known.first_value == call.first_value;
            if incident.awaited.len() < MOST_AWAITED && !incident.awaited.iter().any(is_known) {
                incident.awaited.push(call);
            }
        }
        incident
    }

    /// Takes note of a reply that is not healthy and stays whole.
    fn show(&mut self, reason: &Reason, posting: &Posting) -> Closed {
        let was_asked_about = self.incident.as_ref().map(|incident| incident.signature.clone());
        let is_newly_fenced =
            *reason == Reason::Fenced && was_asked_about.as_ref().is_some_and(|it| it != markerless::FENCED);
        let shown: Vec<_> = posting.reply.leaks().flat_map(|placed| agents_calls(&placed, posting.facts)).collect();
        let incident = self.open(reason, posting);
        incident
            .awaited
            .retain(|call| !shown.iter().any(|it| it.tool == call.tool && it.first_value == call.first_value));
        incident.awaited.extend(shown.into_iter().take(MOST_AWAITED).map(|call| Awaited { is_doubtful: true, ..call }));
        let awaits_named_call = incident.awaited.iter().any(|call| call.tool != ANY_TOOL);
        if posting.facts.person == Person::SaidText {
            self.close(End::PersonSaidText)
        } else if is_newly_fenced {
            self.close(End::Fenced)
        } else if was_asked_about.is_some() && !awaits_named_call {
            self.close(End::Repeated)
        } else {
            Vec::new()
        }
    }

    /// Takes note of a reply that goes on to the host: of its real calls if they `stay`, and of the end of the turn.
    fn let_pass(&mut self, Posting { reply, .. }: &Posting, calls_stay: bool) -> Closed {
        if calls_stay && !reply.real_calls.is_empty() {
            return reply.real_calls.iter().flat_map(|call| self.real_call(call)).collect();
        }
        if reply.real_calls.is_empty() && !reply.ends_turn() {
            return Vec::new();
        }
        let awaits_call = self.incident.as_ref().is_some_and(|incident| !incident.awaited.is_empty());
        let end = if awaits_call && reply.text().trim().is_empty() {
            Some(End::Lost(messages::why_empty()))
        } else {
            (self.incident.is_some() && has_fenced_leak(reply)).then_some(End::Fenced)
        };
        self.end_turn(end)
    }

    fn close(&mut self, end: End) -> Closed {
        Vec::from_iter(self.incident.take().map(|incident| (incident, end)))
    }

    pub fn real_call(&mut self, call: &RealCall) -> Closed {
        if call.name == GO_ON_TOOL {
            return Vec::new();
        }
        let close = |incident: Incident| {
            let is_meant_as_it_was = call.is_repeat && incident.signature == swallowed::SIGNATURE;
            let tool = line::identifier(&call.name).unwrap_or("tool");
            (incident, if is_meant_as_it_was { End::Repeated } else { End::RealCall(tool.into()) })
        };
        self.strike_off(&call.name, &call.input);
        self.awaiting.extract_if(.., |incident| incident.awaited.is_empty()).map(close).collect()
    }

    /// Strikes a call off every incident that awaits it. Any call ends the streak of questions.
    fn strike_off(&mut self, tool: &str, input: &Input) {
        self.awaiting.extend(self.incident.take());
        for incident in &mut self.awaiting {
            let count = incident.awaited.len();
            incident.awaited.retain(|call| !call.is_made_by(tool, input));
            if incident.awaited.len() == count {
                incident.awaited.iter_mut().filter(|call| call.is_for(tool)).for_each(|call| call.is_doubtful = true);
            }
        }
    }

    /// The incidents that awaited these calls now wait for the host to take them. If none did, one starts here.
    fn start_repair(&mut self, calls: &[Call], posting: &Posting) {
        for call in calls {
            self.strike_off(&call.name, &call.input);
        }
        self.repairing.extend(self.awaiting.extract_if(.., |incident| incident.awaited.is_empty()));
        if self.repairing.is_empty() {
            self.repairing.push(new_incident(posting));
        }
        self.repairing[0].awaited = awaited_calls(posting);
    }

    /// Closes the repairs that the host has now seen.
    pub fn finish_repairs(&mut self, repairs: &Repairs) -> Closed {
        let mut failed = repairs.failed;
        let mut closed = Vec::new();
        for mut incident in std::mem::take(&mut self.repairing) {
            if repairs.lack_verdict && self.incident.is_none() {
                incident.blocks += 1;
                incident.reason = Some(Reason::NeedsVerdict.words());
                self.incident = Some(incident);
            } else if repairs.are_unseen {
                closed.push((incident, End::Lost(messages::why_turn_ended())));
            } else {
                closed.push((incident, End::Repaired { failed: std::mem::take(&mut failed) }));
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

fn new_incident(Posting { reply, origin, facts }: &Posting) -> Incident {
    let findings = reply.findings();
    let signature = gravest(&findings).map_or(&*origin.signature, |finding| finding.signature);
    let tool = findings.iter().find_map(|finding| finding.tool).map(|tool| facts.tools.spelling(tool).into());
    Incident { signature: signature.into(), tool, ..(*origin).clone() }
}

/// The calls that must be made for this reply's leaks to have lost no work.
fn awaited_calls(Posting { reply, facts, .. }: &Posting) -> Vec<Awaited> {
    // A stray word, alone or in a flood, stands for a call that it does not name. So does markup that has lost its head.
    let stands_for_call = |placed: PlacedLeak| match placed.leak.finding.signature {
        flood::SIGNATURE => stray::leads(placed.written()),
        _ => placed.leak.finding.tool.is_none(),
    };
    let names_tool = reply.own_leaks().any(|placed| placed.leak.finding.tool.is_some());
    let has_unnamed_call = !names_tool && (reply.stop == Stop::HostGaveUp || reply.own_leaks().any(stands_for_call));
    if has_unnamed_call && !facts.tools.is_empty() {
        return vec![Awaited::call_to(ANY_TOOL)];
    }
    reply.own_leaks().flat_map(|placed| agents_calls(&placed, facts)).collect()
}

/// The calls of a leak to tools that the agent has. Any other could have done no work.
fn agents_calls(placed: &PlacedLeak, facts: &Facts) -> Vec<Awaited> {
    Awaited::all_in(placed).into_iter().filter(|call| facts.tools.may_have(&call.tool)).collect()
}

fn has_fenced_leak(reply: &Reply) -> bool {
    let text = reply.text();
    fences::find(&text).closed.into_iter().any(|fence| {
        let code = text[fence].split_once('\n').map_or("", |(_, code)| code.trim_end_matches(['`', '~']));
        !reply.detector.find(code.trim_start()).is_empty()
    })
}
