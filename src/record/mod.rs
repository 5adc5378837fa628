//! The user's folder. Each file in it is private, replaced whole or not at all, and safe under parallel sessions.

pub mod entry;
mod files;
mod history;
pub mod incident;
pub mod learned;
mod lock;
pub mod notes;
pub mod outcome;
pub mod recorder;
mod sessions;
mod store;
pub mod streak;
mod withheld;

pub use store::Store;
