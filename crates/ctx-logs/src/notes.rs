//! What a reader skipped.

use std::collections::BTreeMap;
use std::fmt;

use ctx_core::text::clip;
use ctx_wire::json;
use serde::de::DeserializeOwned;

use crate::lines::Line;

/// Something that was skipped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// The first line to which the note applies.
    pub line: usize,
    /// What was skipped, and why.
    pub text: String,
    /// The number of later lines to which the note also applies.
    pub more: usize,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.text)?;
        if self.more > 0 { write!(f, " (and {} more like it)", self.more) } else { Ok(()) }
    }
}

/// Notes, with repeats counted instead of listed.
#[derive(Default)]
pub(crate) struct Notes {
    by_text: BTreeMap<String, Note>,
    single: Vec<Note>,
}

impl Notes {
    const MOST: usize = 20;

    pub(crate) fn add(&mut self, line: usize, text: &str) {
        let is_full = self.by_text.len() >= Self::MOST && !self.by_text.contains_key(text);
        let text = if is_full { "skipped another line" } else { text };
        let note = || Note { line, text: text.into(), more: 0 };
        self.by_text.entry(text.into()).and_modify(|note| note.more += 1).or_insert_with(note);
    }

    /// Adds a note that is not merged with its repeats. After [`Self::MOST`] such notes, the rest
    /// are only counted.
    pub(crate) fn add_one(&mut self, line: usize, text: &str) {
        if self.single.len() < Self::MOST {
            self.single.push(Note { line, text: text.into(), more: 0 });
        } else {
            self.add(line, "skipped a damaged line");
        }
    }

    pub(crate) fn add_unknown(&mut self, line: usize, what: &str) {
        self.add(line, &format!("skipped {}", clip(what, 80)));
    }

    /// Notes a line that could not be parsed. If it `is_last`, the host may still be writing it.
    pub(crate) fn add_damaged(&mut self, line: usize, error: &serde_json::Error, is_last: bool) {
        if is_last && error.is_eof() {
            self.add(line, "skipped a half-written last line");
        } else if error.is_data() {
            self.add_one(line, "skipped a damaged line (not a JSON object)");
        } else {
            self.add_one(line, &format!("skipped a damaged line ({})", json::cause(error)));
        }
    }

    /// Gives each record of `lines` to `take` with its line, and notes the damaged lines.
    pub(crate) fn read_records<T: DeserializeOwned>(
        &mut self,
        lines: impl Iterator<Item = Line>,
        mut take: impl FnMut(&mut Self, usize, T),
    ) {
        let mut lines = lines.peekable();
        while let Some(Line { number, text }) = lines.next() {
            match json::parse_each(&text) {
                Ok(records) => records.into_iter().for_each(|record| take(self, number, record)),
                Err(error) => self.add_damaged(number, &error, lines.peek().is_none()),
            }
        }
    }

    pub(crate) fn finish(mut self) -> Vec<Note> {
        self.single.extend(self.by_text.into_values());
        self.single.sort_by_key(|note| note.line);
        self.single
    }
}
