//! `learned.json`: the user's signatures and advice.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Store, files};
use crate::basics::error::{Error, Result};
use crate::detect::{Detector, Literal};

/// A shorter signature would match by chance.
pub const SHORTEST_SIGNATURE: usize = 3;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Learned {
    version: u64,
    #[serde(default)]
    pub signatures: Vec<Signature>,
    #[serde(default)]
    pub advice: Vec<Advice>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub id: String,
    pub text: String,
    pub example: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Advice {
    pub id: String,
    pub text: String,
}

impl Default for Learned {
    fn default() -> Self {
        Self { version: files::FORMAT, signatures: Vec::new(), advice: Vec::new() }
    }
}

impl Signature {
    pub fn literal(&self) -> Literal {
        Literal { id: self.id.clone(), text: self.text.clone() }
    }
}

impl Learned {
    pub fn detector(&self) -> Detector {
        Detector::new(self.signatures.iter().map(Signature::literal).collect())
    }
}

impl Store {
    pub fn learned_path(&self) -> PathBuf {
        self.folder.join("learned.json")
    }

    pub fn learned(&self) -> Result<Learned> {
        let path = self.learned_path();
        let learned: Learned = files::read_json(&path)?.unwrap_or_default();
        match learned.signatures.iter().find(|signature| signature.text.trim().chars().count() < SHORTEST_SIGNATURE) {
            Some(short) => Err(Error::Broken { path, problem: format!("signature {} is too short", short.id) }),
            None => Ok(learned),
        }
    }

    /// Applies `edit` and says whether it changed anything. A broken file is left as it is.
    pub fn edit_learned(&self, edit: impl FnOnce(&mut Learned)) -> Result<bool> {
        let _lock = self.lock()?;
        let before = self.learned()?;
        let mut after = before.clone();
        edit(&mut after);
        if after != before {
            files::write_json(&self.learned_path(), &after)?;
        }
        Ok(after != before)
    }
}

/// What the user taught, or nothing and the reason: the built-in signatures work regardless.
pub fn or_built_in(store: Option<&Store>) -> (Learned, Option<String>) {
    match store.map(Store::learned).transpose() {
        Ok(learned) => (learned.unwrap_or_default(), None),
        Err(error) => {
            let warning = format!("{error}. Only the built-in signatures apply until it is mended or moved away.");
            (Learned::default(), Some(warning))
        }
    }
}
