//! What is left of the replies that an ask has withdrawn, and which of those words come back.

use serde::{Deserialize, Serialize};

use super::reason::Reason;
use super::reply::Reply;
use super::step::{Action, Owed};
use super::{hearsay, proof};
use crate::detect::stray::STRAY_WORDS;
use crate::detect::{Leak, fences, poison, thinking};

/// The mod keeps this while an ask is open. It holds text, so it is never stored.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Withdrawn {
    /// The text blocks of the first reply that had any.
    pub first: Vec<String>,
    /// What stood before the leak, in the first reply that had any words there.
    pub prose: String,
    /// How many characters the first reply had besides its calls.
    prose_length: usize,
    had_call: bool,
}

impl Withdrawn {
    /// Takes in one more reply, and says whether any of its words are now owed.
    pub fn add(&mut self, reply: &Reply) -> bool {
        let is_first = self.first.is_empty() && reply.has_words();
        if is_first {
            self.first = reply.texts.iter().map(|it| it.text.into()).collect();
            self.prose_length = length_without_calls(reply);
            self.had_call = !reply.leaked_calls().leaks.is_empty();
        }
        let had_prose = !self.prose.is_empty();
        if !had_prose {
            self.prose = prose(reply);
        }
        is_first || !had_prose && !self.prose.is_empty()
    }

    /// Whether the words before this reply's leak will come back.
    pub fn keeps_prose_of(&self, reply: &Reply) -> bool {
        holds(&self.prose, &prose(reply))
    }

    /// What goes before the reply that ends the ask with this `action`. It may be empty.
    pub fn lead(&self, reply: &Reply, action: &Action, owed: Owed) -> String {
        let makes_call =
            matches!(action, Action::Run(_)) || reply.calls_before_cut().next().is_some();
        let is_cut = matches!(action, Action::Run(_) | Action::Warn(_));
        let stays = if is_cut { prose(reply) } else { reply.text() };
        let words = match owed {
            _ if makes_call => &self.prose,
            Owed::Prose => &self.prose,
            Owed::Reply if self.is_written_again(reply) => "",
            Owed::Reply | Owed::Suspect => &self.first.join("\n\n"),
        };
        if holds(thinking::after(&stays), words) {
            String::new()
        } else {
            words.into()
        }
    }

    fn is_written_again(&self, reply: &Reply) -> bool {
        let shows_call = || {
            !reply.leaked_calls().leaks.is_empty()
                || reply.detector.holds_other_call(&reply.text(), &[])
        };
        2 * length_without_calls(reply) >= self.prose_length && (!self.had_call || shows_call())
    }
}

/// The words before the reply's first leak, without its stray word and without thinking.
pub fn prose(reply: &Reply) -> String {
    let mut blocks = Vec::new();
    for planned in &reply.texts {
        let leak = planned.leaks.first();
        if leak.is_some_and(|leak| leak.is_in_thinking) {
            break;
        }
        let end = leak.map_or(planned.text.len(), |leak| leak.finding.range.start);
        blocks.push(thinking::after(&planned.text[..end]).trim_end());
        if leak.is_some() {
            break;
        }
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n").trim_start_matches(['\n', '\r']).into()
}

/// Whether `text` says all of `words`, however its lines are broken.
pub fn holds(text: &str, words: &str) -> bool {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    squeezed(text).contains(&squeezed(words))
}

/// The stray words of which the text that `action` removes has spoken. With no plugin it would stand in the context.
///
/// A leak itself does not count, or no second try could be repaired. One that was quoted, or that obeyed an invented
/// turn, was no try.
pub fn spoken_of(reply: &Reply, action: &Action) -> Vec<String> {
    let tries: Vec<_> = match action {
        _ if reply.is_thought => return Vec::new(),
        Action::AskModel(Reason::Quoted, _) | Action::Warn(Reason::Quoted) => Vec::new(),
        Action::AskModel(..) | Action::Warn(_) | Action::GiveBack { .. } => reply
            .own_leaks()
            .filter(|placed| !proof::quotes_stray_word(placed))
            .map(|placed| placed.leak)
            .collect(),
        _ => return Vec::new(),
    };
    let is_try = |leak: &Leak| tries.iter().any(|it| std::ptr::eq(*it, leak));
    let text = reply.text_without(is_try, "\n");
    STRAY_WORDS
        .iter()
        .filter(|word| hearsay::speaks_of_bug(thinking::after(&text), word))
        .map(|&word| word.into())
        .collect()
}

/// Counts all but white space, thinking, and calls that stand bare or in a fence.
fn length_without_calls(reply: &Reply) -> usize {
    let length = |text: &str| text.chars().filter(|c| !c.is_whitespace()).count();
    let text = reply.text_without(|leak| poison::is_call(&leak.finding), "");
    let text = thinking::after(&text);
    let fenced = fences::find(text).closed.into_iter().map(|it| &text[it]);
    let examples = fenced.filter(|code| reply.detector.holds_other_call(code, &[]));
    length(text) - examples.map(length).sum::<usize>()
}
