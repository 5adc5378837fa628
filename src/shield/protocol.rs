//! What the mod asks, and the verdict that it gets. `hooks/binary.js` is the other side.
//!
//! Offsets count UTF-16 units, as JavaScript does.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::basics::json;
use crate::detect::Call;
use crate::markup::call::Input;
use crate::repair::decide::Memory;
use crate::repair::facts::{HostCheck, Person};
use crate::repair::hearsay::Passage;
use crate::repair::ledger::Repairs;
use crate::repair::toolset::Toolset;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ModQuestion {
    /// Is the shield on, and where must text be held back?
    Watch {
        #[serde(default)]
        session: String,
    },
    /// How much of a block can be shown?
    #[serde(rename_all = "camelCase")]
    Peek {
        block: StreamedText,
        is_whole: bool,
        #[serde(default)]
        agent: Box<Agent>,
    },
    /// What becomes of a whole reply?
    Filter(Box<Filter>),
    /// Is this real call to be refused for swallowed arguments?
    Call {
        tool: String,
        input: Input,
        #[serde(default)]
        agent: Box<Agent>,
    },
    /// The agent's turn is over: record what is still open.
    Settle {
        agent: Box<Agent>,
        interruption: Option<Interruption>,
    },
}

#[derive(Deserialize)]
pub struct Interruption {
    /// The text of the reply that was arriving, if a leak in it was held back.
    pub held: Option<String>,
    #[serde(default)]
    pub tools: Toolset,
}

