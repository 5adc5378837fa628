//! How calls are written, and how to read them. Pure.
//!
//! `dialects` is the data. `dialect` reads a call by one of its rows, with the readers `tagged`, `objects` and `literal`.

pub mod call;
pub mod defect;
pub mod dialect;
pub mod dialects;
pub mod finding;
pub mod line;
pub mod literal;
pub mod number;
pub mod objects;
pub mod pattern;
pub mod tag;
mod tagged;
pub mod tokens;
pub mod tools;
pub mod values;
