//! What was seen of one leak, and the note that says so. It holds no text of the reply.

use serde::{Deserialize, Serialize};

use super::entry::UNKNOWN;
use super::notes::Note;
use super::outcome::Outcome;
use crate::basics::clock::Time;
use crate::basics::text;
use crate::detect::{Finding, Strength, flood, invented};
use crate::messages;

/// A call of this many characters has long arguments.
const LONG_CALL: usize = 1000;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Incident {
    id: String,
    started: Time,
    pub session: Option<String>,
    /// The type of the subagent, if it was one.
    pub subagent: Option<String>,
    pub model: Option<String>,
    pub signature: String,
    pub tool: Option<String>,
    pub evidence: Evidence,
    pub blocks: usize,
    pub wakes: usize,
    pub last_advice: Option<String>,
    /// Why the shield did not run the call.
    pub refusal: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    prose_before: bool,
    longest_call: usize,
    /// How many findings were markup, and so more than a suspect.
    pub calls: usize,
    pub garbled_result: bool,
    pub earlier_leaks: usize,
}

/// What ended an incident.
#[derive(Clone)]
pub enum End {
    Repaired,
    RealCall(String),
    CleanReply,
    FencedExample,
    /// With the reason.
    Lost(String),
    Observed(String),
}

impl Evidence {
    pub fn in_reply(reply: &str, findings: &[Finding]) -> Self {
        let calls = || findings.iter().filter(|finding| finding.strength == Strength::Call);
        Self {
            prose_before: findings.first().is_some_and(|first| !reply[..first.range.start].trim().is_empty()),
            longest_call: calls().map(|call| reply[call.range.clone()].chars().count()).max().unwrap_or(0),
            calls: calls().count(),
            ..Self::default()
        }
    }

    /// Each thing seen, with what would prevent it; the most telling first.
    fn causes(&self) -> (Vec<String>, Vec<String>) {
        let Self { prose_before, longest_call, calls, garbled_result, earlier_leaks } = *self;
        let causes = [
            (earlier_leaks > 0, messages::cause_earlier_leaks(earlier_leaks), messages::prevent_earlier_leaks()),
            (garbled_result, messages::cause_garbled_result(), messages::prevent_garbled_result()),
            (longest_call >= LONG_CALL, messages::cause_long_call(longest_call), messages::prevent_long_call()),
            (calls > 1, messages::cause_several_calls(calls), messages::prevent_several_calls()),
            (prose_before && calls > 0, messages::cause_prose(), messages::prevent_prose()),
        ];
        causes.into_iter().filter(|(is_seen, ..)| *is_seen).map(|(_, cause, prevention)| (cause, prevention)).unzip()
    }
}

impl Incident {
    pub fn new(signature: &str, tool: Option<&str>, evidence: Evidence) -> Self {
        Self {
            id: text::random_id(),
            started: Time::now(),
            signature: signature.into(),
            tool: tool.map(String::from),
            evidence,
            ..Self::default()
        }
    }

    /// Whether a real call to `tool` is the call that leaked. Any is, if the leak named none.
    pub fn is_made_good_by(&self, tool: &str) -> bool {
        self.tool.as_ref().is_none_or(|leaked| leaked == tool)
    }

    pub fn note(&self, end: &End) -> Note {
        let (causes, preventions) = self.evidence.causes();
        let subject = match &*self.signature {
            invented::SIGNATURE => messages::subject_invented_turn(),
            flood::SIGNATURE => messages::subject_flood(),
            _ => self.tool.as_ref().map_or_else(messages::subject_unnamed, messages::subject_call),
        };
        let tries = match (self.blocks, self.wakes) {
            (blocks, 0) => messages::tries_blocks(blocks),
            (0, wakes) => messages::tries_wakes(wakes),
            (blocks, wakes) => messages::tries_both(blocks, wakes),
        };
        let (outcome, fix) = match end {
            End::Repaired => (Outcome::Repaired, messages::fix_repaired(tries)),
            End::RealCall(tool) => (Outcome::Retried, messages::fix_real_call(tool, tries)),
            End::CleanReply => (Outcome::Dropped, messages::fix_clean_reply(tries)),
            End::FencedExample => (Outcome::Example, messages::fix_example(tries)),
            End::Lost(why) => (Outcome::Lost, messages::fix_nothing(tries, why)),
            End::Observed(why) => (Outcome::Observed, messages::fix_nothing(tries, why)),
        };
        let title = match outcome {
            Outcome::Repaired => messages::title_repaired(self.tool.as_deref().unwrap_or(UNKNOWN)),
            Outcome::Retried => messages::title_recovered(subject),
            Outcome::Example => messages::title_example(subject),
            _ => messages::title_not_recovered(subject),
        };
        let remarks = [
            self.last_advice.as_ref().map(messages::fix_last_advice),
            self.refusal.as_ref().map(messages::fix_refusal),
        ];
        // A day's repairs of one kind share an entry, which keeps the file short where every call leaks.
        let is_routine = outcome == Outcome::Repaired && self.blocks == 0;
        Note {
            id: if is_routine { text::fingerprint(&(self.started.date() + &self.symptom())) } else { self.id.clone() },
            time: self.started,
            title,
            outcome: Some(outcome),
            symptom: self.symptom(),
            cause: if causes.is_empty() { messages::cause_none() } else { causes.join("; ") },
            fix: [fix].into_iter().chain(remarks.into_iter().flatten()).collect::<Vec<_>>().join(" "),
            prevention: if preventions.is_empty() { messages::prevent_none() } else { preventions.join(" ") },
        }
    }

    /// Programs read this line, so it is the same in every language, and no value holds its separator.
    fn symptom(&self) -> String {
        let agent = self.subagent.as_ref().map_or("main".into(), |kind| format!("subagent ({kind})"));
        let values =
            [Some(&self.signature), self.tool.as_ref(), self.model.as_ref(), Some(&agent), self.session.as_ref()];
        let [signature, tool, model, agent, session] =
            values.map(|value| value.map_or(UNKNOWN.into(), |it| it.replace(", ", ",")));
        format!("signature {signature}, tool {tool}, model {model}, agent {agent}, session {session}")
    }
}
