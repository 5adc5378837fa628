//! Lists and prunes a folder. One that cannot be read counts as empty.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// How long we keep what a session has left behind.
pub const KEPT_FOR: Duration = DAY.saturating_mul(14);
/// What the name of a file or a folder starts with until it is whole.
pub const UNFINISHED: &str = ".unfinished-";

/// What is in `folder`, with names and ages.
pub fn list(folder: &Path) -> impl Iterator<Item = (PathBuf, String, Duration)> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|file| {
        let age = file.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
        Some((file.path(), file.file_name().into_string().ok()?, age))
    })
}

/// Removes the files older than `limit` whose names start with `prefix`. What stays is tried again next time.
pub fn remove_older(folder: &Path, limit: Duration, prefix: &str) {
    for (path, ..) in list(folder).filter(|(_, name, age)| *age > limit && name.starts_with(prefix)) {
        let _ = fs::remove_file(path);
    }
}
