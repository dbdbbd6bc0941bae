//! Which file a line is from, by a diff's header or `grep`'s path.

use std::ops::Range;

use memchr::memmem;

use crate::scan::{rest, run_end};
use crate::view::{Line, View};

/// The file that a diff or `grep` says the byte at `at` is from.
pub(crate) fn file_at(text: &[u8], at: usize) -> Option<String> {
    let seen = View::of(&text[..at]).text;
    let header = memmem::rfind(&seen, b"\n+++ ").map(|start| diff_path(&seen, start + 5));
    Some(String::from_utf8_lossy(&seen[file_of(&seen, seen.len(), header)?]).into())
}

/// The path of the diff's header whose `+++ ` ends at `from`.
pub(super) fn diff_path(text: &[u8], from: usize) -> Range<usize> {
    let from = from + if rest(text, from).starts_with(b"b/") { 2 } else { 0 };
    from..run_end(text, from, 256, |byte| !b"\t\r\n".contains(&byte))
}

/// The file that the line at `at` is from, where `header` is the path of the last diff before it.
pub(super) fn file_of(
    text: &[u8],
    at: usize,
    header: Option<Range<usize>>,
) -> Option<Range<usize>> {
    let line = Line::at(text, at);
    line.path.or(header.filter(|_| matches!(text.get(line.start), Some(b'+' | b'-' | b' '))))
}
