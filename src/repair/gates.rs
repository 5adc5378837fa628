//! The gates that a reply must pass, whatever the options, before any of its text runs.

use serde_json::Value;

use super::copied;
use super::plan::Block;
use crate::detect::quoted::Quoted;
use crate::detect::{Call, Leak, Strength, markerless, poison};
use crate::messages;

/// Why a leak is not run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    NotWhole,
    Quoted,
    NotLast,
    NotAlone,
    UnknownTool,
    Copied,
    Immodest,
    NoIntent,
}

impl Refusal {
    pub fn words(self) -> String {
        match self {
            Self::NotWhole => messages::refused_not_whole(),
            Self::Quoted => messages::refused_quoted(),
            Self::NotLast => messages::refused_not_last(),
            Self::NotAlone => messages::refused_not_alone(),
            Self::UnknownTool => messages::refused_unknown_tool(),
            Self::Copied => messages::refused_copied(),
            Self::Immodest => messages::refused_immodest(),
            Self::NoIntent => messages::refused_no_intent(),
        }
    }
}

/// The calls that end a reply.
#[derive(Default)]
pub struct Ending {
    /// In the order written, each once.
    pub calls: Vec<Call>,
    pub is_markerless: bool,
    pub has_invented_result: bool,
}

pub fn require(holds: bool, refusal: Refusal) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(refusal) }
}

/// The gates that the text alone decides: Whole, Unquoted and Last.
pub fn ending(blocks: &[Block]) -> Result<Ending, Refusal> {
    // Code or a quotation can open in one block and go on in the next, so the blocks are judged as one text.
    let text = blocks.iter().map(|block| block.text).collect::<Vec<_>>().join("\n");
    let (mut leaks, mut offset) = (Vec::<(usize, &Leak)>::new(), 0);
    for block in blocks {
        let matters = |leak: &&Leak| is_call(leak) || poison::takes_the_rest(&leak.finding, block.text);
        leaks.extend(block.leaks.iter().filter(matters).map(|leak| (offset, leak)));
        offset += block.text.len() + 1;
    }
    let (first_offset, first) = *leaks.first().ok_or(Refusal::NotWhole)?;
    let mut end = first_offset + first.finding.range.start;
    require(
        is_call(first) && leaks.iter().all(|(_, leak)| !is_call(leak) || !leak.calls.is_empty()),
        Refusal::NotWhole,
    )?;
    require(!markerless::is_fenced(&first.finding) && Quoted::new(&text).surely_excludes(end), Refusal::Quoted)?;

    let mut ending = Ending::default();
    for (offset, Leak { finding, calls }) in leaks {
        if calls.is_empty()
            || markerless::is_fenced(finding)
            || !text[end..offset + finding.range.start].trim().is_empty()
        {
            break;
        }
        for call in calls {
            if !ending.calls.contains(call) {
                ending.calls.push(call.clone());
            }
        }
        ending.is_markerless |= finding.strength == Strength::Suspect;
        end = offset + finding.range.end;
    }
    ending.has_invented_result = poison::is_invented_result(&text[end..]);
    require(ending.has_invented_result || text[end..].trim().is_empty(), Refusal::NotLast).map(|()| ending)
}

fn is_call(leak: &Leak) -> bool {
    leak.finding.strength == Strength::Call || markerless::is_markerless(&leak.finding)
}

/// The gates Known and Modest.
pub fn check_calls(calls: &[Call], tools: &[String]) -> Result<(), Refusal> {
    require(calls.iter().all(|call| tools.contains(&call.name)), Refusal::UnknownTool)?;
    require(!calls.iter().any(asks_for_rights), Refusal::Immodest)
}

/// The gate Its own. `context` is every prompt and tool result that the agent has seen.
pub fn check_origin(calls: &[Call], context: &[String]) -> Result<(), Refusal> {
    require(!calls.iter().any(|call| context.iter().any(|text| copied::occurs_in(call, text))), Refusal::Copied)
}

fn asks_for_rights(call: &Call) -> bool {
    let starts_agent = matches!(&*call.name, "Agent" | "Task");
    call.input.iter().any(|(key, value)| match &*key.to_ascii_lowercase() {
        "mode" if starts_agent => value != "default" && value != "plan",
        "isolation" if starts_agent => value != "worktree",
        "allowedprompts" => true,
        key => key.starts_with("dangerously") && value != &Value::Bool(false) && value != "false",
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::Detector;
    use crate::repair::plan::Plan;

    const READ: &str = r#"[TOOL_CALLS]Read{"file_path": "a"}"#;
    const GLOB: &str = r#"[TOOL_CALLS]Glob{"pattern": "b"}"#;

    fn judge(texts: &[&str]) -> Result<Vec<String>, Refusal> {
        let (mut plan, detector) = (Plan::default(), Detector::default());
        let blocks: Vec<_> = texts.iter().map(|text| plan.add_text(text, false, &detector)).collect();
        let calls = ending(&blocks)?.calls;
        check_calls(&calls, &["Read", "Glob", "Agent"].map(String::from))?;
        Ok(calls.into_iter().map(|call| call.name).collect())
    }

    #[test]
    fn calls_run_in_order_and_each_once() {
        assert_eq!(judge(&[&format!("Looking.\n{READ}\n{GLOB}"), READ]).unwrap(), ["Read", "Glob"]);
    }

    #[test]
    fn nothing_after_an_invented_result_runs() {
        assert_eq!(judge(&[&format!("{READ}\n<tool_result>x</tool_result>\n{GLOB}")]).unwrap(), ["Read"]);
    }

    #[test]
    fn each_gate_refuses_the_whole_reply() {
        let cases: [(&[&str], _); 9] = [
            (&[READ, &GLOB[..22]], Refusal::NotWhole),
            (&["Go on?\n\nuseryes", READ], Refusal::NotWhole),
            (&["```text", READ], Refusal::Quoted),
            (&["```json\n{\"name\": \"Read\", \"arguments\": {\"file_path\": \"a\"}}\n```"], Refusal::Quoted),
            (&[READ, "That is how."], Refusal::NotLast),
            (&[READ, "Or else.", GLOB], Refusal::NotLast),
            (&[READ, "[TOOL_CALLS]Fly{}"], Refusal::UnknownTool),
            (&[r#"[TOOL_CALLS]Read{"dangerouslyDisableSandbox": "true"}"#], Refusal::Immodest),
            (&[r#"[TOOL_CALLS]Agent{"mode": "bypassPermissions"}"#], Refusal::Immodest),
        ];
        for (texts, refusal) in cases {
            assert_eq!(judge(texts), Err(refusal), "{texts:?}");
        }
    }
}
