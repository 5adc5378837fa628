//! The totals of a scan, by model.

use std::collections::BTreeMap;

use crate::basics::error::Result;
use crate::basics::text::counted;
use crate::cli::Status;
use crate::cli::console::Console;
use crate::detect::marker;
use crate::host::transcript::GAVE_UP_SIGNATURE;
use crate::host::transcript::scan::Found;

#[derive(Default)]
pub struct Summary {
    models: BTreeMap<Option<String>, Totals>,
    files: usize,
    withheld: usize,
    gave_up: usize,
    bad_lines: usize,
    unreadable: usize,
}

#[derive(Default)]
struct Totals {
    replies: usize,
    leaks: usize,
    recovered: usize,
}

impl Summary {
    pub fn add(&mut self, found: &Result<Found>) {
        match found {
            // Not a leak of its own: the reply before it is counted if it holds one.
            Ok(Found::Leak(leak)) if leak.signature == GAVE_UP_SIGNATURE => self.gave_up += 1,
            Ok(Found::Leak(leak)) => {
                let totals = self.models.entry(leak.model.clone()).or_default();
                totals.leaks += 1;
                totals.recovered += usize::from(leak.recovered);
                self.withheld +=
                    usize::from(matches!(&*leak.signature, marker::CALL_SIGNATURE | marker::FLOOD_SIGNATURE));
            }
            Ok(Found::Replies(replies)) => {
                self.files += 1;
                for (model, count) in replies {
                    self.models.entry(model.clone()).or_default().replies += count;
                }
            }
            Ok(Found::BadLine(_)) => self.bad_lines += 1,
            Err(_) => self.unreadable += 1,
        }
    }

    fn total(&self, count: fn(&Totals) -> usize) -> usize {
        self.models.values().map(count).sum()
    }

    fn has_found_any(&self) -> bool {
        self.total(|totals| totals.leaks) + self.gave_up > 0
    }

    pub fn status(&self) -> Status {
        match (self.unreadable, self.has_found_any()) {
            (1.., _) => Status::Error,
            (0, true) => Status::Negative,
            (0, false) => Status::Fine,
        }
    }

    pub fn print(&self, console: &Console) -> Result<()> {
        if self.has_found_any() {
            console.say("")?;
        }
        if !self.models.is_empty() {
            console.say(format!(
                "{:<28} {:>9} {:>6} {:>9} {:>10}",
                "Model", "Replies", "Leaks", "Per 1000", "Recovered"
            ))?;
        }
        for (model, &Totals { replies, leaks, recovered }) in &self.models {
            let rate = 1000.0 * leaks as f64 / replies as f64;
            let share = (100 * recovered).checked_div(leaks).map_or("-".into(), |percent| format!("{percent}%"));
            console.say(format!(
                "{:<28} {replies:>9} {leaks:>6} {rate:>9.1} {share:>10}",
                model.as_deref().unwrap_or("unknown")
            ))?;
        }
        let leaks = counted(self.total(|totals| totals.leaks), "leak");
        let replies = counted(self.total(|totals| totals.replies), "reply");
        let recovered = self.total(|totals| totals.recovered);
        console
            .say(format!("{leaks} in {replies} of {}; {recovered} recovered.", counted(self.files, "transcript")))?;
        if self.withheld + self.gave_up > 0 {
            let (withheld, gave_up) = (counted(self.withheld, "leak"), counted(self.gave_up, "time"));
            console.say(format!("The shield withheld {withheld}. The host gave up {gave_up}."))?;
        }
        if self.bad_lines + self.unreadable > 0 {
            let (lines, files) = (counted(self.bad_lines, "bad line"), counted(self.unreadable, "unreadable file"));
            console.say(format!("Skipped {lines} and {files}."))?;
        }
        Ok(())
    }
}
