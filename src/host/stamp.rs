//! Proof that hooks ran in a session: SessionStart leaves a file with the options and the folder that it was given.
//!
//! It lies in the host's data folder for the plugin, so that a healthy session never creates the user's folder, and so
//! that it can tell of a folder that cannot be written. Failures are ignored: without a stamp, the checks fail.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::folders;
use crate::basics::folder::{KEPT_FOR, create_private, create_private_file, list, remove_older};

/// The extension of an empty file beside a stamp, which says that something in that session could not be recorded.
const UNRECORDED: &str = "unrecorded";

pub struct Stamp {
    pub session_key: String,
    pub options: String,
    /// The folder of the record. The stamps of 0.2.0 do not name it.
    pub record: Option<PathBuf>,
    pub time: SystemTime,
    pub has_unrecorded: bool,
}

pub fn leave(session_key: &str, options: &str, record: &Path) {
    let Some(folder) = folders::path_in("CLAUDE_PLUGIN_DATA").map(|data| data.join("started"))
    else {
        return;
    };
    remove_older(&folder, KEPT_FOR, "");
    let content = format!(
        "{options}\n{}",
        std::path::absolute(record).unwrap_or_default().display()
    );
    let file =
        create_private(&folder).and_then(|()| create_private_file(&folder.join(session_key)));
    let _ = file.and_then(|mut file| file.write_all(content.as_bytes()));
}

pub fn mark_unrecorded(session_key: &str) {
    for stamp in stamp_folders()
        .map(|folder| folder.join(session_key))
        .filter(|stamp| stamp.exists())
    {
        let _ = create_private_file(&stamp.with_extension(UNRECORDED));
    }
}

pub fn read(session_key: &str) -> Option<Stamp> {
    stamp_folders().find_map(|folder| read_file(&folder.join(session_key)))
}

pub fn all() -> impl Iterator<Item = Stamp> {
    stamp_folders()
        .flat_map(|folder| list(&folder))
        .filter_map(|(path, ..)| read_file(&path))
}

fn read_file(path: &Path) -> Option<Stamp> {
    let content = fs::read_to_string(path).ok()?;
    let mut lines = content.splitn(2, '\n');
    Some(Stamp {
        session_key: path.file_name()?.to_str()?.into(),
        options: lines.next()?.into(),
        record: lines.next().map(PathBuf::from),
        time: path.metadata().ok()?.modified().ok()?,
        has_unrecorded: path.with_extension(UNRECORDED).exists(),
    })
}

/// Only hooks are told the data folder, so every plugin's is tried.
fn stamp_folders() -> impl Iterator<Item = PathBuf> {
    let plugins = folders::path_in("CLAUDE_CODE_PLUGIN_CACHE_DIR")
        .or_else(|| Some(folders::config().ok()?.join("plugins")));
    let others = plugins
        .into_iter()
        .flat_map(|plugins| list(&plugins.join("data")))
        .map(|(path, ..)| path);
    folders::path_in("CLAUDE_PLUGIN_DATA")
        .into_iter()
        .chain(others)
        .map(|data| data.join("started"))
}
