//! Copies a whole session without its leaks: the transcript, its subagents and its other files.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use uuid::Uuid;
use walkdir::{DirEntry, WalkDir};

use super::files;
use super::rewrite::Rewrite;
use crate::basics::error::{During, Result};
use crate::basics::folder::{self, DAY, UNFINISHED, create_private, create_private_file};
use crate::detect::Detector;
use crate::host::folders;

/// The host's folders that hold a folder for each session: what `/rewind` restores, and the task list.
const KEPT_BY_SESSION: [&str; 2] = ["file-history", "tasks"];

pub struct Session {
    main: Rewrite,
    subagents: Vec<Rewrite>,
    other_files: Vec<PathBuf>,
}

impl Session {
    pub fn read(transcript: &Path, detector: &Detector) -> Result<Self> {
        let rewrite = |path: &Path| Rewrite::new(path, detector).reading(path);
        let mut session = Self {
            main: rewrite(transcript)?,
            subagents: Vec::new(),
            other_files: Vec::new(),
        };
        let side = files::side_folder(transcript);
        if side.is_dir() {
            for entry in WalkDir::new(side).follow_links(true).sort_by_file_name() {
                match Some(entry.map_err(files::unreadable)?)
                    .filter(|entry| entry.file_type().is_file())
                {
                    Some(file) if files::is_transcript(file.path()) => {
                        session.subagents.push(rewrite(file.path())?)
                    }
                    other => session.other_files.extend(other.map(DirEntry::into_path)),
                }
            }
        }
        Ok(session)
    }

    pub fn rewrites(&self) -> impl Iterator<Item = &Rewrite> {
        [&self.main].into_iter().chain(&self.subagents)
    }

    /// Writes the copy beside the original, and gives its id and its transcript.
    pub fn write(&self) -> Result<(String, PathBuf)> {
        let id = Uuid::new_v4().to_string();
        let transcript = self.main.path.with_file_name(format!("{id}.jsonl"));
        self.write_as(&id, &transcript).writing(&transcript)?;
        for folder in KEPT_BY_SESSION
            .iter()
            .filter_map(|name| Some(folders::config().ok()?.join(name)))
        {
            let copy = folder.join(&id);
            copy_folder(
                &folder.join(self.main.path.file_stem().unwrap_or_default()),
                &copy,
            )
            .writing(&copy)?;
        }
        Ok((id, transcript))
    }

    fn write_as(&self, id: &str, transcript: &Path) -> io::Result<()> {
        let project = transcript.parent().unwrap_or(Path::new("."));
        folder::remove_older(project, DAY, UNFINISHED);
        let staging = tempfile::Builder::new()
            .prefix(UNFINISHED)
            .tempdir_in(project)?;
        let (staged_main, staged_side) = (staging.path().join("main"), staging.path().join("side"));
        let old_side = files::side_folder(&self.main.path);
        let staged = |path: &Path| {
            let copy = staged_side.join(path.strip_prefix(&old_side).unwrap_or(path));
            copy.parent().map_or(Ok(()), create_private).map(|()| copy)
        };
        write_copy(&self.main, id, &staged_main)?;
        for rewrite in &self.subagents {
            write_copy(rewrite, id, &staged(&rewrite.path)?)?;
        }
        for path in &self.other_files {
            io::copy(
                &mut File::open(path)?,
                &mut create_private_file(&staged(path)?)?,
            )?;
        }
        // The transcript goes last: until it is there, the host sees no session.
        let side = files::side_folder(transcript);
        if staged_side.exists() {
            fs::rename(&staged_side, &side)?;
        }
        fs::rename(staged_main, transcript).inspect_err(|_| drop(fs::remove_dir_all(side)))
    }
}

fn write_copy(rewrite: &Rewrite, session_id: &str, path: &Path) -> io::Result<()> {
    let mut copy = BufWriter::new(create_private_file(path)?);
    rewrite.write(session_id, &mut copy)?;
    copy.flush()?;
    copy.get_ref().sync_all()
}

fn copy_folder(original: &Path, copy: &Path) -> io::Result<()> {
    for entry in WalkDir::new(original).into_iter().flatten() {
        let target = copy.join(entry.path().strip_prefix(original).unwrap_or(entry.path()));
        if entry.file_type().is_dir() {
            create_private(&target)?
        } else {
            // A backup keeps its mode, which `/rewind` gives back to the file. Its folder keeps others out.
            fs::copy(entry.path(), target).map(drop)?
        }
    }
    Ok(())
}
