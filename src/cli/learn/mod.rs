//! `learn`: teaches a signature or a piece of advice, with no rebuild.

mod trial;

use std::path::{Path, PathBuf};

use clap::ArgGroup;

use super::Status;
use super::console::{Console, not_blank};
use crate::basics::error::Result;
use crate::basics::text::{self, counted};
use crate::detect::{Detector, stray::TELLTALE};
use crate::hook::LONGEST_LEARNED;
use crate::record::Store;
use crate::record::learned::{Advice, Signature};

/// Teach a signature or a piece of advice, with no rebuild
#[derive(clap::Args)]
#[command(group = ArgGroup::new("action").required(true).args(["signature", "advice", "list", "forget"]))]
#[command(after_help = "Examples:\n  toolcall-recover learn --signature '@@run_tool(' --example reply.txt\n  \
    toolcall-recover learn --advice 'Write long files in parts of 50 lines.'")]
pub struct Args {
    /// Literal text that marks a call wherever it stands unquoted; ‹ stands for the less-than sign
    #[arg(long, value_name = "TEXT", value_parser = not_blank, allow_hyphen_values = true, requires = "example")]
    signature: Option<String>,
    /// A reply that the signature must catch, a transcript (.jsonl) with one, or - for stdin
    #[arg(long, value_name = "FILE", conflicts_with_all = ["advice", "list", "forget"])]
    example: Option<PathBuf>,
    /// A sentence for the model, added from the second block of a streak
    #[arg(long, value_name = "TEXT", value_parser = not_blank, allow_hyphen_values = true)]
    advice: Option<String>,
    /// Print what has been learned
    #[arg(long)]
    list: bool,
    /// Remove a signature or a piece of advice
    #[arg(long, value_name = "ID")]
    forget: Option<String>,
}

pub fn run(args: &Args, console: &Console) -> Result<Status> {
    let store = Store::locate()?;
    match args {
        Args { signature: Some(text), example: Some(example), .. } => signature(text, example, &store, console),
        Args { advice: Some(text), .. } => advice(&text::one_line(text), &store, console),
        Args { forget: Some(id), .. } => forget(id, &store, console),
        _ => list(&store, console),
    }
}

fn signature(text: &str, example: &Path, store: &Store, console: &Console) -> Result<Status> {
    let signature = match trial::try_out(text, example)? {
        Ok(signature) => signature,
        Err(why) => return Ok(console.refuse(why)),
    };
    let is_new = store.edit_learned(|learned| {
        if learned.signatures.iter().all(|known| known.text != signature.text) {
            learned.signatures.push(signature.clone());
        }
    })?;
    console.say(format!("{} {}.", if is_new { "Learned" } else { "Already learned as" }, signature.id))?;
    let past = trial::in_past_replies(&signature)?;
    let (blocked, replies) = (past.blocked, counted(past.replies, "past reply"));
    console
        .say(format!("It would have blocked {blocked} of {replies}; the built-in signatures miss {}.", past.missed))?;
    if past.unreadable > 0 {
        console.warn(format!("that leaves out {}; `scan` names them", counted(past.unreadable, "unreadable file")));
    }
    Ok(Status::Fine)
}

fn advice(text: &str, store: &Store, console: &Console) -> Result<Status> {
    let length = text.chars().count();
    if length > LONGEST_LEARNED {
        return Ok(console.refuse(format!("the advice has {length} characters; {LONGEST_LEARNED} fit in a reason")));
    }
    let has_stray_word = text.split(|c: char| !c.is_ascii_alphabetic()).any(|word| word.eq_ignore_ascii_case(TELLTALE));
    if has_stray_word || console.defuse(text) != text || !Detector::default().find(text).is_empty() {
        return Ok(console.refuse("the advice quotes markup or the stray word, which the model would imitate"));
    }
    let advice = Advice { id: format!("advice-{}", text::fingerprint(text)), text: text.into() };
    let is_new = store.edit_learned(|learned| {
        if !learned.advice.contains(&advice) {
            learned.advice.push(advice.clone());
        }
    })?;
    console.say(format!("{} {}.", if is_new { "Learned" } else { "Already learned as" }, advice.id))?;
    Ok(Status::Fine)
}

fn forget(id: &str, store: &Store, console: &Console) -> Result<Status> {
    let was_known = store.edit_learned(|learned| {
        learned.signatures.retain(|signature| signature.id != id);
        learned.advice.retain(|advice| advice.id != id);
    })?;
    if !was_known {
        return Ok(console.refuse(format!("nothing learned has the id {id}; see `learn --list`")));
    }
    console.say(format!("Forgot {id}."))?;
    Ok(Status::Fine)
}

fn list(store: &Store, console: &Console) -> Result<Status> {
    let learned = store.learned()?;
    let signatures = learned.signatures.iter().map(|Signature { id, text, .. }| format!("{id}  `{text}`"));
    let lines: Vec<_> =
        signatures.chain(learned.advice.iter().map(|Advice { id, text }| format!("{id}   {text}"))).collect();
    if lines.is_empty() {
        console.aside("Nothing has been learned.")
    } else {
        console.say(lines.join("\n"))?
    }
    Ok(Status::Fine)
}
