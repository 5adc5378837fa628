//! The plugin's options. The host exports only those that were set, so the defaults live here.

use std::env;

/// The blocks in a row that the host honours, unless its variable says otherwise.
const HOST_CAP: usize = 8;

pub struct Options {
    pub observes: bool,
    pub max_blocks: Option<usize>,
    pub host_cap: Option<usize>,
    /// One message for each value that was not understood.
    pub problems: Vec<String>,
}

fn variable(name: &str) -> Option<String> {
    Some(env::var_os(name)?.to_string_lossy().trim().to_lowercase()).filter(|value| !value.is_empty())
}

impl Options {
    pub fn from_environment() -> Self {
        let mut problems = Vec::new();
        let mode = variable("CLAUDE_PLUGIN_OPTION_MODE").unwrap_or_else(|| "block".into());
        if !matches!(&*mode, "block" | "observe") {
            problems.push(format!("the option mode is {mode:?}, not block or observe; using block."));
        }
        let max_blocks = variable("CLAUDE_PLUGIN_OPTION_MAX_BLOCKS").and_then(|value| {
            let problem = |_: &_| problems.push(format!("the option max_blocks is {value:?}, not a count; using 0."));
            value.parse().inspect_err(problem).ok()
        });
        let host_cap = variable("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP").and_then(|cap| cap.parse().ok()).or(Some(HOST_CAP));
        let as_limit = |count: Option<usize>| count.filter(|&count| count > 0);
        Self { observes: mode == "observe", max_blocks: as_limit(max_blocks), host_cap: as_limit(host_cap), problems }
    }
}
