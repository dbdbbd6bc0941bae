//! Joins a long token that a page has broken over two lines. Neither half would be found alone.

use crate::detect::looks_random;

const SHORTEST_TOKEN: usize = 20;

#[derive(Default)]
pub(super) struct Rejoined {
    pub(super) text: String,
    /// The lines that have been joined, as they were.
    pub(super) lines_before: String,
}

pub(super) fn rejoined(text: &str) -> Rejoined {
    let mut joined = Rejoined::default();
    let mut lines = text.lines().peekable();
    let mut is_continued = false;
    let mut is_in_armour = false;
    while let Some(line) = lines.next() {
        // The lines of a key or a certificate are meant to be broken.
        is_in_armour = (is_in_armour || line.contains("-----BEGIN")) && !line.contains("-----END");
        let continues =
            !is_in_armour && lines.peek().is_some_and(|next| is_broken_token(line, next));
        if continues || is_continued {
            joined.lines_before.extend([line, "\n"]);
        }
        joined.text.extend([line, if continues { "" } else { "\n" }]);
        is_continued = continues;
    }
    joined
}

/// Whether `line` ends inside a token that `next` goes on with.
fn is_broken_token(line: &str, next: &str) -> bool {
    let is_in_token = |c: char| c.is_ascii_alphanumeric() || "_-+/".contains(c);
    let head = &line[line.trim_end_matches(|c| is_in_token(c) || c == '.').len()..];
    let after = next.trim_start_matches(is_in_token);
    let tail = &next[..next.len() - after.len()];
    let starts_a_setting = after.starts_with(':') || (after.starts_with('=') && !is_padding(after));
    // The items of a list are hashes, or have the same prefix.
    let is_hex = |part: &str| part.chars().all(|c| c.is_ascii_hexdigit());
    let is_next_item = head.get(..3) == tail.get(..3) || (head.len() == tail.len() && is_hex(head));
    let is_random = |part: &str| looks_random(part.as_bytes());
    head.len() + tail.len() >= SHORTEST_TOKEN
        && (is_random(head) || is_random(tail))
        && !head.ends_with('.')
        && !(is_word(head) || is_word(tail) || starts_a_setting || is_next_item)
}

fn is_padding(text: &str) -> bool {
    text.trim_start_matches('=').chars().next().is_none_or(char::is_whitespace)
}

/// Whether `part` is empty, or is written as a word, a number or a date is.
fn is_word(part: &str) -> bool {
    let is_cased = part.chars().skip(1).all(|c| c.is_ascii_lowercase());
    let is_plain = is_cased && !part.starts_with(|c: char| c.is_ascii_digit());
    !part.contains(char::is_alphabetic) || (is_plain && !looks_random(part.as_bytes()))
}
