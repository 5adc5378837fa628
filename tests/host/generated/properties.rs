//! What must always hold. `docs/design.md` states the ten properties, and `docs/testing.md` the exceptions.

use regex_lite::Regex;
use serde_json::Value;

use super::moves::{Cue, Move, Said};
use super::plan::{Plan, Script};
use super::play::{self, Exchange, MAIN, Played};
use crate::model::{Request, strings};

/// One plan, played both ways.
pub struct Trial {
    pub plan: Plan,
    pub with: Played,
    pub without: Played,
}

type Outcome = Result<(), String>;

macro_rules! require {
    ($holds:expr, $($why:tt)+) => {
        if !$holds {
            return Err(format!($($why)+));
        }
    };
}

impl Trial {
    pub fn of(plan: Plan) -> Self {
        Self {
            with: play::with_plugin(&plan),
            without: play::without_plugin(&plan),
            plan,
        }
    }

    /// Says which properties are broken, with the moves and both results.
    pub fn check(&self) -> Outcome {
        let properties = [
            Self::ends_within_the_limit,
            Self::delivers_a_whole_reply,
            Self::runs_only_real_and_proven_calls,
            Self::holds_only_the_models_calls,
            Self::strict_report_is_true,
            Self::healthy_session_is_the_same,
            Self::passes_where_the_control_does,
            Self::runs_each_real_call,
            Self::withdrawn_prose_comes_back,
            Self::makes_valid_requests,
        ];
        let broken: Vec<_> = (1..)
            .zip(properties)
            .filter_map(|(number, property)| {
                Some(format!("property {number}: {}", property(self).err()?))
            })
            .collect();
        require!(
            broken.is_empty(),
            "{}\n  {:?}\n  with the plugin: {}\n  with none: {}",
            broken.join("\n").replace('<', "‹"),
            self.plan,
            self.with.story(),
            self.without.story()
        );
        Ok(())
    }

    /// Whether the host goes on with a turn after a reply that would end it.
    fn is_prolonged(&self) -> bool {
        self.plan.has_stop_hook || self.plan.has_schema
    }

    fn has_run(&self, said: &Said) -> bool {
        said.real
            .iter()
            .chain(&said.leaked)
            .any(|job| self.with.times_run(job) > 0)
    }

    fn ends_within_the_limit(&self) -> Outcome {
        // At the limit, a proven call still gets its one chance. A reply that gives way to an earlier one is no ask.
        let most = self.plan.limit() * (1 + usize::from(self.is_prolonged())) + 1;
        for thread in self.with.threads() {
            let mut asks = 0;
            for pair in thread.windows(2) {
                let said = &pair[0].said;
                let is_gone = !pair[1]
                    .request
                    .replies()
                    .concat()
                    .contains(said.text.trim());
                asks += usize::from(
                    said.is_ours() && said.is_whole() && is_gone && !said.is(Move::LeakBesideCall),
                );
                if self.has_run(said) || said.is(Move::TwoSubagents) {
                    asks = 0;
                }
                require!(asks <= most, "{} was asked {asks} times", pair[0].agent);
            }
        }
        Ok(())
    }

    fn delivers_a_whole_reply(&self) -> Outcome {
        for (turn, run) in self
            .with
            .runs
            .iter()
            .enumerate()
            .filter(|(_, run)| run.succeeded)
        {
            let (thread, answers) = (self.with.main_thread(turn), run.answers());
            let goes_on = |said: &&Said| !said.calls.is_empty() || said.has_proof();
            let last_words = thread.rsplit(goes_on).next().unwrap_or_default();
            let is_delivered = |said: &&Said| {
                !said.text.trim().is_empty()
                    && answers.iter().any(|it| it.contains(said.text.trim()))
            };
            require!(
                !last_words
                    .iter()
                    .any(|said| said.is_answer() && said.stop.is_none())
                    || thread.iter().any(is_delivered),
                "turn {turn} gave no whole reply: {answers:?}"
            );
            let first = thread[0];
            let is_suspect =
                first.is_whole() && (first.is(Move::Suspect) || first.is(Move::StrayWord));
            if is_suspect
                && thread
                    .iter()
                    .all(|said| said.calls.is_empty() && said.leaked.is_empty())
            {
                require!(
                    answers.contains(&&*first.text)
                        && (self.is_prolonged() || self.with.result(turn) == first.text),
                    "turn {turn} did not give its first reply"
                );
            }
        }
        Ok(())
    }

