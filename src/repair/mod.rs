//! What becomes of a reply that holds a leak: what is cut, whether its calls run, and what happens if not. Pure.

pub mod advice;
pub mod copied;
pub mod gates;
pub mod intent;
pub mod ladder;
pub mod plan;
