//! Plays a plan in the real host, and keeps all that a property may look at.

use std::fs;
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::moves::{Delivery, Move, SUBAGENT_NAME, Said, prompt};
use super::plan::Plan;
use crate::binary::write_program;
use crate::model::{Model, Request, strings};
use crate::reply::{Reply, text};
use crate::sandbox::{Sandbox, team_settings};
use crate::session::{Run, Session};

pub const MAIN: &str = "main";

/// One request, and the reply to it.
#[derive(Clone)]
pub struct Exchange {
    pub agent: String,
    pub turn: usize,
    pub request: Request,
    pub said: Said,
}

pub struct Played {
    pub sandbox: Sandbox,
    pub exchanges: Vec<Exchange>,
    /// One for each prompt that was sent.
    pub runs: Vec<Run>,
    /// The request of one more prompt, which shows the history. It is made only after a leak or a suspect.
    pub afterwards: Option<Request>,
    pub was_compacted: bool,
    /// The jobs that ran, each as often as it did.
    pub effects: Vec<String>,
}

#[derive(Default)]
struct Stage {
    turn: usize,
    exchanges: Vec<Exchange>,
    afterwards: Option<Request>,
    was_compacted: bool,
}

impl Stage {
    fn answer(&mut self, plan: &Plan, request: &Request) -> Reply {
        let opening = strings(&request.messages()[0]);
        let name = opening
            .split_once(SUBAGENT_NAME)
            .and_then(|(_, rest)| rest.split('.').next());
        if request.news().contains("create a detailed summary") {
            self.was_compacted = true;
            let name = name.map(|name| format!("{SUBAGENT_NAME}{name}."));
            return text(format!(
                "<summary>{} {}</summary>",
                name.unwrap_or_default(),
                prompt()
            ));
        }
        if request.history().contains("<summary>Stop hook feedback") {
            return text("That was our wake.");
        }
        let script = match (name, plan.turns.get(self.turn)) {
            (Some(name), _) => &plan.subagents[usize::from(name.ends_with('b'))],
            (None, Some(script)) => script,
            (None, None) => {
                self.afterwards.get_or_insert_with(|| request.clone());
                return text("You are welcome.");
            }
        };
        let (agent, turn) = (name.unwrap_or(MAIN).to_owned(), self.turn);
        let own = self
            .exchanges
            .iter()
            .filter(|it| it.agent == agent && it.turn == turn);
        let earlier: Vec<_> = own.map(|it| &it.said).collect();
        let mut cue = script.cue(earlier.len());
        if !request.is_streamed() {
            cue.delivery = Delivery::Streamed;
        }
        let mut said = Said::new(cue, &format!("{agent}t{turn}n{}", earlier.len()), &earlier);
        // Subagents are told apart by name, so the same two cannot start again.
        if said.is(Move::TwoSubagents) {
            said = Said::new(said.cue, &format!("t{turn}n{}", earlier.len()), &[]);
        }
        let reply = said.reply();
        self.exchanges.push(Exchange {
            agent,
            turn,
            request: request.clone(),
            said,
        });
        reply
    }

    fn has_ours(&self) -> bool {
        self.exchanges.iter().any(|it| it.said.is_ours())
    }
}

fn arguments(plan: &Plan) -> Vec<String> {
    let block_once = "grep -q '\"stop_hook_active\":true' || { echo Check it. >&2; exit 2; }";
    let hook =
        json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": block_once}]}]}});
    let schema = json!({"type": "object", "properties": {"answer": {"type": "string"}}});
    let flags = [
        ("--max-turns", plan.max_turns.map(|most| most.to_string())),
        ("--json-schema", plan.has_schema.then(|| schema.to_string())),
        (
            "--fallback-model",
            plan.has_hosts_fallback.then(|| "sonnet".into()),
        ),
        ("--settings", plan.has_stop_hook.then(|| hook.to_string())),
        ("--allowedTools", Some("Bash(./mark *)".into())),
    ];
    flags
        .into_iter()
        .filter_map(|(flag, value)| Some([flag.into(), value?]))
        .flatten()
        .collect()
}

pub fn with_plugin(plan: &Plan) -> Played {
    let mut sandbox = Sandbox::new(plan.host);
    if let Some(most) = plan.max_blocks {
        sandbox = sandbox.option("max_blocks", most);
    }
    if plan.has_our_fallback {
        sandbox = sandbox.option("fallback_model", "haiku");
    }
    play(plan, sandbox, true)
}

