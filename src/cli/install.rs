//! Finds the plugin that this program belongs to.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::host::{folders, settings};

pub fn manifest(root: &Path) -> Value {
    settings::read_json(&root.join(".claude-plugin/plugin.json"))
}

/// The plugin that the launcher belongs to, or else the one that holds this program.
pub fn plugin_root() -> Option<PathBuf> {
    let program = env::current_exe().unwrap_or_default();
    let roots = folders::path_in("TOOLCALL_RECOVER_ROOT")
        .into_iter()
        .chain(program.ancestors().nth(2).map(PathBuf::from));
    roots
        .into_iter()
        .find(|root| manifest(root)["name"] == "toolcall-recover")
}
