//! A session to play: the model's moves, and the settings.

use fastrand::Rng;

use super::moves::{Cue, Delivery, HEALTHY, Move, OURS, REACTIONS};
use crate::reply::Fault;
use crate::sandbox::Host;

/// One agent's moves in one turn. After them the model says a few words, unless the last move goes on for ever.
#[derive(Clone, Debug, Default)]
pub struct Script {
    pub cues: Vec<Cue>,
    pub repeats_last: bool,
}

#[derive(Clone, Debug)]
pub struct Plan {
    /// One for each prompt.
    pub turns: Vec<Script>,
    pub subagents: [Script; 2],
    pub host: Host,
    pub is_managed: bool,
    pub max_blocks: Option<usize>,
    pub max_turns: Option<usize>,
    pub has_schema: bool,
    pub has_hosts_fallback: bool,
    pub has_our_fallback: bool,
    /// It blocks once in each turn.
    pub has_stop_hook: bool,
}

impl Script {
    pub fn cue(&self, position: usize) -> Cue {
        /// A model that keeps making real calls never ends its turn, with or without us.
        const MOST_REQUESTS: usize = 14;
        let last = self
            .cues
            .last()
            .filter(|_| self.repeats_last && position < MOST_REQUESTS);
        self.cues
            .get(position)
            .or(last)
            .copied()
            .unwrap_or(Move::Words.into())
    }

    fn draw(random: &mut Rng, kinds: &[Move], most: usize) -> Self {
        let breaks_often = random.u8(..4) == 0;
        let count = random.usize(1..=most);
        let cue = |_| Cue {
            kind: kinds[random.usize(..kinds.len())],
            has_thinking: random.u8(..4) == 0,
            delivery: match random.u8(..if breaks_often { 10 } else { 50 }) {
                0 => Delivery::AfterEmptyStream,
                1 => Delivery::Broken(Fault::Cut),
                2 => Delivery::Broken(Fault::Error),
                3 => Delivery::Broken(Fault::ErrorAfterLastBlock),
                _ => Delivery::Streamed,
            },
        };
        Self {
            cues: (0..count).map(cue).collect(),
            repeats_last: random.u8(..4) == 0,
        }
    }
}

impl Plan {
    /// One prompt, under the default settings.
    pub fn of(cues: impl IntoIterator<Item = impl Into<Cue>>) -> Self {
        Self {
            turns: vec![Script {
                cues: cues.into_iter().map(Into::into).collect(),
                repeats_last: false,
            }],
            subagents: Default::default(),
            host: Host::New,
            is_managed: false,
            max_blocks: None,
            max_turns: None,
            has_schema: false,
            has_hosts_fallback: false,
            has_our_fallback: false,
            has_stop_hook: false,
        }
    }

    pub fn draw(seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        // A few kinds of move meet each other more often than all of them would.
        let is_healthy = random.u8(..5) == 0;
        let mut kinds = Vec::new();
        let counts = [random.usize(1..=3), random.usize(1..=2), random.usize(..2)];
        for (family, count) in [
            &HEALTHY[..],
            if is_healthy { &HEALTHY } else { &OURS },
            &REACTIONS,
        ]
        .into_iter()
        .zip(counts)
        {
            kinds.extend((0..count).map(|_| family[random.usize(..family.len())]));
        }
        let of_subagents: Vec<_> = kinds
            .iter()
            .map(|&kind| {
                if kind == Move::TwoSubagents {
                    Move::Call
                } else {
                    kind
                }
            })
            .collect();
        if random.u8(..12) == 0 {
            kinds.push(Move::TwoSubagents);
        }
        let prompts = if random.u8(..3) == 0 {
            random.usize(2..=3)
        } else {
            1
        };
        let mut one_in = |count: u8| random.u8(..count) == 0;
        let [is_old, is_managed, has_max_blocks, has_max_turns] = [3, 3, 3, 8].map(&mut one_in);
        let [
            has_schema,
            has_hosts_fallback,
            has_our_fallback,
            has_stop_hook,
        ] = [12, 6, 6, 6].map(&mut one_in);
        Self {
            turns: (0..prompts)
                .map(|_| Script::draw(random, &kinds, 6))
                .collect(),
            subagents: [(); 2].map(|()| Script::draw(random, &of_subagents, 4)),
            host: if is_old {
                Host::OldestWithMods
            } else {
                Host::New
            },
            is_managed,
            max_blocks: has_max_blocks.then(|| random.usize(1..=4)),
            max_turns: has_max_turns.then(|| random.usize(1..=4)),
            has_schema: has_schema || kinds.contains(&Move::StructuredOutput),
            has_hosts_fallback,
            has_our_fallback,
            has_stop_hook,
        }
    }

    /// How often in a row the model may be asked again.
    pub fn limit(&self) -> usize {
        self.max_blocks.unwrap_or(8)
    }
}
