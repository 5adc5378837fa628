//! Tries a new signature on the healthy replies of the corpus, on its example, and on the user's past.

use std::fs::File;
use std::path::Path;

use crate::basics::error::{During, Result};
use crate::basics::text;
use crate::cli::console::read_text;
use crate::detect::{Detector, Literal, Strength};
use crate::host::transcript::scan::{Found, Scanner};
use crate::host::transcript::{files, parallel};
use crate::record::learned::{SHORTEST_SIGNATURE, Signature};

/// The id and message of each `allow` case, from `build.rs`.
const HEALTHY_REPLIES: &[[&str; 2]] = &include!(concat!(env!("OUT_DIR"), "/healthy_replies.rs"));
/// How much of an example is kept on each side of the match. Every Stop reads the file.
const KEPT_AROUND: usize = 1000;

/// The signature, or why it is refused.
pub fn try_out(text: &str, example: &Path) -> Result<Result<Signature, String>> {
    // Our own output shows markup defused, and a model should be able to pass it back that way.
    let text = text.replace('‹', "<");
    let literal = Literal { id: format!("learned-{}", text::fingerprint(&text)), text };
    let detector = Detector::new(vec![literal.clone()]);
    if let Some([id, message]) = HEALTHY_REPLIES.iter().find(|[_, message]| !detector.find(message).is_empty()) {
        let quoted = message.lines().find(|line| line.contains(&literal.text)).unwrap_or_default();
        return Ok(Err(format!("it would block the healthy reply {id}, which says: {quoted}")));
    }
    if literal.text.contains(['\n', '\r']) || literal.text.chars().count() < SHORTEST_SIGNATURE {
        return Ok(Err(format!("a signature is one line of at least {SHORTEST_SIGNATURE} characters")));
    }
    let reply = match files::is_transcript(example) {
        true => first_reply_with(&literal.text, example, &detector)?,
        false => read_text(example)?.replace('‹', "<"),
    };
    let mut calls = detector.find(&reply).into_iter().filter(|finding| finding.strength == Strength::Call);
    let Some(at) = calls.find_map(|call| Some(call.range.start + reply[call.range].find(&literal.text)?)) else {
        let why = if reply.contains(&literal.text) { "is only quoted there" } else { "does not occur in it" };
        return Ok(Err(format!("it does not catch its example, {}: the text {why}", example.display())));
    };
    let kept = reply.ceil_char_boundary(at.saturating_sub(KEPT_AROUND))
        ..reply.floor_char_boundary(at + literal.text.len() + KEPT_AROUND);
    Ok(Ok(Signature { id: literal.id, text: literal.text, example: reply[kept].into() }))
}

fn first_reply_with(text: &str, transcript: &Path, detector: &Detector) -> Result<String> {
    let mut reply = None;
    let keep_first = |found| {
        if let (None, Found::Leak(leak)) = (&reply, found) {
            reply = leak.text.filter(|reply| reply.contains(text));
        }
        Ok(())
    };
    let scanner = Scanner { detector, keeps_text: true };
    File::open(transcript).and_then(|file| scanner.scan(file, keep_first)).during("read", transcript)?;
    Ok(reply.unwrap_or_default())
}

#[derive(Default)]
pub struct Past {
    pub replies: usize,
    pub blocked: usize,
    /// Of the blocked ones, those in which the built-in signatures see no call.
    pub missed: usize,
    pub unreadable: usize,
}

pub fn in_past_replies(signature: &Signature) -> Result<Past> {
    let roots = Vec::from_iter(files::projects().ok().filter(|projects| projects.exists()));
    let (built_in, detector) = (Detector::default(), Detector::new(vec![signature.literal()]));
    let (mut past, mut last_line) = (Past::default(), 0);
    parallel::scan(&roots, &Scanner { detector: &detector, keeps_text: true }, &|_| {}, |_, found| {
        match found {
            Ok(Found::Leak(leak)) if leak.signature == signature.id && leak.line != last_line => {
                let findings = built_in.find(leak.text.as_deref().unwrap_or_default());
                past.missed += usize::from(findings.iter().all(|finding| finding.strength != Strength::Call));
                (past.blocked, last_line) = (past.blocked + 1, leak.line);
            }
            Ok(Found::Replies(replies)) => {
                (past.replies, last_line) = (past.replies + replies.values().sum::<usize>(), 0)
            }
            Ok(_) => {}
            Err(_) => past.unreadable += 1,
        }
        Ok(())
    })?;
    Ok(past)
}
