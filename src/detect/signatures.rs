//! The table of signatures. A new dialect is a row here plus cases in `tests/corpus`.

/// Where a call in Claude's own tags can be noticed. `invoke` reads the tag around each.
pub const TAG_NEEDLES: &[&str] = &[
    "<invoke",
    ":invoke",
    "invoke name=",
    "invoke>",
    "<parameter",
    ":parameter",
    "parameter>",
    "function_calls>",
    "tool_call>",
    "tool_calls>",
];

/// The one stray word that is telling on its own.
pub const TELLTALE: &str = "court";
/// Words that stand in for the token that opens a call.
pub const STRAY_WORDS: &[&str] = &[TELLTALE, "count", "call", "course", "code", "card", "curt", "caught"];

/// Tools of the host, whose names set a doubtful tag apart from ordinary XML.
pub const HOST_TOOLS: &str = "Agent AskUserQuestion Bash Edit EnterPlanMode ExitPlanMode Glob Grep MultiEdit \
    NotebookEdit PowerShell Read ScheduleWakeup SendMessage Skill Task TaskCreate TaskGet TaskList TaskOutput \
    TaskStop TaskUpdate TodoWrite ToolSearch WebFetch WebSearch Write";

/// Another model's way of writing a call.
pub struct Dialect {
    pub id: &'static str,
    pub needles: &'static [&'static str],
    /// What must follow a needle; one match is enough. Characters stand for themselves, except:
    ///
    /// | Character | Matches |
    /// |---|---|
    /// | `^` | nothing, if the needle opens its line |
    /// | `$` | the end of the line |
    /// | space | any white space, or none |
    /// | `%` | the tool's name |
    /// | `~` | any other word |
    /// | `{` | the start of a JSON object |
    pub follows: &'static [&'static str],
    pub preamble: Preamble,
    pub ending: Ending,
}

/// What belongs to a call although it comes before the needle.
pub enum Preamble {
    None,
    ToolName,
    AnyOf(&'static [&'static str]),
}

/// Where a call ends. One that never does runs to the end of the text.
#[derive(Clone, Copy)]
pub enum Ending {
    /// With the part that was matched.
    Head,
    /// With this text.
    Closer(&'static str),
    /// With its JSON arguments.
    Json,
    /// With the last repeat of this word.
    Repeats(&'static str),
}

use Ending::{Closer, Head, Json};

const fn row(
    id: &'static str,
    needles: &'static [&'static str],
    follows: &'static [&'static str],
    ending: Ending,
) -> Dialect {
    Dialect { id, needles, follows, preamble: Preamble::None, ending }
}

impl Dialect {
    const fn after(self, preamble: Preamble) -> Self {
        Self { preamble, ..self }
    }
}

#[rustfmt::skip]
pub const DIALECTS: &[Dialect] = &[
    row("qwen", &["<function="], &["%> <parameter", "%> </function>", "^%>$", "^%> {"], Closer("/function>")),
    row("qwen", &["<parameter="], &["^~>"], Closer("/parameter>")),
    row("hermes", &["<tool_call>"], &[" {", " [ {", " % {", "^ %("], Closer("/tool_call>")),
    row("glm", &["<tool_call>"], &[" % <arg_key>", "^% </tool_call>"], Closer("/tool_call>")),
    row("glm", &["<arg_key>"], &["~</arg_key> <arg_value>"], Closer("/arg_value>")).after(Preamble::ToolName),
    row("deepseek", &["<｜tool▁call▁begin｜>"], &[" function <｜tool▁sep｜> %", " % <｜tool▁sep｜>"], Closer("▁end｜>")),
    row("deepseek", &["<|tool▁call▁begin|>"], &[" function <|tool▁sep|> %", " % <|tool▁sep|>"], Closer("▁end|>")),
    row("deepseek", &["<｜tool▁calls▁begin｜>"], &["^$"], Head),
    row("kimi", &["<|tool_call_begin|>"], &[" %:", " % <|tool_call_argument_begin|>"], Closer("_end|>")),
    row("kimi", &["<|tool_call_argument_begin|>"], &[" {"], Closer("_end|>")).after(Preamble::ToolName),
    row("kimi", &["<|tool_calls_section_begin|>"], &["^$"], Head),
    row("harmony", &["to=functions."], &["% {", "% ~ {", "% <|", "% ~ <|"], Json)
        .after(Preamble::AnyOf(&["commentary", "analysis", "assistant", "<|channel|>", "<|start|>"])),
    row("mistral", &["[TOOL_CALLS]"], &[" [ {", " {", " % {", " %[ARGS] {", " %[CALL_ID]"], Json),
    row("mistral", &["[ARGS]"], &["{"], Json).after(Preamble::ToolName),
    row("gemma", &["<|tool_call>"], &[" call:%"], Closer("<tool_call|>")),
    row("gemma", &["<start_function_call>"], &[" call:%"], Closer("<end_function_call>")),
    row("bracketed", &["[Tool Call:", "[Tool call:", "[tool call:"], &["^ %]$", "^ %] {", "^ %] Arg", "^ %("], Json),
    row("bracketed", &["[TOOL_CALL]"], &["^$", " {"], Closer("[/TOOL_CALL]")),
];

/// Every literal whose presence means that a call may be near.
pub fn markup_needles() -> impl Iterator<Item = &'static str> {
    let dialects = DIALECTS.iter().flat_map(|dialect| dialect.needles);
    TAG_NEEDLES.iter().chain(dialects).copied()
}
