//! `check`: judges text, and shows each finding as a compiler would.

use std::path::PathBuf;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use serde::Serialize;

use super::Status;
use super::console::{Console, read_text};
use crate::basics::error::Result;
use crate::detect::{Call, Finding, Leak, Strength};

/// How much of a line is shown on each side of a finding's start, in bytes.
const CONTEXT: usize = 400;

/// Judge text from files or stdin
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolcall-recover check reply.txt")]
pub struct Args {
    /// Files that each hold one reply; none, or -, is stdin
    #[arg(value_name = "FILE", default_value = "-", hide_default_value = true)]
    files: Vec<PathBuf>,
    /// Print one JSON object per finding
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    file: &'a str,
    line: usize,
    column: usize,
    start: usize,
    end: usize,
    signature: &'a str,
    strength: Strength,
    tool: Option<&'a str>,
    calls: Vec<Call>,
}

pub fn run(args: &Args, console: &Console) -> Result<Status> {
    let detector = console.detector();
    let mut status = Status::Fine;
    for path in &args.files {
        let text = read_text(path).unwrap_or_else(|error| {
            status = console.fail(error);
            String::new()
        });
        let file = if path == "-" { "stdin".into() } else { path.to_string_lossy() };
        let (mut offset, mut line, mut column) = (0, 1, 1);
        for Leak { finding: Finding { signature, strength, range, tool }, calls } in detector.leaks(&text) {
            for c in text[offset..range.start].chars() {
                (line, column) = if c == '\n' { (line + 1, 1) } else { (line, column + 1) };
            }
            offset = range.start;
            let report = Report {
                file: &file,
                line,
                column,
                start: range.start,
                end: range.end,
                signature,
                strength,
                tool,
                calls,
            };
            if args.json { console.say_json(&report) } else { console.say_styled(&render(&report, &text, console)) }?;
            status = status.max(Status::Negative);
        }
    }
    Ok(status)
}

fn render(report: &Report, text: &str, console: &Console) -> String {
    let (level, title, label) = match report.strength {
        Strength::Call => {
            let tool = report.tool.unwrap_or("tool");
            (Level::ERROR, format!("{tool} call written as text"), "this did not run")
        }
        Strength::Suspect => (Level::WARNING, "stray word".into(), "a call may have been meant here"),
    };
    let before = &text[text.ceil_char_boundary(report.start.saturating_sub(CONTEXT))..report.start];
    let before = before.rsplit('\n').next().unwrap_or_default();
    // The line with the first tag is enough to recognise a leak; the rest is mostly arguments.
    let leak = &text[report.start..text.floor_char_boundary(report.start + CONTEXT).min(report.end)];
    let first_tag = leak.find(['<', '[', '{']).unwrap_or(0);
    let leak = leak[first_tag..].find('\n').map_or(leak, |end| &leak[..first_tag + end]);
    let [before, leak, file] = [before, leak, report.file].map(|part| console.defuse(part));
    let source = before.clone() + &leak;
    let underline = AnnotationKind::Primary.span(before.len()..source.len()).label(label);
    let title = level.primary_title(title).id(report.signature);
    let snippet = Snippet::source(&source).line_start(report.line).annotation(underline);
    // The renderer counts the column in what it is given, so a shortened line needs its own origin.
    let group = match before.chars().count() + 1 == report.column {
        true => title.element(snippet.path(&file)),
        false => title.element(Origin::path(&file).line(report.line).char_column(report.column)).element(snippet),
    };
    Renderer::styled().render(&[group]) + "\n"
}
