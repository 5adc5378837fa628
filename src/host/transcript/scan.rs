//! Finds the leaks in one transcript, what the plugin did about each, and whether a real call followed.

use std::collections::BTreeMap;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use serde::Serialize;

use super::entry::{self, Content, Entry, GAVE_UP_SIGNATURE, Message, Role};
use super::reader::{self, Line};
use super::sieve;
use crate::basics::clock::Time;
use crate::basics::error::{During, Error};
use crate::basics::json::Field;
use crate::basics::text;
use crate::detect::{self, Detector, Place, Strength, flood, invented, marker, stray, swallowed};
use crate::host::call_id;
use crate::markup::call::Input;
use crate::markup::tools;
use crate::messages::model;
use crate::repair::aim;
use crate::repair::awaited::{self, Awaited};
use crate::repair::reply::PlacedLeak;

/// Bad lines beyond this many are only counted: the file may be no transcript at all.
const MOST_NAMED: usize = 10;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Handling {
    Repaired,
    Withheld,
    Blocked,
}

#[derive(Serialize)]
pub struct PastLeak {
    pub line: usize,
    pub time: Option<String>,
    pub model: Option<String>,
    pub signature: String,
    pub strength: Strength,
    pub tool: Option<String>,
    /// A real call to that tool followed in the turn; to any tool, if none is named.
    pub recovered: bool,
    /// It is `recovered`, but none of those calls was aimed at the same thing.
    pub unsure: bool,
    /// What the plugin did, if it did anything.
    pub handling: Option<Handling>,
    /// What the call was aimed at, shortened.
    pub target: Option<String>,
    /// What `show` takes, if the text was withheld.
    pub id: Option<String>,
    #[serde(skip)]
    pub text: Option<String>,
    #[serde(skip)]
    pub reply: Identity,
    /// Its calls that have yet to be made, as far as its text is known.
    #[serde(skip)]
    awaited: Vec<Awaited>,
    /// It counts only if the reply turns out to hold nothing else.
    #[serde(skip)]
    is_in_thinking: bool,
}

/// Tells a reply from its copies, which forking, cleaning and compacting make.
#[derive(Clone, Copy, Default)]
pub struct Identity {
    /// The same in every copy.
    pub reply: u64,
    /// Differs from copy to copy.
    pub copy: u32,
}

/// What one transcript holds.
#[derive(Default)]
pub struct Scanned {
    pub path: PathBuf,
    /// In the order of their lines.
    pub leaks: Vec<PastLeak>,
    /// By model.
    pub replies: BTreeMap<Option<String>, Vec<Identity>>,
    pub bad_lines: usize,
    pub first_bad_lines: Vec<usize>,
    /// Why the rest of the file could not be read.
    pub error: Option<Error>,
}

pub struct Scanner<'a> {
    pub detector: &'a Detector,
    /// Gives each leak the text of its block.
    pub keeps_text: bool,
    pub since: Option<Time>,
    /// Gives the text that was withheld under an id, which the transcript no longer has.
    pub withheld: &'a (dyn Fn(&str) -> Option<String> + Sync),
}

#[derive(Default)]
struct ScanState {
    found: Scanned,
    /// The leaks of this turn that may still change. The last reply's do, since our answer to it comes later.
    waiting: Vec<PastLeak>,
    reply_start: usize,
    reply: Identity,
    /// The reply has had text or a real call.
    has_spoken: bool,
    /// The tool and the arguments of each of its real calls, since advice may yet tell of a leak beside them.
    called: Vec<(String, String)>,
    model: Option<String>,
    /// Replies whose model is not known yet, as those are that were withdrawn before any was named.
    unattributed: Vec<Identity>,
    compactions: usize,
}

