//! The host's version, and what each version lacks.

use std::env;
use std::process::{Command, Stdio};

use crate::messages;

pub type Version = [u32; 3];

/// The version of the host that started us, or else of the one on PATH.
pub fn find() -> Option<Version> {
    let parent = env::var("AI_AGENT")
        .ok()
        .and_then(|agent| parse(agent.strip_prefix("claude-code_")?));
    parent.or_else(|| {
        let output = Command::new("claude")
            .arg("--version")
            .stdin(Stdio::null())
            .output()
            .ok()?;
        parse(&String::from_utf8_lossy(&output.stdout))
    })
}

fn parse(text: &str) -> Option<Version> {
    let mut numbers = text
        .split(|c: char| !c.is_ascii_digit())
        .map(|number| number.parse().ok());
    Some([numbers.next()??, numbers.next()??, numbers.next()??])
}

/// Each thing we use that `version` lacks, with the version that brought it.
pub fn lacks(version: Version) -> impl Iterator<Item = (Version, String)> {
    let needs = [
        ([2, 1, 47], messages::lacks_message()),
        ([2, 1, 78], messages::lacks_stop_failure()),
        ([2, 1, 139], messages::lacks_arguments()),
        ([2, 1, 287], messages::lacks_mods()),
        ([2, 1, 328], messages::lacks_checks()),
    ];
    needs.into_iter().filter(move |(since, _)| version < *since)
}
