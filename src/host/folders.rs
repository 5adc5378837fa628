//! Where the host keeps things.

use std::env;
use std::path::PathBuf;

use crate::basics::error::{Error, Result};

pub fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

/// The folder with the user's settings and transcripts.
pub fn config() -> Result<PathBuf> {
    path_in("CLAUDE_CONFIG_DIR")
        .or_else(|| Some(env::home_dir()?.join(".claude")))
        .ok_or(Error::NoHome)
}

/// The project that we run in.
pub fn project() -> PathBuf {
    path_in("CLAUDE_PROJECT_DIR")
        .or_else(|| env::current_dir().ok())
        .unwrap_or_default()
}

/// The folder with all of the user's transcripts.
pub fn projects() -> Result<PathBuf> {
    Ok(config()?.join("projects"))
}
