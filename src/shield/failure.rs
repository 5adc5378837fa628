//! What is said of a turn that is lost.

use super::verdict::{Failure, Held};
use crate::detect::{defuse, flood};
use crate::messages::{self, model};
use crate::repair::reply::{Reply, Stop};
use crate::repair::withdrawn;

const OMISSION: &str = "[…]";

/// `why` is the line for the user.
pub fn of(reply: &Reply, held: &Held, why: &str, is_subagent: bool) -> Failure {
    let last = quotable(reply, is_subagent);
    let parts = [
        Some(defuse(why, reply.detector)),
        Some(withdrawn_answer(held)).filter(|_| !withdrawn::holds(&last, &held.quotable)),
        Some(messages::last_answer(&last)).filter(|_| !last.trim().is_empty()),
    ];
    Failure {
        text: model::TURN_WAS_LOST,
        note_for_parent: model::SUBAGENT_WAS_LOST,
        explanation: parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n"),
    }
}

/// What an error says of the words that we hold, if we hold any.
pub fn withdrawn_answer(held: &Held) -> String {
    let words = Some(held.quotable.trim()).filter(|words| !words.is_empty());
    words.map(messages::withdrawn_answer).unwrap_or_default()
}

/// The reply's text, as an error may quote it.
pub fn quotable(reply: &Reply, is_subagent: bool) -> String {
    let text = if reply.has_signature(flood::SIGNATURE) || reply.stop == Stop::CutShort {
        withdrawn::prose(reply)
    } else {
        // A subagent's error goes to its parent, which must find no call in it to imitate or to quote.
        reply.text_without(|_| is_subagent, OMISSION)
    };
    defuse(&text, reply.detector)
}
