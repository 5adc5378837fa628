//! Why a reply is not left as it is. The reason chooses the words for the model and the user, and goes into the note.

use super::hearsay::Speaker;
use crate::markup::defect::Defect;
use crate::messages;

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    /// The calls pass every gate, and nothing proves that they are meant.
    NoProof,
    /// The same, though they have a stray word: the model could be quoting it.
    SpokenOf(Speaker),
    /// The caller or the options allow no repair.
    CannotRun,
    /// In auto mode, only a real call gets the verdict that this one needs.
    NeedsVerdict,
    /// A repair would drop the reply's thinking, and some gateways refuse a call that has none.
    LosesThinking,
    /// The text that we were given is not all that the model wrote.
    Edited,
    /// A signature of the user's matched, and those say nothing of how to read a call.
    Learned,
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
    /// The model wrote our marker.
    Echo,
    /// The API claims a call that cannot be found.
    NotParsed,
    /// We asked about a proven call, and got neither words nor a call.
    NoAnswer,
    /// Our last repairs were invalid or denied.
    RepairsRefused,
    /// Markup that may be part of the answer.
    Markup,
    StrayWord,
    Flood,
    InventedTurn,
}

impl Reason {
    /// Whether it is about the reply as a whole, and not about a call in it.
    pub fn is_about_reply(&self) -> bool {
        matches!(
            self,
            Self::Markup | Self::StrayWord | Self::Flood | Self::InventedTurn
        )
    }

    /// Whether the person's yes would let the calls run.
    pub fn is_only_lack_of_proof(&self) -> bool {
        matches!(self, Self::NoProof | Self::SpokenOf(_))
    }

    /// A model that obeys us to the letter must not be led to a call that a gate has refused for good.
    pub fn invites_call(&self) -> bool {
        !matches!(
            self,
            Self::AsksForRights
                | Self::Copied
                | Self::Flood
                | Self::InventedTurn
                | Self::NoSuchTool { .. }
        )
    }

    /// What the user can do about it, if there is a cure for this reason in particular.
    pub fn remedy(&self) -> Option<String> {
        Some(match self {
            Self::NoProof => messages::remedy_no_proof(),
            Self::SpokenOf(Speaker::Model) => messages::remedy_clean(),
            Self::SpokenOf(Speaker::Instructions) => messages::remedy_instructions(),
            Self::SpokenOf(Speaker::Prompt | Speaker::Result) => messages::remedy_new_session(),
            Self::NeedsVerdict => messages::remedy_other_mode(),
            Self::Edited => messages::remedy_other_mod(),
            Self::Learned => messages::remedy_forget(),
            Self::RepairsRefused => messages::remedy_rules(),
            _ => return None,
        })
    }

    pub fn words(&self) -> String {
        match self {
            Self::NoProof => messages::reason_no_proof(),
            Self::SpokenOf(speaker) => messages::reason_spoken_of(match speaker {
                Speaker::Instructions => messages::in_instructions(),
                Speaker::Prompt => messages::in_prompt(),
                Speaker::Result => messages::in_result(),
                Speaker::Model => messages::in_reply(),
            }),
            Self::LosesThinking => messages::reason_loses_thinking(),
            Self::Edited => messages::reason_edited(),
            Self::Learned => messages::reason_learned(),
            Self::CannotRun => messages::reason_cannot_run(),
            Self::NeedsVerdict => messages::reason_needs_verdict(),
            Self::Quoted | Self::Fenced => messages::reason_quoted(),
            Self::Defect(Defect::CutOff) => messages::reason_cut_off(),
            Self::Defect(Defect::OutOfTokens) => messages::reason_out_of_tokens(),
            Self::Defect(Defect::TextAfter) => messages::reason_text_after(),
            Self::Defect(Defect::InvalidJson) => messages::reason_invalid_json(),
            Self::Defect(Defect::Definition) => messages::reason_definition(),
            Self::Defect(Defect::LongNumber) => messages::reason_long_number(),
            Self::Defect(Defect::Null) => messages::reason_null(),
            Self::Defect(Defect::Unclear) => messages::reason_unclear(),
            Self::OtherCall => messages::reason_other_call(),
            Self::NoSuchTool { .. } => messages::reason_no_such_tool(),
            Self::Unlisted => messages::reason_unlisted(),
            Self::Copied => messages::reason_copied(),
            Self::AsksForRights => messages::reason_asks_for_rights(),
            Self::BesideRealCall => messages::reason_beside_real_call(),
            Self::Echo => messages::reason_echo(),
            Self::NotParsed => messages::reason_not_parsed(),
            Self::NoAnswer => messages::why_empty(),
            Self::RepairsRefused => messages::reason_repairs_refused(),
            Self::Markup => messages::reason_markup(),
            Self::StrayWord => messages::reason_stray_word(),
            Self::Flood => messages::reason_flood(),
            Self::InventedTurn => messages::reason_invented_turn(),
        }
    }
}
