use std::env;
use std::io::{self, IsTerminal};
use std::process::ExitCode;

use toolcall_recover::{cli, hook};

fn main() -> ExitCode {
    // The hook runs at the end of every turn, so it does not wait for the argument parser.
    let is_hook = match &env::args_os().skip(1).collect::<Vec<_>>()[..] {
        // Old hosts drop a hook's arguments.
        [] => !io::stdin().is_terminal(),
        [only] => only == "hook",
        _ => false,
    };
    if is_hook { hook::run() } else { cli::run() }
}
