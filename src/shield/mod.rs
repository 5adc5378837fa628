//! The binary's half of the shield. It answers the mod's questions, and the mod does as it is told.

mod action;
mod added;
mod cut;
mod failure;
mod judge;
mod question;
mod seen;
mod verdict;

use std::time::Duration;

pub use question::ModQuestion;
use serde_json::{Value, json};

use crate::detect::{Detector, Place, flood, stream, swallowed};
use crate::host::options::Options;
use crate::host::payload;
use crate::messages::{self, model};
use crate::record::Store;
use crate::record::learned::Learned;
use crate::record::recorder::Recorder;
use crate::repair::decide::Memory;
use crate::repair::plan::Plan;
use crate::repair::reply::{Reply, Written};
use judge::Judge;
use question::{Agent, StreamedText};

/// The mod lets the reply through after 3 s.
const LONGEST_WAIT: Duration = Duration::from_millis(1500);
/// The mod suspects a flood while this many characters at the end have come before.
const REPEAT_PROBE: usize = 96;
/// A runaway has at least this many characters, even if each takes three bytes.
const SHORTEST_RUNAWAY: usize = 4096;

pub fn answer(question: ModQuestion, learned: &Learned, detector: &Detector) -> Value {
    let store = Store::locate()
        .ok()
        .map(|store| store.waiting_at_most(LONGEST_WAIT));
    let options = Options::read();
    let judge = |agent: &Agent| {
        let session_key = payload::session_key(agent.session.as_deref().unwrap_or_default());
        let recorder = Recorder::new(store.as_ref(), detector, session_key, None);
        Judge {
            options: &options,
            lessons: &learned.advice,
            detector,
            recorder,
        }
    };
    let is_at_limit = |memory: &Memory| seen::limit(memory, &options).is_some();
    match question {
        ModQuestion::Watch { session } => json!({
            "isOn": options.has_shield && !options.observes
                && !store.as_ref().is_some_and(|store| store.is_paused(&payload::session_key(&session))),
            "alarm": detector.alarm(),
            "swallowedAlarm": swallowed::ALARM,
            "laterCallRefusal": model::AFTER_REFUSED_CALL,
            "holdingLine": messages::holding("%s"),
            "beforeLead": stream::BEFORE_LEAD,
            "lag": stream::LONGEST_LEAD,
            "settledAfter": stream::SETTLED_AFTER,
            "repeatProbe": REPEAT_PROBE,
            "longestUnit": flood::LONGEST_UNIT,
            "shortestFlood": flood::SUSPECT_BYTES,
            "shortestRunaway": SHORTEST_RUNAWAY,
            "learnedFile": store.as_ref().map(|store| store.learned_path().to_string_lossy().into_owned()),
            "program": std::env::var("TOOLCALL_RECOVER_BIN").ok().filter(|_| cfg!(unix)),
        }),
        ModQuestion::Peek {
            block,
            is_whole,
            agent,
        } => {
            let (memory, _) = seen::caught_up(&agent);
            let may_be_shown =
                !agent.can_advise || memory.asked().may_show_next(is_at_limit(&memory));
            peek(&block, is_whole, may_be_shown, detector)
        }
        ModQuestion::Filter(filter) => json!(judge(&filter.agent).filter(&filter)),
        ModQuestion::Call { tool, input, agent } => {
            // A refusal is an ask, so at the limit the call runs, as it would with no plugin.
            let argument = swallowed::argument(&tool, &input)
                .filter(|_| !is_at_limit(&seen::caught_up(&agent).0));
            json!({"refusal": argument.map(model::swallowed)})
        }
        ModQuestion::Settle {
            agent,
            interruption,
        } => json!(judge(&agent).settle(&agent, interruption)),
    }
}

fn peek(block: &StreamedText, is_whole: bool, may_be_shown: bool, detector: &Detector) -> Value {
    let text = &block.text;
    // The rest of the reply is not known yet, so the block is judged in the place where most is found in it.
    let place = Place {
        is_before_call: true,
        is_whole_reply: true,
        ..Place::default()
    };
    let whole = is_whole.then(|| Plan::default().add_text(text, place, detector));
    let clear = whole.as_ref().map_or_else(
        || detector.clear_length(text, block.shown_bytes()),
        |whole| whole.end,
    );
    // Repeats that may have to be shown as the answer are let run to their end.
    let is_runaway = || {
        Reply::new(
            Written {
                texts: vec![text],
                ..Written::default()
            },
            detector,
        )
        .is_runaway()
    };
    let bytes_to_runaway = detector
        .bytes_to_runaway(text)
        .filter(|&bytes| bytes > 0 || !may_be_shown || is_runaway());
    let last_part =
        &text[text.floor_char_boundary(text.len().saturating_sub(flood::LONGEST_UNIT))..];
    let in_characters =
        |bytes: usize| (bytes * last_part.encode_utf16().count()).div_ceil(last_part.len());
    json!({
        "clear": block.units(clear),
        "hasFinding": whole.is_some_and(|whole| !whole.leaks.is_empty()),
        "leakAt": (!is_whole).then(|| detector.sure_leak_start(text, clear)).flatten().map(|start| block.units_before(start)),
        "isRunaway": bytes_to_runaway == Some(0),
        "runawayIn": bytes_to_runaway.map(in_characters),
    })
}
