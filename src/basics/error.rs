//! Everything that can go wrong, in words that name the cause.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {source}", path.display())]
    File { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{} is broken: {problem}", path.display())]
    Broken { path: PathBuf, problem: String },
    #[error("{} is in format {version}, which this release does not know; update toolcall-recover", path.display())]
    UnknownFormat { path: PathBuf, version: u64 },
    #[error("another toolcall-recover keeps {} locked; let it finish, or end it", .0.display())]
    Busy(PathBuf),
    #[error("no home folder is known; set TOOLCALL_RECOVER_HOME or CLAUDE_CONFIG_DIR")]
    NoHome,
    #[error("{0}")]
    Input(String),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

pub trait During<T> {
    /// Says what was being done, and to which file.
    fn during(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> During<T> for io::Result<T> {
    fn during(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::File { action, path: path.to_owned(), source })
    }
}
