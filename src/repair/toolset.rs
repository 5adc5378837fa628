//! The tools that an agent has, and which of them a written name means.

use serde::Deserialize;

use crate::markup::tools;

/// The host adds this tool to an agent without ever listing it.
const UNLISTED: &str = "StructuredOutput";
const MOST_SUGGESTED: usize = 3;

/// The default lists nothing and is not whole, as in the Stop hook, which is told of no tools.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Toolset {
    pub names: Vec<String>,
    /// If not, the agent may have fewer tools than these, or others.
    pub is_whole: bool,
}

impl Toolset {
    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|tool| tool == name)
    }

    pub fn surely_lacks(&self, name: &str) -> bool {
        self.is_whole && !self.may_have(name)
    }

    /// Whether `name` means a tool of the agent's. Where the list is not whole, the host's built-in names stand in.
    pub fn may_have(&self, name: &str) -> bool {
        let is_hosts = || tools::is_host_tool(name) || tools::built_in(name).is_some();
        self.in_any_case(name).next().is_some() || name == UNLISTED || !self.is_whole && is_hosts()
    }

    pub fn is_empty(&self) -> bool {
        self.is_whole && self.names.is_empty()
    }

    /// `name` in the letter case of the one tool that it can mean, or else as it is.
    pub fn spelling<'a>(&'a self, name: &'a str) -> &'a str {
        match self.in_any_case(name).collect::<Vec<_>>()[..] {
            [only] => only,
            [] => tools::built_in(name).unwrap_or(name),
            _ => name,
        }
    }

    fn in_any_case<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.names
            .iter()
            .map(String::as_str)
            .filter(move |tool| tools::is_same(tool, name))
    }

    /// The tools whose names are most like `name`, the likest first.
    pub fn nearest(&self, name: &str) -> Vec<String> {
        let name = name.to_lowercase();
        // Other harnesses have many names for the shell, and none of them looks like ours.
        let is_shell = ["shell", "exec", "terminal", "command", "run"]
            .iter()
            .any(|word| name.contains(word));
        let likeness = |tool: &str| match tool.to_lowercase() {
            _ if is_shell && tools::SHELLS.contains(&tool) => 2.0,
            tool => {
                strsim::sorensen_dice(&name, &tool)
                    + f64::from(name.contains(&tool) || tool.contains(&name))
            }
        };
        let mut tools: Vec<_> = self
            .names
            .iter()
            .map(|tool| (likeness(tool), tool))
            .collect();
        tools.sort_by(|(one, _), (other, _)| other.total_cmp(one));
        tools
            .into_iter()
            .take(MOST_SUGGESTED)
            .map(|(_, tool)| tool.clone())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn toolset(names: &[&str]) -> Toolset {
        Toolset {
            names: names.iter().map(|&name| name.into()).collect(),
            is_whole: true,
        }
    }

    #[test]
    fn a_name_in_another_case_is_read_only_if_one_tool_fits() {
        let tools = toolset(&["Agent", "Read", "mcp__a__get", "mcp__a__Get"]);
        let spellings = ["read", "task", "MCP__A__GET", "mcp__a__Get", "read_file"]
            .map(|name| tools.spelling(name));
        assert_eq!(
            spellings,
            ["Read", "Agent", "MCP__A__GET", "mcp__a__Get", "read_file"]
        );
        assert_eq!(
            ["MCP__A__GET", UNLISTED, "read_file"].map(|name| tools.surely_lacks(name)),
            [false, false, true]
        );
    }

    #[test]
    fn the_nearest_tool_comes_first() {
        let tools = toolset(&[
            "Agent",
            "Bash",
            "Edit",
            "Read",
            "WebFetch",
            "WebSearch",
            "Write",
        ]);
        for (name, nearest) in [
            ("read_file", "Read"),
            ("shell", "Bash"),
            ("web_search", "WebSearch"),
        ] {
            assert_eq!(tools.nearest(name)[0], nearest);
        }
    }
}
