//! The program as its users and the host meet it. Needs nothing but Rust.

#[path = "../support/binary.rs"]
mod binary;
#[path = "../support/corpus.rs"]
mod corpus;
#[path = "../support/markup.rs"]
mod markup;
mod transcript;
mod user;

mod bad_input;
mod check;
mod clean;
mod doctor;
mod durability;
#[cfg(unix)]
mod launcher;
mod learn;
mod notes;
mod payloads;
mod properties;
mod record;
mod scan;
mod snapshots;
mod stored_formats;
mod streaks;
mod verdicts;