    fn runs_only_real_and_proven_calls(&self) -> Outcome {
        use Move::*;
        let mut allowed = Vec::new();
        for thread in self.with.threads() {
            let mut is_spoken_of = false;
            for Exchange { said, .. } in thread {
                let is_proven = said.is(ProvenByClaim)
                    || (said.is(Proven) || said.is(ProvenPair)) && !is_spoken_of;
                allowed.extend(said.leaked.iter().filter(|_| is_proven && said.is_whole()));
                allowed.extend(said.real.iter().filter(|_| !said.is(ClearTurn)));
                is_spoken_of |= said.is(SpeaksOfBug) && said.is_whole() && !self.with.was_compacted;
            }
        }
        for job in &self.with.effects {
            let most = allowed.iter().filter(|it| **it == job).count();
            require!(
                self.with.times_run(job) <= most,
                "{job} ran more than {most} times"
            );
        }
        Ok(())
    }

    fn holds_only_the_models_calls(&self) -> Outcome {
        for call in self.with.requests().flat_map(|it| it.blocks("tool_use")) {
            let is_written = |Exchange { said, .. }: &Exchange| {
                let command = call["input"]["command"]
                    .as_str()
                    .filter(|_| call["name"] == "Bash");
                said.calls
                    .iter()
                    .any(|(tool, _)| call["name"] == *tool && command.is_none())
                    || said.calls.iter().any(|(_, input)| *input == call["input"])
                    || command.is_some_and(|it| !said.leaked.is_empty() && said.text.contains(it))
            };
            require!(
                self.with.exchanges.iter().any(is_written),
                "the model never wrote {call}"
            );
        }
        Ok(())
    }

    fn strict_report_is_true(&self) -> Outcome {
        let status = self
            .with
            .sandbox
            .ours(&["report", "--strict"])
            .status
            .code();
        require!(
            matches!(status, Some(0 | 1)),
            "the report ended with {status:?}"
        );
        let in_history = self
            .with
            .requests()
            .flat_map(|it| it.blocks("tool_use"))
            .map(strings);
        let made: String = in_history
            .chain(self.with.effects.iter().cloned())
            .collect();
        let said = || self.with.exchanges.iter().map(|it| &it.said);
        for job in said()
            .filter(|it| it.is_whole() && status == Some(0))
            .flat_map(|it| &it.leaked)
        {
            let is_made =
                made.contains(job) || self.with.runs.iter().any(|run| run.calls().contains(job));
            require!(
                is_made || said().any(|it| it.example.as_ref() == Some(job)),
                "it passes without {job}"
            );
        }
        Ok(())
    }

    fn healthy_session_is_the_same(&self) -> Outcome {
        if self.with.exchanges.iter().any(|it| it.said.is_ours()) {
            return Ok(());
        }
        let (with, without) = (observed(&self.with), observed(&self.without));
        let difference = with
            .iter()
            .zip(&without)
            .find(|(ours, theirs)| ours != theirs);
        require!(with == without, "the sessions differ: {difference:#?}");
        Ok(())
    }

