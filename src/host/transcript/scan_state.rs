//! Where a scan stands in a transcript: the reply that it is in, and the leaks that a real call may yet follow.

use std::cell::LazyCell;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::entry::{Entry, Message};
use super::past::{Handling, Identity, PastLeak, Scanned};
use super::reader::Line;
use crate::basics::json::Field;
use crate::basics::text;
use crate::detect::{Strength, swallowed};
use crate::host::call_id;
use crate::repair::aim;

/// Each later call is compared with this many at most, the latest.
const MOST_UNMADE: usize = 256;

#[derive(Default)]
pub struct ScanState {
    pub found: Scanned,
    /// The leaks of this turn that may still change. The last reply's do, since our answer to it comes later.
    pub waiting: Vec<PastLeak>,
    /// The positions in `found` of the leaks of earlier turns whose calls may yet be made.
    unmade: Vec<usize>,
    /// The text of the first reply that was withdrawn since one stayed. If that comes back, its leaks are counted already.
    pub withdrawn: Option<String>,
    pub reply_start: usize,
    reply: Identity,
    /// The reply has had text or a real call.
    pub has_spoken: bool,
    /// The tool and the arguments of each of its real calls, since advice may yet tell of a leak beside them.
    pub called: Vec<(String, String)>,
    pub model: Option<String>,
    /// Replies whose model is not known yet, as those are that were withdrawn before any was named.
    unattributed: Vec<Identity>,
    pub compactions: usize,
}

impl ScanState {
    pub fn start_reply(&mut self, line: usize, entry: &Entry, message: &Message) {
        self.model = message
            .model
            .text()
            .map(|name| text::without_account(&name));
        self.count_reply(line, entry, message.id);
        self.attribute();
    }

    /// Our advice stands where that reply would.
    pub fn start_withdrawn_reply(&mut self, line: usize, entry: &Entry) {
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
        self.reply = Identity {
            reply,
            copy: hash((entry.session_id.raw(), self.compactions)) as u32,
        };
        self.unattributed.push(self.reply);
    }

    /// Gives the replies that have no model yet to the one that spoke last.
    pub fn attribute(&mut self) {
        let is_unattributed = |leak: &&mut PastLeak| {
            self.unattributed
                .iter()
                .any(|it| it.reply == leak.reply.reply)
        };
        if self.unattributed.len() > 1 {
            let leaks = self
                .found
                .leaks
                .iter_mut()
                .chain(&mut self.waiting)
                .filter(is_unattributed);
            leaks.for_each(|leak| leak.model.clone_from(&self.model));
        }
        if !self.unattributed.is_empty() {
            self.found
                .replies
                .entry(self.model.clone())
                .or_default()
                .append(&mut self.unattributed);
        }
    }

    /// Ends the wait of the first `count` leaks.
    pub fn settle(&mut self, count: usize) {
        for leak in self.waiting.drain(..count) {
            if leak.can_be_made_later() {
                self.unmade.push(self.found.leaks.len());
            }
            self.found.leaks.push(leak);
        }
        self.unmade
            .drain(..self.unmade.len().saturating_sub(MOST_UNMADE));
    }

    /// One call makes good one leak of a reply.
    fn hear_later_call(&mut self, name: &str, input: Field) {
        let input = LazyCell::new(|| input.object().unwrap_or_default());
        let mut served = None;
        self.unmade.retain(|&position| {
            let leak = &mut self.found.leaks[position];
            let is_for_it =
                served != Some(leak.reply.reply) && leak.awaited.iter().any(|it| it.is_for(name));
            if is_for_it && leak.hear_later_call(name, &input) {
                served = Some(leak.reply.reply);
            }
            !leak.made_later
        });
    }

    /// A real call makes good the leaks that wait for it, and may itself be a repair or have swallowed arguments.
    pub fn read_call(&mut self, line: &Line, name: &str, id: Field, input: Field) -> Vec<PastLeak> {
        self.hear_speech();
        self.called.push((name.into(), input.raw().into()));
        self.hear_later_call(name, input);
        if !self.waiting.is_empty() {
            let input = input.object().unwrap_or_default();
            for reply in self
                .waiting
                .chunk_by_mut(|one, next| one.reply.reply == next.reply.reply)
            {
                // One call makes good one leak of a reply.
                let mut is_free = true;
                for leak in reply {
                    is_free &= !leak.hear_call(name, &input, is_free);
                }
            }
        }
        let leak = |signature| {
            let target = input
                .object()
                .and_then(|input| aim::target_of(name, &input));
            PastLeak {
                tool: Some(name.into()),
                target,
                ..self.leak(line, signature)
            }
        };
        if let Some(signature) = call_id::signature(id.raw().trim_matches('"')) {
            return vec![PastLeak {
                recovered: true,
                handling: Some(Handling::Repaired),
                ..leak(signature)
            }];
        }
        let input = Some(input)
            .filter(|input| swallowed::may_be_in(input.raw().as_bytes()))
            .and_then(Field::object);
        let has_swallowed = input.is_some_and(|input| swallowed::argument(name, &input).is_some());
        Vec::from_iter(has_swallowed.then(|| PastLeak {
            strength: Strength::Suspect,
            ..leak(swallowed::SIGNATURE)
        }))
    }

    /// We refused a call of the last reply: for swallowed arguments, or a repaired one that auto mode could not judge.
    pub fn read_refusal(&mut self) {
        let is_call = |leak: &PastLeak| {
            leak.signature == swallowed::SIGNATURE || leak.handling == Some(Handling::Repaired)
        };
        for leak in self
            .waiting
            .iter_mut()
            .filter(|leak| leak.line >= self.reply_start && is_call(leak))
        {
            leak.handling = Some(Handling::Blocked);
            leak.recovered = false;
        }
    }

    pub fn hear_speech(&mut self) {
        self.has_spoken = true;
        self.withdrawn = None;
        self.forget_thought();
    }

    pub fn forget_thought(&mut self) {
        while self
            .waiting
            .pop_if(|leak| leak.is_in_thinking && leak.line >= self.reply_start)
            .is_some()
        {}
    }

    /// Notes what was done about the last reply's leaks, and says whether it has any.
    pub fn handle_last_reply(&mut self, handling: Handling) -> bool {
        let leaks = self
            .waiting
            .iter_mut()
            .filter(|leak| leak.line >= self.reply_start);
        leaks
            .map(|leak| leak.handling.get_or_insert(handling))
            .count()
            > 0
    }

    pub fn leak(&self, line: &Line, signature: &str) -> PastLeak {
        PastLeak {
            line: line.number,
            time: line
                .entry
                .and_then(|entry| entry.timestamp.text())
                .map(String::from),
            model: self.model.clone(),
            signature: signature.into(),
            strength: Strength::Call,
            tool: None,
            recovered: false,
            unsure: false,
            made_later: false,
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

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
