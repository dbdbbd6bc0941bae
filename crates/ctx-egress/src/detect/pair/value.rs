//! Where a value ends: at its closing quote, or at whatever its syntax puts after it.

use std::ops::Range;

use crate::detect::judge::{looks_random, randomness};
use crate::scan::{is_word_byte, rest, run_end, run_start, skip_blanks};
use crate::view::Line;

const LONGEST: usize = 8_192;
/// The most lines that one value is followed over.
const MOST_LINES: usize = 64;
const QUOTES: &[&[u8]] = &[b"\"\"\"", b"'''", b"\"", b"'", b"`", b"\\\"", b"&quot;"];

#[derive(Clone, Debug)]
pub(super) struct Value {
    pub(super) span: Range<usize>,
    pub(super) is_literal: bool,
    /// The offset after the value and its closing quote, if it has one.
    pub(super) after: usize,
}

impl Value {
    pub(super) fn literal(span: Range<usize>) -> Self {
        Self { after: span.end, span, is_literal: true }
    }

    pub(super) fn bare(span: Range<usize>) -> Self {
        Self { after: span.end, span, is_literal: false }
    }
}

pub(super) fn quote_at(text: &[u8], at: usize) -> Option<&'static [u8]> {
    let text = rest(text, at);
    QUOTES.iter().copied().find(|quote| text.first() == quote.first() && text.starts_with(quote))
}

/// The string literal at `at`, with or without a prefix such as `b` or `r#`.
pub(super) fn quoted(text: &[u8], at: usize) -> Option<Value> {
    if let Some(raw) = bracketed(text, at) {
        return Some(raw);
    }
    let at = run_end(text, at, 2, |byte| b"bruLNE@#".contains(&byte));
    let quote = quote_at(text, at)?;
    let from = at + quote.len();
    // Where a backslash escapes nothing, as in a shell's single quotes, it can end a value.
    let end = closing(text, from, quote, true).or_else(|| closing(text, from, quote, false))?;
    // In `"password=" + x + "&"`, what seems to be quoted is the code between two strings.
    let is_glue = matches!(text[from..end], [first, .., last]
        if b" +.,);]}".contains(&first) && b" +.,([{=:".contains(&last));
    (!is_glue || randomness(&text[from..end]) >= 20.0).then(|| Value {
        span: from..end,
        is_literal: true,
        after: end + quote.len(),
    })
}

/// The raw string of C++ or Lua at `at`.
fn bracketed(text: &[u8], at: usize) -> Option<Value> {
    let (from, closer) = match rest(text, at) {
        [b'R', b'"', b'(', ..] => (at + 3, b")\""),
        [b'[', b'[', first, ..] if first.is_ascii_alphanumeric() => (at + 2, b"]]"),
        _ => return None,
    };
    let end = closing(text, from, closer, false)?;
    Some(Value { span: from..end, is_literal: true, after: end + closer.len() })
}

fn closing(text: &[u8], from: usize, quote: &[u8], has_escapes: bool) -> Option<usize> {
    let mut at = from;
    while at - from <= LONGEST {
        let byte = *text.get(at)?;
        if byte == quote[0] && text[at..].starts_with(quote) {
            // SQL and YAML write a quote inside a value twice.
            let is_doubled = quote == b"'" && at > from && text.get(at + 1) == Some(&byte);
            if !is_doubled {
                return Some(at);
            }
            at += 1;
        } else if byte == b'\n' && quote.len() != 3 {
            return None;
        }
        at += if byte == b'\\' && has_escapes { 2 } else { 1 };
    }
    None
}

/// A value without quotes that has the rest of its line, as in an env file. It may hold any symbol.
pub(super) fn to_line_end(text: &[u8], from: usize) -> Value {
    let mut end = from;
    while end - from < LONGEST && text.get(end).is_some_and(|&byte| byte > b' ') {
        if text[end] == b';' && starts_pair(text, end + 1, 3) {
            break;
        }
        end += 1;
    }
    // After a value with no symbol of its own, these close what began on an earlier line.
    let plain =
        run_end(text, from, end - from, |byte| is_word_byte(byte) || b"+/=.-".contains(&byte));
    let tail = &text[plain..end];
    let closes = tail.iter().all(|byte| b"'\"`)]};\\".contains(byte))
        || tail.starts_with(b"</")
        || tail.starts_with(b"&&");
    let end = if closes && plain - from >= 8 { plain } else { end };
    Value::bare(from..run_start(text, end, (end - from).min(1), |byte| byte == b';'))
}

