//! Generated sessions, each played in the real host with the plugin and with none.

mod found;
mod moves;
mod plan;
mod play;
mod properties;

use std::sync::Mutex;
use std::{env, panic, thread};

use plan::Plan;
use properties::Trial;

/// `FIRST..END`, or seeds with commas between them.
const SEEDS: &str = "TOOLCALL_RECOVER_TEST_SEEDS";
const SEEDS_IN_CI: &str = "0..80";

fn seeds() -> Vec<u64> {
    let given = env::var(SEEDS).unwrap_or(SEEDS_IN_CI.into());
    let number = |text: &str| {
        text.parse()
            .unwrap_or_else(|_| panic!("{SEEDS} must be like 0..100 or 7,42, not {given}"))
    };
    match given.split_once("..") {
        Some((first, end)) => (number(first)..number(end)).collect(),
        None => given.split(',').map(number).collect(),
    }
}

#[test]
fn sessions_break_no_property() {
    let (waiting, broken) = (Mutex::new(seeds().into_iter()), Mutex::new(Vec::new()));
    let next = || waiting.lock().unwrap().next();
    let work = || {
        while let Some(seed) = next() {
            let outcome = panic::catch_unwind(|| Trial::of(Plan::draw(seed)).check());
            if let Err(why) =
                outcome.unwrap_or_else(|_| Err(format!("it panicked: {:?}", Plan::draw(seed))))
            {
                eprintln!("seed {seed}: {why}\n");
                broken.lock().unwrap().push(seed);
            }
        }
    };
    // One more than there are cores, since a session also waits.
    thread::scope(|scope| {
        (0..=thread::available_parallelism().unwrap().get()).for_each(|_| drop(scope.spawn(work)))
    });
    assert_eq!(
        broken.into_inner().unwrap(),
        [0; 0],
        "these seeds break a property"
    );
}
