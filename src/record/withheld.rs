//! `withheld/`: each text that was cut from a reply, as the model wrote it. A file beside it tells its project.

use super::files;
use super::store::Store;
use crate::basics::error::{During, Result};
use crate::basics::{folder, text};
use crate::detect::Detector;
use crate::host::folders;
use crate::repair::aim;
use crate::repair::awaited::Awaited;
use crate::repair::reply::{Reply, Written};

impl Store {
    /// Keeps `reply`, and gives the id that it is kept under.
    pub fn withhold(&self, reply: &str) -> Result<String> {
        self.prune();
        let id = text::random_id();
        let path = self.withheld_folder().join(&id);
        files::replace(&path.with_extension("txt"), reply.as_bytes())?;
        files::replace(&path.with_extension("project"), project_key().as_bytes())?;
        Ok(id)
    }

    /// The text kept under `id`. An id is letters and digits, so it cannot name a path.
    pub fn withheld(&self, id: &str) -> Result<Option<String>> {
        let is_plain = !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let file = Some(self.withheld_folder().join(format!("{id}.txt")))
            .filter(|path| is_plain && path.is_file());
        // A model's text may hold a NUL, which a strict reading refuses.
        file.map(|path| Ok(text::decode_lossy(&std::fs::read(&path).reading(&path)?).into_owned()))
            .transpose()
    }

    /// The id of the text that was last cut in the project that we run in.
    pub fn latest_withheld(&self) -> Option<String> {
        let project = project_key();
        let ours = folder::list(&self.withheld_folder()).filter_map(|(path, name, _)| {
            let id = name
                .strip_suffix(".project")
                .filter(|_| files::read_text(&path).is_ok_and(|key| key == project))?;
            Some((path.metadata().ok()?.modified().ok()?, id.to_owned()))
        });
        ours.max().map(|(_, id)| id)
    }

    /// What `call` was aimed at, if the text kept under `id` holds it.
    pub fn withheld_target(&self, id: &str, call: &Awaited, detector: &Detector) -> Option<String> {
        let text = self.withheld(id).ok()??;
        let reply = Reply::new(
            Written {
                texts: vec![&text],
                ..Written::default()
            },
            detector,
        );
        let is_it = |other: &Awaited| other.is_same_call(call);
        aim::target(
            &reply
                .leaks()
                .find(|placed| Awaited::all_in(placed).first().is_some_and(is_it))?,
        )
    }
}

fn project_key() -> String {
    let project = folders::project();
    text::fingerprint(&project.canonicalize().unwrap_or(project).to_string_lossy())
}
