//! Why a reply is not left as it is. The reason chooses the words for the model and the user, and goes into the note.

use super::doubt::Doubt;
use crate::markup::defect::Defect;
use crate::messages;

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    /// The call passes the gates, and nothing shows that it is meant.
    NoSign,
    /// The caller or the options allow no repair.
    CannotRun,
    Doubt(Doubt),
    Defect(Defect),
    NoSuchTool {
        name: String,
        nearest: Vec<String>,
    },
    /// The tool is not on the list that we have, and that list may be incomplete.
    Unlisted,
    Copied,
    Immodest,
    AfterInventedTurn,
    BesideRealCall,
    /// The model wrote our marker in place of a call.
    Echo,
    HostGaveUp,
    StrayWord,
    Flood,
    InventedTurn,
}

impl Reason {
    /// Whether a call to the same tool that ends the next reply shows that it is meant.
    pub fn can_be_confirmed(&self) -> bool {
        matches!(self, Self::NoSign | Self::Defect(_))
    }

    /// What happened to `call`, for the user.
    pub fn sentence(&self, call: String) -> String {
        match self {
            Self::StrayWord | Self::Flood | Self::InventedTurn => self.words(),
            Self::HostGaveUp => messages::call_not_parsed(call),
            _ => messages::call_not_run(call, self.words()),
        }
    }

    pub fn words(&self) -> String {
        match self {
            Self::NoSign => messages::reason_no_sign(),
            Self::CannotRun => messages::reason_cannot_run(),
            Self::Doubt(Doubt::Typed) => messages::reason_typed(),
            Self::Doubt(Doubt::Offered) => messages::reason_offered(),
            Self::Doubt(Doubt::Quoted) => messages::reason_quoted(),
            Self::Doubt(Doubt::Earlier) => messages::reason_doubted_earlier(),
            Self::Defect(Defect::CutOff) => messages::reason_cut_off(),
            Self::Defect(Defect::OutOfTokens) => messages::reason_out_of_tokens(),
            Self::Defect(Defect::TextAfter) => messages::reason_text_after(),
            Self::Defect(Defect::InvalidJson) => messages::reason_invalid_json(),
            Self::Defect(Defect::Definition) => messages::reason_definition(),
            Self::Defect(Defect::LongNumber) => messages::reason_long_number(),
            Self::Defect(Defect::Unclear) => messages::reason_unclear(),
            Self::NoSuchTool { .. } => messages::reason_no_such_tool(),
            Self::Unlisted => messages::reason_unlisted(),
            Self::Copied => messages::reason_copied(),
            Self::Immodest => messages::reason_immodest(),
            Self::AfterInventedTurn => messages::reason_after_invented_turn(),
            Self::BesideRealCall => messages::reason_beside_real_call(),
            Self::Echo => messages::reason_echo(),
            Self::HostGaveUp => messages::reason_host_gave_up(),
            Self::StrayWord => messages::reason_stray_word(),
            Self::Flood => messages::reason_flood(),
            Self::InventedTurn => messages::reason_invented_turn(),
        }
    }
}
