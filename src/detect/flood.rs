//! A word, line or paragraph that repeats to the end of the text.

use memchr::memmem;

use crate::markup::finding::Finding;
use crate::markup::line;

pub const SIGNATURE: &str = "flood";
/// The longest unit that is looked for, in bytes.
pub const LONGEST_UNIT: usize = 5 * 1024;
/// The end of the text, whose earlier occurrences suggest a unit.
const PROBE: usize = 48;
const MOST_UNITS_TRIED: usize = 8;

pub const SUSPECT_BYTES: usize = 600;
const SUSPECT_REPEATS: usize = 12;
const RUNAWAY_BYTES: usize = 14 * 1024;
/// A list of 300 identical lines must pass.
const LONGEST_LIST: usize = 310;

/// The repeating end of a text.
pub struct Run<'a> {
    text: &'a str,
    pub start: usize,
    unit: usize,
}

impl<'a> Run<'a> {
    pub fn ending(text: &'a str) -> Option<Self> {
        let bytes = text.trim_end().as_bytes();
        let probe_start = bytes.len().checked_sub(PROBE)?;
        let (window_start, probe) = (
            probe_start.saturating_sub(LONGEST_UNIT),
            &bytes[probe_start..],
        );
        let before = |end: usize| &bytes[window_start..end + PROBE - 1];
        // The forward search is the fast one, and most texts end here.
        memmem::find(before(probe_start), probe)?;
        let earlier = |&end: &usize| Some(window_start + memmem::rfind(before(end), probe)?);
        let units = std::iter::successors(Some(probe_start), earlier)
            .skip(1)
            .map(|at| probe_start - at);
        let start_of = |unit: usize| {
            (unit..bytes.len())
                .rfind(|&at| bytes[at] != bytes[at - unit])
                .map_or(0, |at| at + 1 - unit)
        };
        let (start, unit) = units
            .take(MOST_UNITS_TRIED)
            .map(|unit| (start_of(unit), unit))
            .min()?;
        let run = Self {
            text,
            start: text.ceil_char_boundary(start),
            unit,
        };
        Some(Self {
            start: run.first_whole_unit(),
            ..run
        })
        .filter(|run| run.length() >= 2 * unit)
    }

    /// The run may begin inside the last word or line of healthy text that happens to end like the unit.
    fn first_whole_unit(&self) -> usize {
        let unit = self.unit_text();
        let is_whole =
            |gap: &char| self.start == 0 || self.text[..self.start].ends_with(['\n', *gap]);
        let gap = ['\n', ' ']
            .into_iter()
            .find(|&gap| unit.contains(gap))
            .filter(|gap| !is_whole(gap));
        line::skip_space(
            self.text,
            self.start + gap.and_then(|gap| unit.find(gap)).unwrap_or(0),
        )
    }

    fn unit_text(&self) -> &'a str {
        &self.text[self.start..self.text.floor_char_boundary(self.start + self.unit)]
    }

    fn length(&self) -> usize {
        self.text.len() - self.start
    }

    /// Whether the text before it announces it, or it is laid out as a table.
    fn is_presented(&self) -> bool {
        self.text[..self.start].trim_end().ends_with([':', '：']) || self.unit_text().contains('|')
    }

    /// How many more bytes take it past any plausible list.
    pub fn bytes_to_runaway(&self) -> usize {
        let unit = self.unit_text();
        let looks_listed = self.is_presented()
            || line::strip_list_marker(unit).is_some()
            || !line::ends_sentence(unit);
        let may_be_list =
            unit.matches('\n').count() == 1 && self.unit <= if looks_listed { 200 } else { 56 };
        let repeats = if may_be_list { LONGEST_LIST } else { 3 };
        RUNAWAY_BYTES
            .max(repeats * self.unit)
            .saturating_sub(self.length())
    }

    pub fn finding(&self) -> Finding<'static> {
        Finding::suspect(SIGNATURE, self.start..self.text.len())
    }
}

pub(super) fn find(text: &str) -> Option<Finding<'static>> {
    let run = (text.len() >= SUSPECT_BYTES).then(|| Run::ending(text))??;
    let is_long = run.length() >= SUSPECT_BYTES.max(SUSPECT_REPEATS * run.unit);
    let is_wordy = run.unit_text().contains(char::is_alphabetic) && !run.is_presented();
    (is_long && is_wordy || run.bytes_to_runaway() == 0).then(|| run.finding())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_unit_floods_from_its_first_whole_repeat() {
        for unit in [
            "again ",
            "again,",
            "確認します。",
            "Let me check.\n",
            "One line.\nAnother line.\n\n",
        ] {
            let text = format!("I will check.\n{}{}", unit.repeat(200), &unit[..3]);
            assert_eq!(
                find(&text).map(|flood| flood.range.start),
                Some("I will check.\n".len()),
                "{unit}"
            );
        }
    }

    #[test]
    fn a_list_of_300_lines_never_runs_away_and_a_longer_flood_does() {
        let line = "- the same line of a list that somebody asked for, word for word\n";
        let runs_away = |text: &str| Run::ending(text).unwrap().bytes_to_runaway() == 0;
        assert!(!runs_away(&line.repeat(300)) && runs_away(&line.repeat(320)));
        assert!(runs_away(&"word ".repeat(3000)));
        assert_eq!(find(&(line.repeat(300) + "That is all.")), None);
    }
}
