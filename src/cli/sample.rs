//! `sample`: prints a reply as a corpus case that is fit to send.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::console::{Console, Status};
use super::source;
use crate::basics::error::{Error, Result};
use crate::basics::text;
use crate::detect::{Detector, gravest, mask};
use crate::markup::tools;
use crate::messages;
use crate::record::Store;

#[derive(clap::Args)]
#[command(about = messages::about_sample(), after_help = messages::example("sample reply.txt > case.jsonl"))]
pub struct Args {
    #[arg(value_name = "ID|FILE", help = messages::help_sample_source())]
    source: Option<PathBuf>,
}

pub fn run(args: &Args, console: &Console) -> Result<Status> {
    let detector = console.detector();
    let reply = reply(args.source.as_deref(), detector)?.replace("\r\n", "\n");
    if reply.trim().is_empty() {
        return Err(Error::NothingToSample);
    }
    let message = mask::mask(&reply, detector);
    let [original, masked] =
        [&reply, &message].map(|text| gravest(&detector.find(text)).map(|it| it.signature));
    let mut case = json!({"id": format!("sample-{}", text::fingerprint(&message)), "expect": "block", "source": "sample"});
    // A leak that was missed has no signature, and fails as a case until the detector finds it.
    if let Some(signature) = original {
        case["signature"] = signature.into();
    }
    if masked != original {
        console.warn(messages::sample_differs());
    }
    case["message"] = message.as_str().into();
    console.aside(messages::read_before_sending());
    console.say_json(&case).map(|()| Status::Fine)
}

/// Of several replies, the last in which we find a leak. Failing that, one that we may have missed, or else the last.
fn reply(source: Option<&Path>, detector: &Detector) -> Result<String> {
    let latest_withheld = || {
        Store::locate()?
            .latest_withheld()
            .map(PathBuf::from)
            .ok_or(Error::NothingToSample)
    };
    let replies =
        source::replies(&source.map_or_else(latest_withheld, |source| Ok(source.into()))?)?;
    let rank = |reply: &String| (!detector.find(reply).is_empty(), likeness_to_call(reply));
    Ok(replies.into_iter().max_by_key(rank).unwrap_or_default())
}

/// In any dialect, a call has a tool's name, and most often brackets or other signs hard against it.
fn likeness_to_call(reply: &str) -> (bool, bool) {
    let words = |text| str::split(text, |c: char| !c.is_ascii_alphanumeric());
    let has_sign = |part: &&str| part.contains(|c| "<>{}[](=|@\"⟦⟧«»【】".contains(c));
    let is_among_signs = reply
        .split_whitespace()
        .filter(has_sign)
        .flat_map(words)
        .any(|it| tools::built_in(it).is_some());
    (
        is_among_signs,
        words(reply).any(|word| tools::built_in(word) == Some(word)),
    )
}
