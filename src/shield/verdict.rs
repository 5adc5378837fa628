//! Decides what becomes of a whole reply, and keeps the record of it. The Stop hook then stands aside.

use serde_json::json;

use super::attempt::{self, Attempt, Knowledge};
use super::protocol::{AgentMemory, Failure, Fallback, Filter, Repaired, SessionMemory, Verdict};
use super::reply::Planned;
use crate::basics::text;
use crate::detect::{Call, Detector, Finding, defuse, marker};
use crate::host::options::{Options, Repair};
use crate::host::payload;
use crate::host::transcript::entry;
use crate::messages::{self, model};
use crate::record::incident::{End, Incident};
use crate::record::recorder::Recorder;
use crate::repair::advice::{self, Lesson};
use crate::repair::gates::{Ending, Refusal};
use crate::repair::intent::Intent;
use crate::repair::ladder::{self, Situation, Step, Trouble};

/// After this many repairs and no real call, every call of the session is taken to leak.
const REPAIRS_BEFORE_SUGGESTING: usize = 3;
/// Stands in the marker if the text could not be kept.
const NO_ID: &str = "0";

pub struct Judge<'a> {
    pub options: &'a Options,
    pub lessons: &'a [Lesson],
    pub detector: &'a Detector,
    pub recorder: Recorder<'a>,
}

struct Case<'a> {
    judge: Judge<'a>,
    planned: Planned<'a>,
    agent: AgentMemory,
    session: SessionMemory,
    verdict: Verdict,
}

impl Judge<'_> {
    pub fn decide(self, filter: Filter) -> Verdict {
        let Filter { reply, tools, facts, agent_memory, session_memory } = filter;
        let planned = Planned::new(&reply, self.detector);
        let leak = planned.gravest().cloned();
        // Closed now and recorded below, since nothing may be recorded for a question that will be asked again.
        let mut agent = agent_memory;
        let mut of_last_turn = Vec::new();
        if agent.turn != reply.turn {
            of_last_turn = agent.streak.end(End::Lost(messages::why_new_prompt()));
            agent = AgentMemory { turn: reply.turn.clone(), ..AgentMemory::default() };
        }
        let tools = tools.filter(|_| self.options.repair != Repair::Never);
        let attempt = tools.as_ref().filter(|_| leak.is_some()).map(|tools| {
            let has_leaked_for_certain =
                reply.model.as_ref().is_some_and(|model| session_memory.certain_models.contains(model));
            let is_waived = self.options.repair == Repair::Always;
            attempt::repair(
                &planned,
                &Knowledge { tools, facts: facts.as_ref(), memory: &agent, is_waived, has_leaked_for_certain },
            )
        });
        if let Some(Attempt::Needs(calls)) = attempt {
            return Verdict { needs: Some(calls), ..Verdict::default() };
        }
        let mut case = Case { judge: self, planned, agent, session: session_memory, verdict: Verdict::default() };
        case.judge.recorder.record(of_last_turn);
        case.agent.told_tools.clear();
        case.agent.withheld_calls.clear();
        match (leak, attempt) {
            (None, _) => case.pass(),
            (Some(leak), Some(Attempt::Run(ending, intents))) => case.repair(&leak, ending, &intents),
            (Some(leak), Some(Attempt::Refused(refusal, calls))) => {
                let is_missing =
                    leak.tool.is_some_and(|tool| !tools.unwrap_or_default().iter().any(|known| known == tool));
                case.refuse(&leak, Some(refusal), is_missing, calls);
            }
            (Some(leak), _) => case.refuse(&leak, None, false, Vec::new()),
        }
        case.finish()
    }
}

