//! Claude Code's side: its folders, versions and settings, our options there, and what it sends and stores.

pub mod call_id;
pub mod folders;
pub mod options;
pub mod payload;
pub mod policy;
pub mod settings;
pub mod stamp;
pub mod transcript;
pub mod version;
