//! The user's folder. Each file in it is private, changed in one step or not at all, and safe under parallel sessions.

pub mod entry;
mod files;
mod history;
mod incident;
pub mod learned;
mod lock;
pub mod notes;
pub mod outcome;
pub mod recorder;
mod sessions;
mod store;
pub mod streaks;
mod withheld;

pub use store::Store;
