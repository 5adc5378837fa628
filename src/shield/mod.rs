//! The binary's half of the shield: it answers the three questions that `hooks/shield.js` asks.
//!
//! Offsets count UTF-16 units, as JavaScript does.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::basics::error::Result;
use crate::basics::text;
use crate::detect::{Detector, Finding, marker, poison, stream};
use crate::record::Store;
use crate::record::incident::{Evidence, Incident, Outcome};

/// `hooks/shield.js` lets the leak through after 3 s.
const LONGEST_WAIT: Duration = Duration::from_millis(1500);

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "lowercase")]
pub enum Question {
    /// Where must text be held back?
    Watch,
    /// How much of a block can be shown?
    #[serde(rename_all = "camelCase")]
    Peek { block: Block, is_whole: bool },
    /// What is to be kept of a whole reply?
    Filter { reply: Reply },
}

#[derive(Deserialize)]
pub struct Block {
    text: String,
    /// How much has been passed on, and so cannot be taken back.
    shown: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    blocks: Vec<Block>,
    has_call: bool,
    model: Option<String>,
    session: Option<String>,
    subagent: Option<String>,
}

impl Block {
    fn shown_bytes(&self) -> usize {
        let mut units = 0;
        let is_past = |c: char| {
            units += c.len_utf16();
            units > self.shown
        };
        self.text.find(is_past).unwrap_or(self.text.len())
    }

    fn units(&self, bytes: usize) -> usize {
        self.text[..bytes].encode_utf16().count().max(self.shown)
    }

    /// The first thing in the block that is to be withheld.
    fn leak<'a>(&'a self, detector: &'a Detector) -> Option<Finding<'a>> {
        detector.find(&self.text).into_iter().find(poison::is_markup).or_else(|| detector.runaway(&self.text))
    }
}

pub fn answer(question: &Question, detector: &Detector) -> Result<Value> {
    let store = Store::locate()?.waiting_at_most(LONGEST_WAIT);
    match question {
        Question::Watch => Ok(json!({
            "needles": detector.needles().collect::<Vec<_>>(),
            "strayWords": detector.stray_words(),
            "settledAfter": stream::SETTLED_AFTER,
            "runawayRepeats": stream::RUNAWAY_REPEATS,
            "learnedFile": store.learned_path().to_string_lossy(),
        })),
        Question::Peek { block, is_whole } => {
            let clear = match is_whole {
                true => block.leak(detector).map_or(block.text.len(), |leak| leak.range.start),
                false => detector.clear_length(&block.text, block.shown_bytes()),
            };
            Ok(json!({"clear": block.units(clear), "isRunaway": detector.runaway(&block.text).is_some()}))
        }
        Question::Filter { reply } => filter(reply, detector, &store),
    }
}

fn filter(reply: &Reply, detector: &Detector, store: &Store) -> Result<Value> {
    let mut first_leak = None;
    let mut keep = Vec::new();
    for block in &reply.blocks {
        let leak = block.leak(detector);
        let is_invented = first_leak.is_some() && poison::is_invented_result(&block.text);
        let end = leak.as_ref().map_or(block.text.len(), |leak| block.text[..leak.range.start].trim_end().len());
        keep.push(block.units(if is_invented { 0 } else { end }));
        first_leak = first_leak.or(leak);
    }
    let Some(leak) = first_leak else { return Ok(json!({"cut": null})) };
    let id = text::random_id();
    let whole = reply.blocks.iter().map(|block| &*block.text).collect::<Vec<_>>().join("\n\n");
    // If this fails, so does the question, and the reply goes through as it came.
    store.withhold(&id, &whole)?;
    let mut notice = format!("withheld a call that did not run; the text is in {}", store.withheld_path(&id).display());
    // A reply with a real call reaches no Stop hook, which would otherwise write the note.
    if reply.has_call {
        let mut incident = Incident::new(leak.signature, leak.tool, Evidence::in_reply(&whole, &detector.find(&whole)));
        (incident.model, incident.session) = (reply.model.clone(), reply.session.clone());
        incident.subagent = reply.subagent.clone();
        if let Err(error) = store.add_note(&incident.note(&Outcome::BesideRealCall)) {
            notice = format!("{notice}; the incident is not recorded: {error}");
        }
    }
    Ok(json!({"cut": {"keep": keep, "marker": marker::write(&leak, &id), "notice": notice}}))
}
