//! The host's tools, for where no list of an agent's own is at hand.

#[rustfmt::skip]
pub const BUILT_IN: &[&str] = &[
    "Agent", "AskUserQuestion", "Bash", "CronCreate", "CronDelete", "CronList", "Edit", "EnterPlanMode",
    "EnterWorktree", "ExitPlanMode", "ExitWorktree", "Glob", "Grep", "LS", "LSP", "Monitor", "MultiEdit",
    "NotebookEdit", "PowerShell", "Read", "ScheduleWakeup", "SendMessage", "Skill", "Task", "TaskCreate", "TaskGet",
    "TaskList", "TaskOutput", "TaskStop", "TaskUpdate", "TodoWrite", "ToolSearch", "WebFetch", "WebSearch", "Write",
];
/// Arguments of those tools that other XML seldom has.
pub const TELLING_ARGUMENTS: &[&str] = &[
    "file_path",
    "command",
    "pattern",
    "old_string",
    "new_string",
    "subagent_type",
];
/// Arguments of those tools that take no text. The host shows a mod no tool's schema.
#[rustfmt::skip]
const NOT_TEXT: &[&str] = &[
    "run_in_background", "dangerouslyDisableSandbox", "timeout", "replace_all", "offset", "limit", "head_limit",
    "multiline", "context", "-i", "-n", "-o", "-A", "-B", "-C", "allowed_domains", "blocked_domains",
];
pub const SHELLS: [&str; 2] = ["Bash", "PowerShell"];
/// Tools that change nothing.
pub const READERS: [&str; 7] = ["Read", "Grep", "Glob", "LS", "LSP", "WebFetch", "WebSearch"];
pub const MCP_PREFIX: &str = "mcp__";

pub fn is_host_tool(name: &str) -> bool {
    name.starts_with(MCP_PREFIX) || BUILT_IN.contains(&name)
}

/// The built-in tool that is named `name` in any letter case.
pub fn built_in(name: &str) -> Option<&'static str> {
    BUILT_IN
        .iter()
        .copied()
        .find(|tool| tool.eq_ignore_ascii_case(name))
}

/// Whether two names mean one tool. Task is the earlier name of Agent.
pub fn is_same(one: &str, other: &str) -> bool {
    let starts_agent =
        |name: &str| name.eq_ignore_ascii_case("Agent") || name.eq_ignore_ascii_case("Task");
    one.eq_ignore_ascii_case(other) || starts_agent(one) && starts_agent(other)
}

/// Whether `tool` can have this argument. It is known for the tools whose values are often XML.
pub fn may_take(tool: &str, argument: &str) -> bool {
    match tool {
        "Edit" => ["file_path", "old_string", "new_string", "replace_all"].contains(&argument),
        "Write" => ["file_path", "content"].contains(&argument),
        _ => true,
    }
}

pub fn needs_no_arguments(tool: &str) -> bool {
    [
        "CronList",
        "EnterPlanMode",
        "EnterWorktree",
        "ExitPlanMode",
        "ExitWorktree",
        "TaskList",
    ]
    .contains(&tool)
}

pub fn takes_no_text(tool: &str, argument: &str) -> bool {
    built_in(tool).is_some() && NOT_TEXT.contains(&argument)
}