impl Scanner<'_> {
    pub fn scan(&self, path: &Path, progress: &ProgressBar) -> Scanned {
        let mut state = ScanState::default();
        let is_waiting = std::cell::Cell::new(false);
        let may_matter = |line: &[u8], reply_id: &str| is_waiting.get() || sieve::may_matter(line, reply_id);
        let visit = |line: Line| {
            let Some(entry) = line.entry else {
                state.found.first_bad_lines.extend((state.found.bad_lines < MOST_NAMED).then_some(line.number));
                return state.found.bad_lines += 1;
            };
            state.compactions += usize::from(entry.compact_metadata.raw().starts_with('{'));
            let time = || entry.timestamp.text().and_then(|time| Time::parse(&time));
            if self.since.is_none_or(|since| time().is_none_or(|time| time >= since)) {
                self.read(&line, entry, &mut state);
            }
            let ends_turn = matches!(line.role, Role::Prompt);
            let is_settled =
                |leak: &&PastLeak| ends_turn || leak.recovered && !leak.unsure && leak.line < state.reply_start;
            let settled = state.waiting.iter().take_while(is_settled).count();
            state.found.leaks.extend(state.waiting.drain(..settled));
            is_waiting.set(!state.waiting.is_empty());
        };
        let outcome = File::open(path).and_then(|file| reader::read(progress.wrap_read(file), may_matter, visit));
        state.attribute();
        state.found.leaks.extend(state.waiting);
        Scanned { path: path.into(), error: outcome.reading(path).err(), ..state.found }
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
                    let place = Place { is_before_call: false, is_whole_reply: !state.has_spoken };
                    if !text.trim().is_empty() {
                        state.hear_speech();
                    }
                    self.describe(self.detector.leaks_in_block(&text, place), &text, line, state)
                }
                Content::Thinking { thought, .. } if !state.has_spoken => {
                    state.forget_thought();
                    let thought = thought.text().unwrap_or_default();
                    self.describe(self.detector.calls_ending_thought(&thought), &thought, line, state)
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
        } else if advice.contains(model::SUBAGENT_WAS_LOST) || state.handle_last_reply(Handling::Blocked) {
            return;
        }
        let suspects = [
            (model::FLOOD, flood::SIGNATURE),
            (model::INVENTED_TURN, invented::SIGNATURE),
            (model::STRAY_WORD, stray::SIGNATURE),
        ];
        let suspect = suspects.into_iter().find(|(words, _)| advice.contains(words)).map(|(_, signature)| signature);
        let id = entry::withheld_id(advice);
        let (target, awaited) = id.map(|id| self.withheld_aims(id)).unwrap_or_default();
        let mut leak = PastLeak {
            strength: if suspect.is_some() { Strength::Suspect } else { Strength::Call },
            tool: entry::advised_tool(advice).map(String::from),
            handling: Some(Handling::Withheld),
            target,
            awaited,
            id: id.map(String::from),
            ..state.leak(line, suspect.unwrap_or(marker::CALL_SIGNATURE))
        };
        // Advice about a leak beside a real call comes after that call.
        for (name, input) in state.called.iter().filter(|_| leak.tool.is_some()).collect::<Vec<_>>() {
            leak.hear_call(name, &serde_json::from_str(input).unwrap_or_default(), true);
        }
        state.waiting.push(leak);
    }

    fn withheld_aims(&self, id: &str) -> (Option<String>, Vec<Awaited>) {
        let block = &(self.withheld)(id).unwrap_or_default();
        aims(&Vec::from_iter(self.detector.leaks(block).iter().map(|leak| PlacedLeak { leak, block })))
    }

    fn describe(&self, leaks: Vec<detect::Leak>, text: &str, line: &Line, state: &ScanState) -> Vec<PastLeak> {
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
    (leaks.iter().find_map(aim::target), leaks.iter().flat_map(Awaited::all_in).collect())
}

