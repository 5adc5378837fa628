//! What we know of Claude Code itself: its folder, its version, and what each version lacks.

pub mod options;
pub mod payload;
pub mod transcript;

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::basics::error::{Error, Result};

pub type Version = [u32; 3];

/// The version that brought each thing we use, and what is lost without it.
const NEEDS: [(Version, &str); 4] = [
    ([2, 1, 47], "the reply in the hook's payload, so a leak is missed when the transcript lags"),
    ([2, 1, 78], "StopFailure, so a turn that dies on malformed calls is not woken"),
    ([2, 1, 139], "hooks without a shell, so the plugin's path must be free of spaces"),
    ([2, 1, 287], "mods, so there is no shield: leaks stay on screen and in history"),
];

pub fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Where the host keeps its settings and transcripts.
pub fn folder() -> Result<PathBuf> {
    path_in("CLAUDE_CONFIG_DIR").or_else(|| Some(env::home_dir()?.join(".claude"))).ok_or(Error::NoHome)
}

/// The version of the host that started us, or else of the one on PATH.
pub fn version() -> Option<Version> {
    let parent = env::var("AI_AGENT").ok().and_then(|agent| parse(agent.strip_prefix("claude-code_")?));
    parent.or_else(|| {
        let output = Command::new("claude").arg("--version").stdin(Stdio::null()).output().ok()?;
        parse(&String::from_utf8_lossy(&output.stdout))
    })
}

fn parse(text: &str) -> Option<Version> {
    let mut numbers = text.split(|c: char| !c.is_ascii_digit()).map(|number| number.parse().ok());
    Some([numbers.next()??, numbers.next()??, numbers.next()??])
}

pub fn lacks(version: Version) -> impl Iterator<Item = (Version, &'static str)> {
    NEEDS.into_iter().filter(move |(since, _)| version < *since)
}
