//! One whole reply, as the policy sees it.

use super::plan::{Plan, PlannedText};
use crate::detect::{
    Call, Detector, Finding, Leak, Place, Strength, flood, invented, poison, stray, thinking,
};
use crate::markup::call::Input;

/// How the reply ended.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Stop {
    EndTurn,
    /// The API said that it ends in a call.
    ToolUse,
    /// A stop sequence of the request's ended it.
    Sequence,
    OutOfTokens,
    /// The API's safety refusal.
    Refusal,
    /// The mod ended the request, because the reply had become a runaway flood.
    CutShort,
    /// The host has run out of retries on replies that claim a call and have none.
    HostGaveUp,
    /// The stream broke after these blocks, and the host will have the reply continued.
    Broken,
    /// The request ended in an error.
    Failed,
    /// The text is not what the host says that the model wrote: another mod has changed it.
    Edited,
    #[default]
    Other,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RealCall {
    pub name: String,
    /// It may be left empty unless a call to this tool is awaited.
    pub input: Input,
    /// How many of the reply's text blocks come before it.
    pub texts_before: usize,
    /// It was held up once, for swallowed arguments or a doubtful turn, and has come again.
    pub is_repeat: bool,
}

/// A reply before it has been searched for leaks.
#[derive(Default)]
pub struct Written<'a> {
    pub texts: Vec<&'a str>,
    /// The thinking blocks, joined.
    pub thought: Option<&'a str>,
    pub real_calls: Vec<RealCall>,
    pub stop: Stop,
    /// Those of its passages that read like a user's turn, and stand in a prompt or a tool result.
    pub quotations: &'a [String],
    /// Real calls after a doubtful invented turn are to run.
    pub spares_doubtful_turn: bool,
}

pub struct Reply<'a> {
    /// The text blocks, or else the thinking if a call at its end is the reply.
    pub texts: Vec<PlannedText<'a>>,
    pub is_thought: bool,
    pub thought: Option<&'a str>,
    pub real_calls: Vec<RealCall>,
    pub stop: Stop,
    /// The position of the text block in which an invented turn starts.
    pub invented_turn: Option<usize>,
    pub has_clear_turn: bool,
    pub detector: &'a Detector,
}

/// A leak in the text block that holds it.
#[derive(Clone, Copy)]
pub struct PlacedLeak<'a> {
    pub leak: &'a Leak<'a>,
    pub block: &'a str,
}

impl<'a> PlacedLeak<'a> {
    pub fn written(&self) -> &'a str {
        &self.block[self.leak.finding.range.clone()]
    }

    /// Its calls. One that cannot be read is here by its tool's name, with no arguments.
    pub fn calls(&self) -> Vec<Call> {
        match self.leak.finding.tool {
            Some(tool) if self.leak.calls.is_empty() => vec![Call {
                name: tool.into(),
                input: Input::new(),
            }],
            _ => self.leak.calls.clone(),
        }
    }
}

/// The calls that a reply holds as text, and what stands around them.
#[derive(Default)]
pub struct LeakedCalls<'a> {
    pub leaks: Vec<PlacedLeak<'a>>,
    /// All the text before the first, and with it any code or quotation that is still open there.
    pub before: String,
    pub has_text_between: bool,
    /// All the text after the last.
    pub after: String,
}

impl<'a> Reply<'a> {
    pub fn new(
        Written {
            texts,
            thought,
            real_calls,
            stop,
            quotations,
            spares_doubtful_turn,
        }: Written<'a>,
        detector: &'a Detector,
    ) -> Self {
        let spoken_blocks =
            texts.iter().filter(|text| !text.trim().is_empty()).count() + real_calls.len();
        let mut plan = Plan::default();
        let mut planned = Vec::new();
        let (mut invented_turn, mut has_clear_turn) = (None, false);
        for (position, text) in texts.into_iter().enumerate() {
            let is_before_call = real_calls.iter().any(|call| call.texts_before > position);
            let place = Place {
                is_before_call,
                is_whole_reply: spoken_blocks == 1,
                quotations,
                spares_doubtful_turn: spares_doubtful_turn && is_before_call,
            };
            planned.push(plan.add_text(text, place, detector));
            if plan.is_after_invented_turn() {
                invented_turn.get_or_insert(position);
                let place = Place {
                    spares_doubtful_turn: true,
                    ..place
                };
                let leaks = detector.leaks_in_block(text, place);
                has_clear_turn |= leaks
                    .iter()
                    .any(|it| it.finding.signature == invented::SIGNATURE);
            }
        }
        let as_reply = |text| PlannedText {
            text,
            leaks: detector.calls_ending_thought(text),
            cuts: Vec::new(),
            end: 0,
        };
        let in_thought = thought
            .filter(|_| spoken_blocks == 0)
            .map(as_reply)
            .filter(|it| !it.leaks.is_empty());
        let is_thought = in_thought.is_some();
        let texts = in_thought.map_or(planned, |thought| vec![thought]);
        Self {
            texts,
            is_thought,
            thought,
            real_calls,
            stop,
            invented_turn,
            has_clear_turn,
            detector,
        }
    }

    pub fn text(&self) -> String {
        self.texts
            .iter()
            .map(|planned| planned.text)
            .collect::<Vec<_>>()
            .join("\n\n")
    }

