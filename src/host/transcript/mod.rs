//! Reading and rewriting the host's JSONL transcripts.

pub mod clean;
pub mod context;
pub mod entry;
pub mod files;
mod lines;
pub mod parallel;
pub mod past;
pub mod reader;
pub mod rewrite;
pub mod scan;
mod scan_state;
mod sieve;
pub mod tail;
