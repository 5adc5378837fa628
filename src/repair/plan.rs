//! What is kept of a reply and what is cut. The shield and `clean` both feed it a reply's blocks in order.

use std::ops::Range;

use crate::basics::text;
use crate::detect::{Detector, Finding, Leak, Place, invented, marker, poison};

/// How far the reply has gone wrong so far.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Damage {
    #[default]
    None,
    Leak,
    InventedResult,
    InventedTurn,
}

#[derive(Default)]
pub struct Plan {
    /// Says of a block whether the prose after its calls stays. A stream cannot be cut that way.
    is_guide: Option<fn(&str, &[Leak]) -> bool>,
    damage: Damage,
}

/// The plan for one text block.
pub struct PlannedText<'a> {
    pub text: &'a str,
    pub leaks: Vec<Leak<'a>>,
    /// What has to go, in order.
    pub cuts: Vec<Range<usize>>,
    /// Where the cut starts that takes the rest of the block. A stream can be cut only that way.
    pub end: usize,
}

impl<'a> PlannedText<'a> {
    /// The findings that lie in a cut.
    pub fn removed(&self) -> impl Iterator<Item = &Finding<'a>> {
        self.leaks
            .iter()
            .map(|leak| &leak.finding)
            .filter(|finding| text::is_in(&self.cuts, finding.range.start))
    }

    /// The text without its cuts.
    pub fn kept(&self) -> String {
        let starts = [0].into_iter().chain(self.cuts.iter().map(|cut| cut.end));
        let ends = self
            .cuts
            .iter()
            .map(|cut| cut.start)
            .chain([self.text.len()]);
        starts
            .zip(ends)
            .map(|(start, end)| &self.text[start..end.max(start)])
            .collect()
    }
}

impl Plan {
    pub fn keeping_guides(is_guide: fn(&str, &[Leak]) -> bool) -> Self {
        Self {
            is_guide: Some(is_guide),
            ..Self::default()
        }
    }

    pub fn add_text<'a>(
        &mut self,
        text: &'a str,
        place: Place,
        detector: &'a Detector,
    ) -> PlannedText<'a> {
        if self.damage == Damage::Leak && poison::is_invented_result(text) {
            self.damage = Damage::InventedResult;
        }
        let leaks = detector.leaks_in_block(text, place);
        let findings: Vec<_> = leaks.iter().map(|leak| leak.finding.clone()).collect();
        let is_all_invented = self.damage > Damage::Leak;
        let cuts = if is_all_invented {
            std::iter::once(0..text.len()).collect()
        } else {
            let keeps_prose = self.is_guide.is_some_and(|is_guide| is_guide(text, &leaks));
            let is_example = |finding: &Finding| {
                keeps_prose && poison::is_call(finding) && !detector.is_learned(finding.signature)
            };
            poison::ranges(text, &findings, is_example)
        };
        let ends_in_marker = findings.last().is_some_and(|last| {
            marker::is_marker(last) && text[last.range.end..].trim().is_empty()
        });
        let loses_the_rest = is_all_invented
            || ends_in_marker
            || findings.iter().any(|it| poison::takes_the_rest(it, text));
        let end = cuts
            .last()
            .filter(|_| loses_the_rest)
            .map_or(text.len(), |cut| cut.start);
        for finding in findings
            .iter()
            .filter(|finding| poison::takes_the_rest(finding, text))
        {
            let is_turn = finding.signature == invented::SIGNATURE;
            self.damage = self.damage.max(if is_turn {
                Damage::InventedTurn
            } else {
                Damage::Leak
            });
        }
        PlannedText {
            text,
            leaks,
            cuts,
            end,
        }
    }

    /// Whether a real call that comes next would carry out an order that nobody gave.
    pub fn is_after_invented_turn(&self) -> bool {
        self.damage == Damage::InventedTurn
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALL: &str = r#"[TOOL_CALLS]Read{"file_path": "a"}"#;

    fn kept(blocks: &[&str]) -> (Vec<String>, bool) {
        let (mut plan, detector) = (Plan::default(), Detector::default());
        let kept = blocks
            .iter()
            .map(|text| text[..plan.add_text(text, Place::default(), &detector).end].to_owned())
            .collect();
        (kept, plan.is_after_invented_turn())
    }

    #[test]
    fn a_leak_takes_the_rest_of_its_block_and_a_later_block_stays() {
        assert_eq!(
            kept(&[&format!("Reading.\n\n{CALL}\nIt says hi."), "Done."]).0,
            ["Reading.", "Done."]
        );
    }

    #[test]
    fn an_invented_result_takes_all_that_follows() {
        assert_eq!(
            kept(&[CALL, "<tool_result>hi", "Done."]),
            (vec![String::new(); 3], false)
        );
    }

    #[test]
    fn an_invented_turn_takes_later_calls_too() {
        assert_eq!(
            kept(&["Push?\n\nuseryes", "Pushing."]),
            (vec!["Push?".into(), String::new()], true)
        );
    }

    #[test]
    fn a_stray_word_is_cut_only_where_it_ends_the_block() {
        let in_the_middle = "Opening it.\n\ncourt\n\nIt is open now.";
        assert_eq!(
            kept(&["Opening it.\n\ncourt", in_the_middle]).0,
            ["Opening it.", in_the_middle]
        );
    }
}
