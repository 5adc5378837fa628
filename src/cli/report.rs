//! `report`: counts of the recorded incidents, fit to share and to gate CI on.

use std::collections::BTreeMap;

use serde::Serialize;

use super::console::{Console, Status};
use super::table;
use crate::basics::clock::Time;
use crate::basics::error::Result;
use crate::messages;
use crate::record::Store;
use crate::record::entry::{Entry, UNKNOWN};
use crate::record::outcome::Outcome;

#[derive(clap::Args)]
#[command(about = messages::about_report(), after_help = messages::example("report --since 7d"))]
pub struct Args {
    #[arg(long, value_name = "7d|DATE", value_parser = Time::parse_since, help = messages::help_since())]
    since: Option<Time>,
    #[arg(long, value_name = "ID", help = messages::help_report_session())]
    session: Option<String>,
    #[arg(long, help = messages::help_report_json())]
    json: bool,
}

type Counts = BTreeMap<&'static str, usize>;

#[derive(Default, Serialize)]
pub struct Report {
    total: usize,
    outcomes: Counts,
    models: BTreeMap<String, Counts>,
    signatures: BTreeMap<String, Counts>,
}

pub fn run(args: &Args, console: &Console) -> Result<Status> {
    let is_wanted = |entry: &&Entry| {
        // A note gives its time to the minute.
        args.since.is_none_or(|since| entry.time().is_none_or(|time| time >= since.start_of_minute()))
            && args.session.as_deref().is_none_or(|session| entry.fact("session") == Some(session))
    };
    let report = Report::of(Store::locate()?.notes()?.iter().filter(is_wanted));
    if args.json { console.say_json(&report) } else { console.say(report.tables()) }?;
    let has_failure =
        Outcome::ALL.into_iter().any(|outcome| outcome.is_failure() && report.outcomes[outcome.name()] > 0);
    Ok(if has_failure { Status::Negative } else { Status::Fine })
}

impl Report {
    pub fn of<'a>(entries: impl Iterator<Item = &'a Entry>) -> Self {
        let zeros = || Counts::from(Outcome::ALL.map(|outcome| (outcome.name(), 0)));
        let mut report = Self { outcomes: zeros(), ..Self::default() };
        for (entry, outcome) in entries.filter_map(|entry| Some((entry, entry.outcome()?))) {
            // A local model may be named by its path, and a hosted one by an account's resource.
            let name =
                |fact| entry.fact(fact).and_then(|name| name.rsplit(['/', '\\']).next()).unwrap_or(UNKNOWN).to_owned();
            let model = report.models.entry(name("model")).or_insert_with(zeros);
            let signature = report.signatures.entry(name("signature")).or_insert_with(zeros);
            for counts in [&mut report.outcomes, model, signature] {
                *counts.entry(outcome.name()).or_default() += entry.count();
            }
            report.total += entry.count();
        }
        report
    }

    fn seen(&self) -> impl Iterator<Item = Outcome> {
        Outcome::ALL.into_iter().filter(|outcome| self.outcomes[outcome.name()] > 0)
    }

    pub fn outcome_table(&self) -> String {
        let row = |outcome: Outcome| {
            vec![outcome.name().into(), self.outcomes[outcome.name()].to_string(), outcome.meaning()]
        };
        let rows: Vec<_> =
            [table::heading(&messages::outcome_columns())].into_iter().chain(self.seen().map(row)).collect();
        if self.total == 0 { messages::no_incidents() } else { table::lay_out(&rows) }
    }

    fn tables(&self) -> String {
        let by = |title: String, groups: &BTreeMap<String, Counts>| {
            let heading = [title].into_iter().chain(self.seen().map(|outcome| outcome.name().into())).collect();
            let row = |(name, counts): (&String, &Counts)| {
                [name.clone()]
                    .into_iter()
                    .chain(self.seen().map(|outcome| counts[outcome.name()].to_string()))
                    .collect()
            };
            format!("\n\n{}", table::lay_out(&[heading].into_iter().chain(groups.iter().map(row)).collect::<Vec<_>>()))
        };
        let details =
            || by(messages::model_column(), &self.models) + &by(messages::signature_column(), &self.signatures);
        self.outcome_table() + &(self.total > 0).then(details).unwrap_or_default()
    }
}
