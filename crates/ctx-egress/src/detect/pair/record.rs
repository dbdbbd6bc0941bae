//! Records that keep a name and its value in two fields, and XML elements.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::candidate::{Pair, Syntax};
use super::name::Name;
use super::value::{self, Value, quote_at, quoted};
use crate::scan::{Words, is_word_byte, rest, run_end, run_start, skip_blanks, words};
use crate::view::Line;

/// How far from its name a record's value is looked for.
const REACH: usize = 640;

/// The last words of the fields that hold a name.
static NAME_FIELDS: Words = Words::new("name key id variable var property param parameter setting");

/// A field, an attribute or an element with a value; and what ends a record.
static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [
        r#"(?i-u)\b(?:[a-z_-]*value|default|content|secretstring|computed|raw)(?:["']?[ \t]*(?:=>|[:=])[ \t]*|>)|<string>|<value [^<>/]*>"#,
        r#"(?i-u)[{}]|/>|<(?:key|property|entry|add|setting)\b|\b[a-z_]*(?:name|key)(?:["']?[ \t]*[:=]|>)"#,
    ]
    .map(|pattern| Regex::new(pattern).expect("it is valid"))
});

pub(super) fn read(text: &[u8], name: &Name, found: &mut Vec<Pair>) {
    let end = name.span.end;
    let closed = end + quote_at(text, end).map_or(0, <[u8]>::len);
    let mut values = Vec::new();
    if text[..name.span.start].ends_with(b"<") || is_prefixed_tag(text, name.span.start) {
        values = element_text(text, end);
    } else if let Some(field) = name_field(text, name.span.start) {
        let after = past_closing_tag(text, closed);
        values = fields_after(text, after, field);
        if values.is_empty() && closed > end {
            values = element_text(text, closed);
        }
        if values.is_empty() {
            values = fields_before(text, field);
        }
    } else if let Some(inside) = opened_block(text, closed) {
        values = fields_after(text, inside, name.span.start);
    }
    found.extend(values.into_iter().map(|value| {
        let is_alone = value.is_literal || value::ends_line(text, value.after);
        name.pair(value, if is_alone { Syntax::Setting } else { Syntax::Inline })
    }));
}

/// Whether the name at `at` is that of an element such as `<wsse:Password>`.
fn is_prefixed_tag(text: &[u8], at: usize) -> bool {
    text[..at].ends_with(b":") && text[..run_start(text, at - 1, 16, is_word_byte)].ends_with(b"<")
}

/// The start of the field whose value is the name at `at`, if that field holds names.
fn name_field(text: &[u8], at: usize) -> Option<usize> {
    // A name may be a path, as in `/shop/prod/db_password`.
    let path = run_start(text, at, 96, |byte| is_word_byte(byte) || b"/.-".contains(&byte));
    let sign = run_start(text, path, 24, |byte| b" \t\"':=>".contains(&byte));
    let field = run_start(text, sign, 24, |byte| is_word_byte(byte) || byte == b'-');
    let has_sign = text[sign..path].iter().any(|byte| b":=>".contains(byte));
    (has_sign && NAME_FIELDS.has(words(&text[field..sign]).last()?)).then_some(field)
}

fn past_closing_tag(text: &[u8], at: usize) -> usize {
    let is_closing = rest(text, at).starts_with(b"</");
    if is_closing { text.len().min(run_end(text, at, 40, |byte| byte != b'>') + 1) } else { at }
}

/// The inside of the block that a name heads: `variable "name" {`, `"name": {`, or `name:` in YAML.
fn opened_block(text: &[u8], closed: usize) -> Option<usize> {
    let sign = skip_blanks(text, closed);
    let at = skip_blanks(text, run_end(text, sign, 1, |byte| byte == b':' || byte == b'='));
    match text.get(at)? {
        b'{' => Some(at + 1),
        b'\r' | b'\n' if text[sign] == b':' => Some(at),
        _ => None,
    }
}

