//! What a scan finds.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use crate::basics::error::Error;
use crate::detect::{Strength, swallowed};
use crate::markup::call::Input;
use crate::markup::tools;
use crate::repair::awaited::{self, Awaited};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Handling {
    Repaired,
    Withheld,
    Blocked,
}

#[derive(Serialize)]
pub struct PastLeak {
    pub line: usize,
    pub time: Option<String>,
    pub model: Option<String>,
    pub signature: String,
    pub strength: Strength,
    pub tool: Option<String>,
    /// A real call to that tool followed in the turn; to any tool, if none is named.
    pub recovered: bool,
    /// It is `recovered`, but none of those calls was aimed at the same thing.
    pub unsure: bool,
    /// Its own turn ended without the call, and a later one made it.
    pub made_later: bool,
    /// What the plugin did, if it did anything.
    pub handling: Option<Handling>,
    /// What the call was aimed at, shortened.
    pub target: Option<String>,
    /// What `show` takes, if the text was withheld.
    pub id: Option<String>,
    #[serde(skip)]
    pub text: Option<String>,
    #[serde(skip)]
    pub reply: Identity,
    /// Its calls that have yet to be made, as far as its text is known.
    #[serde(skip)]
    pub(super) awaited: Vec<Awaited>,
    /// It counts only if the reply turns out to hold nothing else.
    #[serde(skip)]
    pub(super) is_in_thinking: bool,
}

/// Tells a reply from its copies, which forking, cleaning and compacting make.
#[derive(Clone, Copy, Default)]
pub struct Identity {
    /// The same in every copy.
    pub reply: u64,
    /// Differs from copy to copy.
    pub copy: u32,
}

/// What one transcript holds.
#[derive(Default)]
pub struct Scanned {
    pub path: PathBuf,
    /// In the order of their lines.
    pub leaks: Vec<PastLeak>,
    /// By model.
    pub replies: BTreeMap<Option<String>, Vec<Identity>>,
    pub bad_lines: usize,
    pub first_bad_lines: Vec<usize>,
    /// Why the rest of the file could not be read.
    pub error: Option<Error>,
}

impl PastLeak {
    /// In another turn, only its aim tells a call from other work with the same tool.
    pub(super) fn can_be_made_later(&self) -> bool {
        !self.awaited.is_empty() && self.awaited.iter().all(Awaited::has_aim)
    }

    /// Takes in a real call of a later turn, and says whether it is one of this leak's.
    pub(super) fn hear_later_call(&mut self, name: &str, input: &Input) -> bool {
        let count = self.awaited.len();
        awaited::strike_off(&mut self.awaited, name, |call| call.is_made_by(name, input));
        self.made_later = self.awaited.is_empty();
        self.awaited.len() < count
    }

    /// Takes in a real call that followed, and says whether it is one of this leak's. Only a free one can be.
    pub(super) fn hear_call(&mut self, name: &str, input: &Input, is_free: bool) -> bool {
        // Unless we refused it, a call with swallowed arguments ran, and no later call undoes that.
        let can_recover = self.signature != swallowed::SIGNATURE || self.handling.is_some();
        self.recovered |= can_recover
            && self
                .tool
                .as_ref()
                .is_none_or(|tool| tools::is_same(tool, name));
        let count = self.awaited.len();
        awaited::strike_off(&mut self.awaited, name, |call| {
            is_free && call.is_made_by(name, input)
        });
        self.unsure = self.recovered && !self.awaited.is_empty();
        self.awaited.len() < count
    }
}