#[derive(Deserialize)]
pub struct StreamedText {
    pub text: String,
    /// How much has been passed on, and so cannot be taken back.
    pub shown: usize,
    #[serde(default)]
    pub index: usize,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Filter {
    pub reply: StreamedReply,
    pub agent: Agent,
    pub tools: Toolset,
    /// Given when the question is asked again, after a verdict with `needs`.
    pub fetched: Option<Fetched>,
    /// Changes when the question is asked again, after a verdict with a `dialog`.
    pub person: Person,
    pub granted_dialects: Vec<String>,
    pub is_fallback_refused: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Fetched {
    /// The parts of the agent's context that hold the clues of a call.
    pub context: Vec<String>,
    /// The parts that may speak of the bug.
    pub passages: Vec<Passage>,
    pub checks: Vec<HostCheck>,
    /// The first of the numbers that the mod has set aside for the ids of these calls.
    pub serial: u64,
    pub is_auto_mode: bool,
    pub working_folder: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Agent {
    pub session: Option<String>,
    /// Absent for the main agent, as is `subagent`, its type.
    pub id: Option<String>,
    pub subagent: Option<String>,
    pub model: Option<String>,
    /// The last verdict's. The mod keeps it for us, so a folder that cannot be written costs no rescue.
    pub memory: Option<Memory>,
    /// A call has run since the last verdict.
    pub has_call_run: bool,
    pub repairs: Repairs,
    /// The tools of the real calls that we have refused for swallowed arguments since the last verdict.
    pub swallowed: Vec<String>,
    /// How many more claims of a call the host would answer with a retry.
    pub retries_left: usize,
    /// The host lets the mod reword what it tells the model at a retry.
    pub can_advise: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StreamedReply {
    pub blocks: Vec<StreamedText>,
    pub calls: Vec<StreamedCall>,
    /// The thinking blocks, joined.
    pub thought: Option<String>,
    /// `None` if the mod ended the request, and `failed` if an error did.
    pub stop_reason: Option<String>,
    /// The blocks are all that the host says the model wrote.
    pub is_intact: bool,
    /// Then `thought` is empty, whatever the reply had.
    pub is_unstreamed: bool,
    /// Given when the question is asked again, after a verdict with `needs_thinking`.
    pub has_thinking: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StreamedCall {
    pub name: String,
    pub index: usize,
    /// Sent only for a tool that we await a call to, or that the text names.
    #[serde(default)]
    pub input: Input,
    #[serde(default)]
    pub is_repeat: bool,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    /// What the host must be asked first. Then nothing else in the verdict counts.
    pub needs: Option<Needs>,
    /// The same, for whether a reply that was not streamed had thinking.
    pub needs_thinking: bool,
    /// What the person must be asked first. Then nothing else in the verdict counts.
    pub dialog: Option<Dialog>,
    pub cut: Option<Cut>,
    /// The leaked calls to make.
    pub run: Vec<Repaired>,
    /// The reply is withdrawn and the model is asked again.
    pub asks: bool,
    /// In place of the host's words at its retry. If we do not ask, it follows the results of the reply's calls.
    pub advice: Option<String>,
    /// The first reply that was withdrawn takes this one's place.
    pub gives_back: bool,
    /// A withdrawn reply waits for the model's answer, so none of that may be shown before its verdict.
    pub is_ask_open: bool,
    /// Our Stop hook must leave the reply alone.
    pub is_judged: bool,
    /// In place of the reply's own.
    pub stop_reason: Option<&'static str>,
    /// The advice, where the host's words cannot be replaced.
    pub note: Option<String>,
    pub next_model: Option<Fallback>,
    pub failure: Option<Failure>,
    pub notices: Vec<String>,
    /// `None` while there is nothing to remember, and then a clean reply needs no question.
    pub memory: Option<Memory>,
    pub awaited_tools: Vec<String>,
}

#[derive(Serialize)]
pub struct Needs {
    /// For the host to check.
    pub calls: Vec<Call>,
    /// For copies of those calls, in all that the model did not write.
    pub copies: Vec<ContextSearch>,
    /// For talk of the bug, in the whole context.
    pub passages: Vec<ContextSearch>,
}

/// A part of the agent's context is wanted only if it holds all the `clues`, within `reach` of the first.
#[derive(Serialize)]
pub struct ContextSearch {
    pub clues: Vec<String>,
    pub reach: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Dialog {
    pub header: String,
    pub question: String,
    /// It is only text, run it, and run all such calls.
    pub choices: [String; 3],
    /// The line about words that the person types in place of a choice, with `%s` for them.
    pub if_typed: String,
    /// What the last choice grants.
    pub dialects: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Cut {
    /// How much of each block stays.
    pub keep: Vec<usize>,
    /// Ends the reply's text; may be empty.
    pub marker: String,
    /// Real calls from this block index on are dropped.
    pub drops_calls_from: Option<usize>,
}

/// A leaked call to make. The host converts text by the tool's schema, which we cannot see, so the last two fields tell
/// the mod what to check once it has.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Repaired {
    pub id: String,
    #[serde(flatten)]
    pub call: Call,
    /// A permission rule denies a call before it, so it must not run.
    pub follows_denied_call: bool,
    /// The refusal for when auto mode turns out to have no verdict on it.
    pub if_unjudged: String,
    /// Arguments that get these values back if they are still text.
    pub as_written: Input,
    /// Arguments that must still be text, each with the refusal for when it is not.
    pub text_only: Input,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Fallback {
    pub model: String,
    pub refusal_notice: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    /// In place of the host's words at the retries that are left.
    pub text: &'static str,
    pub note_for_parent: &'static str,
    /// Why the turn failed and what the model last wrote, for the user to read with the host's error.
    pub explanation: String,
}

impl ModQuestion {
    /// The field `ask` names the kind. Serde's own tagging would add a second set of deserializers to each binary.
    pub fn parse(question: &str) -> serde_json::Result<Self> {
        let mut fields: Map<String, Value> = json::object(question)?;
        let kind = fields.remove("ask").unwrap_or_default();
        let tagged = [(kind.as_str().unwrap_or_default().into(), fields.into())];
        serde_json::from_value(Map::from_iter(tagged).into())
    }
}

impl StreamedText {
    pub fn shown_bytes(&self) -> usize {
        let mut units = 0;
        let is_past = |c: char| {
            units += c.len_utf16();
            units > self.shown
        };
        self.text.find(is_past).unwrap_or(self.text.len())
    }

    /// A byte offset in the mod's units, and no less than what is shown.
    pub fn units(&self, bytes: usize) -> usize {
        self.units_before(bytes).max(self.shown)
    }

    pub fn units_before(&self, bytes: usize) -> usize {
        self.text[..bytes].encode_utf16().count()
    }
}
