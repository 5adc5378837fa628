//! `shield`: a JSON question on stdin, and its JSON answer on stdout.

use std::io;

use super::console::{Console, Status};
use crate::basics::error::{Error, Result};
use crate::basics::text;
use crate::shield::{self, ModQuestion};

pub fn run(console: &Console) -> Result<Status> {
    let bytes = text::read_at_most(io::stdin().lock(), text::LARGEST_INPUT)
        .map_err(|it| Error::Question(it.into()))?;
    let question =
        ModQuestion::parse(&text::decode_lossy(&bytes)).map_err(|it| Error::Question(it.into()))?;
    let answer = shield::answer(question, &console.learned, console.detector());
    console.say_json(&answer).map(|()| Status::Fine)
}
