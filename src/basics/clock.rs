//! Times as notes and listings show them. They are in UTC, so that a team's records agree.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::error::BadInput;

/// Seconds since 1970. The type bounds what a hand-edited file can hold to years that can be printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Time(u32);

impl Time {
    pub fn now() -> Self {
        Self::of(SystemTime::now()).unwrap_or_default()
    }

    /// Reads a time as the host writes it.
    pub fn parse(text: &str) -> Option<Self> {
        Self::of(humantime::parse_rfc3339_weak(text).ok()?)
    }

    /// Reads the value of `--since`: a date, a time, or a span back from now such as `7d`.
    pub fn parse_since(text: &str) -> Result<Self, BadInput> {
        let ago = |span: Duration| {
            Self(
                Self::now()
                    .0
                    .saturating_sub(span.as_secs().try_into().unwrap_or(u32::MAX)),
            )
        };
        let exact = Self::parse(text).or_else(|| Self::parse(&format!("{text}T00:00:00Z")));
        exact
            .or_else(|| humantime::parse_duration(text).ok().map(ago))
            .ok_or(BadInput::NotATime)
    }

    pub fn of(time: SystemTime) -> Option<Self> {
        time.duration_since(UNIX_EPOCH)
            .ok()?
            .as_secs()
            .try_into()
            .ok()
            .map(Self)
    }

    pub fn start_of_minute(self) -> Self {
        Self(self.0 / 60 * 60)
    }

    pub fn date(self) -> String {
        self.rfc3339()[..10].into()
    }

    pub fn of_day(self) -> String {
        format!("{} UTC", &self.rfc3339()[11..16])
    }

    pub fn rfc3339(self) -> String {
        humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(self.0.into()))
            .to_string()
    }
}
