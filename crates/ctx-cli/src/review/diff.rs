//! Changed files as an index, and as tables of their lines.

use ctx_core::text::counted;
use ctx_review::coverage::Covered;
use ctx_review::{FileDiff, Line, LineKind, Role, reading_order};
use maud::{Markup, html};
use rayon::prelude::*;

use super::highlight;
use super::room::FileShare;

/// A file with more lines than this starts collapsed.
const OPEN_LINES: usize = 400;
/// A group with more files than this starts collapsed in the index, unless it is the source code.
const OPEN_FILES: usize = 60;

pub(super) fn index(shares: &[FileShare]) -> Markup {
    html! {
        @for group in groups(shares) {
            details open[group.len() <= OPEN_FILES || group[0].diff.role == Role::Code] {
                summary { (title(group)) ", " (counted(group.len(), "file")) " " (counts(group)) }
                table.index { @for share in group { (index_row(share)) } }
            }
        }
        @if shares.is_empty() { p.muted { "No file differs." } }
    }
}

fn index_row(share: &FileShare) -> Markup {
    let diff = share.diff;
    let lines = diff.hunks.iter().flatten();
    let uncovered = lines.filter(|line| line.coverage == Some(Covered::Uncovered)).count();
    html! { tr {
        td {
            a href={ "#" (share.anchor) } { code { (diff.change.path) } }
            " " span.muted { (diff.change.what()) }
            @if share.shown < share.lines {
                " " span.tag { @if share.shown == 0 { "not shown" } @else { "shown in part" } }
            } @else if diff.note.is_some() && share.lines == 0 {
                " " span.tag { "no lines" }
            }
            @if uncovered > 0 { " " span.tag.bad { (uncovered) " uncovered" } }
        }
        td.name { (counts(std::slice::from_ref(share))) }
    } }
}

pub(super) fn files(shares: &[FileShare]) -> Markup {
    html! { @for group in groups(shares) {
        h3 { (title(group)) }
        @for file in group.par_iter().map(file).collect::<Vec<_>>() { (file) }
    } }
}

fn groups<'a>(shares: &'a [FileShare]) -> impl Iterator<Item = &'a [FileShare<'a>]> {
    shares.chunk_by(|a, b| reading_order(a.diff.role) == reading_order(b.diff.role))
}

fn title(group: &[FileShare]) -> &'static str {
    match group[0].diff.role {
        Role::Code => "Source",
        Role::Tests => "Tests",
        Role::Project | Role::Boilerplate | Role::Overview | Role::Docs => "Docs and project files",
        Role::Data => "Data and settings",
        Role::Generated => "Generated",
    }
}

fn counts(shares: &[FileShare]) -> Markup {
    let sum = |count: fn(&FileDiff) -> usize| -> usize {
        shares.iter().map(|share| count(share.diff)).sum()
    };
    html! { span.good { "+" (sum(|diff| diff.added)) } " " span.bad { "−" (sum(|diff| diff.removed)) } }
}

fn file(share: &FileShare) -> Markup {
    let diff = share.diff;
    let left_out = share.lines - share.shown;
    let is_open = left_out == 0 && share.lines <= OPEN_LINES && diff.role != Role::Generated;
    html! { details.file open[is_open] {
        summary {
            code { (diff.change.path) } " " span.tag { (diff.change.what()) } " "
            (counts(std::slice::from_ref(share)))
        }
        // The anchor is inside the `details` element, since following a link to it then expands the
        // element.
        div id=(share.anchor) {
            @if let Some(note) = &diff.note { p.muted { "Note: " (note) "." } }
            @if share.shown > 0 { table.diff { (hunks(share)) } }
            @if left_out > 0 {
                p.muted { "This page has no room for " (counted(left_out, "line")) " of this file. The JSON has them." }
            }
        }
    } }
}

fn hunks(share: &FileShare) -> Markup {
    let lines: Vec<&Line> = share.diff.hunks.iter().flatten().take(share.shown).collect();
    let [mut old, mut new] = [0, 1].map(|side| {
        let coloured = share.is_coloured.then(|| highlight::side(share.diff, &lines, side));
        coloured.unwrap_or_default().into_iter()
    });
    let mut row = |line: &Line| {
        let (class, sign, code) = match line.kind {
            LineKind::Context => ("", "", new.next()),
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
            td { @match code { Some(code) => (code), None => (line.text) } }
        } }
    };
    let mut left = share.shown;
    let shown = share.diff.hunks.iter().map_while(|hunk| {
        let part = &hunk[..hunk.len().min(left)];
        left -= part.len();
        (!part.is_empty()).then_some(part)
    });
    html! { @for lines in shown { tbody { @for line in lines { (row(line)) } } } }
}
