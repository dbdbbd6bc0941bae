//! Expressions that are made of nothing but strings: one, a list, or several joined, over any
//! lines.

use super::link::Link;
use super::value::{self, Value, ends_line, next_item, quoted};
use crate::scan::{Words, is_word_byte, rest, run_end, run_start};

/// The most strings that are taken from one list or concatenation.
const MOST_ITEMS: usize = 64;
/// The most brackets and calls that are passed on the way to the first.
const MOST_OPENERS: usize = 6;

/// Calls that give back the string which they are given, in another type or encoding.
static WRAPS: Words = Words::new(
    "string str secretstr secretstring securestring secret byte bytes some from new of to_string text
    password convertto-securestring b64decode atob encode ptr stringptr nsstring box cow borrowed
    optional fromhex unhexlify decode decodestring",
);

/// The strings of the expression that starts at `start`, after `link`.
pub(super) fn at(text: &[u8], start: usize, link: Link) -> Vec<Value> {
    let is_direct =
        matches!(link, Link::Space | Link::Tight) && !matches!(text.get(start), Some(b'(' | b'['));
    let at = if is_direct { start } else { past_openers(text, start, link) };
    let is_continued = text[start..at].contains(&b'\n');
    // A string before a colon is the next field's name.
    let is_name = |value: &Value| matches!(rest(text, value.after), [b':', ..] | [b' ', b'=', ..]);
    let item = |at: usize| quoted(text, at).filter(|value| !is_name(value));
    let Some(first) = (if is_continued { item(at) } else { quoted(text, at) }) else {
        return Vec::new();
    };

    let opener = text[start..at].iter().rfind(|byte| b"[(\\".contains(byte));
    let next = |before: &Value| {
        let at = next_item(text, before.after);
        match (rest(text, at), opener) {
            ([b'+' | b'.', b' ' | b'"' | b'\'' | b'\r' | b'\n', ..], _)
            | ([b',', ..], Some(b'[' | b'(')) => item(next_item(text, at + 1)),
            // In brackets, Python and C join strings that only follow each other.
            (_, Some(b'(' | b'\\')) => item(at),
            _ => None,
        }
    };
    let mut all: Vec<_> = std::iter::successors(Some(first), next).take(MOST_ITEMS).collect();
    if is_continued {
        all.extend(value::replacement(text, at).and_then(|line| item(line.content)));
    }
    all
}

/// Passes line breaks, brackets, a YAML anchor or tag, and calls that only wrap a string.
fn past_openers(text: &[u8], mut at: usize, link: Link) -> usize {
    for _ in 0..MOST_OPENERS {
        at = next_item(text, past_comment(text, at));
        let path = run_end(text, at, 40, |byte| is_word_byte(byte) || b":.-".contains(&byte));
        let callee =
            &text[run_start(text, path, path - at, |b| is_word_byte(b) || b == b'-')..path];
        at = match rest(text, path) {
            [b'[', b']', ..] if path == at => at + 2,
            [b'(' | b'[', ..]
                if path == at && quoted(text, at).is_none() && link != Link::Argument =>
            {
                at + 1
            }
            [b'(' | b' ', ..] if WRAPS.has(callee) => path + 1,
            _ => break,
        };
    }
    past_yaml_tag(text, at)
}

/// Passes a comment that follows an opening bracket.
fn past_comment(text: &[u8], at: usize) -> usize {
    let is_after_bracket = matches!(text[..at], [.., b'(' | b'[']);
    let is_comment = is_after_bracket && text.get(at) == Some(&b' ') && ends_line(text, at);
    if is_comment { run_end(text, at, 200, |byte| byte != b'\n') } else { at }
}

/// Passes a YAML anchor such as `&db`, or a tag such as `!!str`.
pub(super) fn past_yaml_tag(text: &[u8], at: usize) -> usize {
    if !matches!(rest(text, at), [b'&', ..] | [b'!', b'!', ..]) {
        return at;
    }
    let end = run_end(text, at + 1, 32, |byte| is_word_byte(byte) || b"-!".contains(&byte));
    let has_value = rest(text, end).starts_with(b" ") && !ends_line(text, end);
    if has_value && &text[at..end] != b"&mut" { end + 1 } else { at }
}
