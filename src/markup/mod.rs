//! How calls are written. Pure.

pub mod line;
pub mod tag;
