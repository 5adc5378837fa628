//! Output for the commands. A model may be the reader, so every line is defused on its way out.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

use crate::basics::error::{BadInput, During, Error, Result};
use crate::basics::text;
use crate::detect::{Detector, defuse};
use crate::messages;
use crate::record::Store;
use crate::record::learned::{self, Learned};

/// The exit status. None is 2, which to the host means "block".
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Fine = 0,
    /// A leak was found, or a check failed or was refused.
    Negative = 1,
    Error = 3,
}

pub struct Console {
    pub learned: Learned,
    /// The host will put the output into a model's context, so it must hold no text of a reply.
    pub is_for_model: bool,
    detector: Detector,
    warning: Option<String>,
}

impl Console {
    pub fn new() -> Self {
        let (learned, warning) = learned::or_built_in(Store::locate().ok().as_ref());
        Self {
            detector: learned.detector(),
            learned,
            is_for_model: false,
            warning,
        }
    }

    /// The user's detector. Warns if it lacks what they taught.
    pub fn detector(&self) -> &Detector {
        self.warning.iter().for_each(|warning| self.warn(warning));
        &self.detector
    }

    pub fn defuse(&self, text: &str) -> String {
        defuse(text, &self.detector)
    }

    pub fn say(&self, text: impl Display) -> Result<()> {
        self.say_styled(&self.defuse(&text.to_string()))
    }

    /// Prints what is defused already. Its colours are dropped for a pipe or under `NO_COLOR`.
    pub fn say_styled(&self, text: &str) -> Result<()> {
        writeln!(anstream::stdout(), "{text}").map_err(Error::Output)
    }

    pub fn say_json(&self, value: &impl Serialize) -> Result<()> {
        let json = serde_json::to_string(value).map_err(|error| Error::Output(error.into()))?;
        writeln!(io::stdout(), "{}", json.replace('<', "\\u003c")).map_err(Error::Output)
    }

    /// Prints to stderr, out of the way of a pipe. With that closed, the exit status still tells.
    pub fn aside(&self, text: impl Display) {
        let _ = writeln!(io::stderr(), "{}", self.defuse(&text.to_string()));
    }

    pub fn warn(&self, text: impl Display) {
        self.aside(messages::warning(text));
    }

    pub fn refuse(&self, why: impl Display) -> Status {
        self.aside(messages::refused(why));
        Status::Negative
    }

    pub fn fail(&self, error: impl Display) -> Status {
        self.aside(messages::error(error));
        Status::Error
    }
}

/// The text of a file, or of stdin for `-`, with no BOM and with LF line ends.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = match path == "-" {
        true => text::read_at_most(io::stdin().lock(), text::LARGEST_INPUT),
        false => {
            std::fs::File::open(path).and_then(|file| text::read_at_most(file, text::LARGEST_INPUT))
        }
    };
    Ok(text::decode(&bytes.reading(path)?)
        .reading(path)?
        .replace("\r\n", "\n"))
}

/// An argument parser for text that must say something.
pub fn not_blank(text: &str) -> Result<String, BadInput> {
    Some(text.trim().to_owned())
        .filter(|text| !text.is_empty())
        .ok_or(BadInput::Empty)
}
