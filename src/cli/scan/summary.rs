//! The totals of a scan, by model.

use std::collections::BTreeMap;

use crate::basics::error::Result;
use crate::cli::console::{Console, Status};
use crate::cli::{slash, table};
use crate::host::transcript::entry::GAVE_UP_SIGNATURE;
use crate::host::transcript::past::{Handling, PastLeak, Scanned};
use crate::messages;

#[derive(Default)]
pub struct Summary {
    models: BTreeMap<Option<String>, Totals>,
    all: Totals,
    gave_up: usize,
    files: usize,
    bad_lines: usize,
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
    pub fn add(&mut self, scanned: &Scanned) {
        self.files += usize::from(scanned.error.is_none());
        self.unreadable += usize::from(scanned.error.is_some());
        self.bad_lines += scanned.bad_lines;
        for (model, replies) in scanned
            .replies
            .iter()
            .filter(|(_, replies)| !replies.is_empty())
        {
            self.models.entry(model.clone()).or_default().replies += replies.len();
            self.all.replies += replies.len();
        }
        scanned.leaks.iter().for_each(|leak| self.add_leak(leak));
    }

    fn add_leak(&mut self, leak: &PastLeak) {
        // Not a leak of its own: the reply before it is counted if it holds one.
        if leak.signature == GAVE_UP_SIGNATURE {
            return self.gave_up += 1;
        }
        let has_run = leak.recovered && !leak.unsure;
        for totals in [
            &mut self.all,
            self.models.entry(leak.model.clone()).or_default(),
        ] {
            totals.leaks += 1;
            totals.recovered += usize::from(has_run);
            totals.repaired += usize::from(leak.handling == Some(Handling::Repaired));
            totals.withheld += usize::from(leak.handling == Some(Handling::Withheld));
            totals.rescued += usize::from(
                has_run && matches!(leak.handling, Some(Handling::Withheld | Handling::Blocked)),
            );
        }
    }

    pub fn status(&self) -> Status {
        match (self.unreadable, self.all.leaks + self.gave_up > 0) {
            (1.., _) => Status::Error,
            (0, true) => Status::Negative,
            (0, false) => Status::Fine,
        }
    }

    pub fn print(&self, console: &Console) -> Result<()> {
        let mut rows = vec![table::heading(&messages::scan_columns())];
        for (
            model,
            &Totals {
                replies,
                leaks,
                recovered,
                repaired,
                withheld,
                ..
            },
        ) in &self.models
        {
            let rate = format!("{:.1}", 1000.0 * leaks as f64 / replies.max(1) as f64);
            let share = (100 * recovered)
                .checked_div(leaks)
                .map_or("-".into(), |percent| format!("{percent}%"));
            let model = model.clone().unwrap_or_else(messages::unknown_model);
            let [replies, leaks, repaired, withheld] =
                [replies, leaks, repaired, withheld].map(|it| it.to_string());
            rows.push(vec![model, replies, leaks, rate, repaired, withheld, share]);
        }
        let Totals {
            replies,
            leaks,
            recovered,
            repaired,
            withheld,
            rescued,
        } = self.all;
        let lines = [
            (!self.models.is_empty(), table::lay_out(&rows)),
            (
                true,
                messages::scan_total(leaks, replies, self.files, recovered),
            ),
            (
                repaired + rescued > 0,
                messages::scan_helped(repaired, rescued),
            ),
            (
                withheld > 0,
                messages::scan_show_hint(slash::as_typed("show ID")),
            ),
            (self.gave_up > 0, messages::scan_gave_up(self.gave_up)),
            (
                self.bad_lines + self.unreadable > 0,
                messages::scan_skipped(self.bad_lines, self.unreadable),
            ),
        ];
        lines
            .into_iter()
            .filter(|(applies, _)| *applies)
            .try_for_each(|(_, line)| console.say(line))
    }
}
