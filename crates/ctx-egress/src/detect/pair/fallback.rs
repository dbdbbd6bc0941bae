//! A string that comes later in a name's expression: its default, or one side of a choice.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::name::Name;
use super::value::{Value, quote_at, quoted};
use crate::scan::run_end;

const REACH: usize = 200;

/// Matches the code just before a fallback string, such as `default=`, `unwrap_or(` or `??`.
static BEFORE_FALLBACK: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u)(?:\b(?i:default(?:_?value)?) ?[=:]|\b(?:unwrap_or|orElse|getOrElse|or_default)\w*\((?:\|_?\|)?|\?\??|\|\||\b(?:or|else)|\x22 :|' :|\) ?\{|\} =) ?$";
    Regex::new(pattern).expect("it is valid")
});

/// The strings in the expression after `name` that follow a match of [`BEFORE_FALLBACK`].
pub(super) fn after(text: &[u8], name: &Name) -> Vec<Value> {
    let quote = quote_at(text, name.span.end).map_or(0, <[u8]>::len);
    let from = name.span.end + quote;
    let near = &text[from..text.len().min(from + REACH)];
    let end = from + memchr::memchr(b'\n', near).unwrap_or(near.len());
    if memchr::memchr2(b'"', b'\'', &text[from..end]).is_none() {
        return Vec::new();
    }
    // A name in quotes before a comma is an argument, and its call goes on to the default.
    let is_argument = quote > 0 && text.get(from) == Some(&b',');
    let mut found = Vec::new();
    let mut at = from;
    let mut depth = i32::from(is_argument);
    while at < end {
        match text[at] {
            b'"' | b'\'' => {
                let Some(value) = quoted(text, at) else { break };
                let is_fallback =
                    BEFORE_FALLBACK.is_match(&text[from.max(at.saturating_sub(32))..at]);
                at = value.after;
                if is_fallback {
                    found.push(value);
                }
                continue;
            }
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            b',' | b';' if depth <= 0 => break,
            _ => {}
        }
        at = run_end(text, at + 1, end - at, |byte| byte.is_ascii_alphanumeric());
    }
    found
}
