//! What is said of a turn that is lost.

use super::protocol::Failure;
use crate::detect::{defuse, flood};
use crate::messages::{self, model};
use crate::repair::reply::{Reply, Stop};

const OMISSION: &str = "[…]";

/// `why` is the line for the user.
pub fn of(reply: &Reply, why: &str, is_subagent: bool) -> Failure {
    let is_worth_reading = !reply.has_signature(flood::SIGNATURE) && reply.stop != Stop::CutShort;
    // A subagent's error goes to its parent, which must find no call in it to imitate or to quote.
    let answer = if is_subagent {
        without_leaks(reply)
    } else {
        reply.text()
    };
    let last_answer = Some(answer).filter(|answer| is_worth_reading && !answer.trim().is_empty());
    let last_answer = last_answer.map(|answer| format!("\n\n{}", messages::last_answer(answer)));
    Failure {
        text: model::TURN_WAS_LOST,
        note_for_parent: model::SUBAGENT_WAS_LOST,
        explanation: defuse(
            &format!("{why}{}", last_answer.unwrap_or_default()),
            reply.detector,
        ),
    }
}

fn without_leaks(reply: &Reply) -> String {
    let blocks = reply.texts.iter().map(|planned| {
        let mut text = planned.text.to_owned();
        for leak in planned.leaks.iter().rev() {
            text.replace_range(leak.finding.range.clone(), OMISSION);
        }
        text
    });
    blocks.collect::<Vec<_>>().join("\n\n")
}
