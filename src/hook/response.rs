//! What goes back to the host.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use serde_json::{Map, Value};

use crate::detect::{Detector, defuse};
use crate::messages::{self, NOTICE_TAG};

/// The one exit code that starts a new turn after StopFailure.
const WAKE: u8 = 2;

#[derive(Default)]
pub struct Response {
    /// Advice that keeps the turn going.
    pub block: Option<String>,
    /// Advice that starts a new turn.
    pub wake: Option<String>,
    pub notices: Vec<String>,
}

impl Response {
    pub fn cannot_judge(cause: &impl Display) -> Self {
        Self {
            notices: vec![messages::not_checked(cause)],
            ..Self::default()
        }
    }

    /// Write errors are dropped: with the host's pipe closed, nobody is left to tell.
    pub fn send(mut self) -> ExitCode {
        let mut fields = Map::new();
        if let Some(reason) = self.block {
            fields.extend([
                ("decision".into(), "block".into()),
                ("reason".into(), reason.into()),
            ]);
        }
        if !self.notices.is_empty() {
            self.notices.dedup();
            let notices = NOTICE_TAG.to_owned() + &self.notices.join(&format!("\n{NOTICE_TAG}"));
            fields.insert(
                "systemMessage".into(),
                defuse(&notices, &Detector::default()).into(),
            );
        }
        if !fields.is_empty() {
            let _ = writeln!(io::stdout(), "{}", Value::Object(fields));
        }
        let Some(advice) = self.wake else {
            return ExitCode::SUCCESS;
        };
        let _ = writeln!(io::stderr(), "{advice}");
        WAKE.into()
    }
}
