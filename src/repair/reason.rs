//! Why a reply is not left as it is. The reason chooses the words for the model and the user, and goes into the note.

use crate::markup::defect::Defect;
use crate::messages;

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    /// The calls pass every gate, and nothing proves that they are meant.
    NoProof,
    /// The caller or the options allow no repair.
    CannotRun,
    /// In auto mode, only a real call gets the verdict that this one needs.
    NeedsVerdict,
    Quoted,
    /// The model put the whole call in a code fence.
    Fenced,
    Defect(Defect),
    /// The reply has a further call that cannot run, so none does.
    OtherCall,
    NoSuchTool {
        name: String,
        nearest: Vec<String>,
    },
    /// The tool is not on the list that we have, and that list may be incomplete.
    Unlisted,
    Copied,
    AsksForRights,
    BesideRealCall,
    /// The model wrote our marker, or the call with which we go on with a turn.
    Echo,
    HostGaveUp,
    /// Markup that may be part of the answer.
    Markup,
    StrayWord,
    Flood,
    InventedTurn,
}

impl Reason {
    /// Whether it is about the reply as a whole, and not about a call in it.
    pub fn is_about_reply(&self) -> bool {
        matches!(self, Self::Markup | Self::StrayWord | Self::Flood | Self::InventedTurn)
    }

    pub fn words(&self) -> String {
        match self {
            Self::NoProof => messages::reason_no_proof(),
            Self::CannotRun => messages::reason_cannot_run(),
            Self::NeedsVerdict => messages::reason_needs_verdict(),
            Self::Quoted | Self::Fenced => messages::reason_quoted(),
            Self::Defect(Defect::CutOff) => messages::reason_cut_off(),
            Self::Defect(Defect::OutOfTokens) => messages::reason_out_of_tokens(),
            Self::Defect(Defect::TextAfter) => messages::reason_text_after(),
            Self::Defect(Defect::InvalidJson) => messages::reason_invalid_json(),
            Self::Defect(Defect::Definition) => messages::reason_definition(),
            Self::Defect(Defect::LongNumber) => messages::reason_long_number(),
            Self::Defect(Defect::Unclear) => messages::reason_unclear(),
            Self::OtherCall => messages::reason_other_call(),
            Self::NoSuchTool { .. } => messages::reason_no_such_tool(),
            Self::Unlisted => messages::reason_unlisted(),
            Self::Copied => messages::reason_copied(),
            Self::AsksForRights => messages::reason_asks_for_rights(),
            Self::BesideRealCall => messages::reason_beside_real_call(),
            Self::Echo => messages::reason_echo(),
            Self::HostGaveUp => messages::reason_host_gave_up(),
            Self::Markup => messages::reason_markup(),
            Self::StrayWord => messages::reason_stray_word(),
            Self::Flood => messages::reason_flood(),
            Self::InventedTurn => messages::reason_invented_turn(),
        }
    }
}
