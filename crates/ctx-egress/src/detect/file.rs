//! Which file a line is from, judged from a diff's header or `grep`'s path.

use std::ops::Range;

use memchr::memmem;

use super::judge::Place;
use crate::scan::{rest, run_end, run_start};
use crate::view::{Line, View};

/// The diff of a file with one word in it has no more lines than this, nor longer ones.
const MOST_LINES: usize = 8;
const LONGEST_LINE: usize = 4_096;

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

/// The only word of a file that is named for a secret, before its change and after it. `marker` is
/// the `\n+++ ` of the diff's header.
pub(super) fn lone_secrets_in_diff(text: &[u8], marker: &Range<usize>) -> Vec<Range<usize>> {
    // The path of a deleted file is only on the `--- ` line.
    let old_line = run_start(text, marker.start, 256, |byte| byte != b'\n');
    let is_secret = |from: usize| {
        let path = &text[diff_path(text, from)];
        Place::of_file(path.strip_suffix(b"\"").unwrap_or(path)) == Place::Secret
    };
    let was_secret = text[old_line..].starts_with(b"--- ") && is_secret(old_line + 4);
    if !was_secret && !is_secret(marker.end) {
        return Vec::new();
    }
    let lines = first_hunk(text, marker.end);
    let only_word_of = |side: u8| {
        let own = lines.iter().filter(|line| [side, b' '].contains(&text[line.start]));
        let mut said = own.map(|line| trimmed(text, line.start + 1..line.end));
        let word = said.find(|span| !span.is_empty())?;
        let is_word = text[word.clone()].iter().all(|&byte| byte > b' ');
        (is_word && said.all(|span| span.is_empty())).then_some(word)
    };
    [b'-', b'+'].into_iter().filter_map(only_word_of).collect()
}

/// The first lines, each with its sign, of the hunk under the header's line that `from` is in.
fn first_hunk(text: &[u8], from: usize) -> Vec<Range<usize>> {
    let line_from = |start| start..run_end(text, start, LONGEST_LINE, |byte| byte != b'\n');
    let next =
        |line: &Range<usize>| (text.get(line.end) == Some(&b'\n')).then(|| line_from(line.end + 1));
    let mut lines = std::iter::successors(Some(line_from(from)), next).skip(1);
    if !lines.next().is_some_and(|line| text[line].starts_with(b"@@ -")) {
        return Vec::new();
    }
    let is_in_hunk = |line: &Range<usize>| {
        let line = &text[line.clone()];
        // Another file's header, or the signature of a mailed patch, only looks like a removal.
        let ends_hunk = line.starts_with(b"--- ") || line.trim_ascii_end() == b"--";
        matches!(line, [b'+' | b'-' | b' ' | b'\\', ..]) && !ends_hunk
    };
    lines.take(MOST_LINES).take_while(is_in_hunk).collect()
}

/// `span` without the white space around it, or a byte order mark.
fn trimmed(text: &[u8], span: Range<usize>) -> Range<usize> {
    let line = &text[span.clone()];
    let line = line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line).trim_ascii_start();
    let start = span.end - line.len();
    start..start + line.trim_ascii_end().len()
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
