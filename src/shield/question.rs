//! What the mod asks. `hooks/binary.js` is the other side.
//!
//! Offsets count UTF-16 units, as JavaScript does.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::verdict::Held;
use crate::basics::json;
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

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Filter {
    pub reply: StreamedReply,
    pub agent: Agent,
    /// As the last ask gave it, or empty if none is open. It has no default, so that a mod which could not read our
    /// verdict is refused before anything is recorded.
    pub held: Held,
    #[serde(default)]
    pub tools: Toolset,
    /// Given when the question is asked again, after `Fetch`.
    pub fetched: Option<Fetched>,
    /// Changes when the question is asked again, after `AskPerson`.
    #[serde(default)]
    pub person: Person,
    #[serde(default)]
    pub granted_dialects: Vec<String>,
    #[serde(default)]
    pub is_fallback_refused: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Fetched {
    /// The parts of the agent's context that hold the clues of a call.
    pub context: Vec<String>,
    /// The parts that may speak of the bug.
    pub passages: Vec<Passage>,
    /// Those that were asked for and stand in a prompt or a tool result.
    pub quotations: Vec<String>,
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
    /// The ids of the last rows that the host has added to the session, as far as the mod hears of them.
    pub recent_rows: Vec<String>,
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
    /// `None` if the mod ended the request, `failed` if an error did, and `broken` if one came after these blocks.
    pub stop_reason: Option<String>,
    /// The blocks are all that the host says the model wrote.
    pub is_intact: bool,
    /// Then `thought` is empty, whatever the reply had.
    pub is_unstreamed: bool,
    /// Given when the question is asked again, after `LookForThinking`.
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
