//! Parses the arguments, and runs the command that they name.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use super::console::{Console, Status};
use super::{
    check, clean, corpus, doctor, history, learn, note, notes, report, sample, scan, session,
    shield, show, slash, usage,
};
use crate::basics::error::{Error, Result};
use crate::host::options;
use crate::{hook, messages};

#[derive(Parser)]
#[command(name = "toolcall-recover", bin_name = "toolcall-recover", version, about = messages::about())]
#[command(after_help = format!("{}\n\n{}", messages::example("scan"), messages::exit_statuses()))]
enum Command {
    Check(check::Args),
    Scan(scan::Args),
    Clean(clean::Args),
    Show(show::Args),
    Sample(sample::Args),
    Report(report::Args),
    Note(note::Args),
    Notes(notes::Args),
    Learn(learn::Args),
    History(history::Args),
    Corpus(corpus::Args),
    #[command(about = messages::about_status(), after_help = messages::example("status"))]
    Status(session::Args),
    #[command(about = messages::about_doctor(), after_help = messages::example("doctor"))]
    Doctor(session::Args),
    #[command(about = messages::about_hook(), after_help = messages::example("hook < payload.json"))]
    Hook,
    #[command(hide = true)]
    Pause(session::Args),
    #[command(hide = true)]
    Resume(session::Args),
    #[command(hide = true)]
    Shield,
    #[command(hide = true)]
    Slash(slash::Args),
}

pub fn run() -> ExitCode {
    messages::choose_language_by(options::language);
    ExitCode::from(execute(std::env::args_os().collect(), &Console::new()) as u8)
}

fn execute(arguments: Vec<OsString>, console: &Console) -> Status {
    let matches = usage::translated(Command::command()).try_get_matches_from(arguments);
    let outcome = match matches.and_then(|matches| Command::from_arg_matches(&matches)) {
        Ok(command) => dispatch(command, console),
        Err(error) if error.use_stderr() => {
            console.aside(messages::usage_error(error.to_string().trim_end()));
            Ok(Status::Error)
        }
        Err(help) => console
            .say_styled(help.to_string().trim_end())
            .map(|()| Status::Fine),
    };
    outcome.unwrap_or_else(|error| match error {
        Error::Output(error) if error.kind() == ErrorKind::BrokenPipe => Status::Fine,
        error => console.fail(&error),
    })
}

fn dispatch(command: Command, console: &Console) -> Result<Status> {
    match command {
        Command::Check(args) => check::run(&args, console),
        Command::Scan(args) => scan::run(&args, console),
        Command::Clean(args) => clean::run(&args, console),
        Command::Show(args) => show::run(args, console),
        Command::Sample(args) => sample::run(&args, console),
        Command::Report(args) => report::run(&args, console),
        Command::Note(args) => note::run(args, console),
        Command::Notes(args) => notes::run(&args, console),
        Command::Learn(args) => learn::run(&args, console),
        Command::History(args) => history::run(&args, console),
        Command::Corpus(args) => corpus::run(args, console),
        Command::Status(args) => session::status(&args, console),
        Command::Doctor(args) => doctor::run(&args, console),
        // `main` starts the hook itself, and only `hook --` comes this way.
        Command::Hook => Ok(if hook::run() == ExitCode::SUCCESS {
            Status::Fine
        } else {
            Status::Error
        }),
        Command::Pause(args) => session::set_paused(&args, true, console),
        Command::Resume(args) => session::set_paused(&args, false, console),
        Command::Shield => shield::run(console),
        Command::Slash(args) => slash::run(&args, execute),
    }
}
