//! Reading and rewriting the host's JSONL transcripts.

pub mod clean;
mod entry;
pub mod files;
mod lines;
pub mod parallel;
mod rewrite;
pub mod scan;
pub mod tail;

pub use entry::{ADVICE_TAG, GAVE_UP_SIGNATURE, NOTICE_TAG, is_giving_up};
