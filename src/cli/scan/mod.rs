//! `scan`: finds leaks in past transcripts.

mod copies;
mod listing;
mod progress;
mod summary;

use std::path::PathBuf;

use copies::Copies;
use summary::Summary;

use super::console::{Console, Status};
use crate::basics::clock::Time;
use crate::basics::error::Result;
use crate::host::folders;
use crate::host::transcript::past::Scanned;
use crate::host::transcript::scan::Scanner;
use crate::host::transcript::{files, parallel};
use crate::messages;
use crate::record::Store;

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

pub fn run(args: &Args, console: &Console) -> Result<Status> {
    let mut summary = Summary::default();
    let roots = roots(&args.paths, console, &mut summary)?;
    let (progress, mut copies) = (progress::bar(&roots), Copies::default());
    let withheld = &|id: &str| Store::locate().ok()?.withheld(id).ok()?;
    let scanner = Scanner {
        detector: console.detector(),
        keeps_text: false,
        since: args.since,
        withheld,
    };
    for scanned in parallel::read_each(&roots, |path| scanner.scan(path, &progress)) {
        let mut scanned = scanned.unwrap_or_else(|error| Scanned {
            error: Some(error),
            ..Scanned::default()
        });
        copies.leave_out(&mut scanned);
        if console.is_for_model {
            scanned.leaks.iter_mut().for_each(|leak| leak.target = None);
        }
        summary.add(&scanned);
        progress.suspend(|| {
            tell_of_problems(&scanned, console);
            listing::print(&scanned, args.json, console)
        })?;
    }
    progress.finish_and_clear();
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
            let side =
                Some(files::side_folder(&path)).filter(|side| path != *name && side.is_dir());
            roots.extend([path].into_iter().chain(side));
        }
    }
    Ok(roots)
}

fn tell_of_problems(
    Scanned {
        path,
        bad_lines,
        first_bad_lines,
        error,
        ..
    }: &Scanned,
    console: &Console,
) {
    first_bad_lines
        .iter()
        .for_each(|line| console.warn(messages::bad_line(path.display(), line)));
    if let more @ 1.. = bad_lines - first_bad_lines.len() {
        console.warn(messages::more_bad_lines(path.display(), more));
    }
    error.iter().for_each(|error| _ = console.fail(error));
}
