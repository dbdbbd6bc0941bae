//! Kubernetes Secrets, whose values are secret whatever they are called.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::candidate::{Pair, Syntax};
use super::name::{Meaning, Name};
use super::record::field_value;
use super::value::{self, Value, quote_at, quoted};
use crate::scan::{is_word_byte, run_end, run_start, skip_blanks};
use crate::view::Line;

/// How far from its `kind` a Kubernetes document is read.
const DOCUMENT_LINES: usize = 400;
const DOCUMENT_BYTES: usize = 16_384;

/// The data of a Secret in one line of JSON, and the fields that say where a document starts.
static DATA: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)"(?:data|stringData)" ?: ?\{|"kind" ?:"#).expect("it is valid")
});

/// Adds the data of the Kubernetes Secret whose `kind` is `name`. Returns the end of what was read.
pub(super) fn secret(text: &[u8], name: &Name, read_to: usize, found: &mut Vec<Pair>) -> usize {
    let sign = run_start(text, name.span.start, 8, |byte| b" \"':".contains(&byte));
    if !text[name.span.clone()].eq_ignore_ascii_case(b"secret") || !text[..sign].ends_with(b"kind")
    {
        return 0;
    }
    let line = Line::at(text, sign);
    if sign - "kind".len() > line.content + 1 {
        return in_one_line(text, sign, read_to, found);
    }
    let is_inside = |other: &Line| {
        let content = other.text(text);
        let is_sibling = other.indent() == line.indent();
        content.is_empty()
            || other.indent() >= line.indent()
                && !content.starts_with(b"---")
                && !(is_sibling && key_of(text, other).is_some_and(|key| &text[key] == b"kind"))
    };
    let opens = |other: &Line| {
        other.opens_item(text)
            && other.indent() == line.indent()
            && other.indent() > 2 - usize::from(line.sign(text).is_none())
    };
    let mut lines = vec![line.clone()];
    for above in line.above(text).take(DOCUMENT_LINES).take_while(is_inside) {
        if lines.last().is_some_and(opens) {
            break;
        }
        lines.push(above);
    }
    lines.reverse();
    lines.extend(
        line.below(text).take(DOCUMENT_LINES).take_while(|below| is_inside(below) && !opens(below)),
    );
    add_data(text, &lines, line.indent(), found);
    lines.last().map_or(0, |last| last.end)
}

/// The key that `line` starts with.
fn key_of(text: &[u8], line: &Line) -> Option<Range<usize>> {
    let quote = quote_at(text, line.content).map_or(0, <[u8]>::len);
    let start = line.content + quote;
    let end = run_end(text, start, 256, |byte| is_word_byte(byte) || b".-".contains(&byte));
    (end > start && text.get(end + quote) == Some(&b':')).then_some(start..end)
}

/// Adds the entries under the `data` and `stringData` that are at `indent`.
fn add_data(text: &[u8], lines: &[Line], indent: usize, found: &mut Vec<Pair>) {
    // Inside the data, the indent of its entries once one has been seen.
    let mut data: Option<Option<usize>> = None;
    for line in lines {
        let Some(key) = key_of(text, line) else { continue };
        let sign = run_end(text, key.end, 3, |byte| b"\"':".contains(&byte));
        let from = skip_blanks(text, sign);
        if line.indent() == indent {
            data = matches!(&text[key], b"data" | b"stringData").then_some(None);
            if data.is_some() && text.get(from) == Some(&b'{') {
                add_inline(text, from + 1, found);
            }
        } else if data
            .as_mut()
            .is_some_and(|entries| *entries.get_or_insert(line.indent()) == line.indent())
        {
            let values = field_value(text, line.content..from);
            found.extend(values.into_iter().map(|value| entry(key.clone(), value)));
        }
    }
}

/// The pair for one entry of a Secret. A Secret also holds user names and hosts, so a short value
/// counts as weaker evidence.
fn entry(key: Range<usize>, value: Value) -> Pair {
    let syntax = if value.span.len() >= 12 { Syntax::Slot } else { Syntax::Inline };
    Name { span: key, meaning: Meaning::Secret }.pair(Value::literal(value.span), syntax)
}

/// Adds the data nearest to the `kind` at `at`, on either side.
fn in_one_line(text: &[u8], at: usize, read_to: usize, found: &mut Vec<Pair>) -> usize {
    let kind = at - "kind".len();
    let from = run_start(text, kind, DOCUMENT_BYTES.min(kind.saturating_sub(read_to)), |byte| {
        byte != b'\n'
    });
    let ahead = &text[at..text.len().min(at + DOCUMENT_BYTES)];
    let to = at + memchr::memchr(b'\n', ahead).unwrap_or(ahead.len());
    let is_data = |span: &Range<usize>| text[..span.end].ends_with(b"{");
    let within = |from: usize, to: usize| {
        DATA.find_iter(&text[from..to]).map(move |hit| from + hit.start()..from + hit.end())
    };
    let before = within(from, kind).last().filter(is_data);
    for data in within(at, to).take_while(is_data).take(2).chain(before) {
        add_inline(text, data.end, found);
    }
    at
}

/// Adds the entries of a map on one line, from after its brace.
fn add_inline(text: &[u8], mut at: usize, found: &mut Vec<Pair>) {
    let item = |at: usize| {
        let at = skip_blanks(text, at);
        quoted(text, at).unwrap_or_else(|| value::within_line(text, at))
    };
    loop {
        let key = item(at);
        let sign = run_end(text, key.after, 1, |byte| byte == b':');
        let value = item(sign);
        if key.span.is_empty() || !text[..sign].ends_with(b":") {
            return;
        }
        at = run_end(text, value.after, 2, |byte| byte == b',' || byte == b' ');
        found.push(entry(key.span, value));
    }
}
