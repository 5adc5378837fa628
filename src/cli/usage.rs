//! Puts the argument parser's headings and built-in flags into the user's language.

use clap::{Arg, Command};

use crate::messages;

pub fn translated(mut command: Command) -> Command {
    // Building adds `--help`, `--version` and the `help` command.
    command.build();
    translate(command)
}

fn translate(command: Command) -> Command {
    let template = format!(
        "{{about-with-newline}}\n{}: {{usage}}\n\n{{all-args}}{{after-help}}",
        messages::usage()
    );
    let command = if command.get_name() == "help" {
        command.about(messages::about_help())
    } else {
        command
    };
    let commands: &str = messages::commands_heading().leak();
    command
        .help_template(template)
        .subcommand_help_heading(commands)
        .mut_args(translate_argument)
        .mut_subcommands(translate)
}

fn translate_argument(argument: Arg) -> Arg {
    let heading: &str = if argument.is_positional() {
        messages::arguments_heading()
    } else {
        messages::options_heading()
    }
    .leak();
    let argument = argument.help_heading(heading);
    match argument.get_id().as_str() {
        "help" => argument.help(messages::help_help()),
        "version" => argument.help(messages::help_version()),
        _ => argument,
    }
}
