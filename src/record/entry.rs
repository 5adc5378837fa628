//! Reads `notes.md` into entries, and what the plugin recorded in each.

use std::collections::HashMap;
use std::ops::Range;

use super::outcome::Outcome;
use crate::basics::clock::Time;
use crate::basics::text;
use crate::detect::fences;

pub const UNKNOWN: &str = "unknown";

/// An entry as it stands in the file.
pub struct NoteEntry {
    /// A hand-written entry is known by its text, so an edit makes it pending again.
    pub id: String,
    pub text: String,
}

/// Where the entries of `content` lie.
pub fn ranges(content: &str) -> Vec<Range<usize>> {
    let fences = fences::find(content).closed;
    let is_heading = |&at: &usize| {
        let has_gap =
            content[at + 2..].starts_with(|c: char| c.is_whitespace() && !matches!(c, '\r' | '\n'));
        (at == 0 || content[..at].ends_with('\n')) && has_gap && !text::is_in(&fences, at)
    };
    let mut bounds: Vec<usize> = content
        .match_indices("##")
        .map(|(at, _)| at)
        .filter(is_heading)
        .collect();
    bounds.push(content.len());
    bounds.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// The entries of `content`, each with an id of its own.
pub fn parse(content: &str) -> Vec<NoteEntry> {
    let mut uses = HashMap::<String, usize>::new();
    let entry = |range: Range<usize>| {
        let text = content[range].trim_end();
        let written = field(text, "Id").and_then(|value| value.split_whitespace().next());
        let first_id = written.map_or_else(|| text::fingerprint(text), String::from);
        // An entry that was copied by hand brings its id along.
        let id = match uses
            .entry(first_id.clone())
            .and_modify(|count| *count += 1)
            .or_insert(1)
        {
            1 => first_id,
            count => format!("{first_id}-{count}"),
        };
        let (heading, body) = text.split_once('\n').unwrap_or((text, ""));
        let text = match written {
            Some(written) => format!(
                "{heading}\n{}",
                body.replacen(&format!(": {written}"), &format!(": {id}"), 1)
            ),
            None => format!("{heading}\n- Id: {id}\n{body}").trim_end().into(),
        };
        // Earlier releases stored a model's name with the account that it belongs to.
        NoteEntry {
            id,
            text: text::without_account(&text),
        }
    };
    ranges(content).into_iter().map(entry).collect()
}

/// The value of the line `- NAME: …`.
pub fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines().find_map(|line| {
        Some(
            line.strip_prefix("- ")?
                .strip_prefix(name)?
                .strip_prefix(": ")?
                .trim(),
        )
    })
}

/// How many incidents the value of an `Outcome` line stands for.
pub fn count_in(outcome: &str) -> usize {
    outcome
        .split_once('×')
        .and_then(|(_, count)| count.trim().parse().ok())
        .unwrap_or(1)
}

impl NoteEntry {
    /// The heading, without its marks.
    pub fn title(&self) -> &str {
        self.text
            .lines()
            .next()
            .unwrap_or_default()
            .trim_start_matches('#')
            .trim()
    }

    pub fn time(&self) -> Option<Time> {
        let of_day = field(&self.text, "Id")
            .and_then(|id| id.split_once('(')?.1.get(..5))
            .unwrap_or("00:00");
        Time::parse(&format!("{}T{of_day}:00Z", self.title().get(..10)?))
    }

    /// One of `signature`, `tool`, `model`, `agent` and `session`, from a recorded symptom.
    pub fn fact(&self, name: &str) -> Option<&str> {
        let symptom =
            field(&self.text, "Symptom").filter(|symptom| symptom.starts_with("signature "))?;
        let value = symptom
            .split(", ")
            .find_map(|fact| fact.strip_prefix(name)?.strip_prefix(' '));
        value.filter(|&value| value != UNKNOWN)
    }

    pub fn count(&self) -> usize {
        field(&self.text, "Outcome").map_or(1, count_in)
    }

    /// How many of its repaired calls the host refused as invalid or denied.
    pub fn failed(&self) -> usize {
        field(&self.text, "Failed")
            .and_then(|count| count.parse().ok())
            .unwrap_or(0)
    }

    /// Whether there may be something to learn from it: it is written by hand, or did not simply go well.
    pub fn needs_attention(&self) -> bool {
        self.failed() > 0 || !matches!(self.outcome(), Some(Outcome::Repaired | Outcome::Retried))
    }

    /// `None` for an entry that a person or a model wrote.
    pub fn outcome(&self) -> Option<Outcome> {
        match field(&self.text, "Outcome") {
            Some(value) => Outcome::named(value.split_whitespace().next()?),
            None => self.outcome_in_format_1(),
        }
    }

    /// Format 1 has no `Outcome` line, but its fixed sentences tell.
    fn outcome_in_format_1(&self) -> Option<Outcome> {
        let fix = self
            .fact("signature")
            .and(field(&self.text, "What worked"))?;
        let called = fix
            .strip_prefix("A real ")
            .and_then(|rest| rest.split(' ').next());
        Some(match self.title().rsplit_once(" call did not run, ")?.1 {
            "recovered"
                if called.is_some()
                    && self.fact("tool").is_none_or(|tool| Some(tool) == called) =>
            {
                Outcome::Retried
            }
            "not recovered" if fix.contains("the mode is observe") => Outcome::Observed,
            "not recovered" => Outcome::Lost,
            _ => Outcome::Dropped,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_gets_the_outcome_that_was_seen() {
        let cases = [
            (
                "recovered",
                "A real Bash call followed after 1 block.",
                Outcome::Retried,
            ),
            (
                "recovered",
                "A real Read call followed after 1 block.",
                Outcome::Dropped,
            ),
            (
                "recovered",
                "A clean reply followed after 1 block; no real call was seen.",
                Outcome::Dropped,
            ),
            (
                "not recovered",
                "Nothing, after 0 blocks: the mode is observe.",
                Outcome::Observed,
            ),
            (
                "not recovered",
                "Nothing, after 8 blocks: the session ended.",
                Outcome::Lost,
            ),
        ];
        for (verdict, fix, outcome) in cases {
            let note = format!(
                "## 2026-01-02 — Bash call did not run, {verdict}\n- Symptom: signature invoke, tool Bash\n- What worked: {fix}"
            );
            assert_eq!(parse(&note)[0].outcome(), Some(outcome), "{fix}");
        }
    }
}
