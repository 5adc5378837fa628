//! Every sentence for people or models. A message for people has its English and its Japanese side by side.

mod commands;
mod doctor;
mod errors;
mod help;
pub mod model;
mod notes;
mod notices;
mod reasons;
mod template;

pub use commands::*;
pub use doctor::*;
pub use errors::*;
pub use help::*;
pub use notes::*;
pub use notices::*;
pub use reasons::*;
pub use template::{Language, choose_language_by};

/// What our messages to the user start with, by which we know them again in a transcript.
pub const NOTICE_TAG: &str = "toolcall-recover: ";
