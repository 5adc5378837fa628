//! Cuts a reply, once its text has been kept for `show`.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use super::question::{Agent, StreamedReply};
use super::verdict::Cut;
use crate::basics::error::Result;
use crate::detect::{gravest, marker, thinking};
use crate::host::transcript::{context, files};
use crate::record::Store;
use crate::repair::reply::Reply;

/// Stands in the marker if the text was not kept.
const NO_ID: &str = "0";
/// The host writes its transcript about every 100 ms, so the last rows may not be there yet.
const LOOKS_FOR_TRANSCRIPT: usize = 20;
const PAUSE: Duration = Duration::from_millis(20);

/// Keeps a reply's text, and gives its id. Of a session that the host does not keep, we keep nothing either.
pub fn keep(text: &str, agent: &Agent, store: &Store) -> Result<Option<String>> {
    let session = agent.session.as_deref();
    if session.is_none_or(|session| is_kept_by_host(session, &agent.recent_rows)) {
        return store.withhold(text).map(Some);
    }
    // A full disk, too, leaves a session with no transcript, and then nothing may be cut.
    store.check_writable().map(|()| None)
}

/// A session that is resumed and not kept has a transcript too, but gets no new rows.
fn is_kept_by_host(session: &str, rows: &[String]) -> bool {
    let is_current = |path: &PathBuf| rows.is_empty() || context::has_any_row(path, rows);
    for _ in 0..LOOKS_FOR_TRANSCRIPT {
        if files::resolve(Path::new(session)).is_ok_and(|paths| paths.iter().any(is_current)) {
            return true;
        }
        thread::sleep(PAUSE);
    }
    false
}

/// Leaves all the text, and drops only the real calls that follow an invented turn.
pub fn calls_only(reply: &Reply, streamed: &StreamedReply) -> Option<Cut> {
    let keep = streamed
        .blocks
        .iter()
        .map(|block| block.units(block.text.len()))
        .collect();
    reply.has_obeying_calls().then(|| Cut {
        keep,
        marker: String::new(),
        drops_calls_from: drops_calls_from(reply, streamed),
    })
}

/// For a reply to which we add a call, or the claim of one.
pub fn before_call(reply: &Reply, streamed: &StreamedReply) -> Cut {
    // A thinking block is signed, so it stays whole. Thinking in the text keeps its closing tag.
    let end = |position: usize| {
        if reply.is_thought {
            0
        } else {
            reply.texts[position].end
        }
    };
    let mut in_thinking = reply
        .texts
        .iter()
        .filter(|it| it.leaks.iter().any(|leak| leak.is_in_thinking));
    let closing_tag = in_thinking
        .find_map(|planned| thinking::closing_tag(planned.text))
        .unwrap_or_default();
    Cut {
        keep: streamed
            .blocks
            .iter()
            .enumerate()
            .map(|(position, block)| block.units(end(position)))
            .collect(),
        marker: closing_tag.into(),
        drops_calls_from: drops_calls_from(reply, streamed),
    }
}

/// For a reply that stays beside its real calls. The API refuses a message that is empty or ends in thinking, so a marker ends one
/// of which nothing is left from the cut on. Others get none, because a model imitates what stands in its own voice.
pub fn as_last_words(reply: &Reply, streamed: &StreamedReply, id: Option<&str>) -> Cut {
    let mut cut = before_call(reply, streamed);
    let first_cut = reply
        .texts
        .iter()
        .position(|planned| planned.end < planned.text.len())
        .unwrap_or(0);
    let keeps_text = reply.texts[first_cut..]
        .iter()
        .any(|planned| !planned.text[..planned.end].trim().is_empty());
    let keeps_call = reply
        .calls_before_cut()
        .any(|call| call.texts_before > first_cut);
    if let Some(leak) = gravest(&reply.findings()).filter(|_| !keeps_text && !keeps_call) {
        cut.marker = format!(
            "{}\n\n{}",
            cut.marker,
            marker::write(leak, id.unwrap_or(NO_ID))
        )
        .trim()
        .into();
    }
    cut
}

fn drops_calls_from(reply: &Reply, streamed: &StreamedReply) -> Option<usize> {
    reply
        .invented_turn
        .map(|position| streamed.blocks[position].index)
}
