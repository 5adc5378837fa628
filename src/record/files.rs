//! Reading and replacing the files of the store.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use super::Store;
use crate::basics::error::{During, Error, Result};
use crate::basics::json;
use crate::basics::text;

/// The format of every machine-read file.
pub const FORMAT: u64 = 1;
pub const TEMPORARY: &str = ".unfinished-";
pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const LONGEST_DENIAL: Duration = Duration::from_secs(2);
pub const PAUSE: Duration = Duration::from_millis(5);

pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        outcome => outcome.map(Some).during("read", path),
    }
}

pub fn read_text(path: &Path) -> Result<String> {
    Ok(text::decode(&read(path)?.unwrap_or_default()).replace("\r\n", "\n"))
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let Some(bytes) = read(path)? else { return Ok(None) };
    let content = text::decode(&bytes);
    let broken = |error: serde_json::Error| Error::Broken { path: path.to_owned(), problem: error.to_string() };
    match json::object::<Versioned>(&content).map_err(broken)?.version {
        FORMAT => json::object(&content).map(Some).map_err(broken),
        version => Err(Error::UnknownFormat { path: path.to_owned(), version }),
    }
}

pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    let json = serde_json::to_string_pretty(value).map_err(io::Error::from).during("write", path)?;
    // A model may be asked to read the file, and must meet no live markup there.
    replace(path, (json.replace('<', "\\u003c") + "\n").as_bytes())
}

/// Replaces the file at `path` in one step, so that a kill or a full disk leaves the old one.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    // A rename would put a plain file in place of a link, and would ignore a read-only flag.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().unwrap_or(Path::new("."));
    let write = || {
        if fs::metadata(&target).is_ok_and(|file| file.permissions().readonly()) {
            return Err(ErrorKind::PermissionDenied.into());
        }
        create_folder(folder)?;
        let mut file = tempfile::Builder::new().prefix(TEMPORARY).tempfile_in(folder)?;
        file.as_file_mut().write_all(content)?;
        file.as_file().sync_all()?;
        persist(file, &target)
    };
    write().during("write", path)
}

/// Windows refuses to replace a file for as long as another session or a virus scanner is reading it.
fn persist(mut file: NamedTempFile, target: &Path) -> io::Result<()> {
    let start = Instant::now();
    while let Err(refusal) = file.persist(target) {
        let may_pass = cfg!(windows) && refusal.error.kind() == ErrorKind::PermissionDenied;
        if !may_pass || start.elapsed() > LONGEST_DENIAL {
            return Err(refusal.error);
        }
        file = refusal.file;
        thread::sleep(PAUSE);
    }
    Ok(())
}

/// Adds an entry to a Markdown file that people also edit, keeping every byte of theirs.
pub fn append_entry(path: &Path, heading: &str, entry: &str) -> Result<()> {
    let mut content = read(path)?.filter(|old| !old.is_empty()).unwrap_or_else(|| heading.into());
    if encoding_rs::Encoding::for_bom(&content).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8) {
        return Err(Error::Broken { path: path.to_owned(), problem: "it is in UTF-16; save it as UTF-8".into() });
    }
    content.extend(if content.ends_with(b"\n") { &b"\n"[..] } else { b"\n\n" });
    content.extend(entry.as_bytes());
    replace(path, &content)
}

pub fn create_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// The files of `folder` with their names and ages.
pub fn list(folder: &Path) -> impl Iterator<Item = (PathBuf, String, Duration)> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|file| {
        let age = file.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
        Some((file.path(), file.file_name().into_string().ok()?, age))
    })
}

pub fn remove_older(folder: &Path, limit: Duration, is_ours: impl Fn(&str) -> bool) {
    for (path, ..) in list(folder).filter(|(_, name, age)| *age > limit && is_ours(name)) {
        // What stays is tried again next time.
        let _ = fs::remove_file(path);
    }
}

impl Store {
    /// Fails as a write would, but leaves nothing behind.
    pub fn check_writable(&self) -> Result<()> {
        let existing = self.folder.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
        let write = || tempfile::tempfile_in(existing)?.write_all(b"probe");
        write().during("write in", &self.folder)?;
        let records = [self.notes_path(), self.history_path(), self.learned_path()];
        match records.iter().find(|path| fs::metadata(path).is_ok_and(|file| file.permissions().readonly())) {
            Some(path) => Err(io::Error::from(ErrorKind::PermissionDenied)).during("write", path),
            None => Ok(()),
        }
    }
}
