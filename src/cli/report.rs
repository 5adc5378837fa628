//! `report`: counts of the recorded incidents, to gate CI on. Its JSON names no session, so it is fit to share.

use std::collections::{BTreeMap, HashSet};
use std::path::{self, Path};

use serde::Serialize;

use super::console::{Console, Status};
use super::{slash, table};
use crate::basics::clock::Time;
use crate::basics::error::{Error, Result};
use crate::basics::text;
use crate::host::transcript::files;
use crate::host::{payload, stamp};
use crate::messages;
use crate::record::Store;
use crate::record::entry::{NoteEntry, UNKNOWN};
use crate::record::outcome::Outcome;

#[derive(clap::Args)]
#[command(about = messages::about_report(), after_help = messages::example("report --since 7d"))]
pub struct Args {
    #[arg(long, value_name = "7d|DATE", value_parser = Time::parse_since, help = messages::help_since())]
    since: Option<Time>,
    #[arg(long, value_name = "ID", help = messages::help_report_session())]
    session: Option<String>,
    #[arg(long, help = messages::help_report_strict())]
    strict: bool,
    #[arg(long, help = messages::help_report_json())]
    json: bool,
}

type Counts = BTreeMap<&'static str, usize>;

#[derive(Default, Serialize)]
pub struct Report {
    total: usize,
    outcomes: Counts,
    /// Repaired calls that the host refused as invalid or denied.
    failed: usize,
    models: BTreeMap<String, Counts>,
    signatures: BTreeMap<String, Counts>,
}

pub fn run(args: &Args, console: &Console) -> Result<Status> {
    let is_wanted = |entry: &&NoteEntry| {
        // A note gives its time to the minute.
        args.since.is_none_or(|since| {
            entry
                .time()
                .is_none_or(|time| time >= since.start_of_minute())
        }) && args
            .session
            .as_deref()
            .is_none_or(|session| entry.fact("session") == Some(session))
    };
    let store = Store::locate()?;
    let notes = store.notes()?;
    if let Some(session) = args
        .session
        .as_ref()
        .filter(|session| !is_known(session, &notes))
    {
        return Err(Error::UnknownSession(session.clone()));
    }
    let report = Report::of(notes.iter().filter(is_wanted));
    if args.json {
        console.say_json(&report)?;
    } else {
        console.say(report.tables() + &sessions_to_look_at(notes.iter().filter(is_wanted)))?;
    }
    let gap = args
        .strict
        .then(|| gap_in_record(args, &store, report.total))
        .flatten();
    gap.iter()
        .for_each(|gap| console.aside(messages::error(gap)));
    let fails = |outcome: Outcome| {
        if args.strict {
            outcome.may_have_lost_work()
        } else {
            outcome.is_failure()
        }
    };
    Ok(if gap.is_some() || report.seen().any(fails) {
        Status::Negative
    } else {
        Status::Fine
    })
}

/// The sessions in which work may be missing, the latest first, each with the command that says what happened.
fn sessions_to_look_at<'a>(notes: impl DoubleEndedIterator<Item = &'a NoteEntry>) -> String {
    const MOST_NAMED: usize = 10;
    let mut seen = HashSet::new();
    let row = |note: &'a NoteEntry| {
        let outcome = note
            .outcome()
            .filter(|outcome| outcome.may_have_lost_work())?;
        let session = note
            .fact("session")
            .filter(|session| *session != UNKNOWN && seen.insert(*session))?;
        let date = note.time().map_or_else(messages::no_time, Time::date);
        Some(vec![
            format!("  {date}"),
            outcome.name().into(),
            slash::as_typed(&format!("notes --session {session}")),
        ])
    };
    let rows: Vec<_> = notes.rev().filter_map(row).collect();
    let (named, rest) = rows.split_at(rows.len().min(MOST_NAMED));
    if named.is_empty() {
        return String::new();
    }
    let more = (!rest.is_empty())
        .then(|| messages::more_sessions(rest.len(), slash::as_typed("notes --pending")));
    format!(
        "\n\n{}\n{}{}",
        messages::sessions_to_look_at(),
        table::lay_out(named),
        more.unwrap_or_default()
    )
}

