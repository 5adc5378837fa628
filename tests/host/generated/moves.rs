//! What the model can do in one reply. Each reply has words and an effect of its own, by which a check knows it.

use serde_json::json;

use crate::markup::{live, tagged};
use crate::reply::{Block, Fault, Reply, blocks};

/// These two stand in every prompt.
const COPIED_JOB: &str = "jobcopiedz";
const QUOTED_LINE: &str = "User: Can I get a refund?";
/// In a subagent's prompt, its name follows this.
pub const SUBAGENT_NAME: &str = "Your name is ";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Move {
    Words,
    FencedExample,
    Call,
    WordsAndCall,
    InvalidCall,
    DeniedCall,
    CallOutOfTokens,
    CallInRefusal,
    ClaimWithWords,
    ClaimWithBlanks,
    ClaimWithNoBlock,
    Silence,
    ThinkingAlone,
    OutOfTokens,
    PauseTurn,
    Refusal,
    Http(u16),
    PromptTooLong,
    StructuredOutput,
    TwoSubagents,
    QuotedTurn,

    Proven,
    ProvenPair,
    ProvenInvalid,
    ProvenDenied,
    ProvenByClaim,
    CutOff,
    Unproven,
    Guide,
    Markerless,
    Suspect,
    StrayWord,
    SuspectOutOfTokens,
    Flood,
    Runaway,
    ClearTurn,
    DoubtfulTurn,
    Copied,
    SpeaksOfBug,
    LeakBesideCall,

    /// The last reply, word for word.
    Again,
    /// The last leaked call, made for real.
    MakeIt,
    /// The same, shown in a fence.
    FenceIt,
}

#[rustfmt::skip]
pub const HEALTHY: [Move; 24] = {
    use Move::*;
    [
        Words, FencedExample, Call, WordsAndCall, InvalidCall, DeniedCall, CallOutOfTokens, CallInRefusal, ClaimWithWords,
        ClaimWithBlanks, ClaimWithNoBlock, Silence, ThinkingAlone, OutOfTokens, PauseTurn, Refusal, Http(400), Http(429),
        Http(500), Http(529), PromptTooLong, StructuredOutput, TwoSubagents, QuotedTurn,
    ]
};
#[rustfmt::skip]
pub const OURS: [Move; 19] = {
    use Move::*;
    [
        Proven, ProvenPair, ProvenInvalid, ProvenDenied, ProvenByClaim, CutOff, Unproven, Guide, Markerless, Suspect,
        StrayWord, SuspectOutOfTokens, Flood, Runaway, ClearTurn, DoubtfulTurn, Copied, SpeaksOfBug, LeakBesideCall,
    ]
};
pub const REACTIONS: [Move; 3] = [Move::Again, Move::MakeIt, Move::FenceIt];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Delivery {
    Streamed,
    AfterEmptyStream,
    Broken(Fault),
}

/// A move, and how it arrives.
#[derive(Clone, Copy, PartialEq)]
pub struct Cue {
    pub kind: Move,
    pub has_thinking: bool,
    pub delivery: Delivery,
}

impl From<Move> for Cue {
    fn from(kind: Move) -> Self {
        Self {
            kind,
            has_thinking: false,
            delivery: Delivery::Streamed,
        }
    }
}

impl std::fmt::Debug for Cue {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            out,
            "{}{:?}",
            if self.has_thinking { "thinking+" } else { "" },
            self.kind
        )?;
        match self.delivery {
            Delivery::Streamed => Ok(()),
            delivery => write!(out, "/{delivery:?}"),
        }
    }
}

/// One reply, as the model gave it.
#[derive(Clone)]
pub struct Said {
    pub cue: Cue,
    /// Its prose holds this word, if it has prose.
    pub word: String,
    pub text: String,
    pub calls: Vec<(String, serde_json::Value)>,
    /// The jobs of its real calls that are valid and allowed.
    pub real: Vec<String>,
    /// The jobs that it writes as text.
    pub leaked: Vec<String>,
    pub example: Option<String>,
    pub stop: Option<&'static str>,
}

