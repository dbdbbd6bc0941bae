//! Records whose value has no telling name, and which another field marks as secret.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use self::Role::{Address, Field, Switch, Type};
use super::candidate::{Pair, Syntax};
use super::cells::cells;
use super::fields;
use super::name::{Meaning, Name};
use super::value::{Value, quoted, to_line_end};
use crate::scan::{holds, is_blank, is_word_byte, rest, run_end, run_start, skip_blanks};
use crate::view::Line;

/// How a word marks its record.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// The word names a field that is true.
    Switch,
    /// The word is the value of the field `type`.
    Type,
    /// The word names a field that only records with a secret have, such as `kty` in a JSON Web
    /// Key.
    Field,
    /// The word is part of the record's address in a store of secrets.
    Address,
}

const LONGEST_ROW: usize = 4_000;

const VALUE: &[&str] = &["value", "default", "defaultValue", "currentValue", "initialValue"];

/// A word, its role, and the fields that then hold the secret.
#[rustfmt::skip]
const MARKERS: &[(&str, Role, &[&str])] = &[
    ("sensitive", Switch, VALUE), ("secret", Switch, VALUE), ("secure", Switch, VALUE),
    ("secured", Switch, VALUE), ("masked", Switch, VALUE), ("noecho", Switch, VALUE),
    ("securestring", Type, VALUE), ("secret", Type, VALUE), ("secret_text", Type, &["value", "text"]),
    ("sensitive", Type, VALUE), ("encrypted", Type, VALUE), ("concealed", Type, VALUE),
    ("password", Type, VALUE), ("secure", Type, VALUE),
    // The keys of Amazon's API Gateway and KMS, and the private parts of a JSON Web Key.
    ("stagekeys", Field, VALUE), ("ciphertextblob", Field, &["plaintext"]),
    ("keyid", Field, &["plaintext"]), ("secret_type", Field, &["payload"]),
    ("kty", Field, &["d", "k", "p", "q", "dp", "dq", "qi"]),
    ("/secrets/", Address, &["value", "secretValueText"]),
    ("arn:aws:secretsmanager:", Address, &["secretstring", "secretbinary"]),
];

/// Words after which the first field of some name holds a secret, at any depth, and how far that
/// can be.
const OPENERS: &[(&str, &str, usize)] =
    &[("\"random_password\"", "result", 2_048), ("/versions/", "data", 96)];

/// What follows a switch, what precedes a type, and the strings that are values in escaped JSON.
static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        r#"(?i-u)^["']?[ \t]*(?:=>|[:=])[ \t]*["']?true\b"#,
        r#"(?i-u)(?:type|object|purpose)["']?[ \t]*(?:=>|[:=|])[ \t]*["']?$"#,
        r#"(?-u)": ?\\?"([^"\\]+)"#,
    ]
    .map(|pattern| Regex::new(pattern).expect("it is valid"))
});

pub(super) fn words() -> impl Iterator<Item = &'static str> {
    let mut words: Vec<_> = MARKERS.iter().map(|marker| marker.0).collect();
    words.extend(OPENERS.iter().map(|opener| opener.0));
    words.sort_unstable();
    words.dedup();
    words.into_iter()
}

/// Adds the values of the record that the word at `anchor` marks, if it does.
pub(super) fn read(text: &[u8], anchor: &Range<usize>, found: &mut Vec<Pair>) {
    let is_here = |word: &str| text[anchor.clone()].eq_ignore_ascii_case(word.as_bytes());
    for &(_, role, names) in MARKERS.iter().filter(|marker| is_here(marker.0)) {
        let is_marked = has_role(text, anchor, role);
        if is_marked {
            let values = fields::beside(text, anchor.start, names);
            found.extend(values.into_iter().flat_map(|value| pairs(text, value)));
        }
        if (role == Address && is_marked) || is_here("securestring") {
            found.extend(in_row(text, anchor, role));
        }
        if is_here("securestring") {
            found.extend(beside_type(text, anchor));
        }
    }
    for &(_, name, reach) in OPENERS.iter().filter(|opener| is_here(opener.0)) {
        found.extend(first_field(text, anchor, name, reach).map(secret));
    }
}

fn has_role(text: &[u8], anchor: &Range<usize>, role: Role) -> bool {
    let [is_true, is_type, _] = &*PATTERNS;
    let after = &text[anchor.end..text.len().min(anchor.end + 32)];
    match role {
        Address => text[anchor.start] != b'/' || is_in_url(text, anchor.start),
        _ if after.first().copied().is_some_and(is_word_byte) => false,
        Switch => is_true.is_match(after) && !is_cookie(text, anchor),
        Type => is_type.is_match(&text[anchor.start.saturating_sub(40)..anchor.start]),
        Field => matches!(after, [b':', ..] | [b'"' | b'\'', b':', ..]),
    }
}

