//! Reads a transcript's lines as entries, and groups the entries into replies.

use std::io::{self, Read};

use super::entry::{Entry, Role};
use super::lines;

pub struct Line<'a> {
    pub number: usize,
    pub offset: u64,
    /// With the line's ending, which only the last can lack.
    pub bytes: &'a [u8],
    /// What `entry` was parsed from. An offset here is the same offset in `bytes`.
    pub text: &'a str,
    /// `None` if the line is not a JSON object.
    pub entry: Option<&'a Entry<'a>>,
    pub role: Role<'a>,
    /// The host writes each block of a reply as an entry of its own. This is the first.
    pub starts_reply: bool,
}

/// Calls `visit` with each line of `source` that is not blank and that `is_wanted`.
pub fn read(
    source: impl Read,
    is_wanted: impl Fn(&[u8]) -> bool,
    mut visit: impl FnMut(Line),
) -> io::Result<()> {
    let mut number = 0;
    let mut end = 0;
    let mut reply_id = String::new();
    lines::for_each(source, |bytes| {
        let offset = end;
        number += 1;
        end += bytes.len() as u64;
        if bytes.trim_ascii().is_empty() || !is_wanted(bytes) {
            return Ok(());
        }
        let text = lines::as_text(bytes);
        let entry = Entry::parse(&text).ok();
        let role = entry.as_ref().map_or(Role::Other, Entry::role);
        let id = if let Role::Reply(message) = role {
            Some(message.id.raw())
        } else {
            None
        };
        let new_id = id.filter(|&id| id.is_empty() || id != reply_id);
        new_id.inspect(|id| (*id).clone_into(&mut reply_id));
        visit(Line {
            number,
            offset,
            bytes,
            text: &text,
            entry: entry.as_ref(),
            role,
            starts_reply: new_id.is_some(),
        });
        Ok(())
    })
}
