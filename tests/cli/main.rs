//! The program as its users and the host meet it. Needs nothing but Rust.

#[path = "../support/binary.rs"]
mod binary;
#[path = "../support/corpus.rs"]
mod corpus;
#[path = "../support/markup.rs"]
mod markup;
mod shielded;
mod transcript;
mod user;
mod withdrawn;

mod bad_input;
mod check;
mod clean;
mod doctor;
mod durability;
mod encodings;
mod gates;
mod healthy;
mod japanese;
#[cfg(unix)]
mod launcher;
mod learn;
#[cfg(target_os = "linux")]
mod limits;
mod notes;
mod parsing;
mod payloads;
mod privacy;
mod promises;
mod properties;
mod record;
mod report;
mod sample;
mod scan;
mod shield;
mod snapshots;
mod stored_formats;
mod streaks;
mod verdicts;