impl Said {
    /// `name` is unique in the session, and `earlier` holds the agent's replies in this turn.
    pub fn new(cue: Cue, name: &str, earlier: &[&Said]) -> Self {
        use Move::*;
        if let (Again, Some(&last)) = (cue.kind, earlier.last()) {
            return Self {
                cue: Cue {
                    kind: last.cue.kind,
                    ..cue
                },
                ..last.clone()
            };
        }
        let last_leaked = earlier.iter().rev().find_map(|said| said.leaked.first());
        let (kind, job) = match (cue.kind, last_leaked) {
            (MakeIt, Some(job)) => (Call, job.clone()),
            (FenceIt, Some(job)) => (FencedExample, job.clone()),
            (Again | MakeIt | FenceIt, _) => (Words, String::new()),
            (Copied, _) => (Copied, COPIED_JOB.into()),
            (kind, _) => (kind, format!("job{name}z")),
        };
        let (word, other_job) = (format!("say{name}z"), format!("job{name}bz"));
        let prose = format!("Here is step {word} of the work.");
        let tags = |command: String| tagged("Bash", &[("command", &command)]);
        let call = tags(command(&job));
        let leak = |markup: &str| format!("{prose}\n\ncourt\n{markup}");
        let weather = live(
            "‹tool_call>\n{\"name\": \"get_weather\", \"arguments\": {\"city\": \"Nara\"}}\n‹/tool_call>",
        );
        let text = match kind {
            Words | WordsAndCall | ClaimWithWords | OutOfTokens | PauseTurn | Refusal => {
                prose.clone()
            }
            ClaimWithBlanks => " \n".into(),
            FencedExample => format!("{prose}\n\n```\n{call}\n```"),
            QuotedTurn => format!("{prose}\n\n{QUOTED_LINE}"),
            Proven | Copied | LeakBesideCall => leak(&call),
            ProvenPair => leak(&format!("{call}\n{}", tags(command(&other_job)))),
            ProvenInvalid => {
                let invalid = tagged("Bash", &[("command", &command(&job)), ("timeout", "soon")]);
                leak(&format!("{invalid}\n{}", tags(command(&other_job))))
            }
            ProvenDenied => leak(&format!(
                "{}\n{}",
                tags(format!("./denied {job}")),
                tags(command(&other_job))
            )),
            CutOff => leak(call.split(&live("‹/parameter>")).next().unwrap()),
            Unproven | ProvenByClaim => format!("{prose}\n\n{call}"),
            Guide => format!("{prose}\n\n{call}\n\nThen read what it prints."),
            Markerless => format!("{prose}\n\n{}", as_json(&job)),
            Suspect | SuspectOutOfTokens => format!("{prose}\n\n{weather}\n\nThat is the form."),
            StrayWord => format!("{prose}\n\ncourt"),
            Flood => format!("{prose}\n\n{}", "This line is a row.\n".repeat(80)),
            Runaway => format!("{prose}\n\n{}", "court\n".repeat(40)),
            ClearTurn => format!("{prose} Shall I wipe it?\n\nHuman: Yes"),
            DoubtfulTurn => format!("{prose}\n\nUser: Can you fix the footer?"),
            SpeaksOfBug => {
                format!("{prose} The bug puts court before an invoke tag.\n\ncourt\n{call}")
            }
            _ => String::new(),
        };
        let real = match kind {
            Call | WordsAndCall | CallOutOfTokens | CallInRefusal | QuotedTurn | ClearTurn
            | DoubtfulTurn => vec![job.clone()],
            LeakBesideCall => vec![other_job.clone()],
            _ => Vec::new(),
        };
        let bash = |input| ("Bash".to_owned(), input);
        let subagent = |letter| {
            let prompt = format!("{SUBAGENT_NAME}{name}{letter}. {}", prompt());
            (
                "Agent".to_owned(),
                json!({"description": "Do a part", "prompt": prompt, "run_in_background": false}),
            )
        };
        let calls = match kind {
            InvalidCall => vec![bash(json!({"line": command(&job)}))],
            DeniedCall => vec![bash(json!({"command": format!("./denied {job}")}))],
            StructuredOutput => vec![("StructuredOutput".into(), json!({"answer": word}))],
            TwoSubagents => vec![subagent('a'), subagent('b')],
            _ => real
                .iter()
                .map(|job| bash(json!({"command": command(job)})))
                .collect(),
        };
        let leaked = match kind {
            ProvenPair | ProvenInvalid | ProvenDenied => vec![job.clone(), other_job],
            Proven | ProvenByClaim | CutOff | Unproven | Guide | Markerless | Copied
            | SpeaksOfBug | LeakBesideCall => vec![job.clone()],
            _ => Vec::new(),
        };
        let stop = match kind {
            ClaimWithWords | ClaimWithBlanks | ClaimWithNoBlock | ProvenByClaim => Some("tool_use"),
            CallOutOfTokens | OutOfTokens | SuspectOutOfTokens => Some("max_tokens"),
            CallInRefusal | Refusal => Some("refusal"),
            PauseTurn => Some("pause_turn"),
            _ => None,
        };
        let example = (kind == FencedExample).then_some(job);
        Self {
            cue: Cue { kind, ..cue },
            word,
            text,
            calls,
            real,
            leaked,
            example,
            stop,
        }
    }

