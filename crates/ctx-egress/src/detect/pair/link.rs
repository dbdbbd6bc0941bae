//! What stands between a name and its value.

use super::name::{self, Meaning, Name};
use super::value::quote_at;
use crate::scan::{
    is_blank, is_in_capitals, is_word_byte, rest, run_end, run_start, skip_blanks, starts_with,
    words,
};

/// What stands between a name and its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    /// `name=value`, as in a shell, a query string or keyword arguments.
    Tight,
    /// `name = value`, and the other signs that assign.
    Equals,
    Colon,
    /// `"name", value` or `name(value)`, a fallback as in `name || value`, or a comparison.
    Argument,
    /// Only a space, a bar or a word such as "is".
    Space,
}

/// The signs whose meaning is the same wherever they stand. Of two that start alike, the longer is
/// first. A sign with no link gives no value: it matches a pattern, or continues a name.
#[rustfmt::skip]
const SIGNS: &[(&str, Option<Link>)] = &[
    ("===", Some(Link::Argument)), ("==", Some(Link::Argument)), ("!==", Some(Link::Argument)),
    ("!=", Some(Link::Argument)), ("=~ ", None), ("://", None),
    (":::=", Some(Link::Equals)), ("::=", Some(Link::Equals)), ("::", None),
    ("??=", Some(Link::Equals)), ("||=", Some(Link::Equals)), ("=>", Some(Link::Equals)),
    (":=", Some(Link::Equals)), ("?=", Some(Link::Equals)), (".=", Some(Link::Equals)),
    ("+=", Some(Link::Equals)), ("<-", Some(Link::Equals)),
    // Markdown may close its emphasis after the colon.
    (":** ", Some(Link::Colon)), (":__ ", Some(Link::Colon)), (":* ", Some(Link::Colon)),
    (":_ ", Some(Link::Colon)),
    ("||", Some(Link::Argument)), ("??", Some(Link::Argument)), ("?:", Some(Link::Argument)),
    ("or ", Some(Link::Argument)),
    ("|", Some(Link::Space)), ("│", Some(Link::Space)),
    ("is ", Some(Link::Space)), ("is:", Some(Link::Space)), ("to ", Some(Link::Space)),
];

/// What follows `name`, and where its value would start.
pub(super) fn after(text: &[u8], name: &Name) -> Option<(Link, usize)> {
    let end = name.span.end;
    if text[..name.span.start].ends_with(b"${") && text.get(end) == Some(&b':') {
        // The default of a shell variable, or of a Spring property.
        let next = *text.get(end + 1).filter(|&&next| next != b'?')?;
        return Some((Link::Tight, end + 1 + usize::from(b"-=".contains(&next))));
    }
    let quote = quote_at(text, end).map_or(0, <[u8]>::len);
    let closed = past_decoration(text, end + quote, quote > 0);
    let at = skip_blanks(text, closed);
    let first = *text.get(at)?;
    let is_here = |sign: &&(&str, _)| {
        sign.0.as_bytes()[0] == first && text[at..].starts_with(sign.0.as_bytes())
    };
    let typed = |from: usize| past_type(text, from).map(|value| (Link::Equals, value));
    let (link, value) = match (SIGNS.iter().find(is_here), first) {
        (Some(&(sign, link)), _) => (link?, at + sign.len()),
        (_, b'=') if at == end && !text.get(at + 1).copied().is_some_and(is_blank) => {
            return Some((Link::Tight, at + 1));
        }
        (_, b'=') => (Link::Equals, at + 1),
        (_, b':') => typed(at + 1).unwrap_or((Link::Colon, at + 1)),
        (_, b',') if quote == 0 => (Link::Space, at + 1),
        (_, b',') if closed == end + quote && is_first_argument(text, name) => {
            (Link::Argument, at + 1)
        }
        (_, b'(') if quote == 0 && is_setter(text, name) => (Link::Argument, at + 1),
        // C++ gives a first value in braces.
        (_, b'{') if quote == 0 && quote_at(text, at + 1).is_some() => (Link::Argument, at + 1),
        (_, b',' | b'(') => return None,
        // In `Key fingerprint = …`, the second word is no type.
        _ if at > closed && name::is_about(&text[at..run_end(text, at, 16, is_word_byte)]) => {
            (Link::Space, at)
        }
        _ if at > closed => typed(at).unwrap_or((Link::Space, at)),
        _ => return None,
    };
    Some((link, skip_blanks(text, value)))
}

/// Whether the quoted name opens a call, as in `getenv("NAME", …)`, or is a flag or a
/// variable in a list.
fn is_first_argument(text: &[u8], name: &Name) -> bool {
    let opening = run_start(text, name.span.start, 3, |byte| b"\"'`\\".contains(&byte));
    let before = &text[..run_start(text, opening, 80, |byte| byte.is_ascii_whitespace())];
    let is_variable = is_in_capitals(&text[name.span.clone()]);
    let is_called = before.ends_with(b"(") && !name::is_table_name(&text[name.span.clone()]);
    is_called || before.ends_with(b"--") || (is_variable && before.ends_with(b"["))
}

/// Whether a call of this name takes the secret itself: `setPassword(…)`, `.apiKey(…)`.
fn is_setter(text: &[u8], name: &Name) -> bool {
    let start = run_start(text, name.span.end, name.span.len(), |byte| byte != b'.');
    let own = &text[start..name.span.end];
    starts_with(own, "set")
        || starts_with(own, "with")
        || own.eq_ignore_ascii_case(b"token")
        || (words(own).count() <= 2 && name::meaning(own) >= Some(Meaning::Secret))
}

/// Passes what closes a name: the bracket of `env["name"]`, the size of a C array, Markdown's
/// stars.
fn past_decoration(text: &[u8], at: usize, was_quoted: bool) -> usize {
    match rest(text, at) {
        [b']' | b')', ..] if was_quoted => at + 1,
        [b' ', b'#' | b'0'..=b'9', ..] if !was_quoted => past_number(text, at),
        [b'*', ..] => run_end(text, at, 2, |byte| byte == b'*'),
        [b'[', ..] => {
            let size = run_end(text, at + 1, 24, is_word_byte);
            if text.get(size) == Some(&b']') { size + 1 } else { at }
        }
        _ => at,
    }
}

/// Passes the number of a name such as `Key 2:`, from the space before it.
fn past_number(text: &[u8], at: usize) -> usize {
    let end = run_end(text, at + 2, 2, |byte| byte.is_ascii_digit());
    let is_label = matches!(rest(text, end), [b':' | b'=', ..] | [b' ', b':' | b'=', ..]);
    if is_label { end } else { at }
}

/// In `name: Type = …` and `name Type = …`, the place after the `=`.
fn past_type(text: &[u8], from: usize) -> Option<usize> {
    let in_type = |byte: u8| is_word_byte(byte) || b" &'[]<>|?;.".contains(&byte);
    let end = run_end(text, from, 48, in_type);
    let is_typed = end > from + 1 && text[end - 1..].starts_with(b" = ");
    (is_typed && text[from..end].split(|&byte| byte == b' ').count() <= 6).then_some(end + 1)
}
