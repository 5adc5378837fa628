//! `learn`: teaches a signature or a piece of advice, with no rebuild.

mod trial;

use std::path::{Path, PathBuf};

use clap::ArgGroup;
use serde_json::json;

use super::console::{Console, Status, not_blank};
use crate::basics::error::Result;
use crate::basics::text;
use crate::detect::{Detector, Literal, stray::TELLTALE};
use crate::messages;
use crate::record::Store;
use crate::record::learned::{ADVICE, SIGNATURES};
use crate::repair::words::{LONGEST_LESSON, Lesson};

#[derive(clap::Args)]
#[command(group = ArgGroup::new("action").required(true).args(["signature", "advice", "list", "forget"]))]
#[command(about = messages::about_learn(), after_help = messages::example("learn --signature '@@run_tool(' --example reply.txt"))]
pub struct Args {
    #[arg(long, value_name = "TEXT", value_parser = not_blank, allow_hyphen_values = true, requires = "example", help = messages::help_learn_signature())]
    signature: Option<String>,
    #[arg(long, value_name = "ID|FILE", conflicts_with_all = ["advice", "list", "forget"], help = messages::help_learn_example())]
    example: Option<PathBuf>,
    #[arg(long, value_name = "TEXT", value_parser = not_blank, allow_hyphen_values = true, help = messages::help_learn_advice())]
    advice: Option<String>,
    #[arg(long, help = messages::help_learn_list())]
    list: bool,
    #[arg(long, value_name = "ID", help = messages::help_learn_forget())]
    forget: Option<String>,
}

pub fn run(args: &Args, console: &Console) -> Result<Status> {
    let store = Store::locate()?;
    match args {
        Args {
            signature: Some(text),
            example: Some(example),
            ..
        } => signature(text, example, &store, console),
        Args {
            advice: Some(text), ..
        } => advice(&text::one_line(text), &store, console),
        Args {
            forget: Some(id), ..
        } => forget(id, &store, console),
        _ => list(&store, console),
    }
}

fn signature(text: &str, example: &Path, store: &Store, console: &Console) -> Result<Status> {
    let (signature, example) = match trial::try_out(text, example)? {
        Ok(tried) => tried,
        Err(why) => return Ok(console.refuse(why)),
    };
    let is_new = store.learn(
        SIGNATURES,
        json!({"id": signature.id, "text": signature.text, "example": example}),
    )?;
    say_learned(&signature.id, is_new, console)?;
    let past = trial::in_past_replies(&signature);
    console.say(messages::would_have_blocked(
        past.blocked,
        past.replies,
        past.missed,
    ))?;
    if past.unreadable > 0 {
        console.warn(messages::leaves_out(past.unreadable));
    }
    Ok(Status::Fine)
}

fn advice(text: &str, store: &Store, console: &Console) -> Result<Status> {
    let length = text.chars().count();
    if length > LONGEST_LESSON {
        return Ok(console.refuse(messages::advice_too_long(length, LONGEST_LESSON)));
    }
    let has_stray_word = text
        .split(|c: char| !c.is_ascii_alphabetic())
        .any(|word| word.eq_ignore_ascii_case(TELLTALE));
    if has_stray_word || console.defuse(text) != text || !Detector::default().find(text).is_empty()
    {
        return Ok(console.refuse(messages::advice_quotes_markup()));
    }
    let lesson = Lesson {
        id: format!("advice-{}", text::fingerprint(text)),
        text: text.into(),
    };
    say_learned(&lesson.id, store.learn(ADVICE, json!(lesson))?, console).map(|()| Status::Fine)
}

fn say_learned(id: &str, is_new: bool, console: &Console) -> Result<()> {
    console.say(if is_new {
        messages::learned(id)
    } else {
        messages::already_learned(id)
    })
}

fn forget(id: &str, store: &Store, console: &Console) -> Result<Status> {
    if !store.forget(id)? {
        return Ok(console.refuse(messages::not_learned(id)));
    }
    console.say(messages::forgot(id)).map(|()| Status::Fine)
}

fn list(store: &Store, console: &Console) -> Result<Status> {
    let learned = store.learned()?;
    let signatures = learned
        .signatures
        .iter()
        .map(|Literal { id, text }| format!("{id}  `{text}`"));
    let lines: Vec<_> = signatures
        .chain(
            learned
                .advice
                .iter()
                .map(|Lesson { id, text }| format!("{id}   {text}")),
        )
        .collect();
    if lines.is_empty() {
        console.aside(messages::nothing_learned())
    } else {
        console.say(lines.join("\n"))?
    }
    Ok(Status::Fine)
}
