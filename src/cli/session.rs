//! `status`, `pause` and `resume`: the commands about one running session.

use std::env;

use super::console::{Console, Status};
use super::report::Report;
use crate::basics::error::{Error, Result};
use crate::host::options::Options;
use crate::host::{payload, stamp};
use crate::messages;
use crate::record::Store;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_name = "ID", help = messages::help_session())]
    session: Option<String>,
}

/// What is known to be in force, as opposed to configured.
pub struct State {
    pub options: String,
    pub have_hooks_run: bool,
    /// How many replies the shield has watched. `None` if the mod did not start us.
    pub watched_replies: Option<usize>,
    pub is_paused: bool,
}

impl Args {
    pub fn state(&self, options: &Options) -> Option<State> {
        let key = payload::session_key(self.session.as_ref()?);
        let watched_replies = env::var("TOOLCALL_RECOVER_WATCHED")
            .ok()
            .and_then(|count| count.parse().ok());
        let stamp = stamp::read(&key).map(|stamp| stamp.options);
        Some(State {
            have_hooks_run: stamp.is_some(),
            // The mod passes the options on. Without it, only the hook has seen those that a flag gave.
            options: stamp
                .filter(|_| watched_replies.is_none())
                .unwrap_or_else(|| options.in_force.clone()),
            watched_replies,
            is_paused: Store::locate().is_ok_and(|store| store.is_paused(&key)),
        })
    }
}

impl State {
    pub fn hooks(&self) -> String {
        if self.have_hooks_run {
            messages::hooks_ran()
        } else {
            messages::hooks_did_not_run()
        }
    }

    pub fn shield(&self, options: &Options) -> String {
        match self.watched_replies {
            None => messages::shield_not_loaded(),
            Some(_) if !options.has_shield || options.observes => messages::shield_turned_off(),
            Some(_) if self.is_paused => messages::paused(),
            Some(count) => messages::shield_ran(count),
        }
    }
}

pub fn status(args: &Args, console: &Console) -> Result<Status> {
    let options = Options::read();
    options
        .problems
        .iter()
        .for_each(|problem| console.warn(problem));
    let Some(state) = args.state(&options) else {
        return console
            .say(messages::status_outside_session(options.in_force))
            .map(|()| Status::Fine);
    };
    let shield = if state.is_paused {
        messages::paused()
    } else {
        state.shield(&options)
    };
    console.say(messages::status(&state.options, state.hooks(), shield))?;
    let notes = Store::locate()?.notes()?;
    let report = Report::of(
        notes
            .iter()
            .filter(|entry| entry.fact("session") == args.session.as_deref()),
    );
    console.say(report.outcome_table()).map(|()| Status::Fine)
}

pub fn set_paused(args: &Args, is_paused: bool, console: &Console) -> Result<Status> {
    let session = args.session.as_ref().ok_or(Error::SessionNotNamed)?;
    Store::locate()?.set_paused(&payload::session_key(session), is_paused)?;
    console
        .say(if is_paused {
            messages::paused()
        } else {
            messages::resumed()
        })
        .map(|()| Status::Fine)
}
