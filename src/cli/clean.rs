//! `clean`: writes a copy of a session without its leaks.

use std::path::{self, Path, PathBuf};

use super::Status;
use super::console::Console;
use crate::basics::error::{During, Error, Result};
use crate::basics::text::counted;
use crate::host::transcript::clean::Session;
use crate::host::transcript::files;

/// Write a copy of a session without its leaks
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolcall-recover clean 825a6df7-229e-43f3-a0f0-c418b75415b5")]
pub struct Args {
    /// The session's id, or its transcript
    #[arg(value_name = "SESSION_ID|FILE", required_unless_present = "current")]
    session: Option<PathBuf>,
    /// The session to clean if none is named; the slash command passes its own
    #[arg(long, value_name = "SESSION_ID")]
    current: Option<PathBuf>,
    /// Say what would be removed, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: &Args, console: &Console) -> Result<Status> {
    let transcript = locate(args.session.as_ref().or(args.current.as_ref()).expect("one is required"))?;
    let session = Session::read(&transcript, console.detector())?;
    if !session.plans().any(|plan| plan.has_entries) {
        return Err(Error::Input(format!("{} is no transcript: it has no JSON entry", transcript.display())));
    }
    let leaks: usize = session.plans().map(|plan| plan.leaks.len()).sum();
    if leaks == 0 {
        console.say(format!("No leak in {}; no copy is needed.", transcript.display()))?;
        return Ok(Status::Fine);
    }
    let copy = if args.dry_run { None } else { Some(session.write()?) };
    let verb = if args.dry_run { "Would remove" } else { "Removed" };
    let feedback = counted(session.plans().map(|plan| plan.feedback).sum(), "message");
    console
        .say(format!("{verb} {}, the text after each, and {feedback} of our own feedback.", counted(leaks, "leak")))?;
    for plan in session.plans().filter(|plan| !plan.leaks.is_empty() || plan.has_cut_last_line) {
        console.say(plan.path.display())?;
        for leak in &plan.leaks {
            console.say(format!(
                "  line {}: {} ({})",
                leak.line,
                leak.tool.as_deref().unwrap_or("no tool named"),
                leak.signature
            ))?;
        }
        if plan.has_cut_last_line {
            console.say("  the last line, which is only half written")?;
        }
    }
    if let Some((id, path)) = copy {
        console.say(format!("The original is unchanged. The copy is {}", path.display()))?;
        console.say(format!("Resume it from the session's working folder:\nclaude --resume {id}"))?;
    }
    Ok(Status::Fine)
}

fn locate(session: &Path) -> Result<PathBuf> {
    let transcript = match &files::resolve(session)?[..] {
        [only] => path::absolute(only).during("find", only)?,
        several => {
            let paths: Vec<_> = several.iter().map(|path| path.display().to_string()).collect();
            return Err(Error::Input(format!("several projects have that session; name one of: {}", paths.join(", "))));
        }
    };
    let problem = match transcript.parent() {
        _ if transcript.is_dir() => "is a folder; name one session",
        Some(folder) if folder.ends_with("subagents") => "is a subagent's; clean its session, which includes it",
        _ => return Ok(transcript),
    };
    Err(Error::Input(format!("{} {problem}", transcript.display())))
}
