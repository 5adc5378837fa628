//! Creates, lists and prunes folders. One that cannot be read counts as empty.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// How long we keep what a session has left behind.
pub const KEPT_FOR: Duration = DAY.saturating_mul(14);
/// What the name of a file or a folder starts with until it is whole.
pub const UNFINISHED: &str = ".unfinished-";

/// Creates `folder` and those above it, so that only the user can read them. On Windows they inherit their rights.
pub fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Opens an empty file for writing. If it is new, only the user can read it.
pub fn create_private_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(true).open(path)
}

/// What is in `folder`, with names and ages.
pub fn list(folder: &Path) -> impl Iterator<Item = (PathBuf, String, Duration)> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|file| {
            let age = file
                .metadata()
                .ok()?
                .modified()
                .ok()?
                .elapsed()
                .unwrap_or_default();
            Some((file.path(), file.file_name().into_string().ok()?, age))
        })
}

/// Removes what is older than `limit` and whose name starts with `prefix`. What stays is tried again next time.
pub fn remove_older(folder: &Path, limit: Duration, prefix: &str) {
    for (path, ..) in list(folder).filter(|(_, name, age)| *age > limit && name.starts_with(prefix))
    {
        let is_our_folder = prefix == UNFINISHED && path.is_dir();
        let _ = if is_our_folder {
            fs::remove_dir_all(path)
        } else {
            fs::remove_file(path)
        };
    }
}
