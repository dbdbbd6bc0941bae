//! The bodies of PEM private keys, however they are quoted, indented, numbered or cut short.

use std::ops::Range;

use super::judge::looks_random;
use crate::scan::{holds, run_end, run_start};
use crate::view::Line;
use crate::view::encoded::{Block, joined};
use crate::{Finding, Kind};

/// A shorter run is a word, a line number or the last line of a key.
const LINE: usize = 32;
/// The most that stands between two lines of a key, and between its header and its first line.
const GAP: usize = 120;
const HEADERS: usize = 240;
/// No key has more lines than this.
const MOST_LINES: usize = 256;

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// The key whose `BEGIN` or `END` line has words such as `PRIVATE KEY` at `words`.
pub(super) fn at(text: &[u8], words: Range<usize>, read_to: &mut usize) -> Vec<Finding> {
    let is_label = |byte: u8| byte.is_ascii_alphanumeric() || byte == b' ';
    let from = run_start(text, words.start, 32, is_label);
    let to = run_end(text, words.end, 8, is_label);
    if !text[..from].ends_with(b"---") || !text[to..].starts_with(b"---") {
        return Vec::new();
    }
    let lines = if text[from..].trim_ascii_start().starts_with(b"BEGIN") {
        lines_after(text, to)
    } else {
        // Output that keeps only its tail can lose the BEGIN line.
        lines_before(text, from, *read_to)
    };
    let lines = lines.unwrap_or_default();
    // Reading goes on after the key's own END line, which would only find the same key again.
    *read_to = lines.last().map_or(*read_to, |last| to.max(last.end + 48));
    findings(text, lines)
}

/// The middle of a key, as a read with an offset shows it: whole lines of a key's width at an edge
/// of the text, with no marker around them that says they are something else.
pub(super) fn without_markers(text: &[u8], part: Range<usize>, blocks: &[Block]) -> Vec<Finding> {
    let text = &text[..part.end];
    let [from, to] =
        [part.start, part.end].map(|at| blocks.partition_point(|block| block.span().start < at));
    let is_key = |block: &&Block| {
        let (first, last) = (&block.lines[0], block.span().end);
        if !(2..=MOST_LINES).contains(&block.lines.len()) || !matches!(first.len(), 64 | 70) {
            return false;
        }
        let top = Line::at(text, first.start);
        let bottom = Line::at(text, last - 1);
        let above = || top.above(text).take_while(|line| line.start >= part.start);
        let is_marker = |line: Line| holds(&text[line.start..line.end], &["--begin", "--end"]);
        let is_cut = |line: Line| {
            line.text(text).starts_with(b"@@") || text[line.start..].starts_with(b"--\n")
        };
        first.start <= top.content
            && (above().nth(2).is_none()
                || bottom.below(text).nth(3).is_none()
                || above().next().is_some_and(is_cut))
            && !above().take(4).chain(bottom.below(text).take(2)).any(is_marker)
            && text[first.clone()].iter().all(|&byte| is_base64(byte))
            && block.lines.iter().any(|line| is_mixed(&text[line.clone()]))
            && !block.readings(text).any(|decoded| is_something_else(&decoded))
    };
    let keys = blocks[from..to].iter().filter(is_key);
    keys.flat_map(|block| findings(text, block.lines.clone())).collect()
}

fn is_mixed(line: &[u8]) -> bool {
    line.iter().any(u8::is_ascii_uppercase) && line.iter().any(u8::is_ascii_lowercase)
}

/// Whether `decoded` is text, or has the names of a certificate's fields.
fn is_something_else(decoded: &[u8]) -> bool {
    let is_field = |bytes: &[u8]| matches!(bytes, [6, 3, 0x55, 4 | 0x1d]);
    decoded.is_ascii() || decoded.windows(4).any(is_field)
}

fn findings(text: &[u8], mut lines: Vec<Range<usize>>) -> Vec<Finding> {
    // In a diff, every added line starts with a `+`, which is a base64 digit too.
    let is_added = |line: &Range<usize>| {
        text[line.start] == b'+' && (line.start == 0 || text[line.start - 1] == b'\n')
    };
    let has_signs = lines.iter().any(|line| is_added(line) && matches!(line.len(), 65 | 71 | 77));
    for line in lines
        .iter_mut()
        .filter(|line| has_signs && is_added(line) && !matches!(line.len(), 64 | 70 | 76))
    {
        line.start += 1;
    }
    // An example fills a key's lines with one letter.
    let is_filler = |line: &[u8]| line.len() >= LINE && line.iter().all(|&byte| byte == line[0]);
    lines.retain(|line| !is_filler(&text[line.clone()]));
    joined(text, &lines).into_iter().map(|span| Finding::new(Kind::PRIVATE_KEY, span)).collect()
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
    run.len() >= LINE && looks_random(&text[run.clone()])
        || run.len() == LINE && text[run.clone()].iter().all(u8::is_ascii_hexdigit)
        || run.len() >= 60 && text[run.clone()].iter().any(u8::is_ascii_uppercase)
}

/// Whether `run` is whole groups of base64, perhaps after the `+` of a diff.
fn is_whole(text: &[u8], run: &Range<usize>) -> bool {
    run.len().is_multiple_of(4) || (run.len() > 1 && run.len() % 4 == 1 && text[run.start] == b'+')
}

/// The lines of the key whose `BEGIN` line is just before `from`.
fn lines_after(text: &[u8], from: usize) -> Option<Vec<Range<usize>>> {
    let first =
        runs(text, from..text.len().min(from + HEADERS + LINE)).find(|run| is_line(text, run))?;
    if memchr::memmem::find(&text[from..first.start], b"---END").is_some() {
        return None;
    }
    let mut lines = Vec::new();
    let mut last_line = first.start;
    let mut short = Vec::new();
    for run in runs(text, first.start..text.len().min(first.start + (1 << 16))) {
        if text[run.clone()] == *b"END" && text[..run.start].ends_with(b"---") {
            // The last line is short. What else is there is the END line's own prefix.
            let is_own_line = |run: &&Range<usize>| {
                text[run.end..].iter().take(8).any(|b| b"\n\\".contains(b))
                    || text[run.end..].starts_with(b" -")
            };
            lines.extend(short.iter().rfind(is_own_line).cloned());
            break;
        } else if run.start > last_line + GAP {
            break;
        } else if is_line(text, &run) {
            last_line = run.end;
            lines.push(run);
            short.clear();
        } else if is_whole(text, &run) || text[run.start] == b'=' {
            short.push(run);
        }
    }
    Some(lines)
}

/// The lines of the key whose `END` line is at `to`. Nothing before `floor` is read.
fn lines_before(text: &[u8], to: usize, floor: usize) -> Option<Vec<Range<usize>>> {
    // Looking far back is worth it only after a line of a key.
    let near = to.saturating_sub(2 * GAP).max(floor.min(to));
    runs(text, near..to).find(|run| is_line(text, run))?;
    let all: Vec<_> = runs(text, to.saturating_sub(8_192).max(floor.min(to))..to).collect();
    let last = all.iter().rfind(|run| is_whole(text, run) || is_line(text, run))?;
    let mut lines = vec![last.clone()];
    for run in all.iter().rev().filter(|run| run.end < last.start && is_line(text, run)) {
        if lines.last().is_some_and(|line| run.end + GAP < line.start) {
            break;
        }
        lines.push(run.clone());
    }
    lines.reverse();
    Some(lines)
}