/// The values between `from` and the end of the record whose name's field is at `field`. A diff may
/// show both an old and a new value.
fn fields_after(text: &[u8], from: usize, field: usize) -> Vec<Value> {
    let [value_field, boundary] = &*PATTERNS;
    let near = &text[..text.len().min(from + REACH)];
    let Some(first) = value_field.find_at(near, from) else { return Vec::new() };
    if boundary.is_match(&text[from..first.start()]) || !is_one_item(text, field, first.start()) {
        return Vec::new();
    }
    let mut values = field_value(text, first.range());
    let new = value::replacement(text, first.start()).filter(|line| line.start > first.start());
    if let Some(second) = new.and_then(|line| value_field.find_at(&text[..line.end], line.content))
    {
        values.extend(field_value(text, second.range()));
    }
    values
}

/// The value of a record that has its name, whose field is at `field`, second.
fn fields_before(text: &[u8], field: usize) -> Vec<Value> {
    let [value_field, boundary] = &*PATTERNS;
    let from = field.saturating_sub(REACH / 2);
    let Some(last) = value_field.find_iter(&text[from..field]).last() else { return Vec::new() };
    let span = from + last.start()..from + last.end();
    let values = field_value(text, span.clone());
    let between = values.last().and_then(|value| text.get(value.after..field));
    let is_own =
        between.is_some_and(|between| !boundary.is_match(between) && !between.contains(&b'>'));
    if is_own && is_one_item(text, span.start, field) { values } else { Vec::new() }
}

/// Whether no other item of a list, and no outer key, starts between two places.
fn is_one_item(text: &[u8], from: usize, to: usize) -> bool {
    let first = Line::at(text, from);
    let mut between = first.below(text).take_while(|line| line.start <= to);
    between.all(|line| {
        let is_removed = line.sign(text) == Some(b'-') && line.indent() == 2;
        // Some tools align the names of fields to the right.
        line.indent() + 1 >= first.indent()
            && (!line.opens_item(text)
                || is_removed && first.indent() == 2 && !first.opens_item(text))
    })
}

/// The value of the field whose name and sign are at `field`.
pub(super) fn field_value(text: &[u8], field: Range<usize>) -> Vec<Value> {
    if text[..field.end].ends_with(b">") && !text[..field.end].ends_with(b"=>") {
        return element_text(text, field.end - 1);
    }
    let mark = run_end(text, field.end, 2, |byte| b"|>+-".contains(&byte));
    if value::ends_line(text, mark) {
        return value::block(text, &Line::at(text, field.start));
    }
    let bare = || match value::to_line_end(text, field.end) {
        whole
            if Line::at(text, field.start).content == field.start
                && !text[..whole.after].ends_with(b",") =>
        {
            whole
        }
        _ => value::within_line(text, field.end),
    };
    vec![quoted(text, field.end).unwrap_or_else(bare)]
}

/// The text of the element in whose opening tag `at` is.
fn element_text(text: &[u8], at: usize) -> Vec<Value> {
    let tag_end = run_end(text, at, 200, |byte| !b"<>\n".contains(&byte));
    if text.get(tag_end) != Some(&b'>') || text[tag_end - 1] == b'/' {
        return Vec::new();
    }
    let opened = value::next_item(text, tag_end + 1);
    let (from, end) = if rest(text, opened).starts_with(b"<![CDATA[") {
        (opened + 9, run_end(text, opened + 9, 8_192, |byte| byte != b']'))
    } else {
        (opened, run_end(text, opened, 8_192, |byte| byte != b'<'))
    };
    if !matches!(rest(text, end), [b'<', b'/', ..] | [b']', b']', b'>', ..]) || from == end {
        return Vec::new();
    }
    let trimmed = run_start(text, end, end - from, |byte| byte.is_ascii_whitespace());
    value::lines_of(text, &Value::literal(from..trimmed))
}
