//! `scan`: finds leaks in past transcripts.

mod copies;
mod listing;
mod progress;
mod summary;

use std::path::{Path, PathBuf};

use copies::Copies;
use listing::Listing;
use progress::Progress;
use serde::Serialize;
use summary::Summary;

use super::console::{Console, Status};
use crate::basics::clock::Time;
use crate::basics::error::Result;
use crate::host::folders;
use crate::host::transcript::scan::{Found, PastLeak, Scanner};
use crate::host::transcript::{files, parallel};
use crate::messages;

/// Bad lines of one file beyond this many are only counted: it may be no transcript at all.
const MOST_NAMED: usize = 10;

#[derive(clap::Args)]
#[command(about = messages::about_scan(), after_help = messages::example("scan --since 7d"))]
pub struct Args {
    #[arg(value_name = "PATH", help = messages::help_scan_paths())]
    paths: Vec<PathBuf>,
    #[arg(long, help = messages::help_scan_json())]
    json: bool,
    #[arg(long, value_name = "7d|DATE", value_parser = Time::parse_since, help = messages::help_since())]
    since: Option<Time>,
}

#[derive(Serialize)]
struct LeakJson<'a> {
    file: &'a str,
    session: &'a str,
    #[serde(flatten)]
    leak: &'a PastLeak,
}

pub fn run(args: &Args, console: &Console) -> Result<Status> {
    let mut summary = Summary::default();
    let roots = roots(&args.paths, console, &mut summary)?;
    let progress = Progress::new(&roots);
    let mut listing = Listing::default();
    let mut bad_lines_in_file = 0;
    let mut copies = Copies::default();
    let mut is_new_file = true;
    let scanner = Scanner { detector: console.detector(), keeps_text: false, since: args.since };
    parallel::scan(&roots, &scanner, &|bytes| progress.advance(bytes), |path, found| {
        if std::mem::replace(&mut is_new_file, matches!(found, Ok(Found::End) | Err(_))) {
            copies.enter(path);
        }
        match found {
            Ok(Found::Leak(leak)) if !copies.is_first_leak(leak.reply) => {}
            Ok(Found::Leak(leak)) => progress.suspend(|| {
                summary.add_leak(&leak);
                let (file, session) = (&*path.to_string_lossy(), &*session_of(path));
                match args.json {
                    true => console.say_json(&LeakJson { file, session, leak: &leak }),
                    false => listing.print(file, session, &leak, console),
                }
            })?,
            Ok(Found::Replies(model, replies)) => {
                summary.add_replies(model, replies.into_iter().filter(|&reply| copies.is_first_reply(reply)).count());
            }
            Ok(Found::BadLine(line)) => {
                summary.bad_lines += 1;
                bad_lines_in_file += 1;
                if bad_lines_in_file <= MOST_NAMED {
                    progress.suspend(|| console.warn(messages::bad_line(path.display(), line)));
                }
            }
            Ok(Found::End) => {
                summary.files += 1;
                if let more @ 1.. = std::mem::take(&mut bad_lines_in_file).saturating_sub(MOST_NAMED) {
                    progress.suspend(|| console.warn(messages::more_bad_lines(path.display(), more)));
                }
            }
            Err(error) => {
                summary.unreadable += 1;
                progress.suspend(|| console.fail(error));
            }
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
        let projects = folders::projects()?;
        if projects.exists() {
            roots.push(projects)
        } else {
            console.aside(messages::no_transcripts(projects.display()))
        }
    }
    for name in names {
        let paths = files::resolve(name).unwrap_or_else(|error| {
            console.fail(&error);
            summary.unreadable += 1;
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
