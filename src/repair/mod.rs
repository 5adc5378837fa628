//! What becomes of a reply that holds a leak. Pure: [`policy::decide`] decides, and its callers act.

pub mod abilities;
pub mod advice;
mod case;
pub mod copied;
pub mod decision;
mod doubt;
pub mod gates;
mod intent;
mod ladder;
pub mod plan;
pub mod policy;
pub mod reason;
pub mod reply;
pub mod streak;
#[cfg(test)]
mod tests;
pub mod toolset;
