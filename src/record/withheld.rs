//! `withheld/`: each text that was cut from a reply, as the model wrote it.

use super::files;
use super::store::Store;
use crate::basics::error::{During, Result};
use crate::basics::{folder, text};

impl Store {
    /// Keeps `reply`, and gives the id that it is kept under.
    pub fn withhold(&self, reply: &str) -> Result<String> {
        self.prune();
        let id = text::random_id();
        files::replace(&self.withheld_folder().join(format!("{id}.txt")), reply.as_bytes()).map(|()| id)
    }

    /// The text kept under `id`. The id is looked up among the files, so it cannot name a path.
    pub fn withheld(&self, id: &str) -> Result<Option<String>> {
        let file = folder::list(&self.withheld_folder()).find(|(_, name, _)| name.strip_suffix(".txt") == Some(id));
        // A model's text may hold a NUL, which a strict reading refuses.
        file.map(|(path, ..)| Ok(text::decode_lossy(&std::fs::read(&path).reading(&path)?).into_owned())).transpose()
    }

    pub fn latest_withheld(&self) -> Option<String> {
        let kept = folder::list(&self.withheld_folder()).filter_map(|(path, name, _)| {
            Some((path.metadata().ok()?.modified().ok()?, name.strip_suffix(".txt")?.to_owned()))
        });
        kept.max().map(|(_, id)| id)
    }
}