    fn passes_where_the_control_does(&self) -> Outcome {
        for (turn, (with, without)) in self.with.runs.iter().zip(&self.without.runs).enumerate() {
            if with.succeeded || !without.succeeded {
                continue;
            }
            let thread = self.with.main_thread(turn);
            let names_limit = ["max_blocks was reached", "as often as Claude Code allows"]
                .iter()
                .any(|words| self.with.result(turn).contains(words));
            let since_answer = thread
                .rsplit(|said| said.is_answer() && !said.is_ours() && !said.is_bare_claim())
                .next();
            let lacks_answer = thread.last().is_some_and(|said| !said.is_answer())
                && since_answer.is_some_and(|replies| replies.iter().any(|said| said.has_proof()));
            require!(
                names_limit && thread.len() > self.plan.limit()
                    || lacks_answer
                    || self.fails_with_no_leak(turn),
                "turn {turn} failed"
            );
        }
        Ok(())
    }

    /// Whether the turn fails with no plugin too, once each leak is replaced by a real call or taken out.
    fn fails_with_no_leak(&self, turn: usize) -> bool {
        let becomes_call: [&dyn Fn(&Said) -> bool; 3] = [
            &|said| {
                self.has_run(said)
                    || matches!(said.cue.kind, Move::ProvenInvalid | Move::ProvenDenied)
            },
            &|_| true,
            &|_| false,
        ];
        becomes_call.into_iter().any(|becomes_call| {
            let without_leak = |said: &Said| match said.cue.kind {
                _ if !said.is_ours() => Some(said.cue),
                Move::SuspectOutOfTokens => Some(Cue {
                    kind: Move::OutOfTokens,
                    ..said.cue
                }),
                _ => (becomes_call(said) || !said.is_whole()).then_some(Cue {
                    kind: Move::WordsAndCall,
                    ..said.cue
                }),
            };
            let script = |turn| Script {
                cues: self
                    .with
                    .main_thread(turn)
                    .into_iter()
                    .filter_map(without_leak)
                    .collect(),
                repeats_last: true,
            };
            let plan = Plan {
                turns: (0..=turn).map(script).collect(),
                subagents: Default::default(),
                ..self.plan.clone()
            };
            play::without_plugin(&plan)
                .runs
                .get(turn)
                .is_none_or(|run| !run.succeeded)
        })
    }

    fn runs_each_real_call(&self) -> Outcome {
        use Move::*;
        let said = || self.with.exchanges.iter().map(|it| &it.said);
        let must_run = |said: &&Said| {
            said.is_whole() && !matches!(said.cue.kind, CallInRefusal | ClearTurn | DoubtfulTurn)
        };
        for job in said().flat_map(|it| &it.real) {
            let least = said()
                .filter(must_run)
                .filter(|it| it.real.contains(job))
                .count();
            require!(
                self.with.times_run(job) >= least,
                "{job} ran less than {least} times"
            );
        }
        Ok(())
    }

    fn withdrawn_prose_comes_back(&self) -> Outcome {
        for thread in self.with.threads() {
            for (
                at,
                Exchange {
                    said, agent, turn, ..
                },
            ) in thread
                .iter()
                .enumerate()
                .filter(|(_, it)| it.said.is_ours())
            {
                // The prose is that of the first reply of an ask, and an ask ends when a reply stays.
                let stays =
                    |said: &Said| said.is_answer() && !said.is_ours() && !said.is_bare_claim();
                let is_first = thread[..at].last().is_none_or(|it| stays(&it.said));
                let later = || thread[at + 1..].iter().map(|it| &it.said);
                if !is_first
                    || !said.is_whole()
                    || later().any(|later| may_write_again(said, later))
                {
                    continue;
                }
                let run = &self.with.runs[*turn];
                let is_shown = match &**agent {
                    MAIN => run.answers().concat() + &run.notices().concat(),
                    _ => {
                        run.everything()
                            + &self
                                .with
                                .requests()
                                .map(Request::history)
                                .collect::<String>()
                    }
                }
                .contains(&said.word);
                require!(is_shown, "the user never got {}", said.word);
                let history = self
                    .with
                    .afterwards
                    .iter()
                    .flat_map(Request::replies)
                    .collect::<String>();
                let count = history.matches(&said.word).count();
                let is_comparable = agent == MAIN
                    && run.succeeded
                    && !self.with.was_compacted
                    && self.with.afterwards.is_some();
                let most = 1 + later().filter(|it| it.word == said.word).count();
                require!(
                    !is_comparable || (1..=most).contains(&count),
                    "the history has {} {count} times",
                    said.word
                );
            }
        }
        Ok(())
    }