/// A value without quotes in the middle of something else.
pub(super) fn within_line(text: &[u8], from: usize) -> Value {
    let is_break =
        |at: usize| text.get(at).is_none_or(|&b| b <= b' ' || b",;)]}\\\"'".contains(&b));
    let mut end = from;
    let mut depth = 0;
    while let Some(&byte) = text.get(end).filter(|_| end - from < LONGEST) {
        let ends = match byte {
            ..=b' ' | b'"' | b'\'' | b'`' => true,
            b'\\' => matches!(text.get(end + 1), Some(b'n' | b'r' | b't' | b'"')),
            b',' | b';' | b'&' => {
                is_break(end + 1) || starts_pair(text, end + 1, 1) || text[end + 1] == b'&'
            }
            b'.' => text.get(end + 1).is_none_or(u8::is_ascii_whitespace) && text[end - 1] != b'.',
            b'<' => text.get(end + 1) == Some(&b'/'),
            b')' | b']' | b'}' | b'>' => depth == 0 && (is_break(end + 1) || text[end + 1] == b'.'),
            _ => false,
        };
        if ends {
            break;
        }
        depth +=
            i32::from(b"([{<".contains(&byte)) - i32::from(depth > 0 && b")]}>".contains(&byte));
        end += 1;
    }
    Value::bare(from..end)
}

/// Whether `name=` is at `at`, with a name of at least this length.
fn starts_pair(text: &[u8], at: usize, shortest: usize) -> bool {
    let at = at + if rest(text, at).starts_with(b"amp;") { 4 } else { 0 };
    let end = run_end(text, at, 32, |byte| is_word_byte(byte) || b" -.".contains(&byte));
    let name = &text[at..end];
    let is_cased =
        name.windows(2).filter(|w| w[0].is_ascii_lowercase() && w[1].is_ascii_uppercase());
    text.get(end) == Some(&b'=')
        && name.first().is_some_and(|&first| first.is_ascii_alphabetic() || b"_ ".contains(&first))
        && name.len() >= shortest
        && is_cased.count() * 4 <= name.len()
        && !looks_random(name)
}

/// Whether nothing but a comment follows `at` on its line.
pub(super) fn ends_line(text: &[u8], at: usize) -> bool {
    let next = skip_blanks(text, at);
    match rest(text, next) {
        [] | [b'\r' | b'\n', ..] => true,
        [b'#' | b';', ..] | [b'/', b'/', ..] => next > at,
        _ => false,
    }
}

/// `first` with the words after it, where they end the line: a passphrase without quotes.
pub(super) fn with_more_words(text: &[u8], first: &Value) -> Option<Value> {
    let in_phrase = |byte: u8| byte >= b' ' && !b"=(){}[]<>|&;:,\"'`/\\#$".contains(&byte);
    let stop = run_end(text, first.after, 96, in_phrase);
    let end = first.after + text[first.after..stop].trim_ascii_end().len();
    (end > first.after && ends_line(text, end)).then(|| Value::bare(first.span.start..end))
}

/// The lines that are indented under `line`, each of which is a part of one value.
pub(super) fn block(text: &[u8], line: &Line) -> Vec<Value> {
    let mut parts = Vec::new();
    for below in line.below(text).take(MOST_LINES) {
        let from = below.content_beside(line, text);
        let value = quoted(text, from).unwrap_or_else(|| to_line_end(text, from));
        let is_key = !value.is_literal && text[..value.after].ends_with(b":");
        if from - below.body <= line.indent() || is_key || !ends_line(text, value.after) {
            break;
        }
        parts.push(value);
    }
    parts
}

/// Each line of a value that has several.
pub(super) fn lines_of(text: &[u8], value: &Value) -> Vec<Value> {
    if !text[value.span.clone()].contains(&b'\n') {
        return vec![value.clone()];
    }
    let first = Line::at(text, value.span.start);
    let inner = first.below(text).take(MOST_LINES).take_while(|line| line.start < value.span.end);
    let spans = inner.map(|line| line.content_beside(&first, text)..line.end.min(value.span.end));
    let spans = std::iter::once(value.span.start..first.end).chain(spans);
    spans.filter(|span| !span.is_empty()).map(|span| Value { span, ..value.clone() }).collect()
}

/// Where an expression goes on after `at`, which may be on the next line.
pub(super) fn next_item(text: &[u8], at: usize) -> usize {
    let at = skip_blanks(text, at);
    let continued = at + usize::from(matches!(rest(text, at), [b'\\', b'\r' | b'\n', ..]));
    if !matches!(text.get(continued), Some(b'\r' | b'\n')) {
        return at;
    }
    let line = Line::at(text, continued);
    line.below(text).next().map_or(at, |below| below.content_beside(&line, text))
}

/// In a diff, the line that replaces the removed line which holds `at`.
pub(super) fn replacement(text: &[u8], at: usize) -> Option<Line> {
    let line = Line::at(text, at);
    let next = line.below(text).take(8).find(|below| below.sign(text) != Some(b'-'))?;
    (line.sign(text) == Some(b'-') && next.sign(text) == Some(b'+')).then_some(next)
}
