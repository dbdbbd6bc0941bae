//! A value that is one word among others, and lists of such words.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::value::{Value, quoted};
use crate::scan::{is_word_byte, run_end, run_start};
use crate::view::Line;

const MOST_ITEMS: usize = 32;

/// The number or the bullet of an item in a list.
static BULLET: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)^(?:\(?\d{1,2}[.)]|\*) +").expect("it is valid"));

/// The words that each have a line to themselves under `line`, after any blank lines, rule or
/// fence.
pub(super) fn below(text: &[u8], line: &Line) -> Vec<Value> {
    let is_filler = |line: &Line| {
        line.text(text).starts_with(b"```")
            || line.text(text).iter().all(|byte| b"-=".contains(byte))
    };
    let lines = line.below(text).take(MOST_ITEMS).skip_while(is_filler);
    lines.map_while(|line| alone(text, &line)).collect()
}

/// The only word of `line`, which may be an item of a list.
pub(super) fn alone(text: &[u8], line: &Line) -> Option<Value> {
    let bullet = BULLET.find(line.text(text)).map_or(0, |bullet| bullet.end());
    let word = at(text, line.content + bullet);
    let is_last = matches!(text.get(word.after..line.end), None | Some(b"" | b","));
    (is_last && !word.span.is_empty()).then_some(word)
}

/// The word at `at`, without the quotes, the emphasis and the punctuation around it.
pub(super) fn at(text: &[u8], at: usize) -> Value {
    if let Some(literal) = quoted(text, at) {
        return literal;
    }
    let after = run_end(text, at, 1_024, |byte| byte > b' ' && byte != b'"');
    Value { span: trimmed(text, at..after), is_literal: false, after }
}

fn trimmed(text: &[u8], Range { start, end }: Range<usize>) -> Range<usize> {
    let end = run_start(text, end, (end - start).min(1), |byte| b".,;".contains(&byte));
    let plain =
        run_end(text, start, end - start, |byte| is_word_byte(byte) || b"+/=-".contains(&byte));
    match text[start..end] {
        [b'*', b'*', _, .., b'*', b'*'] => start + 2..end - 2,
        [b'[', .., b']'] | [b'(', .., b')'] => start + 1..end - 1,
        // After a value with no symbol of its own, these close what began before it.
        _ if text[plain..end].iter().all(|byte| b"'`)]}\\".contains(byte)) => start..plain,
        _ if text[plain..end].starts_with(b"</") => start..plain,
        _ => start..end,
    }
}
