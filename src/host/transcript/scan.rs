//! Finds the leaks in one transcript, what the plugin did about each, and whether a real call followed.

use std::fs::File;
use std::path::Path;

use indicatif::ProgressBar;

use super::context;
use super::entry::{self, Content, Entry, GAVE_UP_SIGNATURE, Message, Role};
use super::past::{Handling, PastLeak, Scanned};
use super::reader::{self, Line};
use super::scan_state::ScanState;
use super::sieve;
use crate::basics::clock::Time;
use crate::basics::error::During;
use crate::detect::{self, Detector, Place, Strength, flood, invented, marker, stray};
use crate::messages::model;
use crate::repair::aim;
use crate::repair::awaited::Awaited;
use crate::repair::reply::PlacedLeak;

/// Bad lines beyond this many are only counted: the file may be no transcript at all.
const MOST_NAMED: usize = 10;

pub struct Scanner<'a> {
    pub detector: &'a Detector,
    /// Gives each leak the text of its block.
    pub keeps_text: bool,
    pub since: Option<Time>,
    /// Gives the text that was withheld under an id, which the transcript no longer has.
    pub withheld: &'a (dyn Fn(&str) -> Option<String> + Sync),
}

impl Scanner<'_> {
    pub fn scan(&self, path: &Path, progress: &ProgressBar) -> Scanned {
        let mut state = ScanState::default();
        state.found.path = path.into();
        let is_waiting = std::cell::Cell::new(false);
        let may_matter = |line: &[u8]| is_waiting.get() || sieve::may_matter(line);
        let visit = |line: Line| {
            let Some(entry) = line.entry else {
                state
                    .found
                    .first_bad_lines
                    .extend((state.found.bad_lines < MOST_NAMED).then_some(line.number));
                return state.found.bad_lines += 1;
            };
            state.compactions += usize::from(entry.compact_metadata.raw().starts_with('{'));
            let time = || entry.timestamp.text().and_then(|time| Time::parse(&time));
            if self
                .since
                .is_none_or(|since| time().is_none_or(|time| time >= since))
            {
                self.read(&line, entry, &mut state);
            }
            let ends_turn = matches!(line.role, Role::Prompt);
            state.withdrawn.take_if(|_| ends_turn);
            let is_settled = |leak: &&PastLeak| {
                ends_turn || leak.recovered && !leak.unsure && leak.line < state.reply_start
            };
            let settled = state.waiting.iter().take_while(is_settled).count();
            state.settle(settled);
            is_waiting.set(!state.waiting.is_empty());
        };
        let outcome = File::open(path)
            .and_then(|file| reader::read(progress.wrap_read(file), may_matter, visit));
        state.attribute();
        state.found.leaks.extend(state.waiting);
        Scanned {
            error: outcome.reading(path).err(),
            ..state.found
        }
    }

    fn read(&self, line: &Line, entry: &Entry, state: &mut ScanState) {
        match line.role {
            Role::HostGaveUp => state.waiting.push(state.leak(line, GAVE_UP_SIGNATURE)),
            Role::OurBlock | Role::OurWake => drop(state.handle_last_reply(Handling::Blocked)),
            Role::OurNote(advice) => self.read_advice(line, entry, advice, state),
            Role::Results(message) if is_our_refusal(&message) => state.read_refusal(),
            Role::Reply(message) => {
                if line.starts_reply {
                    state.start_reply(line.number, entry, &message);
                }
                self.read_reply(line, &message, state);
            }
            _ => {}
        }
    }

    fn read_reply(&self, line: &Line, message: &Message, state: &mut ScanState) {
        for content in message.blocks() {
            let found = match content {
                Content::Call { name, id, input } => state.read_call(line, &name, id, input),
                Content::Text(text) => {
                    let text = text.text().unwrap_or_default();
                    let place = Place {
                        is_whole_reply: !state.has_spoken,
                        ..Place::default()
                    };
                    let given_back = state
                        .withdrawn
                        .as_ref()
                        .filter(|it| text.starts_with(&**it));
                    let counted = given_back.map_or(0, String::len);
                    if !text.trim().is_empty() {
                        state.hear_speech();
                    }
                    let mut leaks = self.detector.leaks_in_block(&text, place);
                    let quotations =
                        &context::quotations(&state.found.path, line.offset, &text, &leaks);
                    if !quotations.is_empty() {
                        leaks = self.detector.leaks_in_block(
                            &text,
                            Place {
                                quotations,
                                ..place
                            },
                        );
                    }
                    leaks.retain(|leak| leak.finding.range.start >= counted);
                    self.describe(leaks, &text, line, state)
                }
                Content::Thinking { thought, .. } if !state.has_spoken => {
                    state.forget_thought();
                    let thought = thought.text().unwrap_or_default();
                    self.describe(
                        self.detector.calls_ending_thought(&thought),
                        &thought,
                        line,
                        state,
                    )
                }
                _ => Vec::new(),
            };
            state.waiting.extend(found);
        }
    }

    /// The shield leaves nothing of a leak, so its advice is most often the only trace.
    fn read_advice(&self, line: &Line, entry: &Entry, advice: &str, state: &mut ScanState) {
        if advice.contains(model::IS_WITHDRAWN) {
            state.start_withdrawn_reply(line.number, entry);
            let text = || entry::withheld_id(advice).and_then(self.withheld);
            state.withdrawn = state.withdrawn.take().or_else(text);
        } else if advice.contains(model::SUBAGENT_WAS_LOST)
            || advice.contains(model::SUBAGENT_DROPPED_CALL)
            || state.handle_last_reply(Handling::Blocked)
        {
            return;
        }
        let suspects = [
            (model::FLOOD, flood::SIGNATURE),
            (model::INVENTED_TURN, invented::SIGNATURE),
            (model::STRAY_WORD, stray::SIGNATURE),
        ];
        let suspect = suspects
            .into_iter()
            .find(|(words, _)| advice.contains(words))
            .map(|(_, signature)| signature);
        let id = entry::withheld_id(advice);
        let (target, awaited) = id.map(|id| self.withheld_aims(id)).unwrap_or_default();
        let mut leak = PastLeak {
            strength: if suspect.is_some() {
                Strength::Suspect
            } else {
                Strength::Call
            },
            tool: entry::advised_tool(advice).map(String::from),
            handling: Some(Handling::Withheld),
            target,
            awaited,
            id: id.map(String::from),
            ..state.leak(line, suspect.unwrap_or(marker::CALL_SIGNATURE))
        };
        // Advice about a leak beside a real call comes after that call.
        for (name, input) in state
            .called
            .iter()
            .filter(|_| leak.tool.is_some())
            .collect::<Vec<_>>()
        {
            leak.hear_call(name, &serde_json::from_str(input).unwrap_or_default(), true);
        }
        state.waiting.push(leak);
    }

    fn withheld_aims(&self, id: &str) -> (Option<String>, Vec<Awaited>) {
        let block = &(self.withheld)(id).unwrap_or_default();
        aims(&Vec::from_iter(
            self.detector
                .leaks(block)
                .iter()
                .map(|leak| PlacedLeak { leak, block }),
        ))
    }

    fn describe(
        &self,
        leaks: Vec<detect::Leak>,
        text: &str,
        line: &Line,
        state: &ScanState,
    ) -> Vec<PastLeak> {
        // What names no tool, in a text that has a call, is a piece of that call or follows from it.
        let has_named_call = leaks.iter().any(|leak| leak.finding.tool.is_some());
        let is_own_leak = |leak: &&detect::Leak| {
            let finding = &leak.finding;
            !has_named_call || finding.tool.is_some() || self.detector.is_learned(finding.signature)
        };
        let describe = |leak: &detect::Leak| {
            let placed = PlacedLeak { leak, block: text };
            let is_marker = marker::is_marker(&leak.finding);
            let id = entry::withheld_id(placed.written()).filter(|_| is_marker);
            let (target, awaited) = id.map_or_else(|| aims(&[placed]), |id| self.withheld_aims(id));
            PastLeak {
                strength: leak.finding.strength,
                tool: leak.finding.tool.map(String::from),
                handling: is_marker.then_some(Handling::Withheld),
                target,
                awaited,
                id: id.map(String::from),
                text: self.keeps_text.then(|| text.to_string()),
                is_in_thinking: leak.is_in_thinking,
                ..state.leak(line, leak.finding.signature)
            }
        };
        leaks.iter().filter(is_own_leak).map(describe).collect()
    }
}

/// What the first of these calls was aimed at, and how to know each of them.
fn aims(leaks: &[PlacedLeak]) -> (Option<String>, Vec<Awaited>) {
    (
        leaks.iter().find_map(aim::target),
        leaks.iter().flat_map(Awaited::all_in).collect(),
    )
}

/// A result that only quotes our words, as a file that holds them does, is no error.
fn is_our_refusal(results: &Message) -> bool {
    let content = results.content.raw();
    content.contains(model::TAG) && content.contains(r#""is_error":true"#)
}
