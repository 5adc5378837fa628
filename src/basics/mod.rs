//! Plumbing that every layer may use.

pub mod clock;
pub mod error;
pub mod folder;
pub mod json;
pub mod text;
