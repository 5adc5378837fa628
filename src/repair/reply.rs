//! One whole reply, as the policy sees it.

use super::plan::{Plan, PlannedText};
use crate::detect::{Call, Detector, Finding, Leak, Place, Strength, flood, invented, markerless, poison, stray};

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
    #[default]
    Other,
}

#[derive(Default)]
pub struct RealCall {
    pub name: String,
    /// How many of the reply's text blocks come before it.
    pub texts_before: usize,
    /// It is the very call that was refused for swallowed arguments.
    pub is_repeat: bool,
}

/// A reply before it has been searched for leaks.
#[derive(Default)]
pub struct Written<'a> {
    pub texts: Vec<&'a str>,
    /// The last thinking block, if there is one.
    pub thought: Option<&'a str>,
    pub real_calls: Vec<RealCall>,
    pub stop: Stop,
}

pub struct Reply<'a> {
    /// The text blocks, or else the thinking block if a call at its end is the reply.
    pub texts: Vec<PlannedText<'a>>,
    pub is_thought: bool,
    pub has_thinking: bool,
    pub real_calls: Vec<RealCall>,
    pub stop: Stop,
    /// The position of the text block in which an invented turn starts.
    pub invented_turn: Option<usize>,
    pub detector: &'a Detector,
}

/// The calls that a reply holds as text, up to any invented result.
#[derive(Default)]
pub struct LeakedCalls<'r, 'a> {
    pub leaks: Vec<(&'r Leak<'a>, &'a str)>,
    /// All the text before the first, and with it any code or quotation that is still open there.
    pub before: String,
    /// Other text stands between them or after the last.
    pub has_text_after: bool,
    pub has_invented_result: bool,
}

impl<'a> Reply<'a> {
    pub fn new(Written { texts, thought, real_calls, stop }: Written<'a>, detector: &'a Detector) -> Self {
        let spoken = texts.iter().filter(|text| !text.trim().is_empty()).count() + real_calls.len();
        let (mut plan, mut invented_turn, mut planned) = (Plan::default(), None, Vec::new());
        for (position, text) in texts.into_iter().enumerate() {
            let is_before_call = real_calls.iter().any(|call| call.texts_before > position);
            planned.push(plan.add_text(text, Place { is_before_call, is_whole_reply: spoken == 1 }, detector));
            invented_turn = invented_turn.or(plan.is_after_invented_turn().then_some(position));
        }
        let as_reply =
            |text| PlannedText { text, leaks: detector.calls_ending_thought(text), cuts: Vec::new(), end: 0 };
        let in_thought = thought.filter(|_| spoken == 0).map(as_reply).filter(|thought| !thought.leaks.is_empty());
        Self {
            is_thought: in_thought.is_some(),
            has_thinking: thought.is_some(),
            texts: in_thought.map_or(planned, |thought| vec![thought]),
            real_calls,
            stop,
            invented_turn,
            detector,
        }
    }

    pub fn text(&self) -> String {
        self.texts.iter().map(|planned| planned.text).collect::<Vec<_>>().join("\n\n")
    }

    /// Each leak, with the text that it takes.
    fn leaks(&self) -> impl Iterator<Item = (&Leak<'a>, &'a str)> {
        self.texts.iter().flat_map(|it| it.leaks.iter().map(|leak| (leak, &it.text[leak.finding.range.clone()])))
    }

    pub fn findings(&self) -> Vec<Finding<'a>> {
        self.leaks().map(|(leak, _)| leak.finding.clone()).collect()
    }

    pub fn has(&self, kind: impl Fn(&Finding) -> bool) -> bool {
        self.leaks().any(|(leak, _)| kind(&leak.finding))
    }

    pub fn has_stray_word(&self) -> bool {
        self.leaks().any(|(_, written)| stray::leads(written))
    }

    /// Whether it shows a flood or an invented turn in a way that no healthy reply does.
    pub fn has_proof(&self) -> bool {
        let is_proof = |text: &str, finding: &Finding| match finding.signature {
            invented::SIGNATURE => invented::has_forged_tag(text, finding.range.start),
            flood::SIGNATURE => {
                poison::takes_the_rest(finding, text) && stray::proves_flood(&text[finding.range.clone()])
            }
            _ => false,
        };
        self.texts.iter().any(|it| it.leaks.iter().any(|leak| is_proof(it.text, &leak.finding)))
    }

    /// Whether an invented turn comes before any call that is written as text.
    pub fn starts_with_invented_turn(&self) -> bool {
        let mut findings = self.leaks().map(|(leak, _)| &leak.finding);
        findings.find(|it| is_call(it) || it.signature == invented::SIGNATURE).is_some_and(|first| !is_call(first))
    }

    /// The real calls that stay if the reply is cut: those before any invented turn.
    pub fn calls_before_cut(&self) -> impl Iterator<Item = &RealCall> {
        self.real_calls.iter().filter(|call| self.invented_turn.is_none_or(|turn| call.texts_before <= turn))
    }

    /// Whether a cut would take any text.
    pub fn can_be_cut(&self) -> bool {
        self.texts.iter().any(|planned| planned.end < planned.text.len())
    }

    pub fn leaked_calls(&self) -> LeakedCalls<'_, 'a> {
        let mut calls = LeakedCalls::default();
        // The text since the last call, or since the start.
        let mut gap = String::new();
        for planned in &self.texts {
            let mut end = 0;
            for leak in planned.leaks.iter().filter(|leak| is_call(&leak.finding)) {
                gap += &planned.text[end..leak.finding.range.start];
                if !calls.add_gap(std::mem::take(&mut gap)) {
                    return calls;
                }
                calls.leaks.push((leak, &planned.text[leak.finding.range.clone()]));
                end = leak.finding.range.end;
            }
            gap = gap + &planned.text[end..] + "\n";
        }
        calls.add_gap(gap);
        calls
    }
}

impl LeakedCalls<'_, '_> {
    /// Takes in the text up to the next call or the end, and says whether a further call can count.
    fn add_gap(&mut self, gap: String) -> bool {
        if self.leaks.is_empty() {
            self.before = gap;
        } else if poison::is_invented_result(&gap) {
            self.has_invented_result = true;
        } else {
            self.has_text_after |= !gap.trim().is_empty();
        }
        !self.has_invented_result
    }

    /// In the order written, each once. A call that cannot be read is here by its tool's name, with no arguments.
    pub fn distinct(&self) -> Vec<Call> {
        let mut calls = Vec::new();
        for (leak, _) in &self.leaks {
            let unread = leak.finding.tool.filter(|_| leak.calls.is_empty());
            let unread = unread.map(|tool| Call { name: tool.into(), input: Default::default() });
            for call in leak.calls.iter().cloned().chain(unread) {
                if !calls.contains(&call) {
                    calls.push(call);
                }
            }
        }
        calls
    }

    pub fn is_markerless(&self) -> bool {
        self.leaks.iter().any(|(leak, _)| leak.finding.strength == Strength::Suspect)
    }
}

/// Whether the model wrote `finding` as a call, with or without a marker.
pub fn is_call(finding: &Finding) -> bool {
    poison::is_markup(finding) || markerless::is_markerless(finding)
}
