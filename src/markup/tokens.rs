//! The tags and tokens that belong to calls in any dialect. No value may hold one.

use memchr::memchr2_iter;

use super::pattern::Pattern;

static TOKEN: Pattern = Pattern::new(concat!(
    r"</?(?:\w+:)?(?:invoke|parameter|arg_key|arg_value|function_calls?|(?:\w+_)?tool_calls?|tool_code|TOOLCALL)",
    r"(?:[\s>=:|]|$)|<function(?:=|\s+name=)|</function>|<(?:start|end)_function_call>|</? [|｜]+ DSML|<[|｜]tool[_▁s]",
    r"|<\|(?:open|close|call|channel|function_call|(?:python|action)_\w+|\w+_ACTION|content_invoke\w+|end_message)\|>",
    r"|<\]minimax\[|\[(?:/?TOOL_CALLS?|ARGS)\] [\[{\w]"
));
static CLOSER: Pattern =
    Pattern::new(r"</|<\|(?:close|call)\||<tool_call\||<end_|<[|｜][\w▁]*(?:end|END|suffix)");
/// What may follow a call and say nothing: the closer of a call or of a group of calls, or the end of a turn.
/// A value's closer is not among them, because one too many shows that a value held a false ending.
static SPARE: Pattern = Pattern::new(concat!(
    r"</(?:[\w:]| [|｜] )*(?:invoke|invocation|function|calls?|TOOLCALL|tool_use|tool_code)(?::\w+)?>|\[/TOOL_CALLS?\]|\}",
    r"|<[|｜](?:[\w▁]*(?:end|END|suffix)[\w▁]*|eo[mst]\w*|call|return|observation|user)[|｜]>|<(?:tool_call|turn)\|>",
    r"|<\|close\|>(?:call|tools|message)<\|sep\|>|<end_\w+>|</s>|<(?:seed:)?eos>|<\|tool_response>|\[e~\["
));
static VALUE_OPENER: Pattern =
    Pattern::new(r"<(?:[\w:]| [|｜] )*(?:param(?:eter)?[\s=]|arg_value)|<\|open\|>argument");
static VALUE_CLOSER: Pattern =
    Pattern::new(r"</(?:[\w:]| [|｜] )*(?:param(?:eter)?>|arg_value)|<\|close\|>argument");

/// The offsets at which a token could start.
pub fn openings(text: &str) -> impl Iterator<Item = usize> {
    memchr2_iter(b'<', b'[', text.as_bytes())
}

pub fn is_at(text: &str, offset: usize) -> bool {
    TOKEN.at(text, offset).is_some()
}

pub fn find(text: &str) -> Option<usize> {
    openings(text).find(|&offset| is_at(text, offset))
}

/// Whether the first token in `text` closes something. After a call, that shows that a value held a false ending.
pub fn first_is_closer(text: &str) -> bool {
    find(text).is_some_and(|offset| CLOSER.at(text, offset).is_some())
}

pub fn has_closer(text: &str) -> bool {
    openings(text).any(|offset| is_at(text, offset) && CLOSER.at(text, offset).is_some())
}

/// The end of the spare closers and end-of-turn tokens that follow `offset`, or `offset` if none does.
pub fn skip_spare(text: &str, offset: usize) -> usize {
    let next = |&end: &usize| {
        // Most calls end the text, and then no pattern needs to be compiled.
        let is_followed = !text[end..].trim_start().is_empty();
        is_followed
            .then(|| SPARE.next(text, end))?
            .map(|spare| spare.end)
    };
    std::iter::successors(Some(offset), next)
        .last()
        .unwrap_or(offset)
}

/// How many tags in `text` open a value, and how many close one.
pub fn count_value_marks(text: &str) -> (usize, usize) {
    let count = |mark: &Pattern| {
        openings(text)
            .filter(|&offset| mark.at(text, offset).is_some())
            .count()
    };
    (count(&VALUE_OPENER), count(&VALUE_CLOSER))
}

/// Whether `text` starts as a tool's result does.
pub fn opens_result(text: &str) -> bool {
    #[rustfmt::skip]
    const OPENINGS: [&str; 9] = [
        "<function_result", "<tool_result", "<tool_response", "<result", "<output", "<system", "Human: <", "[Tool Result",
        "**Tool Result",
    ];
    OPENINGS
        .iter()
        .any(|opening| text.trim_start().starts_with(opening))
}
