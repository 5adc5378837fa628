//! Finds transcripts on disk.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::basics::error::{BadInput, Error, Result};
use crate::basics::folder::UNFINISHED;
use crate::host::folders;

pub fn is_transcript(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "jsonl")
}

/// The transcripts under `roots`, in a stable order. A root that is a file counts whatever its name.
pub fn under(roots: &[PathBuf]) -> impl Iterator<Item = Result<DirEntry>> {
    let is_finished =
        |entry: &DirEntry| !entry.file_name().to_string_lossy().starts_with(UNFINISHED);
    let walk = move |root| {
        WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_finished)
    };
    roots.iter().flat_map(walk).filter_map(|entry| match entry {
        Ok(entry) if entry.file_type().is_dir() => None,
        Ok(entry) => (entry.depth() == 0
            || entry.file_type().is_file() && is_transcript(entry.path()))
        .then_some(Ok(entry)),
        Err(error) => Some(Err(unreadable(error))),
    })
}

pub fn unreadable(error: walkdir::Error) -> Error {
    let path = error.path().map(Path::to_owned).unwrap_or_default();
    Error::Read {
        path,
        source: error
            .into_io_error()
            .unwrap_or_else(|| BadInput::LinkLoop.into()),
    }
}

/// The folder that holds a session's subagents and other files.
pub fn side_folder(transcript: &Path) -> PathBuf {
    transcript.with_extension("")
}

/// The transcript of the session, or else its side folder if `transcript` is a subagent's.
pub fn session_path(transcript: &Path) -> &Path {
    transcript
        .ancestors()
        .find(|folder| folder.ends_with("subagents"))
        .and_then(Path::parent)
        .unwrap_or(transcript)
}

/// What the user means by `name`: that path, or else the transcripts of the session with that id.
pub fn resolve(name: &Path) -> Result<Vec<PathBuf>> {
    let is_bare = name.extension().is_none() && name.components().count() == 1;
    // Beside a transcript, the session's id is also the name of its side folder.
    let beside = name.with_extension("jsonl");
    if !is_bare || name.exists() && !beside.is_file() {
        return Ok(vec![name.to_owned()]);
    }
    let projects = folders::projects()?;
    let children = WalkDir::new(&projects)
        .min_depth(1)
        .max_depth(1)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    let found: Vec<_> = children
        .map(|folder| folder.path().join(&beside))
        .filter(|path| path.is_file())
        .collect();
    match found.is_empty() {
        false => Ok(found),
        true if beside.is_file() => Ok(vec![beside]),
        true => Err(Error::NoSuchSession {
            name: name.into(),
            projects,
        }),
    }
}
