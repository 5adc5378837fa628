//! `scan`: finds leaks in past transcripts.

mod listing;
mod progress;
mod summary;

use std::path::{Path, PathBuf};

use listing::Listing;
use progress::Progress;
use serde::Serialize;
use summary::Summary;

use super::Status;
use super::console::Console;
use crate::basics::error::Result;
use crate::host::transcript::scan::{Found, Leak, Scanner};
use crate::host::transcript::{files, parallel};

/// Bad lines of one file beyond this many are only counted: it may be no transcript at all.
const MOST_NAMED: usize = 10;

/// Find the calls that never ran, in past transcripts
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolcall-recover scan ~/.claude/projects/-home-me-app")]
pub struct Args {
    /// Transcripts, folders or session ids; none is all of your projects
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print one JSON object per leak, and no summary
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    file: &'a str,
    session: &'a str,
    #[serde(flatten)]
    leak: &'a Leak,
}

pub fn run(args: &Args, console: &Console) -> Result<Status> {
    let mut summary = Summary::default();
    let roots = roots(&args.paths, console, &mut summary)?;
    let progress = Progress::new(&roots);
    let mut listing = Listing::default();
    let mut bad_lines_in_file = 0;
    let scanner = Scanner { detector: console.detector(), keeps_text: false };
    parallel::scan(&roots, &scanner, &|bytes| progress.advance(bytes), |path, found| {
        summary.add(&found);
        match found {
            Ok(Found::Leak(leak)) => progress.suspend(|| {
                let (file, session) = (&*path.to_string_lossy(), &*session_of(path));
                match args.json {
                    true => console.say_json(&Report { file, session, leak: &leak }),
                    false => listing.print(file, session, &leak, console),
                }
            })?,
            Ok(Found::BadLine(line)) => {
                bad_lines_in_file += 1;
                if bad_lines_in_file <= MOST_NAMED {
                    progress.suspend(|| console.warn(format!("{}:{line}: not a JSON entry", path.display())));
                }
            }
            Ok(Found::Replies(_)) => {
                if let more @ 1.. = std::mem::take(&mut bad_lines_in_file).saturating_sub(MOST_NAMED) {
                    progress.suspend(|| console.warn(format!("{}: {more} more bad lines", path.display())));
                }
            }
            Err(error) => drop(progress.suspend(|| console.fail(error))),
        }
        Ok(())
    })?;
    drop(progress);
    if !args.json {
        summary.print(console)?;
    }
    Ok(summary.status())
}

fn roots(names: &[PathBuf], console: &Console, summary: &mut Summary) -> Result<Vec<PathBuf>> {
    let mut roots = Vec::new();
    if names.is_empty() {
        let projects = files::projects()?;
        if projects.exists() {
            roots.push(projects)
        } else {
            console.aside(format!("No transcripts in {}", projects.display()))
        }
    }
    for name in names {
        let paths = files::resolve(name).unwrap_or_else(|error| {
            console.fail(&error);
            summary.add(&Err(error));
            Vec::new()
        });
        for path in paths {
            // A session that is named by its id includes its subagents.
            let side = Some(files::side_folder(&path)).filter(|side| path != *name && side.is_dir());
            roots.extend([path].into_iter().chain(side));
        }
    }
    Ok(roots)
}

fn session_of(transcript: &Path) -> String {
    let parent = transcript.ancestors().find(|folder| folder.ends_with("subagents")).and_then(Path::parent);
    parent.unwrap_or(transcript).file_stem().unwrap_or_default().to_string_lossy().into()
}