/// A result that only quotes our words, as a file that holds them does, is no error.
fn is_our_refusal(results: &Message) -> bool {
    let content = results.content.raw();
    content.contains(model::TAG) && content.contains(r#""is_error":true"#)
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl PastLeak {
    /// Takes in a real call that followed, and says whether it is one of this leak's. Only a free one can be.
    fn hear_call(&mut self, name: &str, input: &Input, is_free: bool) -> bool {
        // Unless we refused it, a call with swallowed arguments ran, and no later call undoes that.
        let can_recover = self.signature != swallowed::SIGNATURE || self.handling.is_some();
        self.recovered |= can_recover && self.tool.as_ref().is_none_or(|tool| tools::is_same(tool, name));
        let count = self.awaited.len();
        awaited::strike_off(&mut self.awaited, name, |call| is_free && call.is_made_by(name, input));
        self.unsure = self.recovered && !self.awaited.is_empty();
        self.awaited.len() < count
    }
}

impl ScanState {
    fn start_reply(&mut self, line: usize, entry: &Entry, message: &Message) {
        self.model = message.model.text().map(|name| text::without_account(&name));
        self.count_reply(line, entry, message.id);
        self.attribute();
    }

    /// Our advice stands where that reply would.
    fn start_withdrawn_reply(&mut self, line: usize, entry: &Entry) {
        self.count_reply(line, entry, entry.uuid);
        if self.model.is_some() {
            self.attribute();
        }
    }

    fn count_reply(&mut self, line: usize, entry: &Entry, id: Field) {
        self.reply_start = line;
        self.has_spoken = false;
        self.called.clear();
        // Some gateways give every reply the same id, so the time counts too.
        let reply = hash((id.raw(), entry.timestamp.raw()));
        self.reply = Identity { reply, copy: hash((entry.session_id.raw(), self.compactions)) as u32 };
        self.unattributed.push(self.reply);
    }

    /// Gives the replies that have no model yet to the one that spoke last.
    fn attribute(&mut self) {
        let is_unattributed = |leak: &&mut PastLeak| self.unattributed.iter().any(|it| it.reply == leak.reply.reply);
        if self.unattributed.len() > 1 {
            let leaks = self.found.leaks.iter_mut().chain(&mut self.waiting).filter(is_unattributed);
            leaks.for_each(|leak| leak.model.clone_from(&self.model));
        }
        if !self.unattributed.is_empty() {
            self.found.replies.entry(self.model.clone()).or_default().append(&mut self.unattributed);
        }
    }

    /// A real call makes good the leaks that wait for it, and may itself be a repair or have swallowed arguments.
    fn read_call(&mut self, line: &Line, name: &str, id: Field, input: Field) -> Vec<PastLeak> {
        self.hear_speech();
        self.called.push((name.into(), input.raw().into()));
        if !self.waiting.is_empty() {
            let input = input.object().unwrap_or_default();
            for reply in self.waiting.chunk_by_mut(|one, next| one.reply.reply == next.reply.reply) {
                // One call makes good one leak of a reply.
                reply.iter_mut().fold(true, |is_free, leak| !leak.hear_call(name, &input, is_free) && is_free);
            }
        }
        let leak = |signature| {
            let target = input.object().and_then(|input| aim::target_of(name, &input));
            PastLeak { tool: Some(name.into()), target, ..self.leak(line, signature) }
        };
        if let Some(signature) = call_id::signature(id.raw().trim_matches('"')) {
            return vec![PastLeak { recovered: true, handling: Some(Handling::Repaired), ..leak(signature) }];
        }
        let input = Some(input).filter(|input| swallowed::may_be_in(input.raw().as_bytes())).and_then(Field::object);
        let has_swallowed = input.is_some_and(|input| swallowed::argument(name, &input).is_some());
        Vec::from_iter(has_swallowed.then(|| PastLeak { strength: Strength::Suspect, ..leak(swallowed::SIGNATURE) }))
    }

    /// We refused a call of the last reply: for swallowed arguments, or a repaired one that auto mode could not judge.
    fn read_refusal(&mut self) {
        let is_call =
            |leak: &PastLeak| leak.signature == swallowed::SIGNATURE || leak.handling == Some(Handling::Repaired);
        for leak in self.waiting.iter_mut().filter(|leak| leak.line >= self.reply_start && is_call(leak)) {
            leak.handling = Some(Handling::Blocked);
            leak.recovered = false;
        }
    }

    fn hear_speech(&mut self) {
        self.has_spoken = true;
        self.forget_thought();
    }

    fn forget_thought(&mut self) {
        while self.waiting.pop_if(|leak| leak.is_in_thinking && leak.line >= self.reply_start).is_some() {}
    }

    /// Notes what was done about the last reply's leaks, and says whether it has any.
    fn handle_last_reply(&mut self, handling: Handling) -> bool {
        let leaks = self.waiting.iter_mut().filter(|leak| leak.line >= self.reply_start);
        leaks.map(|leak| leak.handling.get_or_insert(handling)).count() > 0
    }

    fn leak(&self, line: &Line, signature: &str) -> PastLeak {
        PastLeak {
            line: line.number,
            time: line.entry.and_then(|entry| entry.timestamp.text()).map(String::from),
            model: self.model.clone(),
            signature: signature.into(),
            strength: Strength::Call,
            tool: None,
            recovered: false,
            unsure: false,
            awaited: Vec::new(),
            handling: None,
            target: None,
            id: None,
            text: None,
            reply: self.reply,
            is_in_thinking: false,
        }
    }
}