fn is_known(session: &str, notes: &[NoteEntry]) -> bool {
    notes
        .iter()
        .any(|note| note.fact("session") == Some(session))
        || stamp::read(&payload::session_key(session)).is_some()
        || files::resolve(Path::new(session))
            .is_ok_and(|paths| paths.iter().any(|path| path.is_file()))
}

/// Why the record may not show all that happened, if there is a reason.
fn gap_in_record(args: &Args, store: &Store, incidents: usize) -> Option<String> {
    let (folder, key) = (
        store.folder(),
        args.session.as_deref().map(payload::session_key),
    );
    let same_form = |path: &Path| path.canonicalize().or_else(|_| path::absolute(path)).ok();
    let is_in_scope = |stamp: &stamp::Stamp| {
        stamp.record.as_deref().and_then(same_form) == same_form(folder)
            && key.as_ref().is_none_or(|key| *key == stamp.session_key)
            && args
                .since
                .is_none_or(|since| Time::of(stamp.time) >= Some(since))
    };
    let stamps: Vec<_> = stamp::all().filter(is_in_scope).collect();
    // A session's notes outlast its stamp, and prove as much.
    if stamps.is_empty() && (key.is_none() || incidents == 0) {
        return Some(messages::plugin_did_not_run(folder.display()));
    }
    let is_incomplete =
        stamps.iter().any(|stamp| stamp.has_unrecorded) || store.check_writable().is_err();
    is_incomplete.then(|| messages::record_is_incomplete(folder.display()))
}

impl Report {
    pub fn of<'a>(entries: impl Iterator<Item = &'a NoteEntry>) -> Self {
        let zeros = || Counts::from(Outcome::ALL.map(|outcome| (outcome.name(), 0)));
        let mut report = Self {
            outcomes: zeros(),
            ..Self::default()
        };
        for (entry, outcome) in entries.filter_map(|entry| Some((entry, entry.outcome()?))) {
            // A local model may be named by its path, and a hosted one by an account's resource.
            let name = |fact| {
                entry
                    .fact(fact)
                    .and_then(|name| name.rsplit(['/', '\\']).next())
                    .unwrap_or(UNKNOWN)
                    .to_owned()
            };
            let model = report
                .models
                .entry(text::without_account(&name("model")))
                .or_insert_with(zeros);
            let signature = report
                .signatures
                .entry(name("signature"))
                .or_insert_with(zeros);
            for counts in [&mut report.outcomes, model, signature] {
                *counts.entry(outcome.name()).or_default() += entry.count();
            }
            report.total += entry.count();
            report.failed += entry.failed();
        }
        report
    }

    fn seen(&self) -> impl Iterator<Item = Outcome> {
        Outcome::ALL
            .into_iter()
            .filter(|outcome| self.outcomes[outcome.name()] > 0)
    }

    pub fn outcome_table(&self) -> String {
        let row = |outcome: Outcome| {
            vec![
                outcome.name().into(),
                self.outcomes[outcome.name()].to_string(),
                outcome.meaning(),
            ]
        };
        let failed = (self.failed > 0).then(|| {
            vec![
                "failed".into(),
                self.failed.to_string(),
                messages::meaning_failed(),
            ]
        });
        let heading = table::heading(&messages::outcome_columns());
        let rows: Vec<_> = [heading]
            .into_iter()
            .chain(self.seen().map(row))
            .chain(failed)
            .collect();
        if self.total == 0 {
            messages::no_incidents()
        } else {
            table::lay_out(&rows)
        }
    }

    fn tables(&self) -> String {
        let by = |title: String, groups: &BTreeMap<String, Counts>| {
            let heading = [title]
                .into_iter()
                .chain(self.seen().map(|outcome| outcome.name().into()))
                .collect();
            let row = |(name, counts): (&String, &Counts)| {
                [name.clone()]
                    .into_iter()
                    .chain(
                        self.seen()
                            .map(|outcome| counts[outcome.name()].to_string()),
                    )
                    .collect()
            };
            format!(
                "\n\n{}",
                table::lay_out(
                    &[heading]
                        .into_iter()
                        .chain(groups.iter().map(row))
                        .collect::<Vec<_>>()
                )
            )
        };
        let details = || {
            by(messages::model_column(), &self.models)
                + &by(messages::signature_column(), &self.signatures)
        };
        self.outcome_table() + &(self.total > 0).then(details).unwrap_or_default()
    }
}
