//! The command line: one file per command.

mod check;
mod clean;
mod command;
mod console;
mod corpus;
mod doctor;
mod history;
mod install;
mod learn;
mod note;
mod notes;
mod report;
mod sample;
mod scan;
mod session;
mod shield;
mod show;
mod slash;
mod source;
mod table;
mod usage;

pub use command::run;
