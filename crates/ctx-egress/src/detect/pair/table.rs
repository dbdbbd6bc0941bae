//! Tables and CSV, where a column's heading names each value under it.

use std::ops::Range;

use super::candidate::{Pair, Syntax};
use super::cells::{DIVIDERS, cells};
use super::name::{self, Meaning, Name};
use super::value::Value;
use crate::scan::{is_word_byte, run_end, run_start};
use crate::view::Line;

/// The most lines between two rows of CSV: blank ones, or those of one long cell.
const LONGEST_GAP: usize = 32;

/// Adds the cells under each secret heading, if `name` is one. Returns the end of the table.
pub(super) fn read(text: &[u8], name: &Name, found: &mut Vec<Pair>) -> usize {
    if !may_be_heading(text, name) {
        return 0;
    }
    let line = Line::at(text, name.span.start);
    // Declarations end so, and their parts look like headings.
    if line.text(text).ends_with(b";") && line.text(text).contains(&b' ') {
        return line.end;
    }
    // The bar after a container's name divides no cells.
    let is_used = |divider: &&&[u8]| memchr::memmem::find(line.text(text), divider).is_some();
    let divided =
        DIVIDERS.iter().filter(is_used).map(|&divider| (divider, cells(text, &line, divider)));
    let mut divided = divided.filter(|(_, cells)| cells.len() > 1);
    let Some((divider, headings)) =
        divided.find(|(_, all)| all.iter().all(|c| is_heading(&text[c.clone()])))
    else {
        return line.end;
    };
    let column = |heading: &Range<usize>| {
        // A column that is called only `key` has names or ids, and a list in code is no table.
        let is_key = heading.len() > "key".len() && !line.text(text).ends_with(b",");
        let is_telling = |meaning: &Meaning| *meaning > Meaning::Key || is_key;
        let meaning = name::meaning(&text[heading.clone()]).filter(is_telling)?;
        Some(Name { span: heading.clone(), meaning })
    };
    let columns: Vec<Option<Name>> = headings.iter().map(column).collect();
    // Lists of arguments and aligned declarations look like tables too.
    let is_data = divider != b"  "
        && !line.text(text).windows(2).any(|pair| pair == b", ")
        && !line.text(text).ends_with(b",");
    let table = Table { columns, divider, is_data };
    table.read_rows(text, &line, found)
}

struct Table<'a> {
    /// The name of each column, if it is a secret's.
    columns: Vec<Option<Name>>,
    divider: &'a [u8],
    /// The table is written for a program to read.
    is_data: bool,
}

impl Table<'_> {
    /// Adds the cells of the rows under `headings`, and returns the end of the last.
    fn read_rows(&self, text: &[u8], headings: &Line, found: &mut Vec<Pair>) -> usize {
        let is_csv = self.is_data && b",;\t".contains(&self.divider[0]);
        let mut end = headings.end;
        let mut is_ruled = false;
        let mut is_in_quotes = false;
        let mut passed = 0;
        for row in headings.below(text) {
            let cells = cells(text, &row, self.divider);
            // A quoted cell may hold line breaks, so a row can end on a later line than it starts.
            let goes_on = is_in_quotes;
            is_in_quotes ^= is_csv && memchr::memchr_iter(b'"', row.text(text)).count() % 2 == 1;
            if is_rule(row.text(text)) {
                is_ruled = true;
            } else if is_csv && (row.text(text).is_empty() || (goes_on && is_in_quotes)) {
                passed += 1;
            } else if cells.len() == self.columns.len() || goes_on || is_in_quotes {
                let first =
                    if goes_on { self.columns.len().saturating_sub(cells.len()) } else { 0 };
                let is_listing = if self.divider == b"|" { is_ruled } else { self.is_data };
                let named = self.columns[first..].iter().zip(cells);
                found.extend(
                    named.filter_map(|(name, at)| Some(cell(name.as_ref()?, at, is_listing))),
                );
                (end, passed) = (row.end, 0);
            } else {
                break;
            }
            if passed > LONGEST_GAP {
                break;
            }
        }
        end
    }
}

/// The pair for one cell. In a real listing any value counts. In text that only looks like a table,
/// only a random value does.
fn cell(name: &Name, span: Range<usize>, is_listing: bool) -> Pair {
    if name.meaning == Meaning::Key {
        name.pair(Value::bare(span), Syntax::Sentence)
    } else if is_listing {
        name.pair(Value::literal(span), Syntax::Setting)
    } else {
        name.pair(Value::bare(span), Syntax::Prose)
    }
}

/// Whether the name has a divider or an end of the line on each side, with only words between.
fn may_be_heading(text: &[u8], name: &Name) -> bool {
    let in_cell = |byte: u8| is_word_byte(byte) || b" \"*".contains(&byte);
    let is_edge =
        |byte: Option<&u8>| byte.is_none_or(|b| b"|\t,;\r\n".contains(b) || !b.is_ascii());
    let start = run_start(text, name.span.start, 200, in_cell);
    is_edge(text.get(run_end(text, name.span.end, 200, in_cell)))
        && (is_edge(text[..start].last()) || b"+-:.]".contains(&text[start - 1]))
}

fn is_heading(cell: &[u8]) -> bool {
    cell.len() <= 40
        && cell.split(|&byte| byte == b' ').count() <= 4
        && cell.iter().all(|&byte| is_word_byte(byte) || b" .-*#/".contains(&byte))
}

/// Whether `line` is drawn between rows.
fn is_rule(line: &[u8]) -> bool {
    line.len() > 2 && line.iter().all(|byte| b"-+=|: ".contains(byte) || !byte.is_ascii())
}
