//! Reading and replacing the files of the store.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::basics::error::{During, Error, Result};
use crate::basics::{folder, json, text};

const LONGEST_DENIAL: Duration = Duration::from_secs(2);
pub const PAUSE: Duration = Duration::from_millis(5);

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::File::open(path) {
        Err(error) if is_absent(&error) => Ok(None),
        opened => opened
            .and_then(|file| text::read_at_most(file, text::LARGEST_INPUT))
            .map(Some)
            .reading(path),
    }
}

pub fn remove(path: &Path) -> Result<()> {
    fs::remove_file(path)
        .or_else(|error| {
            if is_absent(&error) {
                Ok(())
            } else {
                Err(error)
            }
        })
        .writing(path)
}

/// The text of a file, with LF line ends; empty if there is no such file.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(text::decode(&read(path)?.unwrap_or_default())
        .reading(path)?
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

/// The content of a file that carries a `version`, which must be `newest` or an earlier one.
pub fn read_json(path: &Path, newest: u64) -> Result<Option<Value>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let Some(bytes) = read(path)? else {
        return Ok(None);
    };
    let content = text::decode(&bytes).map_err(|error| Error::broken(path, error))?;
    let broken = |error: serde_json::Error| Error::broken(path, error);
    let Versioned { version } = json::object(&content).map_err(broken)?;
    if !(1..=newest).contains(&version) {
        return Err(Error::UnknownFormat {
            path: path.into(),
            version,
        });
    }
    json::object(&content).map(Some).map_err(broken)
}

pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    let json = serde_json::to_string_pretty(value)
        .map_err(io::Error::from)
        .writing(path)?;
    // A model may be asked to read the file, and must meet no live markup there.
    replace(path, (json.replace('<', "\\u003c") + "\n").as_bytes())
}

/// Replaces the file at `path` in one step, so that a kill or a full disk leaves the old one.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    // A rename would put a plain file in place of a link, and would ignore a read-only flag.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().unwrap_or(Path::new("."));
    let write = || {
        if is_read_only(&target) {
            return Err(ErrorKind::PermissionDenied.into());
        }
        folder::create_private(folder)?;
        let mut file = tempfile::Builder::new()
            .prefix(folder::UNFINISHED)
            .tempfile_in(folder)?;
        file.as_file_mut().write_all(content)?;
        file.as_file().sync_all()?;
        persist(file, &target)
    };
    write().writing(path)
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

/// Changes a file that people also edit. It keeps its encoding, and every byte that `edit` leaves alone.
pub fn edit_text(path: &Path, edit: impl FnOnce(&mut String)) -> Result<()> {
    let original = read(path)?.unwrap_or_default();
    let before = text::decode(&original).reading(path)?;
    let mut after = before.to_string();
    edit(&mut after);
    let content = text::encode_like(&original, &after);
    if content == original {
        Ok(())
    } else {
        replace(path, &content)
    }
}

pub fn is_read_only(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.permissions().readonly())
}

/// Adds an entry to the text of a Markdown file, after `heading` if it is the first thing there.
pub fn append_entry(content: &mut String, heading: &str, entry: &str) {
    if content.is_empty() {
        content.push_str(heading);
    }
    content.push_str(if content.ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    });
    content.push_str(entry);
}
