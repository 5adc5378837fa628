//! Times as notes and listings show them. They are in UTC, since a time zone database would not fit in the binary.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// Seconds since 1970. The type bounds what a hand-edited file can hold to years that can be printed.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Time(u32);

impl Time {
    pub fn now() -> Self {
        Self::of(SystemTime::now()).unwrap_or_default()
    }

    /// Reads a time as the host writes it.
    pub fn parse(text: &str) -> Option<Self> {
        Self::of(humantime::parse_rfc3339_weak(text).ok()?)
    }

    fn of(time: SystemTime) -> Option<Self> {
        time.duration_since(UNIX_EPOCH).ok()?.as_secs().try_into().ok().map(Self)
    }

    pub fn date(self) -> String {
        self.rfc3339()[..10].into()
    }

    pub fn of_day(self) -> String {
        format!("{} UTC", &self.rfc3339()[11..16])
    }

    fn rfc3339(self) -> String {
        humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(self.0.into())).to_string()
    }
}
