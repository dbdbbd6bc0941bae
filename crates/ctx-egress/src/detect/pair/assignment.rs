//! A name, a sign and a value: in env files, INI, YAML, JSON, shells, source code and sentences.

use super::link::{self, Link};
use super::statement::Statement;
use super::value::{self, Value, ends_line, quote_at};
use super::{Meaning, Name, Pair, Syntax, address, strings};
use crate::detect::judge::looks_random;
use crate::scan::run_end;
use crate::view::Line;

/// Other names are looked for in this much of the end of a value that has no quotes. If it were
/// all of it, a line of nothing but names would be read once for each.
const READ_AGAIN: usize = 256;

/// Adds the values that are given to `name`, and returns the end of what was read.
pub(super) fn read(text: &[u8], name: &Name, found: &mut Vec<Pair>) -> usize {
    let Some((link, at)) = link::after(text, name) else { return name.span.end };
    if name.meaning == Meaning::Authorization {
        return address::credentials(text, name, at, found);
    }
    // In a shell, backquotes run a command.
    if link == Link::Tight && text.get(at) == Some(&b'`') {
        return name.span.end;
    }
    let literals = strings::at(text, at, link);
    if let Some(first) = literals.first() {
        let syntax = Statement::of(text, name, link).syntax(first);
        for lines in literals.iter().map(|literal| value::lines_of(text, literal)) {
            // A string of several lines is mostly a document, in which only a random line is a value.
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
    let at = strings::past_yaml_tag(text, at);
    let mark = run_end(text, at, 3, |byte| b"|>+-2\\".contains(&byte));
    if !(link == Link::Colon || text[at..mark] == *b"\\") || !ends_line(text, mark) {
        return None;
    }
    // Without a mark, what is indented under a name may as well be its fields.
    let pair = |value: Value| {
        if mark > at {
            name.pair(Value::literal(value.span), Syntax::Setting)
        } else {
            name.pair(value, Syntax::Inline)
        }
    };
    Some(value::block(text, &Line::at(text, name.span.start)).into_iter().map(pair).collect())
}

/// The value at `at` that has no quotes.
fn bare(text: &[u8], name: &Name, link: Link, at: usize) -> Option<Pair> {
    let at = match link {
        Link::Argument => return None,
        Link::Space => at,
        // A quote that is never closed, as in output that was cut short, is no part of the value.
        _ => strings::past_yaml_tag(text, at) + quote_at(text, at).map_or(0, <[u8]>::len),
    };
    let whole = value::to_line_end(text, at);
    // Most of what follows such a name in code and prose is too short to be worth a closer look.
    if whole.span.len() < if name.meaning >= Meaning::Secret { 4 } else { 12 } {
        return None;
    }
    let statement = Statement::of(text, name, link);
    let is_listed =
        text[..whole.after].ends_with(b",") && (link != Link::Tight || statement.is_indented());
    let has_line = link != Link::Space && statement.leads() && !is_listed;
    let value = match name.meaning {
        _ if !has_line || statement.is_in_connection_string() => value::within_line(text, at),
        Meaning::Password => passphrase(text, &whole, link).unwrap_or(whole),
        _ => whole,
    };
    let syntax = statement.syntax(&value);
    Some(Pair { may_be_code: statement.may_be_code(&value, syntax), ..name.pair(value, syntax) })
}

/// `first` with the rest of its line. In a shell that is a command, unless it looks like none.
fn passphrase(text: &[u8], first: &Value, link: Link) -> Option<Value> {
    let is_odd = |word: &[u8]| {
        (word.iter().any(u8::is_ascii_digit) || looks_random(word)) && !word.contains(&b'.')
    };
    let all = value::with_more_words(text, first)?;
    (link != Link::Tight || text[all.span.clone()].split(|&byte| byte == b' ').all(is_odd))
        .then_some(all)
}
