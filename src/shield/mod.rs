//! The binary's half of the shield. It answers the mod's questions, and the mod does as it is told.

mod attempt;
mod live_clean;
mod protocol;
mod reply;
mod verdict;

use std::time::Duration;

pub use protocol::Question;
use serde_json::{Value, json};

use crate::basics::error::Result;
use crate::detect::{Detector, flood, stream};
use crate::host::options::Options;
use crate::host::payload;
use crate::record::Store;
use crate::record::learned::Learned;
use crate::record::recorder::Recorder;
use crate::repair::plan::Plan;
use protocol::Block;
use verdict::Judge;

/// The mod lets the reply through after 3 s.
const LONGEST_WAIT: Duration = Duration::from_millis(1500);
/// The mod suspects a flood while this many characters at the end have come before.
const REPEAT_PROBE: usize = 96;
/// A runaway has at least this many characters, even if each takes three bytes.
const SHORTEST_RUNAWAY: usize = 4096;

pub fn answer(question: Question, learned: &Learned, detector: &Detector) -> Result<Value> {
    let store = Store::locate().ok().map(|store| store.waiting_at_most(LONGEST_WAIT));
    let options = Options::read();
    Ok(match question {
        Question::Watch { session } => json!({
            "isOn": options.has_shield && !options.observes
                && !store.as_ref().is_some_and(|store| store.is_paused(&payload::session_key(&session))),
            "alarm": detector.alarm(),
            "beforeLead": stream::BEFORE_LEAD,
            "lag": stream::LONGEST_LEAD,
            "settledAfter": stream::SETTLED_AFTER,
            "repeatProbe": REPEAT_PROBE,
            "longestUnit": flood::LONGEST_UNIT,
            "shortestFlood": flood::SUSPECT_BYTES,
            "shortestRunaway": SHORTEST_RUNAWAY,
            "learnedFile": store.map(|store| store.learned_path().to_string_lossy().into_owned()),
            "needles": detector.needles().collect::<Vec<_>>(),
            "strayWords": detector.stray_words(),
            "runawayRepeats": stream::RUNAWAY_REPEATS,
        }),
        Question::Peek { block, is_whole } => peek(&block, is_whole, detector),
        Question::Filter(filter) => {
            let recorder = Recorder::new(store.as_ref(), None);
            json!(Judge { options: &options, lessons: &learned.advice, detector, recorder }.decide(*filter))
        }
        Question::Clean { messages } => live_clean::answer(&messages, detector)?,
    })
}

fn peek(block: &Block, is_whole: bool, detector: &Detector) -> Value {
    let text = &block.text;
    // A real call may still come, and it makes a doubtful last line an invented turn.
    let whole = is_whole.then(|| Plan::default().add_text(text, true, detector));
    let clear = whole.as_ref().map_or_else(|| detector.clear_length(text, block.shown_bytes()), |whole| whole.end);
    let bytes_to_runaway = detector.bytes_to_runaway(text);
    let last_part = &text[text.floor_char_boundary(text.len().saturating_sub(flood::LONGEST_UNIT))..];
    let in_characters = |bytes: usize| (bytes * last_part.encode_utf16().count()).div_ceil(last_part.len());
    json!({
        "clear": block.units(clear),
        "hasFinding": whole.is_some_and(|whole| !whole.leaks.is_empty()),
        "isRunaway": bytes_to_runaway == Some(0),
        "runawayIn": bytes_to_runaway.map(in_characters),
    })
}
