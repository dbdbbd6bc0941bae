//! Settings as tools read them back: a row for each name, or names and values on alternate lines.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::candidate::{Pair, Syntax};
use super::cells::{DIVIDERS, cells, first_cells};
use super::name::{self, Meaning, Name};
use super::value::{Value, quoted};
use super::word;
use crate::scan::{Words, is_in_capitals, is_word_byte, rest, run_end, run_start};
use crate::view::Line;

/// How far above a row its heading is looked for.
const MOST_ROWS: usize = 80;
/// A listing of settings has fewer columns than this.
const MOST_COLUMNS: usize = 16;

/// How the labels end with which `aws --output text` starts a row that holds a secret.
pub(super) const ROW_LABELS: &[&str] =
    &["CREDENTIAL\t", "CREDENTIALS\t", "USERPOOLCLIENT\t", "AUTHORIZATIONDATA\t"];

static TYPES: Words = Words::new("str string text");
static VALUE_HEADINGS: Words = Words::new("value setting");
static VALUE_HEADING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)value|setting|\[ RECORD ").expect("it is valid"));

/// What follows a name that fills its cell, one that is alone on its line, and one in a list.
static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        r"(?-u)^(?:\t|\|[^|]| *(?:\||\xE2\x94[\x82\x83]) | {2,}[^ =:#/])",
        r#"(?-u)^(?:["'],?)? *\r?\n"#,
        r#"(?-u)^["'], ?["']"#,
    ]
    .map(|pattern| Regex::new(pattern).expect("it is valid"))
});

/// Adds the values that a listing gives for `name`.
pub(super) fn read(text: &[u8], name: &Name, found: &mut Vec<Pair>) {
    let [cell_end, line_end, item_end] = &*PATTERNS;
    let end = name.span.end;
    let near = &text[end..text.len().min(end + 96)];
    let starts_csv = near.starts_with(b",") && text[..name.span.start].ends_with(b"\n");
    if starts_csv || cell_end.is_match(near) {
        found.extend(in_row(text, name));
    } else if name.meaning == Meaning::Key {
        // A name such as `key` is too common to count outside a table.
    } else if line_end.is_match(near) {
        found.extend(on_next_line(text, name));
    } else if let Some(comma) = item_end.find(near)
        && !name::is_table_name(&text[name.span.clone()])
    {
        let value = quoted(text, end + comma.end() - 1);
        found.extend(value.map(|value| name.pair(value, Syntax::Sentence)));
    }
}

/// Adds the cells after the label at `anchor` that are too long to be one of that row's ids.
/// Returns the end of what was read.
pub(super) fn labelled_row(text: &[u8], anchor: &Range<usize>, found: &mut Vec<Pair>) -> usize {
    if !is_in_capitals(&text[anchor.clone()]) {
        return anchor.end;
    }
    let line = Line::at(text, anchor.start);
    let row = cells(text, &line, b"\t").into_iter();
    let long = row.filter(|cell| cell.start >= anchor.end && cell.len() >= 40);
    let name = Name::implied(Meaning::Secret);
    found.extend(long.map(|cell| name.pair(Value::literal(cell), Syntax::Sentence)));
    line.end
}

/// The value under a name that has its line to itself, as in the replies of Redis, a list of
/// headers, or a part of a form.
fn on_next_line(text: &[u8], name: &Name) -> Vec<Pair> {
    let path =
        run_start(text, name.span.start, 96, |byte| is_word_byte(byte) || b"/.".contains(&byte));
    let start = run_start(text, path, 1, |byte| b"\"'".contains(&byte));
    let is_form_part = text[..start].ends_with(b"form-data; name=");
    if !is_form_part && text[..start].last().is_some_and(|byte| !b" \t\n+-".contains(byte)) {
        return Vec::new();
    }
    let line = Line::at(text, start);
    if matches!(text[..start], [.., b'0'..=b'9', b')', b' ']) {
        let value = line.below(text).next().and_then(|next| numbered_value(text, &next));
        return value.map(|value| name.pair(value, Syntax::Setting)).into_iter().collect();
    }
    if !is_form_part && start > line.content {
        return Vec::new();
    }
    // Above a line of dashes, the name heads a column. Otherwise only one line is its value, since
    // the line after that has the next name.
    let is_ruled =
        |next: Line| next.text(text).ends_with(b"--") || next.text(text).ends_with(b"==");
    let values = if line.below(text).next().is_some_and(is_ruled) {
        word::below(text, &line)
    } else {
        let next = line.below(text).nth(usize::from(is_form_part));
        next.and_then(|next| word::alone(text, &next)).into_iter().collect()
    };
    values.into_iter().map(|value| name.pair(value, Syntax::Sentence)).collect()
}

