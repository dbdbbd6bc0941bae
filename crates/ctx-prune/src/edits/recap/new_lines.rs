//! What a recap shows of the text that the model put into a file.

use std::collections::BTreeSet;
use std::fmt;

use ctx_core::text::{clip, counted};

use super::quoting::plain_line;
use crate::conversation::EditedLines;
use crate::edits::outline::is_key_line;

/// A whole file up to this size is shown as an edit is.
const SMALL_FILE_BYTES: usize = 400;
const LINE_BYTES: usize = 240;
/// The line that is put between lines that are not adjacent in the file.
const GAP: &str = "…";
/// Files that are all settings.
const SETTINGS_ENDINGS: [&str; 9] =
    ["json", "toml", "yaml", "yml", "ini", "env", "conf", "cfg", "properties"];

#[derive(Debug, Default, PartialEq)]
pub(super) struct NewLines {
    shown: Vec<String>,
    left_out: usize,
    removed: usize,
    is_whole_file: bool,
    /// How many lines the file has, if those shown are its declarations and not its start.
    outlines: Option<usize>,
}

impl NewLines {
    /// At most `room` bytes of what was `edited` in the file at `path`. A new file starts with
    /// imports and a licence, so what it declares and sets says more.
    pub(super) fn of(edited: &EditedLines, path: &str, is_whole_file: bool, room: usize) -> Self {
        let all = || edited.runs.iter().flatten().map(String::as_str);
        let is_key = |line: &&str| is_key_line(line, path);
        let is_settings =
            path.rsplit('.').next().is_some_and(|ending| SETTINGS_ENDINGS.contains(&ending));
        let bytes: usize = all().map(size).sum();
        let is_outline = is_whole_file
            && !is_settings
            && bytes > SMALL_FILE_BYTES
            && all().any(|line| is_key(&line));
        let runs = edited.runs.iter().map(|run| run.iter().map(String::as_str));
        let lines = runs
            .flat_map(|run| [GAP].into_iter().chain(run))
            .skip(1)
            .filter(|line| says_something(line));
        let mut wanted: Vec<&str> =
            if is_outline { all().filter(is_key).collect() } else { lines.collect() };

        // Of a file that declares nothing, the start shows what it is.
        let room = if is_whole_file && !is_outline && !is_settings {
            room.min(SMALL_FILE_BYTES)
        } else {
            room
        };
        if bytes > room {
            // When room is short, keep only the first line of each comment.
            wanted.dedup_by(|line, last| is_comment(line) && is_comment(last));
        }
        // An edit that does not fit keeps its start, and what the rest of it declares.
        let mut start_room =
            if is_outline || is_settings || bytes <= room { room } else { room * 2 / 3 };
        let mut shown = fitting(wanted.iter().copied(), &mut start_room);
        let rest = &wanted[shown.len()..];
        let mut room = room.saturating_sub(shown.iter().copied().map(size).sum());
        let later = fitting(rest.iter().copied().filter(is_key), &mut room);
        let left_out = rest.iter().filter(|&&line| line != GAP).count() - later.len();
        if !later.is_empty() {
            shown.extend([GAP].into_iter().chain(later));
        }
        shown.dedup_by(|line, last| [*line, *last] == [GAP; 2]);
        let shown = reindented(&shown);
        let outlines = is_outline.then(|| all().count());
        Self { shown, left_out, removed: edited.removed, is_whole_file, outlines }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.shown.is_empty() && self.removed == 0
    }

    /// Appends the lines of the `next` edit of the same file, unless lines would be missing between
    /// the two. Returns whether it did.
    pub(super) fn append(&mut self, next: &Self) -> bool {
        let goes_on = self.left_out == 0 && !self.is_whole_file && !next.is_whole_file;
        if goes_on {
            if !self.shown.is_empty() && !next.shown.is_empty() {
                self.shown.push(GAP.into());
            }
            self.shown.extend_from_slice(&next.shown);
            self.left_out = next.left_out;
            self.removed += next.removed;
        }
        goes_on
    }
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with("//")
}

/// Whether `line` is worth showing. A line of nothing but brackets is not.
fn says_something(line: &str) -> bool {
    line == GAP || line.chars().any(char::is_alphanumeric)
}

/// The first of `lines` that fit into `room`.
fn fitting<'a>(lines: impl Iterator<Item = &'a str>, room: &mut usize) -> Vec<&'a str> {
    let mut taken = Vec::new();
    for line in lines {
        let Some(left) = room.checked_sub(size(line)) else { break };
        *room = left;
        taken.push(line);
    }
    taken
}

/// About the bytes that `line` takes in a recap.
fn size(line: &str) -> usize {
    line.trim().len().min(LINE_BYTES) + 4
}

/// `lines` with one space for each level of their indentation.
fn reindented(lines: &[&str]) -> Vec<String> {
    let depth = |line: &str| line.len() - line.trim_start().len();
    let depths: BTreeSet<usize> =
        lines.iter().filter(|&&line| line != GAP).map(|line| depth(line)).collect();
    let indented = |line: &&str| {
        let level = depths.range(..depth(line)).count();
        " ".repeat(level) + &plain_line(&clip(line.trim_start(), LINE_BYTES))
    };
    lines.iter().map(indented).collect()
}

impl fmt::Display for NewLines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.removed > 0 {
            write!(f, ", removing {}", counted(self.removed, "line"))?;
        }
        match self.outlines {
            _ if self.shown.is_empty() => return Ok(()),
            Some(lines) => write!(f, ", {} in outline:", counted(lines, "line"))?,
            None if self.is_whole_file => write!(f, ":")?,
            None => write!(f, ", adding:")?,
        }
        self.shown.iter().try_for_each(|line| write!(f, "\n  {line}"))?;
        if self.left_out > 0 {
            write!(f, "\n  (and {} more)", self.left_out)?;
        }
        Ok(())
    }
}
