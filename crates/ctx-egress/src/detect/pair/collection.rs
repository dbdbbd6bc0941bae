//! Maps that hold nothing but secrets, each under a name that need not say so.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::candidate::{Pair, Syntax};
use super::name::{self, Meaning, Name};
use super::value::{Value, ends_line};
use super::word;
use crate::scan::{Words, run_end, shifted, words};
use crate::view::Line;

const MOST_ENTRIES: usize = 64;

/// How Vault heads a secret's data in a table, and the field before that data in JSON and YAML.
pub(super) const VAULT_ANCHORS: &[&str] = &["== Data ==", "lease_duration"];

static DATA: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?-u)"data": ?\{"#).expect("it is valid"));
static STRING_FIELD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?-u)"([^"]+)": ?"([^"\\]+)""#).expect("it is valid"));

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

/// Adds the data that Vault prints near the text at `anchor`.
pub(super) fn vault(text: &[u8], anchor: &Range<usize>, found: &mut Vec<Pair>) {
    let line = Line::at(text, anchor.start);
    let values = if text[anchor.start] == b'=' {
        let rows = line.below(text).take(MOST_ENTRIES).take_while(|row| !row.text(text).is_empty());
        rows.filter_map(|row| entry(text, &row, b"  ")).collect()
    } else if let Some(data) = data_in_line(text, anchor.end) {
        strings_in_line(text, data)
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

/// The inside of the field `data`, if it follows `from` closely in JSON that has no line breaks.
fn data_in_line(text: &[u8], from: usize) -> Option<usize> {
    let near = &text[..run_end(text, from, 64, |byte| byte != b'\n')];
    let opened = DATA.find_at(near, from)?.end();
    (!ends_line(text, opened)).then_some(opened)
}

/// The strings that are values between `from` and the first closing brace.
fn strings_in_line(text: &[u8], from: usize) -> Vec<Value> {
    let inside = &text[from..run_end(text, from, 4_096, |byte| byte != b'}' && byte != b'\n')];
    let fields = STRING_FIELD.captures_iter(inside).take(MOST_ENTRIES);
    let telling = fields.filter(|field| !words(&field[1]).last().is_some_and(name::is_about));
    let values = telling.filter_map(|field| field.get(2));
    values.map(|value| Value::literal(shifted(&value.range(), from))).collect()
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