/// The value of a line such as `2) "value"`.
fn numbered_value(text: &[u8], line: &Line) -> Option<Value> {
    let bracket = line.text(text).iter().position(|&byte| byte == b')')?;
    Some(word::at(text, line.end.min(line.content + bracket + 2)))
}

/// The cell under the heading `Value`, or else the one after the name.
fn in_row(text: &[u8], name: &Name) -> Option<Pair> {
    let line = Line::at(text, name.span.start);
    let is_own = |cell: &Range<usize>| {
        let is_path = |byte: &u8| is_word_byte(*byte) || b"/.- ".contains(byte);
        cell.end == name.span.end && text[cell.clone()].iter().all(is_path)
    };
    let (divider, row, own) = DIVIDERS.iter().find_map(|&divider| {
        let row = first_cells(text, &line, divider, MOST_COLUMNS);
        let own = row.iter().position(is_own).filter(|&own| own + 1 < row.len())?;
        Some((divider, row, own))
    })?;
    // A shorter row holds no secret, and is not worth the look for a heading.
    if row[own + 1..].iter().all(|cell| cell.len() < 4) {
        return None;
    }
    let column = value_column(text, &line, divider, row.len());
    if let Some(column) = column.filter(|&column| column > own) {
        return Some(name.pair(Value::literal(row[column].clone()), Syntax::Setting));
    }
    // Without a heading, padding shows which of the other cells is a key.
    let padded = row[own + 1..].iter().find(|cell| text[(*cell).clone()].ends_with(b"=="));
    let after_type = row.get(own + 2).filter(|_| TYPES.has(&text[row[own + 1].clone()]));
    let cell = padded.or(after_type).unwrap_or(&row[own + 1]);
    Some(name.pair(Value::bare(cell.clone()), Syntax::Sentence))
}

/// The column of values in the table that `row` belongs to.
fn value_column(text: &[u8], row: &Line, divider: &[u8], width: usize) -> Option<usize> {
    // One search is much cheaper than a walk up the rows.
    if !VALUE_HEADING.is_match(&text[row.start.saturating_sub(MOST_ROWS * 160)..row.start]) {
        return None;
    }
    let is_table = |line: &Line| !line.text(text).is_empty() && !line.text(text).ends_with(b";");
    for line in row.above(text).take(MOST_ROWS).take_while(is_table) {
        if is_record_rule(text, &line) {
            return Some(1).filter(|_| width == 2);
        }
        let headings = first_cells(text, &line, divider, MOST_COLUMNS);
        let is_value = |cell: &Range<usize>| VALUE_HEADINGS.has(&text[cell.clone()]);
        match headings.iter().rposition(is_value) {
            Some(column @ 1..) if headings.len() == width => return Some(column),
            // A row may have empty cells, or start with a time that is taken for a log's.
            Some(column @ 2..) if column + 1 == headings.len() => return Some(width - 1),
            _ => {}
        }
    }
    None
}

/// Whether `psql` starts a record with `line`, as it does when it shows a field on each line.
fn is_record_rule(text: &[u8], line: &Line) -> bool {
    rest(text, run_end(text, line.body, 2, |byte| b"+-".contains(&byte))).starts_with(b"[ RECORD ")
}
