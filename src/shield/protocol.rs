//! What the mod asks, and the verdict that it gets. `hooks/binary.js` is the other side.
//!
//! Offsets count UTF-16 units, as JavaScript does.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::live_clean::LiveMessage;
use crate::detect::Call;
use crate::markup::call::Input;
use crate::repair::abilities::HostCheck;
use crate::repair::streak::{Aftermath, Streak};
use crate::repair::toolset::Toolset;

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "lowercase")]
pub enum ModQuestion {
    /// Is the shield on, and where must text be held back?
    Watch {
        #[serde(default)]
        session: String,
    },
    /// How much of a block can be shown?
    #[serde(rename_all = "camelCase")]
    Peek { block: StreamedText, is_whole: bool, memory: Option<Box<Streak>> },
    /// What becomes of a whole reply?
    Filter(Box<Filter>),
    /// Is this real call to be refused for swallowed arguments?
    Call { input: Input },
    /// The agent's turn is over: record what is still open.
    Settle { agent: Box<Agent> },
    /// What must go from the running session?
    Clean { messages: Vec<LiveMessage> },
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
    pub tools: Option<Toolset>,
    /// What the person last typed, if the mod has heard it.
    pub typed: Option<String>,
    /// Absent until the server has sent a real call, or the session's past has been searched for one.
    pub has_server_called: Option<bool>,
    /// Given when the question is asked again, after a verdict with `needs`.
    pub fetched: Option<Fetched>,
    pub is_fallback_refused: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fetched {
    /// The texts in the agent's context that hold the clues of a call.
    pub context: Vec<String>,
    /// The ids of all calls in that context.
    pub call_ids: Vec<String>,
    pub checks: Vec<HostCheck>,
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
    pub memory: Option<Streak>,
    pub aftermath: Aftermath,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StreamedReply {
    pub blocks: Vec<StreamedText>,
    pub calls: Vec<StreamedCall>,
    /// The last thinking block, if there is one.
    pub thought: Option<String>,
    /// `None` if the mod ended the request.
    pub stop_reason: Option<String>,
    /// The blocks are all that the host says the model wrote.
    pub is_intact: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StreamedCall {
    pub name: String,
    pub index: usize,
    #[serde(default)]
    pub is_repeat: bool,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    /// The calls about which the host must be asked first. Then only the next field, `notices` and `memory` count.
    pub needs: Option<Vec<Need>>,
    /// The verdict if no text in the context holds the clues of a call, which spares most repairs a second question.
    pub unless_copied: Option<Box<Verdict>>,
    pub cut: Option<Cut>,
    /// The calls to make.
    pub run: Vec<Repaired>,
    /// In place of the reply's own.
    pub stop_reason: Option<&'static str>,
    /// For the model's next request.
    pub note: Option<String>,
    /// What to answer at the Stop that follows, for which the command hook stands aside.
    pub at_stop: Value,
    pub next_model: Option<Fallback>,
    pub failure: Option<Failure>,
    pub notices: Vec<String>,
    /// `None` while no incident is open, and then a clean reply needs no question.
    pub memory: Option<Streak>,
    pub has_server_called: Option<bool>,
}

#[derive(Serialize)]
pub struct Need {
    #[serde(flatten)]
    pub call: Call,
    /// A text of the agent's context is wanted only if it holds all of these.
    pub clues: Vec<String>,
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

/// A call to make. The host converts text by the tool's schema, which we cannot see, so the last two fields tell the
/// mod what to check once it has.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Repaired {
    pub id: String,
    #[serde(flatten)]
    pub call: Call,
    /// Set if the call may run only once a person has been asked, with the words for that question.
    pub approval_reason: Option<String>,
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
    /// What the mod answers the host's retries with.
    pub text: String,
    pub note_for_parent: String,
    /// What the model last wrote, for the user to read.
    pub last_answer: Option<String>,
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
        self.text[..bytes].encode_utf16().count().max(self.shown)
    }
}
