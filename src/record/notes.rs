//! `notes.md`: one entry per incident, ours and hand-written ones side by side.

use super::entry::{self, NoteEntry};
use super::files;
use super::outcome::Outcome;
use super::store::Store;
use crate::basics::clock::Time;
use crate::basics::error::Result;
use crate::basics::text;
use crate::detect::defuse;
use crate::messages;

pub struct Note {
    pub id: String,
    pub time: Time,
    pub title: String,
    /// Only the plugin's own notes have one.
    pub outcome: Option<Outcome>,
    /// How many repaired calls the host refused as invalid or denied.
    pub failed: usize,
    /// The other lines, each with its name. An empty one is left out.
    pub fields: Vec<(&'static str, String)>,
}

impl Store {
    pub fn notes(&self) -> Result<Vec<NoteEntry>> {
        Ok(entry::parse(&files::read_text(&self.notes_path())?))
    }

    /// Appends `note`. If its id is there already, a repair is counted in that entry. Any other note is left out,
    /// since two sessions may settle the same abandoned streak.
    pub fn add_note(&self, note: &Note) -> Result<()> {
        let id = format!("{} ({})", note.id, note.time.of_day());
        let failed = if note.failed > 0 {
            note.failed.to_string()
        } else {
            String::new()
        };
        let mut fields = vec![
            ("Id", &*id),
            ("Outcome", note.outcome.map_or("", Outcome::name)),
            ("Failed", &failed),
        ];
        fields.extend(
            note.fields
                .iter()
                .map(|(name, value)| (*name, value.as_str())),
        );
        let new_entry = self.lay_out(note.time, &note.title, &fields);
        let _lock = self.lock()?;
        files::edit_text(&self.notes_path(), |content| {
            match content.find(&format!("\n- Id: {} ", note.id)) {
                None => files::append_entry(content, &messages::notes_heading(), &new_entry),
                Some(at) if note.outcome == Some(Outcome::Repaired) => {
                    count_again(content, at, note.failed)
                }
                Some(_) => {}
            }
        })
    }

    /// Lays out an entry. Each value is one defused line, so none can forge an entry or a field.
    /// It builds a detector, so call it before taking the lock that other writers wait for.
    pub(super) fn lay_out(&self, time: Time, title: &str, fields: &[(&str, &str)]) -> String {
        let detector = self.learned().unwrap_or_default().detector();
        let inert = |value: &str| defuse(&text::without_account(&text::one_line(value)), &detector);
        let heading = format!("## {} — {}\n\n", time.date(), inert(title));
        let given = fields.iter().filter(|(_, value)| !value.is_empty());
        given.fold(heading, |entry, (name, value)| {
            format!("{entry}- {name}: {}\n", inert(value))
        })
    }
}

/// Raises the counts of the entry that holds the offset `inside`.
fn count_again(content: &mut String, inside: usize, failed: usize) {
    let Some(range) = entry::ranges(content)
        .into_iter()
        .find(|range| range.contains(&inside))
    else {
        return;
    };
    let mut text = content[range.clone()].to_owned();
    let mut edit = |name: &str, new_value: &dyn Fn(&str) -> String| {
        if let Some(old) = entry::field(&text, name) {
            text = text.replacen(
                &format!("- {name}: {old}"),
                &format!("- {name}: {}", new_value(old)),
                1,
            );
        }
    };
    edit("Outcome", &|old| {
        format!(
            "{} ×{}",
            Outcome::Repaired.name(),
            entry::count_in(old).saturating_add(1)
        )
    });
    edit("Failed", &|old| {
        failed.saturating_add(old.parse().unwrap_or(0)).to_string()
    });
    content.replace_range(range, &text);
}
