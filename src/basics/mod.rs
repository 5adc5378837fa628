//! Plumbing that every layer may use.

pub mod clock;
pub mod error;
pub mod json;
pub mod text;
