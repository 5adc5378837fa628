//! Detects tool calls that a model wrote as text, and rescues the Claude Code turn.
//!
//! [`detect`] is the library's interface. The other public modules are the program's entry points.

#[doc(hidden)]
pub mod cli;
mod clock;
pub mod detect;
mod error;
#[doc(hidden)]
pub mod hook;
mod host;
mod incident;
mod json;
mod shield;
mod store;
mod text;
mod transcript;
