//! The `hook` command: one payload in, one response out. If it cannot judge a reply, it lets the turn end and says so.

mod remedy;
mod response;
mod turn;
mod view;

use std::io;
use std::path::Path;
use std::process::{self, ExitCode};
use std::time::Duration;

use response::Response;
use turn::Turn;

use crate::basics::error::Result;
use crate::basics::{folder, text};
use crate::host::options::{self, Options};
use crate::host::payload::{self, HookEvent, Payload};
use crate::host::stamp;
use crate::messages;
use crate::record::recorder::Recorder;
use crate::record::{Store, learned};

/// The host drops our block after the 30 s of `hooks/hooks.json`.
const LONGEST_WAIT: Duration = Duration::from_secs(25);
/// At the end of a session it waits 1.5 s, whatever that file says.
const LONGEST_LAST_WAIT: Duration = Duration::from_secs(1);

pub fn run() -> ExitCode {
    messages::choose_language_by(options::language);
    std::panic::set_hook(Box::new(|panic| {
        Response::cannot_judge(&text::one_line(&panic.to_string())).send();
        process::exit(0);
    }));
    respond()
        .unwrap_or_else(|error| Response::cannot_judge(&error))
        .send()
}

fn respond() -> Result<Response> {
    let bytes = payload::read(io::stdin().lock())?;
    let json = text::decode_lossy(&bytes);
    let payload = Payload::parse(&json)?;
    let event = payload.event();
    if event == HookEvent::Other {
        return Ok(Response::default());
    }
    let longest_wait = if event == HookEvent::SessionEnd {
        LONGEST_LAST_WAIT
    } else {
        LONGEST_WAIT
    };
    let store = Store::locate()
        .ok()
        .map(|store| store.waiting_at_most(longest_wait));
    let (learned, warning) = learned::or_built_in(store.as_ref());
    let detector = learned.detector();
    let session = payload.session_key();
    let recorder = Recorder::new(store.as_ref(), &detector, session.clone(), warning);
    let mut turn = Turn {
        payload: &payload,
        learned: &learned,
        detector: &detector,
        recorder,
        response: Response::default(),
    };
    match event {
        HookEvent::Stop => {
            turn.recorder.notices.extend(
                store
                    .as_ref()
                    .and_then(|store| store.take_notices(&session)),
            );
            turn.stopped()?;
        }
        HookEvent::HostGaveUp => {
            turn.host_gave_up();
            // The host never shows this event's notices.
            let notices = turn.recorder.notices.clone();
            if !notices.is_empty() {
                turn.recorder
                    .attempt(|store| store.postpone_notices(&session, &notices));
            }
        }
        HookEvent::SessionStart => {
            let options = Options::read();
            turn.recorder.notices.extend(options.problems);
            if let Some(store) = &store {
                stamp::leave(&session, &options.in_force, store.folder());
                store
                    .check_writable()
                    .unwrap_or_else(|_| stamp::mark_unrecorded(&session));
                store.prune();
            }
            // A `clean` that was killed leaves its half-written copy beside the transcripts.
            if let Some(project) = payload.transcript().as_deref().and_then(Path::parent) {
                folder::remove_older(project, folder::DAY, folder::UNFINISHED);
            }
            turn.settle_streaks();
        }
        HookEvent::SessionEnd => turn.settle_streaks(),
        HookEvent::Other => {}
    }
    Ok(Response {
        notices: turn.recorder.notices,
        ..turn.response
    })
}
