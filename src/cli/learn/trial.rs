//! Tries a new signature on the healthy replies of the corpus, on its example, and on the user's past.

use std::path::Path;

use indicatif::ProgressBar;

use crate::basics::error::Result;
use crate::basics::text;
use crate::cli::source;
use crate::detect::{Detector, Literal, Strength, mask};
use crate::host::folders;
use crate::host::transcript::parallel;
use crate::host::transcript::past::Scanned;
use crate::host::transcript::scan::Scanner;
use crate::messages;
use crate::record::learned::SHORTEST_SIGNATURE;

/// The id and message of each `allow` case, as `scripts/build-binaries` last copied them from the corpus.
const HEALTHY_REPLIES: &str = include_str!("healthy.json");
/// How much of an example is kept on each side of the match. Every Stop reads the file.
const KEPT_AROUND: usize = 1000;

/// The signature and the masked part of its example to keep, or why it is refused.
pub fn try_out(text: &str, example: &Path) -> Result<Result<(Literal, String), String>> {
    // Our own output shows markup defused, and a model should be able to pass it back that way.
    let text = text.replace('‹', "<");
    let literal = Literal {
        id: format!("learned-{}", text::fingerprint(&text)),
        text,
    };
    let detector = Detector::new(vec![literal.clone()]);
    let healthy: Vec<[String; 2]> =
        serde_json::from_str(HEALTHY_REPLIES).expect("the build wrote valid JSON");
    if let Some([id, message]) = healthy
        .iter()
        .find(|[_, message]| !detector.find(message).is_empty())
    {
        let quoted = message
            .lines()
            .find(|line| line.contains(&literal.text))
            .unwrap_or_default();
        return Ok(Err(messages::blocks_healthy(id, quoted)));
    }
    if literal.text.contains(['\n', '\r']) || literal.text.chars().count() < SHORTEST_SIGNATURE {
        return Ok(Err(messages::signature_shape(SHORTEST_SIGNATURE)));
    }
    let replies = source::replies(example)?
        .into_iter()
        .map(|reply| reply.replace('‹', "<"));
    let is_caught = |reply: &str| {
        detector
            .find(reply)
            .iter()
            .any(|finding| finding.signature == literal.id)
    };
    let reply = replies
        .filter(|reply| reply.contains(&literal.text))
        .max_by_key(|reply| is_caught(reply))
        .unwrap_or_default();
    let mut calls = detector
        .find(&reply)
        .into_iter()
        .filter(|finding| finding.strength == Strength::Call);
    let Some(at) =
        calls.find_map(|call| Some(call.range.start + reply[call.range].find(&literal.text)?))
    else {
        let is_quoted = reply.contains(&literal.text);
        return Ok(Err(if is_quoted {
            messages::only_quoted(example.display())
        } else {
            messages::does_not_occur(example.display())
        }));
    };
    // People share this file. Masking keeps every length, so the match stays where it was.
    let reply = mask::mask(&reply, &detector);
    let kept = reply.ceil_char_boundary(at.saturating_sub(KEPT_AROUND))
        ..reply.floor_char_boundary(at + literal.text.len() + KEPT_AROUND);
    Ok(Ok((literal, reply[kept].into())))
}

fn scan(transcript: &Path, detector: &Detector) -> Scanned {
    Scanner {
        detector,
        keeps_text: true,
        since: None,
        withheld: &|_| None,
    }
    .scan(transcript, &ProgressBar::hidden())
}

#[derive(Default)]
pub struct Past {
    pub replies: usize,
    pub blocked: usize,
    /// Of the blocked ones, those in which the built-in signatures see no call.
    pub missed: usize,
    pub unreadable: usize,
}

pub fn in_past_replies(signature: &Literal) -> Past {
    let roots = Vec::from_iter(
        folders::projects()
            .ok()
            .filter(|projects| projects.exists()),
    );
    let (built_in, detector) = (Detector::default(), Detector::new(vec![signature.clone()]));
    let has_call = |text: &str| {
        built_in
            .find(text)
            .iter()
            .any(|finding| finding.strength == Strength::Call)
    };
    let mut past = Past::default();
    for scanned in parallel::read_each(&roots, |path| scan(path, &detector)) {
        past.unreadable += usize::from(!scanned.as_ref().is_ok_and(|it| it.error.is_none()));
        let Scanned {
            mut leaks, replies, ..
        } = scanned.unwrap_or_default();
        leaks.retain(|leak| leak.signature == signature.id);
        leaks.dedup_by_key(|leak| leak.line);
        past.replies += replies.values().map(Vec::len).sum::<usize>();
        past.blocked += leaks.len();
        past.missed += leaks
            .iter()
            .filter(|leak| !leak.text.as_deref().is_some_and(has_call))
            .count();
    }
    past
}
