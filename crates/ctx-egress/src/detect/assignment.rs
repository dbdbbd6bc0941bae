//! Values that are given a secret name, in env, INI, YAML, TOML, JSON, XML, shell or source syntax.

use std::ops::Range;

use super::link::{Link, link, quote_at, skip_blanks};
use super::name::{ANCHORS, Meaning, meaning};
use super::value::{
    holds, is_filler, is_placeholder, is_reference, is_uuid, is_version, looks_random,
};
use super::{Finding, Kind, is_distinctive, run_end, run_start};

const LONGEST_NAME: usize = 96;
const LONGEST_VALUE: usize = 8_192;

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

/// The secret that is assigned to the name around `anchor`.
pub(super) fn at(text: &[u8], anchor: usize, done: &mut usize) -> Option<Finding> {
    let name_end = run_end(text, anchor, LONGEST_NAME, is_name_byte);
    *done = name_end;
    let (link, value_from) = link(text, name_end)?;
    let mut name_from = run_start(text, anchor, LONGEST_NAME, is_name_byte);
    name_from += usize::from(text[..name_from].ends_with(b"\\") && name_from < anchor);
    let name = &text[name_from..name_end];
    let is_flag = name.starts_with(b"--");
    let (span, is_quoted) = match quoted(text, value_from) {
        Some(span) => (span, true),
        // Prose puts all sorts of things after a word.
        None if link == Link::Loose && !is_flag && !takes_bare_word(name) => return None,
        None => (value_from..value_from, false),
    };
    // A string before a colon is the next field's name.
    if is_quoted
        && text[name_end..value_from].contains(&b'\n')
        && text[span.end + 1..].starts_with(b":")
    {
        return None;
    }
    let is_path = text[..name_from].ends_with(b"::");
    let meaning = meaning(with_qualifier(text, name_from..name_end))
        .filter(|_| !is_path && !holds(name, &["ctx_secret_"]))?;
    if meaning == Meaning::Authorization {
        return credentials(text, span.start, link);
    }
    let span = if is_quoted { span } else { bare(text, value_from, done)? };
    let value = &text[span.clone()];
    let may_go_on = !is_quoted && meaning == Meaning::Password && link != Link::Loose;
    let span = if may_go_on { span.start..phrase_end(text, &span, link) } else { span };
    let is_declared = text[..name_from].ends_with(b",") || text[..name_from].ends_with(b"var ");
    let is_variable = link == Link::Tight
        && !(is_declared && is_quoted)
        && (is_flag || !name.iter().any(u8::is_ascii_lowercase));
    let is_secret = if is_variable {
        is_variables_secret(meaning, value)
    } else if is_quoted {
        is_literal_secret(meaning, link, value)
    } else {
        let is_last = is_last_on_line(text, span.end);
        !is_code(value, is_last) && is_bare_secret(meaning, link, value, is_last)
    };
    let kind = if meaning == Meaning::Password { Kind::PASSWORD } else { Kind::NAMED };
    is_secret.then_some(Finding { kind, span })
}

/// Dockerfiles, `.netrc` and tables put a value after a name with only a space.
fn takes_bare_word(name: &[u8]) -> bool {
    name == b"password" || name == b"requirepass" || name.contains(&b'_')
}

/// The name, with the word before it where that may qualify it, as in `Access Key`.
fn with_qualifier(text: &[u8], name: Range<usize>) -> &[u8] {
    let is_alone = text[name.clone()].eq_ignore_ascii_case(b"key")
        && text[..name.start].ends_with(b" ")
        && text[name.end..].starts_with(b":");
    let back = || run_start(text, name.start - 1, 16, |byte| byte.is_ascii_alphabetic());
    &text[if is_alone { back() } else { name.start }..name.end]
}

/// The end of a password that has spaces in it and no quotes around it, whose first word is `first`.
fn phrase_end(text: &[u8], first: &Range<usize>, link: Link) -> usize {
    let in_phrase = |byte: u8| byte >= b' ' && !b"=(){}[]<>|&;:,\"'`/\\#$".contains(&byte);
    let stop = run_end(text, first.end, 96, in_phrase);
    let rest = text[first.end..stop].trim_ascii_end();
    let is_odd = |word: &[u8]| word.iter().any(u8::is_ascii_digit) || looks_random(word);
    // In a shell, what follows a variable is a command.
    let is_more = |word: &[u8]| link == Link::Spaced || (is_odd(word) && !word.contains(&b'.'));
    let is_phrase = is_odd(&text[first.clone()])
        && is_last_on_line(text, stop)
        && rest.split(|&byte| byte == b' ').skip(1).all(is_more);
    first.end + if is_phrase { rest.len() } else { 0 }
}