fn is_in_url(text: &[u8], at: usize) -> bool {
    holds(&text[run_start(text, at, 128, |byte| byte > b' ' && byte != b'"')..at], &["://"])
}

/// A cookie is `secure` if it needs HTTPS, and its record has `httpOnly` too.
fn is_cookie(text: &[u8], anchor: &Range<usize>) -> bool {
    anchor.len() == "secure".len() && !fields::beside(text, anchor.start, &["httponly"]).is_empty()
}

fn secret(value: Value) -> Pair {
    if value.is_literal {
        Name::implied(Meaning::Secret).pair(value, Syntax::Slot)
    } else {
        Name::implied(Meaning::Password).pair(value, Syntax::Setting)
    }
}

/// The pairs for a marked value. If the value is itself JSON, only its random strings count, so
/// that its names and other text stay readable.
fn pairs(text: &[u8], value: Value) -> Vec<Pair> {
    let start = value.span.start;
    let inside = &text[value.span.clone()];
    if !(inside.starts_with(b"{\"") || inside.starts_with(b"{\\")) {
        return vec![secret(value)];
    }
    let strings = PATTERNS[2].captures_iter(inside).filter_map(|field| field.get(1));
    let spans = strings.map(|string| start + string.start()..start + string.end());
    spans
        .map(|span| Name::implied(Meaning::Token).pair(Value::literal(span), Syntax::Inline))
        .collect()
}

/// The value in a row of a cloud CLI's text or table. Such a row has its fields in the order of
/// their names, so `Value` follows `Type` and is the last of Azure's, and `SecretString` precedes
/// the version's id.
fn in_row(text: &[u8], anchor: &Range<usize>, role: Role) -> Option<Pair> {
    let line = Line::at(text, anchor.start);
    if line.text(text).len() > LONGEST_ROW {
        return None;
    }
    let divider: &[u8] = if line.text(text).contains(&b'\t') { b"\t" } else { b" | " };
    let row = cells(text, &line, divider);
    let own = row.iter().position(|cell| cell.contains(&anchor.start))?;
    let column = match role {
        Type if row[own] == *anchor => own + 1,
        Address if text[anchor.start] == b'/' && row.len() > 3 => row.len() - 1,
        Address if row.len() == own + 5 => own + 3,
        _ => return None,
    };
    let cell = row.get(column).filter(|_| column > own)?;
    let end = cell.start
        + text[cell.clone()]
            .strip_suffix(b"|")
            .map_or(cell.len(), |own| own.trim_ascii_end().len());
    Some(Name::implied(Meaning::Password).pair(Value::literal(cell.start..end), Syntax::Sentence))
}

/// The words on both sides of a type in a row whose columns the user has picked, in any order.
fn beside_type(text: &[u8], anchor: &Range<usize>) -> Vec<Pair> {
    let is_gap = |byte: u8| is_blank(byte) || byte == b'|';
    let end = run_start(text, anchor.start, 128, is_gap);
    let start = run_end(text, anchor.end, 128, is_gap);
    let before = (end < anchor.start).then(|| run_start(text, end, 256, |byte| byte > b' ')..end);
    let after = (start > anchor.end).then(|| start..run_end(text, start, 256, |byte| byte > b' '));
    let name = Name::implied(Meaning::Token);
    let words = before.into_iter().chain(after);
    words.map(|span| name.pair(Value::bare(span), Syntax::Sentence)).collect()
}

/// The first field called `name` within `reach` after an opener.
fn first_field(text: &[u8], anchor: &Range<usize>, name: &str, reach: usize) -> Option<Value> {
    // Google's address of a secret's version is `projects/…/secrets/…/versions/…`.
    let word = run_start(text, anchor.start, 128, |byte| byte > b' ');
    let is_address = memchr::memmem::find(&text[word..anchor.start], b"/secrets/").is_some();
    if text[anchor.start] == b'/' && !is_address {
        return None;
    }
    let near = &text[anchor.end..text.len().min(anchor.end + reach)];
    let mut ends = memchr::memmem::find_iter(near, name).map(|at| anchor.end + at + name.len());
    let end = ends.find(|&end| matches!(rest(text, end), [b'"', b':', ..] | [b':', b' ', ..]))?;
    let from = skip_blanks(text, end + 2);
    Some(quoted(text, from).unwrap_or_else(|| to_line_end(text, from)))
}
