//! The command line: one file per command.

mod check;
mod clean;
mod console;
mod doctor;
mod history;
mod learn;
mod note;
mod notes;
mod scan;
mod shield;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;
use console::Console;

use crate::basics::error::Error;
use crate::hook;

/// Finds tool calls that a model wrote as text, and rescues the turn.
#[derive(Parser)]
#[command(name = "toolcall-recover", bin_name = "toolcall-recover", version)]
#[command(after_help = "Example:\n  toolcall-recover scan\n\n\
    Exit status: 0 fine; 1 a leak was found, or a check failed or was refused; 3 error.")]
enum Command {
    Check(check::Args),
    Scan(scan::Args),
    Clean(clean::Args),
    Note(note::Args),
    Notes(notes::Args),
    Learn(learn::Args),
    History(history::Args),
    /// Say whether the plugin works here, and what to do if not
    #[command(after_help = "Example:\n  toolcall-recover doctor")]
    Doctor,
    /// Answer one hook payload from stdin; Claude Code runs this
    #[command(after_help = "Example:\n  echo '{\"last_assistant_message\": \"court\"}' | toolcall-recover hook")]
    Hook,
    /// Answer one question from the shield, on stdin
    #[command(hide = true, after_help = "Example:\n  echo '{\"ask\": \"watch\"}' | toolcall-recover shield")]
    Shield,
}

/// The exit status. None is 2, which to the host means "block".
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Fine = 0,
    /// A leak was found, or a check failed or was refused.
    Negative = 1,
    Error = 3,
}

pub fn run() -> ExitCode {
    let command = match Command::try_parse() {
        Ok(command) => command,
        Err(usage) => {
            // Help into a closed pipe is no failure.
            let _ = usage.print();
            return ExitCode::from(if usage.use_stderr() { Status::Error } else { Status::Fine } as u8);
        }
    };
    let console = &Console::new();
    let outcome = match command {
        Command::Check(args) => check::run(&args, console),
        Command::Scan(args) => scan::run(&args, console),
        Command::Clean(args) => clean::run(&args, console),
        Command::Note(args) => note::run(args, console),
        Command::Notes(args) => notes::run(&args, console),
        Command::Learn(args) => learn::run(&args, console),
        Command::History(args) => history::run(&args, console),
        Command::Doctor => doctor::run(console),
        Command::Hook => return hook::run(),
        Command::Shield => shield::run(console),
    };
    let status = outcome.unwrap_or_else(|error| match error {
        Error::Output(error) if error.kind() == ErrorKind::BrokenPipe => Status::Fine,
        error => console.fail(&error),
    });
    ExitCode::from(status as u8)
}
