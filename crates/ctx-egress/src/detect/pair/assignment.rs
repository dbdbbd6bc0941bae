//! A name, a sign and a value: in env files, INI, YAML, JSON, shells, source code and sentences.

use std::ops::Range;

use super::candidate::{Pair, Syntax};
use super::link::{self, Link};
use super::name::{Meaning, Name};
use super::statement::Statement;
use super::value::{self, Value, ends_line, quote_at};
use super::{address, strings};
use crate::detect::judge::{looks_random, randomness};
use crate::scan::{rest, run_end};
use crate::view::Line;

/// The last this many bytes of an unquoted value are searched again for other names. If the whole
/// value were, a line of nothing but names would be read once for each name.
const READ_AGAIN: usize = 256;

/// Adds the values that are given to `name`, and returns the end of what was read.
pub(super) fn read(text: &[u8], name: &Name, found: &mut Vec<Pair>) -> usize {
    let Some((link, at)) = link::after(text, name) else { return name.span.end };
    if name.meaning == Meaning::Authorization {
        return address::credentials(text, name, at, found);
    }
    let literals = strings::at(text, at, link);
    if let Some(first) = literals.first() {
        // In a shell, backquotes run a command.
        let may_run = link == Link::Tight && text.get(at) == Some(&b'`');
        let syntax =
            if may_run { Syntax::Prose } else { Statement::of(text, name, link).syntax(first) };
        for lines in literals.iter().map(|literal| value::lines_of(text, literal)) {
            // A string of several lines is mostly a document, in which only a random line is a
            // value.
            let syntax = if lines.len() > 1 { Syntax::Prose } else { syntax };
            found.extend(lines.into_iter().map(|value| name.pair(value, syntax)));
        }
    } else if let Some(pairs) = block(text, name, link, at) {
        found.extend(pairs);
    } else if let Some(pair) = bare(text, name, link, at) {
        let end = pair.value.end.saturating_sub(READ_AGAIN);
        found.push(pair);
        return name.span.end.max(end);
    }
    name.span.end
}

/// The lines of a value that starts under its name: a YAML block, or a line that is continued.
fn block(text: &[u8], name: &Name, link: Link, at: usize) -> Option<Vec<Pair>> {
    if rest(text, at).starts_with(b"<<") {
        return Some(
            here_document(text, at)
                .into_iter()
                .map(|line| name.pair(line, Syntax::Prose))
                .collect(),
        );
    }
    let at = strings::past_yaml_tag(text, at);
    let mark = run_end(text, at, 3, |byte| b"|>+-2\\".contains(&byte));
    if !(link == Link::Colon || text[at..mark] == *b"\\") || !ends_line(text, mark) {
        return None;
    }
    // Without a block indicator such as `|`, what is indented under a name may as well be its
    // fields.
    let pair = |value: Value| {
        if mark > at {
            name.pair(Value::literal(value.span), Syntax::Setting)
        } else {
            name.pair(value, Syntax::Inline)
        }
    };
    Some(value::block(text, &Line::at(text, name.span.start)).into_iter().map(pair).collect())
}

/// The lines of the here-document whose `<<` is at `at`, as long as each is one word.
fn here_document(text: &[u8], at: usize) -> Vec<Value> {
    let lines = Line::at(text, at).below(text).take(64).map(|line| line.content..line.end);
    let is_word = |span: &Range<usize>| span.len() >= 12 && !text[span.clone()].contains(&b' ');
    lines.take_while(is_word).map(Value::literal).collect()
}

/// The value at `at` that has no quotes.
fn bare(text: &[u8], name: &Name, link: Link, at: usize) -> Option<Pair> {
    let at = match link {
        Link::Argument => return None,
        Link::Space => at,
        // A quote that is never closed, as in output that was cut short, is no part of the value.
        _ => strings::past_yaml_tag(text, at) + quote_at(text, at).map_or(0, <[u8]>::len),
    };
    // Most of what follows such a name in code and prose is too short to be worth a closer look.
    let shortest = if name.meaning >= Meaning::Secret { 4 } else { 12 };
    if run_end(text, at, shortest, |byte| byte > b' ') < at + shortest {
        return None;
    }
    let statement = Statement::of(text, name, link);
    let is_listed = |whole: &Value| {
        text[..whole.after].ends_with(b",") && (link != Link::Tight || statement.is_indented())
    };
    let whole = (link != Link::Space && statement.leads()).then(|| value::to_line_end(text, at));
    let value = match whole.filter(|whole| !is_listed(whole)) {
        _ if statement.is_in_connection_string() => {
            without_braces(text, value::within_line(text, at))
        }
        Some(whole) if name.meaning == Meaning::Password => {
            passphrase(text, &whole, link).unwrap_or(whole)
        }
        Some(whole) => whole,
        None => value::within_line(text, at),
    };
    let syntax = statement.syntax(&value);
    Some(Pair { may_be_code: statement.may_be_code(&value, syntax), ..name.pair(value, syntax) })
}

/// ODBC puts a password in braces. A template does the same with a name.
fn without_braces(text: &[u8], value: Value) -> Value {
    match &text[value.span.clone()] {
        [b'{', inside @ .., b'}'] if randomness(inside) > 0.0 => {
            Value { span: value.span.start + 1..value.span.end - 1, ..value }
        }
        _ => value,
    }
}

/// Extends the word `first` to the end of its line, as a passphrase. After a shell's `NAME=value`
/// the rest of the line is a command, so there it counts only if it does not look like one.
fn passphrase(text: &[u8], first: &Value, link: Link) -> Option<Value> {
    let all = value::with_more_words(text, first)?;
    let words = || text[all.span.clone()].split(|&byte| byte == b' ');
    let is_odd = |word: &[u8]| {
        (word.iter().any(u8::is_ascii_digit) || looks_random(word)) && !word.contains(&b'.')
    };
    // Mail services issue passwords for programs in four groups of four.
    let is_grouped = words().map(<[u8]>::len).eq([4; 4]);
    (link != Link::Tight || is_grouped || words().all(is_odd)).then_some(all)
}
