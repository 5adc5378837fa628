//! A whole reply with its plan: what is wrong with it, and how it looks once cut.

use super::protocol::{Cut, RealCall, Reply};
use crate::detect::{Detector, Finding, Strength, invented, marker, poison};
use crate::record::incident::{Evidence, Incident};
use crate::repair::plan::{Block, Plan};

pub struct Planned<'a> {
    pub reply: &'a Reply,
    pub blocks: Vec<Block<'a>>,
    /// The index of the block in which an invented turn starts.
    pub invented_turn: Option<usize>,
    detector: &'a Detector,
}

impl<'a> Planned<'a> {
    pub fn new(reply: &'a Reply, detector: &'a Detector) -> Self {
        let mut plan = Plan::default();
        let mut planned = Self { reply, blocks: Vec::new(), invented_turn: None, detector };
        for block in &reply.blocks {
            let is_before_call = reply.calls.iter().any(|call| call.index > block.index);
            planned.blocks.push(plan.add_text(&block.text, is_before_call, detector));
            planned.invented_turn = planned.invented_turn.or(plan.is_after_invented_turn().then_some(block.index));
        }
        planned
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding<'a>> {
        self.blocks.iter().flat_map(|block| &block.leaks).map(|leak| &leak.finding)
    }

    /// The finding that speaks for the reply. A call that only follows an invented order must not be asked for.
    pub fn gravest(&self) -> Option<&Finding<'a>> {
        let is_grave = |finding: &&Finding| poison::is_markup(finding) || finding.signature == invented::SIGNATURE;
        self.findings()
            .find(is_grave)
            .or_else(|| self.findings().find(|finding| finding.tool.is_some()))
            .or(self.findings().next())
    }

    /// The real calls that run.
    pub fn real_calls(&self) -> impl Iterator<Item = &'a RealCall> {
        self.reply.calls.iter().filter(|call| self.invented_turn.is_none_or(|turn| call.index < turn))
    }

    pub fn text(&self) -> String {
        self.blocks.iter().map(|block| block.text).collect::<Vec<_>>().join("\n\n")
    }

    pub fn is_cut(&self) -> bool {
        self.blocks.iter().any(|block| block.end < block.text.len())
    }

    /// Whether the model wrote our marker and nothing else.
    pub fn is_echo(&self) -> bool {
        let is_call_marker = |finding: &Finding| marker::is_marker(finding) && finding.strength == Strength::Call;
        self.findings().next().is_some()
            && self.findings().all(is_call_marker)
            && self.blocks.iter().all(|block| block.kept().trim().is_empty())
    }

    pub fn keeps_no_text(&self) -> bool {
        self.blocks.iter().all(|block| block.text[..block.end].trim().is_empty())
    }

    pub fn cut(&self, marker: String) -> Cut {
        let keep = self.reply.blocks.iter().zip(&self.blocks).map(|(sent, planned)| sent.units(planned.end)).collect();
        Cut { keep, marker, drops_calls_from: self.invented_turn }
    }

    pub fn incident(&self, leak: &Finding) -> Incident {
        let text = self.text();
        let mut incident =
            Incident::new(leak.signature, leak.tool, Evidence::in_reply(&text, &self.detector.find(&text)));
        incident.model.clone_from(&self.reply.model);
        incident.session.clone_from(&self.reply.session);
        incident.subagent.clone_from(&self.reply.subagent);
        incident
    }
}
