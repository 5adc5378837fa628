//! `corpus`: checks the detector, with what the user has taught it, against labelled cases.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::console::{Console, Status, read_text};
use super::install;
use crate::basics::error::{Error, Result};
use crate::detect::{Detector, Leak, gravest};
use crate::host::transcript::files;
use crate::messages;

#[derive(clap::Args)]
#[command(about = messages::about_corpus(), after_help = messages::example("corpus my-cases.jsonl"))]
pub struct Args {
    #[arg(value_name = "FILE", help = messages::help_corpus_files())]
    files: Vec<PathBuf>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Expect {
    Block,
    Allow,
    Either,
}

#[derive(Deserialize)]
struct LabelledCase {
    #[serde(default)]
    id: String,
    expect: Expect,
    message: String,
    /// Any of `signature`, `tool`, `range`, `calls` and `mended` is checked. The rest is for people.
    #[serde(flatten)]
    details: Map<String, Value>,
}

pub fn run(Args { mut files }: Args, console: &Console) -> Result<Status> {
    if files.is_empty() {
        files.push(
            install::plugin_root()
                .ok_or(Error::NoCorpus)?
                .join("tests/corpus"),
        );
    }
    let detector = console.detector();
    let (mut cases, mut failures) = (0, 0);
    for file in files::under(&files) {
        let path = file?.into_path();
        for (line, number) in read_text(&path)?
            .split('\n')
            .zip(1..)
            .filter(|(line, _)| !line.trim().is_empty())
        {
            let place = format!("{}:{number}", path.display());
            let case: LabelledCase = serde_json::from_str(line)
                .map_err(|error| Error::broken(Path::new(&place), error))?;
            cases += 1;
            if let Some(mismatch) = mismatch(&case, detector) {
                failures += 1;
                console.say(format!("{place}: {}: {mismatch}", case.id))?;
            }
        }
    }
    if cases == 0 {
        return Err(Error::NoCases);
    }
    console.say(messages::corpus_summary(cases, failures))?;
    Ok(if failures == 0 {
        Status::Fine
    } else {
        Status::Negative
    })
}

fn mismatch(case: &LabelledCase, detector: &Detector) -> Option<String> {
    let leaks = detector.leaks(&case.message);
    let is_mended = leaks.iter().any(Leak::is_mended);
    let (findings, calls): (Vec<_>, Vec<_>) = leaks
        .into_iter()
        .map(|leak| (leak.finding, leak.calls))
        .unzip();
    let leak = gravest(&findings);
    match (&case.expect, leak) {
        (Expect::Block, None) => return Some(messages::case_missed()),
        (Expect::Allow, Some(leak)) => return Some(messages::case_blocked(leak.signature)),
        _ => {}
    }
    let found = [
        ("signature", json!(leak.map(|leak| leak.signature))),
        ("tool", json!(leak.and_then(|leak| leak.tool))),
        (
            "range",
            json!(leak.map(|leak| [leak.range.start, leak.range.end])),
        ),
        ("calls", json!(calls.concat())),
        ("mended", json!(is_mended)),
    ];
    found.into_iter().find_map(|(name, value)| {
        case.details
            .get(name)
            .filter(|&expected| *expected != value)
            .map(|expected| messages::case_differs(name, value, expected))
    })
}
