//! Changed files as highlighted tables.

use ctx_review::coverage::Covered;
use ctx_review::{FileDiff, Line, LineKind};
use maud::{Markup, html};
use synoptic::TokOpt;

/// A browser gets slow beyond this many lines. The JSON has them all.
const PAGE_LINES: usize = 30_000;
/// A file with more is folded.
const OPEN_LINES: usize = 400;
/// A longer line is generated, and is not highlighted.
const HIGHLIGHTED_BYTES: usize = 500;

pub(super) fn files(files: &[FileDiff]) -> Markup {
    let mut room = PAGE_LINES;
    html! {
        @for diff in files { (file(diff, &mut room)) }
        @if files.is_empty() { p.muted { "No file differs." } }
    }
}

fn file(diff: &FileDiff, room: &mut usize) -> Markup {
    let size: usize = diff.hunks.iter().map(Vec::len).sum();
    let fits = room.checked_sub(size).map(|left| *room = left).is_some();
    let extension = diff.change.path.rsplit('.').next().unwrap_or_default();
    html! { details.file open[fits && size <= OPEN_LINES] {
        summary {
            code { (diff.change.path) } " " span.tag { (diff.change.what()) } " "
            span.good { "+" (diff.count(LineKind::Added)) } " "
            span.bad { "−" (diff.count(LineKind::Removed)) }
        }
        @if let Some(note) = &diff.note { p.muted { "Note: " (note) "." } }
        @if fits {
            table.diff { @for lines in &diff.hunks { tbody { (hunk(lines, extension)) } } }
        } @else {
            p.muted { "Too long for this page. Its lines are in the JSON." }
        }
    } }
}

fn hunk(lines: &[Line], extension: &str) -> Markup {
    let mut old = highlight(lines, LineKind::Added, extension).into_iter();
    let mut new = highlight(lines, LineKind::Removed, extension).into_iter();
    let rows = lines.iter().map(|line| {
        let (class, sign, code) = match line.kind {
            LineKind::Context => ("", "", old.next().and(new.next())),
            LineKind::Added => ("added", "+", new.next()),
            LineKind::Removed => ("removed", "−", old.next()),
        };
        html! { tr class=(class) {
            td { (line.number) }
            @match line.coverage {
                Some(Covered::Covered) => td.good title="covered" { "✓" },
                Some(Covered::Uncovered) => td.bad title="uncovered" { "✗" },
                Some(Covered::NotExecutable) => td title="not executable" { "·" },
                None => td {},
            }
            td { (sign) }
            td { (code.unwrap_or_default()) }
        } }
    });
    html! { @for row in rows { (row) } }
}

/// One side of a hunk, as a text of its own, so that a quote on the other side does not open here.
fn highlight(lines: &[Line], without: LineKind, extension: &str) -> Vec<Markup> {
    let language = match extension {
        "mts" | "cts" => "ts",
        "jsx" | "mjs" | "cjs" => "js",
        other => other,
    };
    let side: Vec<&str> = lines.iter().filter(|l| l.kind != without).map(|l| &*l.text).collect();
    let short = |text: &&str| {
        if text.len() > HIGHLIGHTED_BYTES { String::new() } else { text.replace('\t', "    ") }
    };
    let texts: Vec<String> = side.iter().map(short).collect();
    let mut highlighter =
        synoptic::from_extension(language, 4).unwrap_or_else(|| synoptic::Highlighter::new(4));
    highlighter.run(&texts);
    let line = |(at, (text, whole)): (usize, (&String, &str))| {
        let tokens = highlighter.line(at, text);
        // A reviewer must see every character, whatever the highlighter made of them.
        if text.is_empty()
            || tokens.iter().map(|token| &**token.text()).collect::<String>() != *text
        {
            return html! { (whole) };
        }
        html! { @for token in tokens { @match token {
            TokOpt::Some(text, kind) if ["keyword", "string", "comment", "digit"].contains(&&*kind) => {
                span class=(kind) { (text) }
            }
            other => (other.text()),
        } } }
    };
    texts.iter().zip(side).enumerate().map(line).collect()
}
