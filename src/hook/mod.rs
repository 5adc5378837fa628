//! The `hook` command: one payload in, one response out. It fails open, and says so.

mod advice;
mod notice;
mod policy;
mod response;
mod streak;
mod turn;

use std::io;
use std::process::{self, ExitCode};
use std::time::Duration;

pub(crate) use crate::host::options::Options;
use crate::host::payload::{self, Event, Payload};
pub(crate) use advice::LONGEST_LEARNED;
use response::Response;
use turn::Turn;

use crate::basics::error::Result;
use crate::basics::text;
use crate::record::{Store, learned};

/// The host drops our block after the 30 s of `hooks/hooks.json`.
const LONGEST_WAIT: Duration = Duration::from_secs(25);

pub fn run() -> ExitCode {
    std::panic::set_hook(Box::new(|panic| {
        Response::cannot_judge(&text::one_line(&panic.to_string())).send();
        process::exit(0);
    }));
    let mut response = Response::default();
    match respond(&mut response) {
        Ok(()) => response.send(),
        Err(error) => Response::cannot_judge(&error).send(),
    }
}

fn respond(response: &mut Response) -> Result<()> {
    let bytes = payload::read(io::stdin().lock())?;
    let json = text::decode(&bytes);
    let payload = Payload::parse(&json)?;
    let event = payload.event();
    if event == Event::Other {
        return Ok(());
    }
    let store = Store::locate().ok().map(|store| store.waiting_at_most(LONGEST_WAIT));
    let (learned, warning) = learned::or_built_in(store.as_ref());
    response.notices.extend(warning);
    let detector = learned.detector();
    let mut turn = Turn { payload: &payload, store: store.as_ref(), learned: &learned, detector: &detector, response };
    match event {
        Event::Stop => turn.stopped()?,
        Event::HostGaveUp => turn.host_gave_up(),
        Event::SessionStart => {
            turn.response.notices.extend(Options::from_environment().problems);
            store.iter().for_each(Store::prune);
            turn.settle_streaks();
        }
        Event::SessionEnd => turn.settle_streaks(),
        Event::Other => {}
    }
    Ok(())
}
