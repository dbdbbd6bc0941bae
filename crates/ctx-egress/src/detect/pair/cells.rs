//! The cells of one row of a table or of CSV.

use std::ops::Range;

use super::value::quoted;
use crate::scan::{rest, run_end};
use crate::view::Line;

/// What can stand between two cells. Two spaces stand for any wider gap.
pub(super) const DIVIDERS: &[&[u8]] =
    &[b"|", "│".as_bytes(), "┃".as_bytes(), b"\t", b",", b";", b"  "];

/// The cells of `line`, without their quotes and padding.
pub(super) fn cells(text: &[u8], line: &Line, divider: &[u8]) -> Vec<Range<usize>> {
    first_cells(text, line, divider, usize::MAX)
}

/// As [`cells`], but no more than `most` of them.
pub(super) fn first_cells(
    text: &[u8],
    line: &Line,
    divider: &[u8],
    most: usize,
) -> Vec<Range<usize>> {
    let text = &text[..line.end];
    // A row's first cell may be a number, which looks like a line's.
    let is_numbered = text[line.start..line.body].trim_ascii_end().ends_with(divider.trim_ascii())
        && divider != b"\t"
        && divider != b"  ";
    let mut at = if is_numbered { line.start } else { line.content };
    let mut cells = Vec::new();
    while at <= text.len() && cells.len() < most {
        at = run_end(text, at, usize::MAX, |byte| byte == b' ');
        let literal = quoted(text, at)
            .filter(|value| matches!(text[at], b'"' | b'`') && value.span.start == at + 1);
        let from = literal.as_ref().map_or(at, |value| value.after);
        let mut candidates = memchr::memchr_iter(divider[0], rest(text, from)).map(|at| from + at);
        let end = candidates.find(|&at| text[at..].starts_with(divider)).unwrap_or(text.len());
        cells.push(
            literal.map_or(at..at + text[at..end].trim_ascii_end().len(), |value| value.span),
        );
        at = end + divider.len();
    }
    cells
}
