//! The tags and tokens that belong to calls in any dialect. No value may hold one.

use memchr::memchr2_iter;

use super::pattern::Pattern;

static TOKEN: Pattern = Pattern::new(concat!(
    r"</?(?:\w+:)?(?:invoke|parameter|arg_key|arg_value|function_calls?|(?:\w+_)?tool_calls?|tool_code|TOOLCALL)",
    r"(?:[\s>=:|]|$)|<function(?:=|\s+name=)|</function>|<(?:start|end)_function_call>|</? [|｜]+ DSML|<[|｜]tool[_▁s]",
    r"|<\|(?:open|close|call|channel|function_call|(?:python|action)_\w+|\w+_ACTION|content_invoke\w+|end_message)\|>",
    r"|<\]minimax\[|\[(?:/?TOOL_CALLS?|ARGS)\] [\[{\w]"
));
static CLOSER: Pattern = Pattern::new(r"</|<\|(?:close|call)\||<tool_call\||<end_|<[|｜][\w▁]*(?:end|END|suffix)");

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