/// The strings that follow `first` in a list.
pub(super) fn listed_after<'a>(
    text: &'a [u8],
    first: &Finding,
) -> impl Iterator<Item = Finding> + 'a {
    let opening = run_start(text, first.span.start, 80, |b| b <= b' ' || b"\"'".contains(&b));
    let next = |before: &Finding| {
        let at = run_end(text, before.span.end + 1, 80, |byte| byte <= b' ' || byte == b',');
        let span = quoted(text, at).filter(|span| is_distinctive(&text[span.clone()]))?;
        Some(Finding { span, ..*before })
    };
    std::iter::successors(text[..opening].ends_with(b"[").then(|| next(first)).flatten(), next)
}

/// The inside of the string literal at `at`.
fn quoted(text: &[u8], at: usize) -> Option<Range<usize>> {
    let at =
        at + usize::from(matches!(text.get(at)?, b'b' | b'r' | b'@') && quote_at(text, at + 1) > 0);
    let quote = text.get(at..at + quote_at(text, at)).filter(|quote| !quote.is_empty())?;
    let from = at + quote.len();
    let mut end = from;
    while !text.get(end..)?.starts_with(quote) {
        if *text.get(end)? == b'\n' || end - from > LONGEST_VALUE {
            return None;
        }
        end += if text[end] == b'\\' && quote != b"'" { 2 } else { 1 };
    }
    Some(from..end)
}

/// The unquoted value at `from`: up to a space, or up to whatever starts the next thing.
fn bare(text: &[u8], from: usize, done: &mut usize) -> Option<Range<usize>> {
    let starts_pair = |at: usize| {
        let end = run_end(text, at, 32, |byte| byte.is_ascii_alphabetic() || b"_ ".contains(&byte));
        end >= at + 2 && text.get(end) == Some(&b'=') && !looks_random(&text[at..end])
    };
    let is_break = |at: usize| {
        text.get(at).is_none_or(|b| b.is_ascii_whitespace() || b",;)]}\\\"".contains(b))
    };
    let mut end = from;
    while let Some(&byte) = text.get(end) {
        let stops = match byte {
            b'\\' => matches!(text.get(end + 1), Some(b'n' | b'r' | b't' | b'"')),
            b'"' | b'\'' | b'`' => is_break(end + 1),
            b';' | b'&' | b',' => is_break(end + 1) || starts_pair(end + 1),
            b'<' => text.get(end + 1) == Some(&b'/'),
            b'}' => text[..from].ends_with(b":-"),
            _ => byte <= b' ',
        };
        if stops {
            break;
        }
        end += 1;
        if end - from > LONGEST_VALUE {
            *done = end;
            return None;
        }
    }
    // A name inside a long value would have the rest of it read again.
    *done = (*done).max(end.saturating_sub(128));
    Some(from..end)
}

fn is_last_on_line(text: &[u8], end: usize) -> bool {
    let next = skip_blanks(text, end);
    matches!(
        text[next..],
        [] | [b'\n' | b'\r' | b'#', ..] | [b'\\', b'n' | b'r', ..] | [b'<', b'/', ..]
    )
}

/// Whether an unquoted value is an expression or a type.
fn is_code(value: &[u8], is_last: bool) -> bool {
    let path =
        run_end(value, 0, 256, |byte| byte.is_ascii_alphanumeric() || b"_.:&*".contains(&byte));
    let is_macro = value[path..].starts_with(b"![") && !looks_random(&value[..path]);
    let opens = is_macro || value.get(path).is_some_and(|byte| b"([<{|\"'".contains(byte));
    let closes = value.last().is_some_and(|byte| b")]>}([{?".contains(byte));
    let is_dotted = path == value.len() && holds(value, &[".", "::"]) && value.len() < 32;
    let is_minified = holds(value, &["})", "){", ");", "()", "!(", "this.", "return", "function"]);
    (opens && (closes || !is_last))
        || is_minified
        || is_dotted
        || value.starts_with(b"0x") && value.len() < 32
}

