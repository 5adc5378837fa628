//! `sample`: prints a reply as a corpus case that is fit to send.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::console::{Console, Status, read_text};
use crate::basics::error::{Error, Result};
use crate::basics::text;
use crate::detect::{gravest, mask};
use crate::host::transcript::files;
use crate::host::transcript::tail::{LastReply, Tail};
use crate::messages;
use crate::record::Store;

#[derive(clap::Args)]
#[command(about = messages::about_sample(), after_help = messages::example("sample reply.txt > case.jsonl"))]
pub struct Args {
    #[arg(value_name = "ID|FILE", help = messages::help_sample_source())]
    source: Option<PathBuf>,
}

pub fn run(args: &Args, console: &Console) -> Result<Status> {
    let reply = reply(args.source.as_deref())?.replace("\r\n", "\n");
    if reply.trim().is_empty() {
        return Err(Error::NothingToSample);
    }
    let detector = console.detector();
    let message = mask::mask(&reply, detector);
    let [original, masked] = [&reply, &message].map(|text| gravest(&detector.find(text)).map(|it| it.signature));
    let mut case =
        json!({"id": format!("sample-{}", text::fingerprint(&message)), "expect": "block", "source": "sample"});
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

fn reply(source: Option<&Path>) -> Result<String> {
    let store = Store::locate();
    let Some(source) = source else {
        let store = store?;
        return Ok(store.withheld(&store.latest_withheld().ok_or(Error::NothingToSample)?)?.unwrap_or_default());
    };
    if let Some(withheld) = store.ok().map(|store| store.withheld(&source.to_string_lossy())).transpose()?.flatten() {
        return Ok(withheld);
    }
    let path = if source == "-" { source.into() } else { files::resolve(source)?.remove(0) };
    if !files::is_transcript(&path) {
        return read_text(&path);
    }
    let LastReply { texts, thought, .. } = Tail::read(&path, None)?.reply;
    Ok(if texts.is_empty() { thought.unwrap_or_default() } else { texts.join("\n\n") })
}
