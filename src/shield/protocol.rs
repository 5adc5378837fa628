//! What the mod asks, and the verdict that it gets. `hooks/binary.js` is the other side.
//!
//! Offsets count UTF-16 units, as JavaScript does.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::live_clean::Message;
use crate::detect::Call;
use crate::record::streak::Streak;
use crate::repair::intent::Permission;

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "lowercase")]
pub enum Question {
    /// Is the shield on, and where must text be held back?
    Watch {
        #[serde(default)]
        session: String,
    },
    /// How much of a block can be shown?
    #[serde(rename_all = "camelCase")]
    Peek { block: Block, is_whole: bool },
    /// What becomes of a whole reply?
    Filter(Box<Filter>),
    /// What must go from the running session?
    Clean { messages: Vec<Message> },
}

#[derive(Deserialize)]
pub struct Block {
    pub text: String,
    /// How much has been passed on, and so cannot be taken back.
    pub shown: usize,
    #[serde(default)]
    pub index: usize,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Filter {
    pub reply: Reply,
    /// The tools that this agent has.
    pub tools: Option<Vec<String>>,
    /// Given when the question is asked again, after a verdict with `needs`.
    pub facts: Option<Facts>,
    pub agent_memory: AgentMemory,
    pub session_memory: SessionMemory,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reply {
    pub blocks: Vec<Block>,
    pub calls: Vec<RealCall>,
    pub has_thinking: bool,
    /// `None` if the mod ended the request, or the stream broke.
    pub stop_reason: Option<String>,
    /// The blocks are all that the host says the model wrote.
    pub is_intact: bool,
    pub model: Option<String>,
    pub session: Option<String>,
    pub turn: String,
    pub agent: Option<String>,
    /// The subagent's type.
    pub subagent: Option<String>,
    pub permission_mode: String,
    /// Some model has made a real call in this session.
    pub has_session_called: bool,
    pub is_fallback_refused: bool,
}

#[derive(Deserialize)]
pub struct RealCall {
    pub name: String,
    pub index: usize,
}

#[derive(Deserialize)]
pub struct Facts {
    /// One for each call of `needs`.
    pub permissions: Vec<Permission>,
    /// Every prompt and tool result of the agent.
    pub context: Vec<String>,
}

/// What the mod keeps for us between replies, unread. So a folder that cannot be written costs no rescue.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentMemory {
    pub streak: Streak,
    pub turn: String,
    /// The tools whose calls the agent was just told had not run.
    pub told_tools: Vec<String>,
    /// The calls behind the last marker, if they passed every gate.
    pub withheld_calls: Vec<Call>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionMemory {
    /// The models that have leaked for certain.
    pub certain_models: Vec<String>,
    pub repairs: usize,
    /// `repair: always` would have spared a request.
    pub has_asked_needlessly: bool,
    pub has_suggested_always: bool,
}

impl SessionMemory {
    pub fn trust(&mut self, model: Option<&String>) {
        self.certain_models.extend(model.filter(|model| !self.certain_models.contains(model)).cloned());
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    /// Calls whose `facts` must be fetched first. Nothing else is set, and nothing has been recorded.
    pub needs: Option<Vec<Call>>,
    pub cut: Option<Cut>,
    /// The calls to make.
    pub run: Vec<Repaired>,
    /// In place of the reply's own.
    pub stop_reason: Option<&'static str>,
    /// For the model's next request, where no Stop comes first.
    pub note: Option<String>,
    /// What to answer at the Stop that follows. If it is set, the command hook stands aside.
    pub at_stop: Option<Value>,
    pub next_model: Option<Fallback>,
    pub failure: Option<Failure>,
    pub notices: Vec<String>,
    /// `None` while no incident is open, and then a clean reply needs no question.
    pub agent_memory: Option<AgentMemory>,
    pub session_memory: SessionMemory,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Cut {
    /// How much of each block stays.
    pub keep: Vec<usize>,
    /// Ends the last block; may be empty.
    pub marker: String,
    /// Real calls from this block index on are dropped.
    pub drops_calls_from: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Repaired {
    pub id: String,
    #[serde(flatten)]
    pub call: Call,
    /// Set if the call may run only once the user has been asked, with the words for that question.
    pub approval_reason: Option<String>,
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
    /// What the mod answers the host's retries with.
    pub text: String,
    pub note_for_parent: String,
}

impl Block {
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
        self.text[..bytes].encode_utf16().count().max(self.shown)
    }
}
