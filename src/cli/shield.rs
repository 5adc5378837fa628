//! `shield`: one JSON question on stdin, one JSON answer on stdout.

use std::path::Path;

use super::Status;
use super::console::{Console, read_text};
use crate::basics::error::{Error, Result};
use crate::basics::json;
use crate::shield;

pub fn run(console: &Console) -> Result<Status> {
    let question = json::object(&read_text(Path::new("-"))?);
    let question = question.map_err(|error| Error::Input(format!("the question is not understood: {error}")))?;
    console.say_json(&shield::answer(&question, console.detector())?)?;
    Ok(Status::Fine)
}
