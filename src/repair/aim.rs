//! What a call is aimed at: the arguments that tell it from another call to the same tool.

use serde_json::Value;

use super::reply::PlacedLeak;
use crate::basics::text;
use crate::markup::call::Input;
use crate::markup::{tools, values};

/// The arguments that say so for the host's own tools, the most telling first. For any other tool, all of them do.
#[rustfmt::skip]
const AIMS: [&str; 10] =
    ["file_path", "notebook_path", "command", "pattern", "url", "query", "skill", "old_string", "cell_id", "path"];
/// A model words this afresh, and it does not change what runs.
const DESCRIPTION: &str = "description";
/// How much of a broken call is searched for values.
const LONGEST_HEAD: usize = 4096;

pub struct Argument {
    /// Of a broken call, only the names in [`AIMS`] and the description's are made out.
    pub name: Option<String>,
    pub value: String,
    pub is_whole: bool,
}

/// Each call of a leak that names its tool, with its aim.
pub fn of_leak<'a>(placed: &PlacedLeak<'a>) -> Vec<(&'a str, Vec<Argument>)> {
    match (placed.leak.finding.tool, &placed.leak.calls[..]) {
        (Some(tool), []) => vec![(tool, among(tool, written_so_far(placed.written(), tool)))],
        (_, calls) => calls
            .iter()
            .map(|call| (&*call.name, of_call(&call.name, &call.input)))
            .collect(),
    }
}

fn of_call(tool: &str, input: &Input) -> Vec<Argument> {
    let argument = |(name, value): (&String, _)| Argument {
        name: Some(name.clone()),
        value: as_text(value),
        is_whole: true,
    };
    among(tool, input.iter().map(argument).collect())
}

fn among(tool: &str, mut arguments: Vec<Argument>) -> Vec<Argument> {
    let is_description = |argument: &Argument| argument.name.as_deref() == Some(DESCRIPTION);
    if tools::built_in(tool).is_some() && arguments.iter().any(|argument| rank(argument).is_some())
    {
        arguments.retain(|argument| rank(argument).is_some());
    } else if !arguments.iter().all(is_description) {
        arguments.retain(|argument| !is_description(argument));
    }
    arguments
}

fn rank(argument: &Argument) -> Option<usize> {
    AIMS.iter()
        .position(|&aim| argument.name.as_deref() == Some(aim))
}

fn is_switch(argument: &Argument) -> bool {
    ["true", "false"]
        .iter()
        .any(|word| argument.value.eq_ignore_ascii_case(word))
}

/// The values of a call that cannot be parsed, as far as they can be read.
fn written_so_far(written: &str, tool: &str) -> Vec<Argument> {
    let head = &written[..written.floor_char_boundary(LONGEST_HEAD)];
    let (tool_names, mut arguments, mut end_of_last) = ([tool], Vec::new(), 0);
    for value in values::find(head, &tool_names) {
        let gap = &head[end_of_last..value.range.start];
        // The closer of the last value may be named after its argument.
        let opener = gap
            .strip_prefix("</")
            .and_then(|closer| closer.split_once('>'))
            .map_or(gap, |(_, rest)| rest);
        let words = opener.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let name = words
            .map(String::from)
            .find(|word| word == DESCRIPTION || AIMS.contains(&&**word));
        end_of_last = value.range.end;
        // An escape may be cut off, a lone brace may be the call's own, and a tag may be a closer that is broken.
        let doubtful_marks: &[char] = if value.is_escaped {
            &['\\', '}']
        } else {
            &['<']
        };
        let text = &head[value.range];
        let certain = text.split(doubtful_marks).next().unwrap_or_default();
        // A quotation mark in a broken call may be part of the value, so only a tag shows that it has ended.
        let is_whole = !value.is_escaped && certain.len() == text.len() && end_of_last < head.len();
        arguments.push(Argument {
            name,
            value: certain.trim().into(),
            is_whole,
        });
    }
    arguments.retain(|argument| !argument.value.is_empty());
    arguments
}

/// What a leaked call was aimed at, in a few words for the user.
pub fn target(placed: &PlacedLeak) -> Option<String> {
    of_leak(placed).first().and_then(|(_, aim)| in_words(aim))
}

/// The same for a real call.
pub fn target_of(tool: &str, input: &Input) -> Option<String> {
    in_words(&of_call(tool, input))
}

fn in_words(aim: &[Argument]) -> Option<String> {
    const LONGEST: usize = 80;
    let telling = aim.iter().filter(|argument| !is_switch(argument));
    let value = &telling
        .min_by_key(|argument| rank(argument).unwrap_or(AIMS.len()))?
        .value;
    Some(text::shortened(
        &text::one_line(&value[..value.floor_char_boundary(LONGEST_HEAD)]),
        LONGEST,
    ))
}

/// A value between tags is text, and the same value in a real call may have any type.
pub fn as_text(value: &Value) -> String {
    let Some(text) = value.as_str() else {
        return value.to_string();
    };
    let structure = serde_json::from_str::<Value>(text)
        .ok()
        .filter(|it| it.is_object() || it.is_array());
    structure.map_or_else(|| text.trim().to_owned(), |it| it.to_string())
}
