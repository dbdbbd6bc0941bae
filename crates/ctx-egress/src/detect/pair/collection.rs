//! Maps that hold nothing but secrets, each under a name that need not say so.

use std::ops::Range;

use super::candidate::{Pair, Syntax};
use super::name::{self, Meaning, Name};
use super::value::{Value, ends_line};
use super::word;
use crate::scan::{Words, run_end, words};
use crate::view::Line;

const MOST_ENTRIES: usize = 64;

/// How Vault heads a secret's data in a table, and the field before that data in JSON and YAML.
pub(super) const VAULT_MARKS: &[&str] = &["== Data ==", "lease_duration"];

static PLURALS: Words = Words::new("tokens secrets passwords keys");

/// Adds the entries under `name`, if that is a plural such as `tokens`.
pub(super) fn read(text: &[u8], name: &Name, found: &mut Vec<Pair>) {
    let opened = run_end(text, name.span.end, 5, |byte| b"\"': ={".contains(&byte));
    let is_plural = || words(&text[name.span.clone()]).last().is_some_and(|word| PLURALS.has(word));
    if opened > name.span.end && ends_line(text, opened) && is_plural() {
        let values = entries(text, &Line::at(text, name.span.start));
        found.extend(values.into_iter().map(|value| name.pair(value, Syntax::Sentence)));
    }
}

/// Adds the data that Vault prints near the mark at `anchor`.
pub(super) fn vault(text: &[u8], anchor: &Range<usize>, found: &mut Vec<Pair>) {
    let line = Line::at(text, anchor.start);
    let values = if text[anchor.start] == b'=' {
        let rows = line.below(text).take(MOST_ENTRIES).take_while(|row| !row.text(text).is_empty());
        rows.filter_map(|row| entry(text, &row, b"  ")).collect()
    } else {
        let is_data =
            |other: &Line| other.text(text) == b"data:" || other.text(text) == br#""data": {"#;
        // YAML has its fields in the order of their names.
        let near = line.below(text).take(3).chain(line.above(text).take(MOST_ENTRIES));
        let data = near.filter(|other| other.indent() == line.indent()).find(is_data);
        data.map(|data| entries(text, &data)).unwrap_or_default()
    };
    let name = Name::implied(Meaning::Secret);
    found.extend(values.into_iter().map(|value| name.pair(value, Syntax::Sentence)));
}

/// The values of the map that is indented under `line`.
fn entries(text: &[u8], line: &Line) -> Vec<Value> {
    let inside =
        line.below(text).take(MOST_ENTRIES).take_while(|below| below.indent() > line.indent());
    inside
        .filter_map(|below| entry(text, &below, b": ").or_else(|| entry(text, &below, b" = ")))
        .collect()
}

/// The value after `sign` on `line`, unless its name is one such as `id`.
fn entry(text: &[u8], line: &Line, sign: &[u8]) -> Option<Value> {
    let length = memchr::memmem::find(line.text(text), sign)?;
    let is_about = words(&line.text(text)[..length]).last().is_some_and(name::is_about);
    let start = run_end(text, line.content + length + sign.len(), 128, |byte| byte == b' ');
    (!is_about).then(|| word::at(text, start))
}
