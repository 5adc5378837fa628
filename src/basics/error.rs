//! Everything that can go wrong. Each error names its cause, in the user's language.

use std::io;
use std::path::{Path, PathBuf};

use crate::messages;

pub type Result<T, E = Error> = std::result::Result<T, E>;
type Cause = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}", messages::cannot_read(path.display(), source))]
    Read { path: PathBuf, source: io::Error },
    #[error("{}", messages::cannot_write(path.display(), source))]
    Write { path: PathBuf, source: io::Error },
    /// The file could be read, but its content makes no sense.
    #[error("{}", messages::broken(path.display(), source))]
    Broken { path: PathBuf, source: Cause },
    #[error("{}", messages::unknown_format(path.display(), version))]
    UnknownFormat { path: PathBuf, version: u64 },
    #[error("{}", messages::busy(.0.display()))]
    Locked(PathBuf),
    #[error("{}", messages::no_home())]
    NoHome,
    #[error("{}", messages::cannot_print(.0))]
    Output(#[source] io::Error),

    #[error("{}", messages::payload_unreadable(.0))]
    PayloadUnreadable(#[source] io::Error),
    #[error("{}", messages::payload_not_json(.0))]
    PayloadNotJson(#[source] serde_json::Error),
    #[error("{}", messages::payload_has_no_reply())]
    PayloadWithoutReply,
    #[error("{}", messages::question_not_understood(.0))]
    Question(#[source] Cause),

    #[error("{}", messages::no_such_session(name.display(), projects.display()))]
    NoSuchSession { name: PathBuf, projects: PathBuf },
    #[error("{}", messages::unknown_session(.0))]
    UnknownSession(String),
    #[error("{}", messages::several_sessions(.0.join(", ")))]
    SeveralSessions(Vec<String>),
    #[error("{}", messages::is_a_folder(.0.display()))]
    SessionIsFolder(PathBuf),
    #[error("{}", messages::is_a_subagents(.0.display()))]
    SessionIsSubagents(PathBuf),
    #[error("{}", messages::no_transcript(.0.display()))]
    NotATranscript(PathBuf),
    #[error("{}", messages::needs_session())]
    SessionNotNamed,
    #[error("{}", messages::not_withheld(.0))]
    NotWithheld(String),
    #[error("{}", messages::nothing_to_sample())]
    NothingToSample,
    #[error("{}", messages::no_corpus())]
    NoCorpus,
    #[error("{}", messages::no_cases())]
    NoCases,
}

/// What is wrong with the bytes of an input. It reaches the user inside an [`Error`] that names the input.
#[derive(Debug, thiserror::Error)]
pub enum BadInput {
    #[error("{}", messages::too_large(.0))]
    OverMebibytes(usize),
    #[error("{}", messages::line_too_large(.0))]
    LineOverMebibytes(usize),
    #[error("{}", messages::wrong_encoding(.0))]
    NotIn(&'static str),
    #[error("{}", messages::has_nul())]
    Nul,
    #[error("{}", messages::transcript_not_utf8())]
    TranscriptNotUtf8,
    #[error("{}", messages::rewritten_meanwhile())]
    RewrittenMeanwhile,
    #[error("{}", messages::link_loop())]
    LinkLoop,
    #[error("{}", messages::is_empty())]
    Empty,
    #[error("{}", messages::bad_since())]
    NotATime,
    #[error("{}", messages::signature_too_short(.0))]
    ShortSignature(String),
}

impl From<BadInput> for io::Error {
    fn from(problem: BadInput) -> Self {
        Self::new(io::ErrorKind::InvalidData, problem)
    }
}

impl Error {
    pub fn broken(path: &Path, problem: impl Into<Cause>) -> Self {
        Self::Broken {
            path: path.into(),
            source: problem.into(),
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
        self.map_err(|source| Error::Read {
            path: path.into(),
            source,
        })
    }

    fn writing(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Write {
            path: path.into(),
            source,
        })
    }
}
