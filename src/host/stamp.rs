//! Proof that hooks run in a session: SessionStart leaves a file with the options that it was given.
//!
//! It lies in the host's data folder for the plugin, so that a healthy session never creates the user's folder.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use super::folders;

const KEPT_FOR: Duration = Duration::from_secs(14 * 24 * 60 * 60);

/// Failures are ignored: a missing stamp only makes `doctor` doubt.
pub fn leave(session_key: &str, options: &str) {
    let Some(folder) = folders::path_in("CLAUDE_PLUGIN_DATA").map(|data| data.join("started")) else { return };
    let is_old = |file: &fs::DirEntry| {
        file.metadata()
            .and_then(|file| file.modified())
            .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR))
    };
    for file in fs::read_dir(&folder).into_iter().flatten().flatten().filter(is_old) {
        let _ = fs::remove_file(file.path());
    }
    let _ = fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(session_key), options));
}

/// What [`leave`] was given. Only hooks are told the data folder, so every plugin's is tried.
pub fn read(session_key: &str) -> Option<String> {
    let plugins = folders::path_in("CLAUDE_CODE_PLUGIN_CACHE_DIR")
        .or_else(|| Some(folders::config_if_known()?.join("plugins")))?;
    let data_folders = fs::read_dir(plugins.join("data")).into_iter().flatten().flatten().map(|folder| folder.path());
    let read = |folder: PathBuf| fs::read_to_string(folder.join("started").join(session_key)).ok();
    folders::path_in("CLAUDE_PLUGIN_DATA").into_iter().chain(data_folders).find_map(read)
}
