//! The secret half of an AWS access key, which has no form of its own, beside the id that has one.

use std::ops::Range;

use super::candidate::{Pair, Syntax};
use super::name::{Meaning, Name};
use super::value::Value;
use crate::scan::{run_end, run_start};

pub(super) const PREFIXES: &[&str] = &["AKIA", "ASIA"];
const ID_LENGTH: usize = 20;
const SECRET_LENGTH: usize = 40;
/// How far from the id the secret is looked for.
const REACH: usize = 200;

fn is_digit(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/'
}

/// Adds each word of a secret's length near the id that starts at `anchor`.
pub(super) fn read(text: &[u8], anchor: &Range<usize>, found: &mut Vec<Pair>) {
    let in_id = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit();
    let end = run_end(text, anchor.start, ID_LENGTH + 1, in_id);
    if end - anchor.start != ID_LENGTH {
        return;
    }
    let mut at = run_start(text, anchor.start.saturating_sub(REACH / 2), SECRET_LENGTH, is_digit);
    while at < text.len().min(end + REACH) {
        let word = at..run_end(text, at, 2 * REACH, is_digit);
        at = word.end + 1;
        // The sign of a diff is a digit too.
        let has_sign = word.len() == SECRET_LENGTH + 1 && text[word.start] == b'+';
        let word = word.start + usize::from(has_sign)..word.end;
        // A commit's hash is as long.
        let is_hash = text[word.clone()].iter().all(u8::is_ascii_hexdigit);
        if word.len() == SECRET_LENGTH && !is_hash {
            found.push(Name::implied(Meaning::Secret).pair(Value::literal(word), Syntax::Sentence));
        }
    }
}