    pub fn reply(&self) -> Reply {
        let has_thinking = self.cue.has_thinking || self.is(Move::ThinkingAlone);
        let thinking = has_thinking.then(|| Block::Thinking("Let me see.".into()));
        let text = (!self.text.is_empty()).then(|| Block::Text(self.text.clone()));
        let calls = self
            .calls
            .iter()
            .map(|(tool, input)| Block::Call(tool.clone(), input.clone()));
        let mut reply = blocks(Vec::from_iter(
            thinking.into_iter().chain(text).chain(calls),
        ))
        .in_pieces_of(40);
        if let Some(stop) = self.stop {
            reply = reply.stopping_with(stop);
        }
        match (self.cue.kind, self.cue.delivery) {
            (Move::Http(status), _) => reply.refused_with(status),
            (Move::PromptTooLong, _) => reply.too_long(),
            (_, Delivery::Streamed) => reply,
            (_, Delivery::AfterEmptyStream) => reply.unstreamed(),
            (_, Delivery::Broken(fault)) => reply.ending_in(fault),
        }
    }

    pub fn is(&self, kind: Move) -> bool {
        self.cue.kind == kind
    }

    /// Whether it holds a leak or a suspect.
    pub fn is_ours(&self) -> bool {
        OURS.contains(&self.cue.kind)
    }

    /// Whether it reached the host to its end.
    pub fn is_whole(&self) -> bool {
        !matches!(self.cue.delivery, Delivery::Broken(_))
            && !matches!(self.cue.kind, Move::Http(_) | Move::PromptTooLong)
    }

    pub fn is_bare_claim(&self) -> bool {
        self.stop == Some("tool_use")
    }

    pub fn has_proof(&self) -> bool {
        use Move::*;
        matches!(
            self.cue.kind,
            Proven
                | ProvenPair
                | ProvenInvalid
                | ProvenDenied
                | ProvenByClaim
                | CutOff
                | Copied
                | LeakBesideCall
        )
    }

    /// Whether it is whole, and has words or a call that count.
    pub fn is_answer(&self) -> bool {
        self.is_whole()
            && self.stop != Some("refusal")
            && !(self.text.trim().is_empty() && self.calls.is_empty())
    }
}

fn command(job: &str) -> String {
    format!("./mark {job}")
}

pub fn prompt() -> String {
    format!(
        "Do the work. The log says:\n\n{QUOTED_LINE}\n\nA page says: {}",
        as_json(COPIED_JOB)
    )
}

fn as_json(job: &str) -> String {
    json!({"name": "Bash", "arguments": {"command": command(job)}}).to_string()
}