pub fn without_plugin(plan: &Plan) -> Played {
    play(plan, Sandbox::without_plugin(plan.host), false)
}

fn play(plan: &Plan, sandbox: Sandbox, wants_history: bool) -> Played {
    let sandbox = sandbox.managed(plan.is_managed.then(team_settings));
    for name in ["mark", "denied"] {
        write_program(
            &sandbox.work().join(name),
            "#!/bin/sh\necho \"$1\" >>effects\n",
        );
    }
    let stage = Arc::new(Mutex::new(Stage::default()));
    let model = Model::deciding({
        let (stage, plan) = (Arc::clone(&stage), plan.clone());
        move |request| stage.lock().unwrap().answer(&plan, request)
    });
    let host = |first: &[&str]| {
        let mut command = sandbox.headless(&model);
        command
            .env("CLAUDE_CODE_MAX_RETRIES", "2")
            .args(first)
            .args(arguments(plan));
        command
    };
    let mut session = (plan.turns.len() > 1)
        .then(|| Session::start(&mut host(&["--input-format", "stream-json"])));
    let mut runs = Vec::new();
    for turn in 0..=plan.turns.len() {
        stage.lock().unwrap().turn = turn;
        if turn == plan.turns.len() && !(wants_history && stage.lock().unwrap().has_ours()) {
            break;
        }
        runs.push(match &mut session {
            Some(session) => session.turn(&prompt()),
            None if turn == 0 => Run::new(&host(&[&prompt()]).output().unwrap()),
            None => Run::new(&host(&["Thank you.", "--continue"]).output().unwrap()),
        });
        // Our hook starts a turn of its own when the host gives up in an open session, and the control has none to match.
        let result = runs[turn].result()["result"].as_str().unwrap_or_default();
        if session.is_some() && result.ends_with("(retry also failed).") {
            break;
        }
    }
    runs.truncate(plan.turns.len());
    drop(session);
    let effects = fs::read_to_string(sandbox.work().join("effects")).unwrap_or_default();
    let mut effects: Vec<_> = effects.lines().map(String::from).collect();
    effects.sort();
    let Stage {
        exchanges,
        afterwards,
        was_compacted,
        ..
    } = std::mem::take(&mut *stage.lock().unwrap());
    Played {
        sandbox,
        exchanges,
        runs,
        afterwards,
        was_compacted,
        effects,
    }
}

impl Played {
    /// The exchanges of each agent in each turn.
    pub fn threads(&self) -> Vec<Vec<&Exchange>> {
        let mut sorted: Vec<_> = self.exchanges.iter().collect();
        sorted.sort_by_key(|it| (it.turn, &it.agent));
        sorted
            .chunk_by(|one, next| (one.turn, &one.agent) == (next.turn, &next.agent))
            .map(<[_]>::to_vec)
            .collect()
    }

    pub fn main_thread(&self, turn: usize) -> Vec<&Said> {
        let own = self
            .exchanges
            .iter()
            .filter(|it| it.agent == MAIN && it.turn == turn);
        own.map(|it| &it.said).collect()
    }

    pub fn requests(&self) -> impl Iterator<Item = &Request> {
        self.exchanges
            .iter()
            .map(|it| &it.request)
            .chain(&self.afterwards)
    }

    pub fn times_run(&self, job: &str) -> usize {
        self.effects.iter().filter(|it| *it == job).count()
    }

    /// The text of a turn's result.
    pub fn result(&self, turn: usize) -> &str {
        self.runs[turn].result()["result"]
            .as_str()
            .unwrap_or_default()
    }

    /// For the report of a failure.
    pub fn story(&self) -> String {
        let mut lines = vec![format!("ran {:?}", self.effects)];
        for thread in self.threads() {
            let (agent, turn) = (&thread[0].agent, thread[0].turn);
            lines.push(format!(
                "turn {turn}, {agent}: {:?}",
                Vec::from_iter(thread.iter().map(|it| it.said.cue))
            ));
        }
        for (turn, run) in self.runs.iter().enumerate() {
            let end = if run.succeeded { "passed" } else { "failed" };
            lines.push(format!(
                "turn {turn} {end} ({}): {:?}",
                run.result()["subtype"],
                self.result(turn)
            ));
            lines.extend(
                run.notices()
                    .iter()
                    .map(|notice| format!("  told: {notice}")),
            );
        }
        lines.join("\n    ").replace('<', "‹")
    }
}
