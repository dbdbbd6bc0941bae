//! The syntax between a name and its value.

use super::run_end;

/// What stands between a name and its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    /// `name=value`, as in a shell, a query string or keyword arguments.
    Tight,
    /// `name = value`, `name: value` and the like.
    Spaced,
    /// Only a comma, a bracket or a space, which is weak evidence that a value follows.
    Loose,
}

pub(super) fn skip_blanks(text: &[u8], from: usize) -> usize {
    run_end(text, from, 64, |byte| byte == b' ' || byte == b'\t')
}

/// The length of the quote at `at`, which is 2 where the text is itself inside a JSON string.
pub(super) fn quote_at(text: &[u8], at: usize) -> usize {
    match text.get(at..).unwrap_or_default() {
        [b'"' | b'\'' | b'`', ..] => 1,
        [b'\\', b'"', ..] => 2,
        _ => 0,
    }
}

/// What follows a name, and where the value would start.
pub(super) fn link(text: &[u8], name_end: usize) -> Option<(Link, usize)> {
    let name_end = skip_colours(text, name_end);
    let quote = quote_at(text, name_end);
    let closed =
        name_end + quote + usize::from(quote > 0 && text.get(name_end + quote) == Some(&b']'));
    let at = skip_blanks(text, closed);
    if let Some(value) = listed_value(text, closed) {
        return Some((Link::Spaced, value));
    }
    let (link, length) = match text[at..] {
        [b'=', b'=', ..] | [b'=', b'~', b' ', ..] | [b':', b':', ..] | [b':', b'/', b'/', ..] => {
            return None;
        }
        [b'=', b'>', ..] | [b':' | b'?', b'=', ..] => (Link::Spaced, 2),
        [b':', b'-', next, ..] if next != b' ' => return Some((Link::Tight, at + 2)),
        [b'=', next, ..] if at == name_end && next != b' ' => return Some((Link::Tight, at + 1)),
        [b':', ..] => (Link::Spaced, after_type(text, at + 1).unwrap_or(at + 1) - at),
        [b'=', ..] => (Link::Spaced, 1),
        [b'|', b'|', ..] | [b'?', b'?', ..] => (Link::Loose, 2),
        [b'>', next, ..] if at == name_end && next.is_ascii_alphanumeric() => (Link::Spaced, 1),
        [b',', ..] if quote > 0 => (Link::Loose, 1),
        [b'{', ..] if quote > 0 => (Link::Spaced, 0),
        [b'(', ..] => (Link::Loose, 1),
        _ if text[at..].starts_with(b"string = ") => (Link::Spaced, 9),
        [_, ..] if at > closed && quote == 0 => (Link::Loose, 0),
        _ => return None,
    };
    let value = skip_blanks(text, at + length);
    Some((link, if link == Link::Spaced { past_opening(text, value) } else { value }))
}

fn skip_colours(text: &[u8], mut at: usize) -> usize {
    for _ in 0..4 {
        if text[at..].starts_with(b"\x1b[") {
            at = (run_end(text, at + 2, 12, |byte| byte < b'A') + 1).min(text.len());
        }
    }
    at
}

/// Where the value is, if `at` has only its opening: a YAML anchor or block mark, a line break or a
/// list before a string, or a Terraform block.
fn past_opening(text: &[u8], at: usize) -> usize {
    let space = |from| run_end(text, from, 80, |byte| byte.is_ascii_whitespace());
    let inner = match text[at..] {
        [b'|' | b'>', ..] => {
            let end = run_end(text, at + 1, 1, |byte| byte == b'-' || byte == b'+');
            matches!(text.get(end), Some(b'\r' | b'\n')).then(|| space(end))
        }
        [b'&', ..] => {
            let end =
                run_end(text, at + 1, 32, |b| b.is_ascii_alphanumeric() || b"_-".contains(&b));
            (text[end..].starts_with(b" ") && !text[at..end].ends_with(b"mut")).then_some(end + 1)
        }
        [b'\r' | b'\n' | b'[', ..] => Some(space(at + 1)).filter(|&to| quote_at(text, to) > 0),
        [b'{', ..] => {
            let end = run_end(text, at + 1, 256, |byte| byte != b'}' && byte != b'{');
            let is_field = |&from: &usize| matches!(text[from], b' ' | b'\t' | b'"');
            let value = (at..end).filter(is_field).find_map(|from| field_value(text, from + 1));
            value.filter(|&to| quote_at(text, to) > 0)
        }
        _ => None,
    };
    inner.unwrap_or(at)
}

/// In `name: DB_PASSWORD` with `value: …` after it, where that value starts.
fn listed_value(text: &[u8], from: usize) -> Option<usize> {
    let at = run_end(text, from, 48, |byte| byte.is_ascii_whitespace() || b",\"".contains(&byte));
    field_value(text, at).filter(|_| at > from && text[at] == b'v')
}

/// Where the value starts, if a field called `value` or `default` is at `at`.
fn field_value(text: &[u8], at: usize) -> Option<usize> {
    let name = ["value", "default"].iter().find(|name| text[at..].starts_with(name.as_bytes()))?;
    let sign = skip_blanks(text, at + name.len() + quote_at(text, at + name.len()));
    matches!(text[sign..], [b':' | b'=', ..]).then(|| skip_blanks(text, sign + 1))
}

/// In `name: Type = …`, the place after the `=`.
fn after_type(text: &[u8], from: usize) -> Option<usize> {
    let end = run_end(text, from, 48, |byte| {
        byte.is_ascii_alphanumeric() || b" &'_[]<>|?;".contains(&byte)
    });
    (end > from && text[end - 1..].starts_with(b" = ")).then_some(end + 1)
}