    /// Its text, with `omission` in place of each leak that `is_omitted`.
    pub fn text_without(&self, is_omitted: impl Fn(&Leak) -> bool, omission: &str) -> String {
        let blocks = self.texts.iter().map(|planned| {
            let mut text = planned.text.to_owned();
            for leak in planned.leaks.iter().rev().filter(|leak| is_omitted(leak)) {
                text.replace_range(leak.finding.range.clone(), omission);
            }
            text
        });
        blocks.collect::<Vec<_>>().join("\n\n")
    }

    /// What the context must be searched for, before a line that reads like a user's turn counts as invented.
    pub fn possible_quotations(&self) -> Vec<String> {
        let from_turn = &self.texts[self.invented_turn.unwrap_or(self.texts.len())..];
        from_turn
            .iter()
            .flat_map(|planned| invented::passages(planned.text))
            .collect()
    }

    pub fn leaks(&self) -> impl Iterator<Item = PlacedLeak<'_>> {
        self.texts.iter().flat_map(|it| {
            it.leaks.iter().map(|leak| PlacedLeak {
                leak,
                block: it.text,
            })
        })
    }

    pub fn findings(&self) -> Vec<Finding<'_>> {
        self.leaks()
            .map(|placed| placed.leak.finding.clone())
            .collect()
    }

    pub fn has_signature(&self, signature: &str) -> bool {
        self.leaks()
            .any(|placed| placed.leak.finding.signature == signature)
    }

    /// The leaks before any invented turn. What follows one carries out an order that nobody gave.
    pub fn own_leaks(&self) -> impl Iterator<Item = PlacedLeak<'_>> {
        self.leaks()
            .take_while(|placed| placed.leak.finding.signature != invented::SIGNATURE)
    }

    /// Whether it ends in a flood that no healthy reply shows: one of a stray word, or one that ran out of tokens.
    pub fn is_runaway(&self) -> bool {
        self.leaks().any(|placed| {
            let finding = &placed.leak.finding;
            let is_final_flood = finding.signature == flood::SIGNATURE
                && poison::takes_the_rest(finding, placed.block);
            is_final_flood
                && (self.stop == Stop::OutOfTokens || stray::proves_flood(placed.written()))
        })
    }

    /// The real calls that stay if the reply is cut: those before any invented turn.
    pub fn calls_before_cut(&self) -> impl Iterator<Item = &RealCall> {
        self.real_calls.iter().filter(|call| {
            self.invented_turn
                .is_none_or(|turn| call.texts_before <= turn)
        })
    }

    /// Whether a cut would take any text.
    pub fn can_be_cut(&self) -> bool {
        self.texts
            .iter()
            .any(|planned| planned.end < planned.text.len())
    }

    /// Whether it says anything, thinking aside.
    pub fn has_words(&self) -> bool {
        !self.is_thought
            && self
                .texts
                .iter()
                .any(|planned| !thinking::after(planned.text).trim().is_empty())
    }

    /// Whether the real calls after an invented turn are dropped if its text is shown.
    pub fn has_obeying_calls(&self) -> bool {
        self.calls_before_cut().count() < self.real_calls.len()
    }

    /// Whether the turn is over if the reply is left as it is. The host asks again after a reply of thinking alone.
    pub fn ends_turn(&self) -> bool {
        let is_only_thinking =
            self.thought.is_some() && (self.is_thought || self.text().trim().is_empty());
        self.real_calls.is_empty()
            && matches!(self.stop, Stop::EndTurn | Stop::Sequence)
            && !is_only_thinking
    }

    pub fn leaked_calls(&self) -> LeakedCalls<'_> {
        let mut calls = LeakedCalls::default();
        // The text since the last call, or since the start.
        let mut gap = String::new();
        for planned in &self.texts {
            let mut end = 0;
            for leak in planned
                .leaks
                .iter()
                .filter(|leak| poison::is_call(&leak.finding))
            {
                gap += &planned.text[end..leak.finding.range.start];
                let gap = std::mem::take(&mut gap);
                if calls.leaks.is_empty() {
                    calls.before = gap;
                } else {
                    calls.has_text_between |= !gap.trim().is_empty();
                }
                calls.leaks.push(PlacedLeak {
                    leak,
                    block: planned.text,
                });
                end = leak.finding.range.end;
            }
            gap = gap + &planned.text[end..] + "\n";
        }
        LeakedCalls {
            after: gap,
            ..calls
        }
    }
}

impl LeakedCalls<'_> {
    /// In the order written.
    pub fn calls(&self) -> Vec<Call> {
        self.leaks.iter().flat_map(PlacedLeak::calls).collect()
    }

    pub fn are_all_marked(&self) -> bool {
        self.leaks
            .iter()
            .all(|placed| placed.leak.finding.strength == Strength::Call)
    }

    pub fn has_invented_result(&self) -> bool {
        poison::is_invented_result(&self.after)
    }

    /// Whether nothing follows the last call but stray words, or a result that the model made up for it.
    pub fn end_the_reply(&self) -> bool {
        self.after
            .split_whitespace()
            .all(|word| stray::STRAY_WORDS.contains(&word))
            || self.has_invented_result()
    }
}