impl Case<'_> {
    /// A reply with no leak closes what it makes good, and everything if it ends the turn.
    fn pass(&mut self) {
        self.note_real_calls();
        let (reply, text) = (self.planned.reply, self.planned.text());
        if self.goes_on_by_itself() || reply.stop_reason.as_deref() == Some("tool_use") {
            return;
        }
        if !text.trim().is_empty() {
            self.judge.recorder.record(self.agent.streak.end_on(&text, self.judge.detector));
        } else if let Some(incident) = self.agent.streak.incident.clone().filter(|_| !reply.has_thinking) {
            self.give_up(
                Trouble::Call.words(incident.tool.as_deref()),
                messages::why_empty(),
                incident.evidence.calls > 0,
            );
        }
    }

    fn note_real_calls(&mut self) {
        for call in self.planned.real_calls() {
            let closed = self.agent.streak.call(&call.name, false);
            let is_proof = |(incident, _): &(Incident, End)| {
                incident.blocks > 0
                    && incident.evidence.calls > 0
                    && incident.tool.is_some()
                    && incident.model == self.planned.reply.model
            };
            if closed.iter().any(is_proof) {
                self.session.trust(self.planned.reply.model.as_ref());
            }
            self.judge.recorder.record(closed);
        }
    }

    /// Whether the host makes another request with no Stop before it.
    fn goes_on_by_itself(&self) -> bool {
        let is_unfinished = matches!(self.planned.reply.stop_reason.as_deref(), Some("max_tokens" | "pause_turn"));
        // The host's own items tell it to go on with an unfinished reply, and a cut takes them along.
        is_unfinished && self.verdict.cut.is_none() || self.planned.real_calls().next().is_some()
    }

    fn repair(&mut self, leak: &Finding, ending: Ending, intents: &[Intent]) {
        let asked = self
            .agent
            .streak
            .incident
            .as_ref()
            .filter(|asked| ending.calls.iter().any(|call| asked.is_made_good_by(&call.name)));
        let signature =
            asked.filter(|_| marker::is_marker(leak)).map_or(leak.signature, |asked| &asked.signature).to_owned();
        if asked.is_none() {
            self.judge.recorder.record(vec![(self.planned.incident(leak), End::Repaired)]);
        }
        if ending.has_invented_result {
            self.withhold();
        }
        if intents.contains(&Intent::Certain) {
            self.session.trust(self.planned.reply.model.as_ref());
        }
        let mut tools: Vec<_> = ending.calls.iter().map(|call| &*call.name).collect();
        tools.dedup();
        self.judge.recorder.tell(messages::repaired(tools.join(", ")));
        for (call, &intent) in ending.calls.into_iter().zip(intents) {
            self.judge.recorder.record(self.agent.streak.call(&call.name, true));
            let approval_reason = (intent == Intent::ByApproval).then(messages::approve_repaired);
            self.verdict.run.push(Repaired { id: entry::repaired_id(&signature), call, approval_reason });
        }
        self.verdict.cut = Some(self.planned.cut(String::new()));
        self.verdict.stop_reason = Some("tool_use");
        self.session.repairs += 1;
        let leaks_every_call =
            self.session.repairs >= REPAIRS_BEFORE_SUGGESTING && !self.planned.reply.has_session_called;
        if leaks_every_call
            && self.session.has_asked_needlessly
            && !std::mem::replace(&mut self.session.has_suggested_always, true)
        {
            self.judge.recorder.tell(messages::suggest_always());
        }
    }

    /// Deals with a leak that does not run. `runnable` is what an echo of its marker would run.
    fn refuse(&mut self, leak: &Finding, refusal: Option<Refusal>, is_tool_missing: bool, runnable: Vec<Call>) {
        let trouble = match Trouble::of(leak) {
            Trouble::Call if refusal.is_some() && self.planned.is_echo() => Trouble::Echo,
            Trouble::Call if is_tool_missing => Trouble::MissingTool,
            // Without a marker, a name that is none of the agent's tools is data.
            Trouble::Markerless if is_tool_missing => return self.pass_as_healthy(),
            trouble => trouble,
        };
        let is_beside_call = self.planned.real_calls().next().is_some();
        if is_beside_call && !self.planned.is_cut() {
            return self.pass();
        }
        let incident = self.agent.streak.incident.get_or_insert_with(|| self.planned.incident(leak));
        if let Some(refusal) = refusal
            .or(is_beside_call.then_some(Refusal::NotAlone))
            .filter(|_| matches!(trouble, Trouble::Call | Trouble::MissingTool | Trouble::Markerless))
        {
            incident.refusal = Some(refusal.words());
        }
        let situation =
            Situation { blocks: incident.blocks, max_blocks: self.judge.options.max_blocks, ..Situation::default() };
        let is_certain =
            incident.evidence.calls > 0 || !trouble.is_suspect() || self.planned.reply.stop_reason.is_none();
        let step = match ladder::next_step(trouble, &situation) {
            Step::Block if self.judge.options.host_cap.is_some_and(|cap| situation.blocks >= cap) => {
                Step::GiveUp(messages::why_host_cap())
            }
            step => step,
        };
        match step {
            _ if is_beside_call => self.tell_beside_call(leak, trouble),
            Step::GiveUp(why) => {
                // A suspect that comes twice may be the answer, so it stays.
                if is_certain || trouble == Trouble::InventedTurn {
                    self.cut(leak, trouble);
                }
                self.give_up(trouble.words(leak.tool), why, is_certain);
            }
            _ => {
                self.session.has_asked_needlessly |= !runnable.is_empty();
                self.agent.withheld_calls = runnable;
                self.ask_again(leak, trouble, situation.blocks);
            }
        }
    }

    fn pass_as_healthy(&mut self) {
        self.pass();
        self.verdict.at_stop = Some(json!({}));
    }

    fn tell_beside_call(&mut self, leak: &Finding, trouble: Trouble) {
        let kept = self.cut(leak, trouble);
        self.judge.recorder.tell(messages::withheld(trouble.words(leak.tool), kept));
        self.note_real_calls();
        let is_awaited = self.agent.streak.is_open();
        self.verdict.note = match trouble {
            Trouble::InventedTurn => Some(model::invented_turn()),
            _ if self.judge.options.repair == Repair::Never => None,
            Trouble::MissingTool => leak.tool.map(model::tool_is_missing),
            // The real call may be that same call, which must not be made twice.
            _ => Some(model::call_beside_real_one(leak.tool.unwrap_or(model::ANY_TOOL), is_awaited)),
        };
    }

    fn ask_again(&mut self, leak: &Finding, trouble: Trouble, failed_blocks: usize) {
        let Judge { options, lessons, detector, .. } = self.judge;
        let mut advice = advice::advise(trouble, leak.tool, failed_blocks, lessons, detector);
        if self.planned.reply.stop_reason.as_deref() == Some("max_tokens") {
            advice.text += model::OUT_OF_TOKENS;
        }
        if let Some(incident) = &mut self.agent.streak.incident {
            incident.blocks += 1;
            incident.last_advice = Some(advice.name);
        }
        if matches!(trouble, Trouble::Call | Trouble::Echo) {
            let leaks = self.planned.blocks.iter().flat_map(|block| &block.leaks);
            self.agent.told_tools = leaks
                .flat_map(|leak| &leak.calls)
                .map(|call| call.name.clone())
                .chain(leak.tool.map(String::from))
                .collect();
        }
        let kept = self.cut(leak, trouble);
        let is_fallbacks_turn = ladder::is_fallbacks_turn(failed_blocks) && !self.planned.reply.is_fallback_refused;
        let fallback = options.fallback_model.clone().filter(|_| is_fallbacks_turn);
        let words = trouble.words(leak.tool);
        self.judge.recorder.tell(match &fallback {
            Some(model) => messages::asking_fallback(words, model, kept),
            None => messages::asking_again(words, kept),
        });
        if fallback.is_none() && failed_blocks + 1 == ladder::LONG_STREAK {
            self.judge.recorder.tell(messages::long_streak(ladder::LONG_STREAK, messages::next_step()));
        }
        self.verdict.next_model =
            fallback.map(|model| Fallback { refusal_notice: messages::fallback_refused(&model), model });
        if self.goes_on_by_itself() {
            self.verdict.note = Some(advice.text);
            return;
        }
        // A reply that claims a call and has none would be retried by the host, with no Stop.
        self.verdict.stop_reason = Some("end_turn");
        // The host shows a block as an error, and added context not at all.
        let is_as_in_0_1 = options.repair == Repair::Never;
        self.verdict.at_stop = Some(if is_as_in_0_1 {
            json!({"block": advice.text})
        } else {
            json!({"additionalContext": [advice.text]})
        });
    }

    /// Ends the turn, and as a failure if a call is known not to have run.
    fn give_up(&mut self, what_happened: String, why: String, is_failure: bool) {
        let sentence = messages::turn_ends(what_happened, &why);
        self.judge.recorder.record(self.agent.streak.end(End::Lost(why)));
        self.verdict.at_stop = Some(json!({}));
        self.verdict.stop_reason =
            if is_failure { Some("tool_use") } else { (!self.goes_on_by_itself()).then_some("end_turn") };
        self.verdict.failure =
            is_failure.then(|| Failure { text: model::turn_was_lost(), note_for_parent: model::subagent_was_lost() });
        self.judge.recorder.tell(if is_failure { format!("{sentence} {}", messages::next_step()) } else { sentence });
    }

    fn withhold(&mut self) -> Option<String> {
        self.judge.recorder.attempt(|store| store.withhold(&self.planned.text()))
    }

    /// Cuts the leak out, and gives the words that say where its text is.
    fn cut(&mut self, leak: &Finding, trouble: Trouble) -> String {
        if !self.planned.is_cut() {
            return String::new();
        }
        let id = self.withhold();
        // Text that cannot be kept stays in the reply, unless it would do harm there.
        if id.is_some() || self.planned.invented_turn.is_some() || trouble == Trouble::Flood {
            // A model imitates what stands in its own voice, so the marker is only for a reply that would be empty.
            let is_empty = self.planned.keeps_no_text() && self.planned.real_calls().next().is_none();
            let has_marker = is_empty || self.judge.options.repair == Repair::Never && trouble != Trouble::InventedTurn;
            let marker = if has_marker { marker::write(leak, id.as_deref().unwrap_or(NO_ID)) } else { String::new() };
            self.verdict.cut = Some(self.planned.cut(marker));
        }
        id.map_or(String::new(), messages::kept_as)
    }

    fn finish(mut self) -> Verdict {
        let reply = self.planned.reply;
        let session = payload::session_key(reply.session.as_deref().unwrap_or_default());
        // The copy on disk is for the end of the session, which records what is still open.
        let key = format!("{session}-{}-shield", text::fingerprint(reply.agent.as_deref().unwrap_or_default()));
        self.judge.recorder.attempt(|store| store.save_streak(&key, &self.agent.streak));
        Verdict {
            notices: self.judge.recorder.notices.iter().map(|notice| defuse(notice, self.judge.detector)).collect(),
            agent_memory: Some(self.agent).filter(|agent| agent.streak.is_open()),
            session_memory: self.session,
            ..self.verdict
        }
    }
}
