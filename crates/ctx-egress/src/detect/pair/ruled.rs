//! Tables whose columns only a line of dashes shows, as PowerShell and SQL shells print them.

use super::candidate::{Pair, Syntax};
use super::name::{Meaning, Name};
use super::word;
use crate::scan::{is_blank, run_start};
use crate::view::Line;

const MOST_ROWS: usize = 256;

/// Adds the words under `name`, if `name` is a column heading above a line of dashes.
pub(super) fn read(text: &[u8], name: &Name, found: &mut Vec<Pair>) {
    if name.meaning == Meaning::Key || !is_above_dashes(text, name.span.end) {
        return;
    }
    let headings = Line::at(text, name.span.start);
    let column = name.span.start.saturating_sub(headings.body);
    for row in headings.below(text).skip(1).take(MOST_ROWS) {
        // What looks like a prefix of a row is its first cell, unless the headings have one too.
        let at = column + if headings.body > headings.start { row.body } else { row.start };
        // Another line of dashes belongs to the next table.
        if at >= row.end || row.text(text).ends_with(b"--") {
            break;
        }
        if column == 0 || is_blank(text[at - 1]) {
            found.push(name.pair(word::at(text, at), Syntax::Sentence));
        }
    }
}

/// Whether the line after the one that holds `at` ends in several runs of dashes.
fn is_above_dashes(text: &[u8], at: usize) -> bool {
    let near = &text[at..text.len().min(at + 512)];
    let Some(end) = memchr::memchr_iter(b'\n', near).nth(1) else { return false };
    let rule = &near[run_start(near, end, end, |byte| b"- \r".contains(&byte))..end];
    memchr::memmem::find(rule, b"-- ").is_some() && rule.trim_ascii_end().ends_with(b"--")
}
