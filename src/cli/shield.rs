//! `shield`: a JSON question on stdin, and its JSON answer on stdout.

use std::env;
use std::io::{self, BufRead};

use super::console::{Console, Status};
use crate::basics::error::{Error, Result};
use crate::basics::{json, text};
use crate::shield;

#[derive(clap::Args)]
pub struct Args {
    /// Answers each line as it comes, until stdin ends.
    #[arg(long)]
    lines: bool,
}

pub fn run(args: &Args, console: &Console) -> Result<Status> {
    if !args.lines {
        return answer(text::read_at_most(io::stdin().lock(), text::LARGEST_INPUT), console);
    }
    let working_folder = env::current_dir().unwrap_or_default();
    for line in io::stdin().lock().split(b'\n') {
        let _ = env::set_current_dir(&working_folder);
        // A new console reads what the user has taught in the meantime.
        answer(line, &Console::new())?;
        // Windows cannot remove a folder, such as a worktree, while a process waits in it.
        let _ = env::set_current_dir("/");
    }
    Ok(Status::Fine)
}

fn answer(bytes: io::Result<Vec<u8>>, console: &Console) -> Result<Status> {
    let bytes = bytes.map_err(|it| Error::Question(it.into()))?;
    let question = json::object(&text::decode_lossy(&bytes)).map_err(|it| Error::Question(it.into()))?;
    let answer = shield::answer(question, &console.learned, console.detector())?;
    console.say_json(&answer).map(|()| Status::Fine)
}
