//! The totals of a scan, by model.

use std::collections::BTreeMap;

use crate::basics::error::Result;
use crate::cli::console::{Console, Status};
use crate::cli::table;
use crate::host::transcript::entry::GAVE_UP_SIGNATURE;
use crate::host::transcript::scan::{Handling, PastLeak};
use crate::messages;

#[derive(Default)]
pub struct Summary {
    models: BTreeMap<Option<String>, Totals>,
    gave_up: usize,
    pub files: usize,
    pub bad_lines: usize,
    pub unreadable: usize,
}

#[derive(Default)]
struct Totals {
    replies: usize,
    leaks: usize,
    recovered: usize,
    repaired: usize,
    withheld: usize,
    /// Withheld or blocked, and then made by the model.
    rescued: usize,
}

impl Summary {
    pub fn add_replies(&mut self, model: Option<String>, count: usize) {
        if count > 0 {
            self.models.entry(model).or_default().replies += count;
        }
    }

    pub fn add_leak(&mut self, leak: &PastLeak) {
        // Not a leak of its own: the reply before it is counted if it holds one.
        if leak.signature == GAVE_UP_SIGNATURE {
            return self.gave_up += 1;
        }
        let totals = self.models.entry(leak.model.clone()).or_default();
        totals.leaks += 1;
        totals.recovered += usize::from(leak.recovered);
        totals.repaired += usize::from(leak.handling == Some(Handling::Repaired));
        totals.withheld += usize::from(leak.handling == Some(Handling::Withheld));
        totals.rescued +=
            usize::from(leak.recovered && matches!(leak.handling, Some(Handling::Withheld | Handling::Blocked)));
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
        let mut rows = vec![table::heading(&messages::scan_columns())];
        for (model, &Totals { replies, leaks, recovered, repaired, withheld, .. }) in &self.models {
            let rate = format!("{:.1}", 1000.0 * leaks as f64 / replies.max(1) as f64);
            let share = (100 * recovered).checked_div(leaks).map_or("-".into(), |percent| format!("{percent}%"));
            let [replies, leaks, repaired, withheld] =
                [replies, leaks, repaired, withheld].map(|count| count.to_string());
            rows.push(vec![
                model.clone().unwrap_or_else(messages::unknown_model),
                replies,
                leaks,
                rate,
                repaired,
                withheld,
                share,
            ]);
        }
        let [leaks, replies, recovered, repaired, rescued] = [
            self.total(|totals| totals.leaks),
            self.total(|totals| totals.replies),
            self.total(|totals| totals.recovered),
            self.total(|totals| totals.repaired),
            self.total(|totals| totals.rescued),
        ];
        let lines = [
            (self.has_found_any(), String::new()),
            (!self.models.is_empty(), table::lay_out(&rows)),
            (true, messages::scan_total(leaks, replies, self.files, recovered)),
            (repaired + rescued > 0, messages::scan_helped(repaired, rescued)),
            (self.gave_up > 0, messages::scan_gave_up(self.gave_up)),
            (self.bad_lines + self.unreadable > 0, messages::scan_skipped(self.bad_lines, self.unreadable)),
        ];
        lines.into_iter().filter(|(applies, _)| *applies).try_for_each(|(_, line)| console.say(line))
    }
}
