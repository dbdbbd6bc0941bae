//! The other fields of the record that a field belongs to: in JSON, YAML, HCL, a tag or a table.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::record::field_value;
use super::value::{self, Value, quoted};
use crate::scan::{is_word_byte, run_end};
use crate::view::Line;

/// How far a record is read on each side.
const MOST_LINES: usize = 40;
const MOST_BYTES: usize = 4_096;
/// How far a record is read within one line, counted in commas and brackets. Without this limit, a
/// line of short fields would be read hundreds of times over.
const MOST_SIGNS: usize = 64;

/// What stands between a field's name and its value.
static SIGN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)^["'\]]?(?:[ \t]*(?:=>|[:=|])|\t|\x20\x20)[ \t]*"#).expect("it is valid")
});

/// The values of the fields called one of `names`, in the record that has a field at `at`.
pub(super) fn beside(text: &[u8], at: usize, names: &[&str]) -> Vec<Value> {
    let line = Line::at(text, at);
    match opener(text, line.content.min(at), at) {
        Some(opener) => within_brackets(text, opener, names),
        None => on_lines(text, &line, names),
    }
}

/// The bracket between `from` and `at` that is still open at `at`.
fn opener(text: &[u8], from: usize, at: usize) -> Option<usize> {
    // Content that starts in mid-line is the end of a line too long to have been read whole.
    let is_long = text[..from].last().is_some_and(|&byte| byte > b' ' && !b"+-:".contains(&byte));
    let floor = at.saturating_sub(MOST_BYTES);
    let line_start = || memchr::memrchr(b'\n', &text[floor..at]).map_or(floor, |end| floor + end);
    let from = if is_long { line_start() } else { from };
    let mut depth = 0;
    let signs = (from..at).rev().filter(|&at| is_sign(text[at]));
    signs.take(MOST_SIGNS).find(|&at| {
        match text[at] {
            b'}' | b')' => depth += 1,
            b'{' | b'(' => depth -= 1,
            b'<' if depth == 0 && text[at + 1].is_ascii_alphabetic() => depth -= 1,
            _ => {}
        }
        depth < 0
    })
}

fn is_sign(byte: u8) -> bool {
    matches!(byte, b',' | b'{' | b'}' | b'(' | b')' | b'<')
}

/// Reads a record on one line, from its opening bracket. Records inside it are passed over.
fn within_brackets(text: &[u8], opener: usize, names: &[&str]) -> Vec<Value> {
    let end = text.len().min(opener + MOST_BYTES);
    let mut values = Vec::new();
    let mut at = opener + 1;
    let mut depth = 0;
    let mut signs = 0;
    while at < end && depth >= 0 && signs < 2 * MOST_SIGNS {
        signs += usize::from(is_sign(text[at]));
        let may_start = depth == 0 && b"{(, ".contains(&text[at - 1]) && text[at] != b' ';
        if let Some(from) = may_start.then(|| value_start(text, at, names)).flatten() {
            let value = quoted(text, from).unwrap_or_else(|| value::within_line(text, from));
            at = value.after.max(at + 1);
            values.push(value);
            continue;
        }
        match text[at] {
            b'{' | b'(' => depth += 1,
            b'}' | b')' => depth -= 1,
            b'>' if text[opener] == b'<' => break,
            b'"' | b'\'' => at = quoted(text, at).map_or(at, |string| string.after - 1),
            _ => {}
        }
        at += 1;
    }
    values
}

/// Reads a record that has a line for each field, one of which is `own`.
fn on_lines(text: &[u8], own: &Line, names: &[&str]) -> Vec<Value> {
    let name_of = |line: &Line| &text[field_name(text, line.content)];
    let is_inside = |line: &Line| {
        let is_rule =
            matches!(line.text(text), [] | [b'-', b'-', ..] | [b'|' | b'+', b'+' | b'-', ..]);
        // A record has each field once.
        let is_next_record = line.indent() == own.indent() && name_of(line) == name_of(own);
        line.indent() >= own.indent() && !is_rule && !is_next_record
    };
    // In the first column, a dash is a diff's if the other lines have a sign too.
    let is_removed = |line: &Line| line.sign(text) == Some(b'-') && own.sign(text).is_some();
    let opens = |line: &Line| {
        let is_sign = line.indent() == 2 && is_removed(line) && !own.opens_item(text);
        line.indent() == own.indent() && line.opens_item(text) && !is_sign
    };
    let mut lines = vec![own.clone()];
    for line in own.above(text).take(MOST_LINES).take_while(is_inside) {
        if lines.last().is_some_and(opens) {
            break;
        }
        lines.push(line);
    }
    let below = own.below(text).take(MOST_LINES);
    lines.extend(below.take_while(|line| is_inside(line) && !opens(line)));
    let values_of = |line: &Line| {
        let from = value_start(text, line.content, names)?;
        let is_cell = text[line.content] == b'|';
        Some(if is_cell {
            vec![value::to_line_end(text, from)]
        } else {
            field_value(text, line.content..from)
        })
    };
    let siblings = lines.iter().filter(|line| line.indent() == own.indent());
    siblings.filter_map(values_of).flatten().collect()
}

/// Where the value starts, if a field with one of `names` is at `at`.
fn value_start(text: &[u8], at: usize, names: &[&str]) -> Option<usize> {
    let name = field_name(text, at);
    if !names.iter().any(|wanted| text[name.clone()].eq_ignore_ascii_case(wanted.as_bytes())) {
        return None;
    }
    Some(name.end + SIGN.find(&text[name.end..text.len().min(name.end + 96)])?.end())
}

/// The name of the field at `at`, after its quote or the border of a table.
fn field_name(text: &[u8], at: usize) -> Range<usize> {
    let start = run_end(text, at, 8, |byte| b"| [\"'".contains(&byte));
    start..run_end(text, start, 32, is_word_byte)
}