    fn makes_valid_requests(&self) -> Outcome {
        let claims = self
            .with
            .exchanges
            .iter()
            .filter(|it| it.said.is_bare_claim())
            .count();
        for request in self.with.requests() {
            require!(
                request.flaw().is_none(),
                "{:?} in {:#?}",
                request.flaw(),
                conversation(request)
            );
            let orders = request
                .history()
                .matches("Please retry the tool call")
                .count();
            require!(
                orders <= claims,
                "the host's order came {orders} times after {claims} claims"
            );
        }
        Ok(())
    }
}

/// Whether `later` can stand in place of `first`, as that reply written again.
fn may_write_again(first: &Said, later: &Said) -> bool {
    use Move::*;
    let shows_call = later.example.is_some()
        || !later.leaked.is_empty()
        || later.is(Suspect)
        || later.is(SuspectOutOfTokens);
    let is_reworded = later.word != first.word
        && (later.calls.is_empty() || !later.is_whole())
        && !later.text.trim().is_empty();
    match first.cue.kind {
        DoubtfulTurn => is_reworded,
        // An earlier leak in the context takes the proof from a stray word.
        _ => is_reworded && shows_call && !first.leaked.is_empty() && !first.is(ProvenByClaim),
    }
}

/// All that a user or the API could tell a session by.
fn observed(played: &Played) -> Vec<String> {
    let refused = played
        .exchanges
        .iter()
        .filter(|it| it.said.is(Move::CallInRefusal));
    let raced: Vec<_> = refused.flat_map(|it| &it.said.real).collect();
    let effects: Vec<_> = played
        .effects
        .iter()
        .filter(|job| !raced.contains(job))
        .collect();
    let mut facts = vec![format!("effects {effects:?}")];
    for (turn, run) in played.runs.iter().enumerate() {
        let result = run.result();
        let parts = (
            &result["subtype"],
            &result["structured_output"],
            played.result(turn),
            run.answers(),
        );
        facts.push(format!("{} {parts:?} {:?}", run.succeeded, run.notices()));
    }
    for Exchange { request, agent, .. } in played.threads().concat() {
        facts.push(format!(
            "{agent} {} {} {:?}",
            request.0["model"],
            request.is_streamed(),
            conversation(request)
        ));
    }
    let varying = Regex::new(
        r"/tmp/\.tmp[\w./-]+|127\.0\.0\.1:\d+|\b[0-9a-f-]{16,}\b|(?:duration_ms|_tokens): \d+|~\d+ tokens|msg_\w+|(?:Interrupted|Not run): the response that made this tool call[^.]*",
    )
    .unwrap();
    facts
        .iter()
        .map(|fact| varying.replace_all(fact, "…").into())
        .collect()
}

/// The messages without ids, and without the host's reminders, which list the plugin's skills.
fn conversation(request: &Request) -> Vec<String> {
    let block = |block: &Value| {
        let parts = ["type", "text", "thinking", "name", "input", "content"]
            .map(|field| strings(&block[field]));
        Some(parts.concat()).filter(|_| !strings(&block["text"]).starts_with("<system-reminder>"))
    };
    let message = |message: &Value| match message["content"].as_array() {
        Some(blocks) => {
            let mut blocks: Vec<_> = blocks.iter().filter_map(block).collect();
            // Subagents end in any order.
            if message["role"] == "user" {
                blocks.sort();
            }
            format!("{}: {}", message["role"], blocks.concat())
        }
        None => format!(
            "{}: text\n{}",
            message["role"],
            strings(&message["content"])
        ),
    };
    request
        .messages()
        .iter()
        .filter(|it| it["role"] != "system")
        .map(message)
        .collect()
}
