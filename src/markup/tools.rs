//! The host's tools, for where no list of an agent's own is at hand.

#[rustfmt::skip]
pub const BUILT_IN: &[&str] = &[
    "Agent", "AskUserQuestion", "Bash", "CronCreate", "CronDelete", "CronList", "Edit", "EnterPlanMode",
    "EnterWorktree", "ExitPlanMode", "ExitWorktree", "Glob", "Grep", "LS", "LSP", "Monitor", "MultiEdit",
    "NotebookEdit", "PowerShell", "Read", "ScheduleWakeup", "SendMessage", "Skill", "Task", "TaskCreate", "TaskGet",
    "TaskList", "TaskOutput", "TaskStop", "TaskUpdate", "TodoWrite", "ToolSearch", "WebFetch", "WebSearch", "Write",
];
/// Arguments of those tools that other XML seldom has.
pub const TELLING_ARGUMENTS: &[&str] =
    &["file_path", "command", "pattern", "old_string", "new_string", "subagent_type"];
pub const MCP_PREFIX: &str = "mcp__";

pub fn is_host_tool(name: &str) -> bool {
    name.starts_with(MCP_PREFIX) || BUILT_IN.contains(&name)
}
