//! Output for the commands. A model may be the reader, so every line is defused on its way out.

use std::fmt::Display;
use std::io::{self, Read, Write};
use std::path::Path;

use serde::Serialize;

use super::Status;
use crate::basics::error::{During, Result};
use crate::basics::text;
use crate::detect::{Detector, defuse};
use crate::record::{Store, learned};

pub struct Console {
    detector: Detector,
    warning: Option<String>,
}

impl Console {
    pub fn new() -> Self {
        let (learned, warning) = learned::or_built_in(Store::locate().ok().as_ref());
        Self { detector: learned.detector(), warning }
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
        Ok(writeln!(anstream::stdout(), "{text}")?)
    }

    pub fn say_json(&self, value: &impl Serialize) -> Result<()> {
        let json = serde_json::to_string(value).map_err(io::Error::from)?;
        Ok(writeln!(io::stdout(), "{}", json.replace('<', "\\u003c"))?)
    }

    /// Prints to stderr, out of the way of a pipe. With that closed, the exit status still tells.
    pub fn aside(&self, text: impl Display) {
        let _ = writeln!(io::stderr(), "{}", self.defuse(&text.to_string()));
    }

    pub fn warn(&self, text: impl Display) {
        self.aside(format!("warning: {text}"));
    }

    pub fn refuse(&self, why: impl Display) -> Status {
        self.aside(format!("refused: {why}"));
        Status::Negative
    }

    pub fn fail(&self, error: impl Display) -> Status {
        self.aside(format!("error: {error}"));
        Status::Error
    }
}

/// The text of a file, or of stdin for `-`, with no BOM and with LF line ends.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let outcome = match path == "-" {
        true => io::stdin().read_to_end(&mut bytes),
        false => std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    outcome.during("read", path)?;
    Ok(text::decode(&bytes).replace("\r\n", "\n"))
}

/// An argument parser for text that must say something.
pub fn not_blank(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty()).ok_or("it is empty")
}
