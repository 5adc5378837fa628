//! Everything that can go wrong, in words that name the cause.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

use crate::messages;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Error {
    /// A file could be read, but its content makes no sense.
    Broken(String),
    /// Standard output cannot be written.
    Output(io::Error),
    Other(String),
}

impl Error {
    pub fn broken(path: &Path, problem: impl Display) -> Self {
        Self::Broken(messages::broken(path.display(), problem))
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Broken(message) | Self::Other(message) => formatter.write_str(message),
            Self::Output(cause) => formatter.write_str(&messages::cannot_print(cause)),
        }
    }
}

/// Says what was being done, and to which file.
pub trait During<T> {
    fn reading(self, path: &Path) -> Result<T>;
    fn writing(self, path: &Path) -> Result<T>;
}

impl<T> During<T> for io::Result<T> {
    fn reading(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Other(messages::cannot_read(path.display(), cause)))
    }

    fn writing(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Other(messages::cannot_write(path.display(), cause)))
    }
}
