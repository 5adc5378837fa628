//! `check`: judges text, and shows each finding as a compiler would.

use std::path::PathBuf;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use serde::Serialize;

use super::console::{Console, Status, read_text};
use crate::basics::error::Result;
use crate::detect::{Call, Finding, Strength, flood, invented, marker, stray};
use crate::messages;

/// How much of a line is shown on each side of a finding's start, in bytes.
const CONTEXT: usize = 400;

#[derive(clap::Args)]
#[command(about = messages::about_check(), after_help = messages::example("check reply.txt"))]
pub struct Args {
    #[arg(value_name = "FILE", default_value = "-", hide_default_value = true, help = messages::help_check_files())]
    files: Vec<PathBuf>,
    #[arg(long, help = messages::help_check_json())]
    json: bool,
}

#[derive(Serialize)]
struct FindingJson<'a> {
    file: &'a str,
    line: usize,
    column: usize,
    start: usize,
    end: usize,
    signature: &'a str,
    strength: Strength,
    tool: Option<&'a str>,
    calls: Vec<Call>,
    mended: bool,
}

pub fn run(args: &Args, console: &Console) -> Result<Status> {
    let detector = console.detector();
    let mut status = Status::Fine;
    for path in &args.files {
        let text = read_text(path).unwrap_or_else(|error| {
            status = console.fail(error);
            String::new()
        });
        let file = if path == "-" {
            "stdin".into()
        } else {
            path.to_string_lossy()
        };
        let (mut offset, mut line, mut column) = (0, 1, 1);
        for leak in detector.leaks(&text) {
            let mended = leak.is_mended();
            let (
                Finding {
                    signature,
                    strength,
                    range,
                    tool,
                },
                calls,
            ) = (leak.finding, leak.calls);
            for c in text[offset..range.start].chars() {
                (line, column) = if c == '\n' {
                    (line + 1, 1)
                } else {
                    (line, column + 1)
                };
            }
            offset = range.start;
            let found = FindingJson {
                file: &file,
                line,
                column,
                start: range.start,
                end: range.end,
                signature,
                strength,
                tool,
                mended,
                calls,
            };
            if args.json {
                console.say_json(&found)
            } else {
                console.say_styled(&render(&found, &text, console))
            }?;
            status = status.max(Status::Negative);
        }
    }
    Ok(status)
}

fn render(found: &FindingJson, text: &str, console: &Console) -> String {
    let (level, title, label) = match (found.strength, found.signature) {
        (Strength::Call, _) => (
            Level::ERROR,
            messages::check_call(found.tool.map_or_else(messages::any_tool, String::from)),
            messages::check_did_not_run(),
        ),
        (_, invented::SIGNATURE) => (
            Level::WARNING,
            messages::check_invented_turn(),
            messages::check_nobody_said(),
        ),
        (_, flood::SIGNATURE) => (
            Level::WARNING,
            messages::check_flood(),
            messages::check_may_be_meant(),
        ),
        (_, stray::SIGNATURE | marker::FLOOD_SIGNATURE) => (
            Level::WARNING,
            messages::check_stray_word(),
            messages::check_may_be_meant(),
        ),
        _ => (
            Level::WARNING,
            messages::check_markerless(found.tool.map_or_else(messages::any_tool, String::from)),
            messages::check_may_be_meant(),
        ),
    };
    let level = level.with_name(if found.strength == Strength::Call {
        messages::level_error()
    } else {
        messages::level_warning()
    });
    let before = &text[text.ceil_char_boundary(found.start.saturating_sub(CONTEXT))..found.start];
    let before = before.rsplit('\n').next().unwrap_or_default();
    // The line with the first tag is enough to recognise a leak; the rest is mostly arguments.
    let leak = &text[found.start
        ..text
            .floor_char_boundary(found.start + CONTEXT)
            .min(found.end)];
    let first_tag = leak.find(['<', '[', '{']).unwrap_or(0);
    let leak = leak[first_tag..]
        .find('\n')
        .map_or(leak, |end| &leak[..first_tag + end]);
    let [before, leak, file] = [before, leak, found.file].map(|part| console.defuse(part));
    let source = before.clone() + &leak;
    let underline = AnnotationKind::Primary
        .span(before.len()..source.len())
        .label(label);
    let title = level.primary_title(title).id(found.signature);
    let snippet = Snippet::source(&source)
        .line_start(found.line)
        .annotation(underline);
    // The renderer counts the column in what it is given, so a shortened line needs its own origin.
    let group = match before.chars().count() + 1 == found.column {
        true => title.element(snippet.path(&file)),
        false => title
            .element(
                Origin::path(&file)
                    .line(found.line)
                    .char_column(found.column),
            )
            .element(snippet),
    };
    Renderer::styled().render(&[group]) + "\n"
}
