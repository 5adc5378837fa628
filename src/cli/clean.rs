//! `clean`: writes a copy of a session without its leaks.

use std::path::{self, Path, PathBuf};

use super::console::{Console, Status};
use crate::basics::error::{During, Error, Result};
use crate::host::transcript::clean::Session;
use crate::host::transcript::files;
use crate::messages;

#[derive(clap::Args)]
#[command(about = messages::about_clean(), after_help = messages::example("clean 825a6df7-229e-43f3-a0f0-c418b75415b5"))]
pub struct Args {
    #[arg(value_name = "SESSION_ID|FILE", required_unless_present = "current", help = messages::help_clean_session())]
    session: Option<PathBuf>,
    #[arg(long, value_name = "SESSION_ID", help = messages::help_clean_current())]
    current: Option<PathBuf>,
    #[arg(long, help = messages::help_clean_dry_run())]
    dry_run: bool,
}

pub fn run(args: &Args, console: &Console) -> Result<Status> {
    let transcript = locate(
        args.session
            .as_ref()
            .or(args.current.as_ref())
            .expect("one is required"),
    )?;
    let session = Session::read(&transcript, console.detector())?;
    if !session.rewrites().any(|rewrite| rewrite.has_entries) {
        return Err(Error::NotATranscript(transcript));
    }
    let leaks: usize = session.rewrites().map(|rewrite| rewrite.leaks.len()).sum();
    let feedback: usize = session.rewrites().map(|rewrite| rewrite.feedback).sum();
    if leaks + feedback == 0 {
        return console
            .say(messages::no_copy_needed(transcript.display()))
            .map(|()| Status::Fine);
    }
    let copy = if args.dry_run {
        None
    } else {
        Some(session.write()?)
    };
    console.say(if args.dry_run {
        messages::would_remove(leaks, feedback)
    } else {
        messages::removed(leaks, feedback)
    })?;
    for rewrite in session
        .rewrites()
        .filter(|rewrite| !rewrite.leaks.is_empty() || rewrite.has_cut_last_line)
    {
        console.say(rewrite.path.display())?;
        for leak in &rewrite.leaks {
            let tool = leak.tool.clone().unwrap_or_else(messages::no_tool_named);
            console.say(format!(
                "  {}: {tool} ({})",
                messages::line(leak.line),
                leak.signature
            ))?;
        }
        if rewrite.has_cut_last_line {
            console.say(format!("  {}", messages::half_written_line()))?;
        }
    }
    if let Some((id, path)) = copy {
        console.say(messages::resume_the_copy(path.display(), id))?;
    }
    Ok(Status::Fine)
}

fn locate(session: &Path) -> Result<PathBuf> {
    let transcript = match &files::resolve(session)?[..] {
        [only] => path::absolute(only).reading(only)?,
        several => {
            let paths: Vec<_> = several
                .iter()
                .map(|path| path.display().to_string())
                .collect();
            return Err(Error::SeveralSessions(paths));
        }
    };
    match transcript.parent() {
        _ if transcript.is_dir() => Err(Error::SessionIsFolder(transcript)),
        Some(folder) if folder.ends_with("subagents") => Err(Error::SessionIsSubagents(transcript)),
        _ => Ok(transcript),
    }
}