pub(super) fn is_a_value(value: &[u8]) -> bool {
    value.len() >= 4
        && !(is_placeholder(value) || is_filler(value) || is_reference(value) || is_version(value))
}

fn is_random_enough(meaning: Meaning, link: Link, value: &[u8]) -> bool {
    let least = if meaning == Meaning::Maybe || link == Link::Loose { 16 } else { 8 };
    let is_id = meaning == Meaning::Maybe && is_uuid(value);
    value.len() >= least && looks_random(value) && !value.contains(&b' ') && !is_id
}

/// A variable is configuration, so under a secret name even a weak value is a real one.
fn is_variables_secret(meaning: Meaning, value: &[u8]) -> bool {
    let is_count =
        meaning != Meaning::Password && value.len() < 12 && value.iter().all(u8::is_ascii_digit);
    is_a_value(value)
        && (is_random_enough(meaning, Link::Tight, value)
            || (meaning > Meaning::Maybe && !is_count))
}

/// Whether an environment variable holds a secret.
pub(crate) fn is_secret_variable(name: &[u8], value: &[u8]) -> bool {
    meaning(name).is_some_and(|meaning| is_variables_secret(meaning, value))
}

fn is_literal_secret(meaning: Meaning, link: Link, value: &[u8]) -> bool {
    let has_digit = value.iter().any(u8::is_ascii_digit);
    // Source code is full of labels and field names under these names.
    let is_label =
        !has_digit && (holds(value, ANCHORS) || !value.is_ascii() || value[..].contains(&b' '));
    let is_weak_secret = match meaning {
        _ if link == Link::Loose || is_label => false,
        Meaning::Password => has_digit || value.len() >= 6 && !value[0].is_ascii_uppercase(),
        Meaning::Secret => has_digit && value.len() >= 10 && !value.contains(&b' '),
        _ => false,
    };
    is_a_value(value) && (is_weak_secret || is_random_enough(meaning, link, value))
}

/// Without quotes, a weak value can be told from a variable only by being unlike an identifier.
fn is_bare_secret(meaning: Meaning, link: Link, value: &[u8], is_last: bool) -> bool {
    let has_digit = value.iter().any(u8::is_ascii_digit);
    let is_identifier = value.iter().all(|byte| byte.is_ascii_alphabetic() || *byte == b'_');
    let is_word = value.iter().all(u8::is_ascii_lowercase) && !holds(value, ANCHORS);
    let is_weak_secret = match meaning {
        _ if link == Link::Loose || (link == Link::Spaced && !is_last) => false,
        Meaning::Password if is_identifier => is_word && is_last && value.len() >= 6,
        Meaning::Password => {
            value.len() >= 6 && value[0].is_ascii_alphanumeric() && (has_digit || is_last)
        }
        Meaning::Secret => has_digit && !value.contains(&b'_') && is_distinctive(value),
        _ => false,
    };
    let is_short_identifier = is_identifier && value.len() < 16;
    is_a_value(value)
        && (is_weak_secret || !is_short_identifier && is_random_enough(meaning, link, value))
}

/// The credentials of an `Authorization` header whose value starts at `from`.
fn credentials(text: &[u8], from: usize, link: Link) -> Option<Finding> {
    let scheme = run_end(text, from, 12, |byte| byte.is_ascii_alphabetic() || byte == b'-');
    let has_scheme = scheme > from && text.get(scheme) == Some(&b' ');
    if has_scheme {
        token(text, scheme + 1, 8)
    } else {
        token(text, from, 20).filter(|_| link != Link::Loose)
    }
}

/// The token after the word `Bearer`, wherever that stands.
pub(super) fn bearer_at(text: &[u8], from: usize) -> Option<Finding> {
    token(text, from, 16)
}

fn token(text: &[u8], from: usize, least: usize) -> Option<Finding> {
    let end = run_end(text, from, LONGEST_VALUE, |b| {
        b.is_ascii_alphanumeric() || b"._~+/=-:|%".contains(&b)
    });
    let end = run_start(text, end, end - from, |byte| byte == b'.' || byte == b':');
    let value = &text[from..end];
    let is_code = text.get(end) == Some(&b'(') || holds(value, &["::"]);
    let is_token = value.len() >= least
        && !is_code
        && (looks_random(value) || is_distinctive(value) && value.iter().any(u8::is_ascii_digit));
    (is_token && is_a_value(value))
        .then_some(Finding { kind: Kind::AUTHORIZATION, span: from..end })
}
