//! Text in, findings out. Pure.
//!
//! The detector is lenient, since it must notice broken markup. [`Detector::leaks`] adds the calls that can be read
//! strictly.

mod candidate;
mod defuse;
mod detector;
pub(crate) mod fences;
pub(crate) mod flood;
pub(crate) mod invented;
mod invoke;
pub(crate) mod marker;
pub(crate) mod markerless;
pub(crate) mod mask;
mod mention;
pub(crate) mod poison;
pub(crate) mod quoted;
mod search;
mod shape;
mod speaker;
pub(crate) mod stray;
pub(crate) mod stream;
pub(crate) mod swallowed;
pub(crate) mod thinking;

pub use crate::markup::call::Call;
pub(crate) use crate::markup::finding::gravest;
pub use crate::markup::finding::{Finding, Leak, Strength};
pub(crate) use defuse::defuse;
pub use detector::Detector;
pub(crate) use detector::Place;
pub use search::Literal;
