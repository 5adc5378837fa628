//! What was seen of one streak, and the note that says so. It holds no text of the reply.

use serde::{Deserialize, Serialize};

use crate::basics::clock::Time;
use crate::basics::text::{self, counted};
use crate::detect::{Finding, Strength};
use crate::record::notes::Note;

/// A call of this many characters has long arguments.
const LONG_CALL: usize = 1000;

#[derive(Default, Serialize, Deserialize)]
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
}

#[derive(Default, Serialize, Deserialize)]
pub struct Evidence {
    prose_before: bool,
    longest_call: usize,
    calls: usize,
    pub garbled_result: bool,
    pub earlier_leaks: usize,
}

pub enum Outcome {
    RealCall(String),
    CleanReply,
    BesideRealCall,
    /// Why nothing more was seen.
    NotRecovered(&'static str),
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
    fn causes(&self) -> Vec<(String, &'static str)> {
        let Self { prose_before, longest_call, calls, garbled_result, earlier_leaks } = *self;
        let earlier = format!("{} in recent history", counted(earlier_leaks, "earlier leak"));
        let causes = [
            (earlier_leaks > 0, earlier, "Resume from a cleaned copy of the session, or /clear."),
            (garbled_result, "a garbled tool result just before".into(), "Have that tool write UTF-8."),
            (longest_call >= LONG_CALL, format!("long arguments ({longest_call} characters)"), "Split long arguments."),
            (calls > 1, format!("several calls ({calls}) in one message"), "Make one call per message."),
            (prose_before, "prose before the call".into(), "Make the call first, and explain afterwards."),
        ];
        causes.into_iter().filter(|(is_seen, ..)| *is_seen).map(|(_, cause, prevention)| (cause, prevention)).collect()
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

    pub fn note(&self, outcome: &Outcome) -> Note {
        let (causes, preventions): (Vec<_>, Vec<_>) = self.evidence.causes().into_iter().unzip();
        let or_else = |text: String, otherwise: &str| if text.is_empty() { otherwise.into() } else { text };
        let verdict = match outcome {
            Outcome::RealCall(_) | Outcome::CleanReply => "recovered",
            Outcome::BesideRealCall => "withheld beside a real call",
            Outcome::NotRecovered(_) => "not recovered",
        };
        Note {
            id: self.id.clone(),
            time: self.started,
            title: format!("{} call did not run, {verdict}", self.tool.as_deref().unwrap_or("A tool")),
            symptom: self.symptom(),
            cause: or_else(causes.join("; "), "nothing visible in the reply or just before it"),
            fix: self.fix(outcome),
            prevention: or_else(preventions.join(" "), "Nothing specific. If it recurs, try another model."),
        }
    }

    fn symptom(&self) -> String {
        let [tool, model, session] =
            [&self.tool, &self.model, &self.session].map(|it| it.as_deref().unwrap_or("unknown"));
        let agent = self.subagent.as_ref().map_or("main".into(), |kind| format!("subagent ({kind})"));
        format!("signature {}, tool {tool}, model {model}, agent {agent}, session {session}", self.signature)
    }

    fn fix(&self, outcome: &Outcome) -> String {
        let tries = match (self.blocks, self.wakes) {
            (blocks, 0) => counted(blocks, "block"),
            (0, wakes) => counted(wakes, "wake"),
            (blocks, wakes) => format!("{} and {}", counted(blocks, "block"), counted(wakes, "wake")),
        };
        let advice = self.last_advice.as_ref().map_or(String::new(), |advice| format!(" Last advice: {advice}."));
        match outcome {
            Outcome::RealCall(tool) => format!("A real {tool} call followed after {tries}.{advice}"),
            Outcome::CleanReply => format!("A clean reply followed after {tries}; no real call was seen.{advice}"),
            Outcome::BesideRealCall => {
                "The turn went on with the real call; the leaked one was not asked for again.".into()
            }
            Outcome::NotRecovered(why) => format!("Nothing, after {tries}: {why}.{advice}"),
        }
    }
}
