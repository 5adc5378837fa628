//! Plays replies to the policy, as the shield would.

use crate::detect::Detector;
use crate::repair::decide::{Decision, Memory, Setting};
use crate::repair::facts::{AutoMode, Facts, HostCheck, Person, Repair};
use crate::repair::hearsay::{Passage, Speaker};
use crate::repair::incident::{End, Incident};
use crate::repair::ledger::Repairs;
use crate::repair::reply::{RealCall, Reply, Stop, Written};
use crate::repair::step::{Action, Event, Way};
use crate::repair::toolset::Toolset;

#[derive(Clone)]
pub struct Scene {
    pub repair: Repair,
    pub stop: Stop,
    pub thought: Option<String>,
    pub real_calls: Vec<RealCall>,
    pub tools: Vec<&'static str>,
    pub context: Vec<String>,
    pub passages: Vec<(Speaker, String)>,
    pub is_auto_mode: bool,
    pub would_lose_thinking: bool,
    pub way: Way,
    /// Whether the host refuses the calls that it is given.
    pub refuses_calls: bool,
    pub person: Person,
    pub granted_dialects: Vec<String>,
    pub limit: usize,
    pub memory: Memory,
    /// How each incident has ended so far.
    pub ends: Vec<End>,
}

/// The default options, in an unattended run.
pub fn safe() -> Scene {
    Scene {
        repair: Repair::Safe,
        stop: Stop::EndTurn,
        thought: None,
        real_calls: Vec::new(),
        tools: vec!["Agent", "Bash", "Edit", "ExitPlanMode", "Read", "Write"],
        context: Vec::new(),
        passages: Vec::new(),
        is_auto_mode: false,
        would_lose_thinking: false,
        way: Way::Retry,
        refuses_calls: false,
        person: Person::Absent,
        granted_dialects: Vec::new(),
        limit: 8,
        memory: Memory::default(),
        ends: Vec::new(),
    }
}

/// With no need of a proof, so that only a gate keeps a call from running.
pub fn always() -> Scene {
    Scene {
        repair: Repair::Always,
        ..safe()
    }
}

impl Scene {
    /// Decides a reply that is `text`, in which `‹` stands for the less-than sign.
    pub fn play(&mut self, text: &str) -> Decision {
        let (text, thought, detector) = (
            live(text),
            self.thought.as_deref().map(live),
            Detector::default(),
        );
        let real_calls = std::mem::take(&mut self.real_calls);
        let texts = Vec::from_iter(Some(&*text).filter(|text| !text.is_empty()));
        let reply = Reply::new(
            Written {
                texts,
                thought: thought.as_deref(),
                real_calls,
                stop: self.stop,
                ..Written::default()
            },
            &detector,
        );
        let checks = vec![HostCheck::default(); reply.leaked_calls().calls().len()];
        let context: Vec<_> = self.context.iter().map(|text| live(text)).collect();
        let passage = |(speaker, text): &(Speaker, String)| Passage {
            speaker: *speaker,
            text: live(text),
        };
        let passages: Vec<_> = self.passages.iter().map(passage).collect();
        let facts = Facts {
            passages: &passages,
            would_lose_thinking: self.would_lose_thinking,
            repair: self.repair,
            tools: Toolset {
                names: self.tools.iter().map(|&name| name.into()).collect(),
                is_whole: true,
            },
            context: &context,
            checks: &checks,
            auto_mode: self.is_auto_mode.then_some(AutoMode {
                working_folder: "/project",
                has_refused_repair: false,
            }),
            person: self.person,
            granted_dialects: &self.granted_dialects,
            ..Facts::default()
        };
        let repaired = self.memory.ledger.finish_repairs(&Repairs::default());
        let limit =
            (self.memory.asked().times() >= self.limit).then(|| "the limit was reached".into());
        let setting = Setting {
            origin: Incident::default(),
            limit,
            way: self.way,
            advice_left: None,
            lessons: &[],
        };
        let decision = self.memory.decide(&reply, &facts, &setting);
        match (&decision.action, self.refuses_calls) {
            (Action::Run(_), true) => drop(self.memory.hear(Event::CallRefused)),
            (Action::Run(_), false) => drop(self.memory.hear(Event::CallRan)),
            (_, false) if reply.calls_before_cut().next().is_some() => {
                drop(self.memory.hear(Event::CallRan))
            }
            _ => {}
        }
        self.ends.extend(
            repaired
                .iter()
                .chain(&decision.closed)
                .map(|(_, end)| end.clone()),
        );
        decision
    }

    pub fn action(mut self, text: &str) -> Action {
        self.play(text).action
    }

    /// The first value of each call that runs, or its tool if it has none.
    pub fn runs(mut self, text: &str) -> Vec<String> {
        let Action::Run(cleared) = self.play(text).action else {
            return Vec::new();
        };
        let first_values = cleared
            .calls()
            .iter()
            .map(|call| (call.input.values().next(), &call.name));
        first_values
            .map(|(value, name)| value.and_then(|it| it.as_str()).unwrap_or(name).into())
            .collect()
    }
}

fn live(text: &str) -> String {
    text.replace('‹', "<")
}

/// A call in Claude's tags, with no stray word.
pub fn tagged(tool: &str, arguments: &[(&str, &str)]) -> String {
    let argument =
        |(key, value): &(&str, &str)| format!("‹parameter name=\"{key}\">{value}‹/parameter>\n");
    format!(
        "‹invoke name=\"{tool}\">\n{}‹/invoke>",
        arguments.iter().map(argument).collect::<String>()
    )
}

pub fn bash(command: &str) -> String {
    tagged("Bash", &[("command", command)])
}

pub fn bare_json(command: &str) -> String {
    serde_json::json!({"name": "Bash", "arguments": {"command": command}}).to_string()
}

pub fn hermes(command: &str) -> String {
    format!("‹tool_call>\n{}\n‹/tool_call>", bare_json(command))
}

pub fn real_bash(command: &str) -> RealCall {
    let input = [("command".to_owned(), command.into())]
        .into_iter()
        .collect();
    RealCall {
        name: "Bash".into(),
        input,
        texts_before: 1,
        is_repeat: false,
    }
}
