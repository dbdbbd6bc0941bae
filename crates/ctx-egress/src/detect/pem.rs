//! The bodies of PEM private keys, however they are quoted, indented, numbered or cut short.

use std::ops::Range;

use super::{Finding, Kind, run_end, run_start};

/// A shorter run is a word, a line number or the last line of a key.
const LINE: usize = 32;
/// The most that stands between two lines of a key, and between its header and its first line.
const GAP: usize = 120;
const HEADERS: usize = 240;

pub(crate) fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// The key whose `BEGIN` or `END` line has the words `PRIVATE KEY` at `words`.
pub(super) fn at(text: &[u8], words: Range<usize>, done: &mut usize) -> Option<Finding> {
    let is_label = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ';
    let (from, to) =
        (run_start(text, words.start, 32, is_label), run_end(text, words.end, 8, is_label));
    if !text[..from].ends_with(b"---") || !text[to..].starts_with(b"---") {
        return None;
    }
    let span = if text[from..].trim_ascii_start().starts_with(b"BEGIN") {
        let span = after(text, to)?;
        // Its own END line has nothing to add.
        *done = span.end + GAP.min(48);
        span
    } else {
        // Output that keeps only its tail can lose the BEGIN line.
        before(text, from, *done)?
    };
    Some(Finding { kind: Kind::PRIVATE_KEY, span })
}

/// The runs of base64 in `text[range]`. The `n` of an escaped newline is not part of one.
fn runs(text: &[u8], range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut at = range.start;
    std::iter::from_fn(move || {
        loop {
            let rest = text.get(at..range.end).filter(|rest| !rest.is_empty())?;
            if is_base64(rest[0]) {
                let from = at;
                at = run_end(text, from, range.end - from, is_base64);
                return Some(from..at);
            }
            at += if matches!(rest, [b'\\', b'n' | b'r' | b't', ..]) { 2 } else { 1 };
        }
    })
}

fn is_line(text: &[u8], run: &Range<usize>) -> bool {
    run.len() >= LINE && super::value::looks_random(&text[run.clone()])
        || run.len() >= 60 && text[run.clone()].iter().any(u8::is_ascii_uppercase)
}

/// Whether it is whole groups of base64, perhaps after the `+` of a diff.
fn is_whole(text: &[u8], run: &Range<usize>) -> bool {
    run.len().is_multiple_of(4) || (run.len() > 1 && run.len() % 4 == 1 && text[run.start] == b'+')
}

fn after(text: &[u8], from: usize) -> Option<Range<usize>> {
    let first =
        runs(text, from..text.len().min(from + HEADERS + LINE)).find(|run| is_line(text, run))?;
    if memchr::memmem::find(&text[from..first.start], b"---END").is_some() {
        return None;
    }
    let (mut end, mut last_line) = (first.start, first.start);
    let mut short = Vec::new();
    for run in runs(text, first.start..text.len().min(first.start + (1 << 16))) {
        if text[run.clone()] == *b"END" && text[..run.start].ends_with(b"---") {
            // The last line is short. What else is there is the END line's own prefix.
            let is_own_line = |run: &&Range<usize>| {
                text[run.end..].iter().take(8).any(|b| b"\n\\".contains(b))
                    || text[run.end..].starts_with(b" -")
            };
            end = short.iter().rfind(is_own_line).map_or(end, |run| run.end);
            break;
        } else if run.start > last_line + GAP {
            break;
        } else if is_line(text, &run) {
            (end, last_line) = (run.end, run.end);
            short.clear();
        } else if is_whole(text, &run) || text[run.start] == b'=' {
            short.push(run);
        }
    }
    Some(first.start..end)
}

fn before(text: &[u8], to: usize, floor: usize) -> Option<Range<usize>> {
    // Looking far back is worth it only after a line of a key.
    let near = to.saturating_sub(2 * GAP).max(floor.min(to));
    runs(text, near..to).find(|run| is_line(text, run))?;
    let all: Vec<_> = runs(text, to.saturating_sub(8_192).max(floor.min(to))..to).collect();
    let end = all.iter().rfind(|run| is_whole(text, run) || is_line(text, run))?.end;
    let mut start = end;
    for run in all.iter().rev().filter(|run| is_line(text, run)) {
        if run.end + GAP < start {
            break;
        }
        start = run.start;
    }
    (start < end).then_some(start..end)
}
