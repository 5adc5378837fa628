//! `learned.json`: the user's signatures and advice.

use serde::Deserialize;
use serde_json::{Value, json};

use super::files;
use super::store::Store;
use crate::basics::error::{BadInput, Error, Result};
use crate::detect::{Detector, Literal};
use crate::messages;
use crate::repair::words::Lesson;

const VERSION: u64 = 1;
/// A shorter signature would match by chance.
pub const SHORTEST_SIGNATURE: usize = 3;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Learned {
    /// The file also keeps a masked `example` with each, for people.
    pub signatures: Vec<Literal>,
    pub advice: Vec<Lesson>,
}

/// The lists of the file.
pub const SIGNATURES: &str = "signatures";
pub const ADVICE: &str = "advice";

impl Learned {
    pub fn detector(&self) -> Detector {
        Detector::new(self.signatures.clone())
    }
}

impl Store {
    pub fn learned(&self) -> Result<Learned> {
        let path = self.learned_path();
        let Some(file) = files::read_json(&path, VERSION)? else {
            return Ok(Learned::default());
        };
        let learned: Learned =
            serde_json::from_value(file).map_err(|error| Error::broken(&path, error))?;
        match learned
            .signatures
            .iter()
            .find(|signature| signature.text.trim().chars().count() < SHORTEST_SIGNATURE)
        {
            Some(short) => Err(Error::broken(
                &path,
                BadInput::ShortSignature(short.id.clone()),
            )),
            None => Ok(learned),
        }
    }

    /// Adds `item` to a list, and says whether its text was new there.
    pub fn learn(&self, list: &str, item: Value) -> Result<bool> {
        self.edit_learned(&[list], |items| {
            if items.iter().all(|known| known["text"] != item["text"]) {
                items.push(item.clone());
            }
        })
    }

    /// Says whether anything had the id.
    pub fn forget(&self, id: &str) -> Result<bool> {
        self.edit_learned(&[SIGNATURES, ADVICE], |items| {
            items.retain(|item| item["id"] != id)
        })
    }

    /// Edits the file as plain JSON, so that keys of the user's own survive. A broken file is left as it is.
    fn edit_learned(&self, lists: &[&str], edit: impl Fn(&mut Vec<Value>)) -> Result<bool> {
        let _lock = self.lock()?;
        self.learned()?;
        let empty = || json!({"version": VERSION, SIGNATURES: [], ADVICE: []});
        let mut file: Value =
            files::read_json(&self.learned_path(), VERSION)?.unwrap_or_else(empty);
        let mut has_changed = false;
        for &list in lists {
            let mut items = file[list].as_array().cloned().unwrap_or_default();
            let count = items.len();
            edit(&mut items);
            if items.len() != count {
                file[list] = items.into();
                has_changed = true;
            }
        }
        if has_changed {
            files::write_json(&self.learned_path(), &file)?;
        }
        Ok(has_changed)
    }
}

/// What the user taught, or nothing and the reason: the built-in signatures work regardless.
pub fn or_built_in(store: Option<&Store>) -> (Learned, Option<String>) {
    match store.map(Store::learned).transpose() {
        Ok(learned) => (learned.unwrap_or_default(), None),
        Err(error) => (Learned::default(), Some(messages::only_built_in(error))),
    }
}
