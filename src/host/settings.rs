//! The host's settings files. They are the host's to complain about, so one that cannot be read counts as empty.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::folders;
use crate::basics::text;

pub fn read_json(path: &Path) -> Value {
    let bytes = File::open(path)
        .and_then(|file| text::read_at_most(file, text::LARGEST_INPUT))
        .unwrap_or_default();
    serde_json::from_str(&text::decode_lossy(&bytes)).unwrap_or_default()
}

pub fn user_file() -> PathBuf {
    folders::config().unwrap_or_default().join("settings.json")
}

/// The settings of the project that we run in; the one that wins comes first.
pub fn project_files() -> Vec<PathBuf> {
    let folder = folders::project();
    let files =
        ["settings.local.json", "settings.json"].map(|name| folder.join(".claude").join(name));
    files
        .into_iter()
        .filter(|file| *file != user_file())
        .collect()
}

/// The value of `key` that is in force, and the file that gives it.
pub fn lookup(key: &str) -> Option<(PathBuf, Value)> {
    let given =
        |path: PathBuf| Some(read_json(&path).get_mut(key)?.take()).map(|value| (path, value));
    project_files()
        .into_iter()
        .chain([user_file()])
        .find_map(given)
}

/// Our options in one file.
pub fn our_options(path: &Path) -> Option<Value> {
    let settings = read_json(path);
    let mut configs = settings["pluginConfigs"].as_object()?.iter();
    configs
        .find(|(id, _)| id.split('@').next() == Some("toolcall-recover"))?
        .1
        .get("options")
        .cloned()
}
