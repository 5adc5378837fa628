//! Detects tool calls that a model wrote as text, and rescues the Claude Code turn.
//!
//! [`detect`] is the library's interface. The other public modules are the program's entry points.

mod basics;
#[doc(hidden)]
pub mod cli;
pub mod detect;
#[doc(hidden)]
pub mod hook;
mod host;
mod markup;
mod messages;
mod record;
mod repair;
mod shield;
