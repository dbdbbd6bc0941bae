//! The secret half of an access key, which has no form of its own, beside the id that has one.

use std::ops::Range;

use super::candidate::{Pair, Syntax};
use super::name::{Meaning, Name};
use super::value::Value;
use crate::scan::{run_end, run_start};

/// For AWS, Alibaba, Tencent and Google: the id's prefix, its possible lengths, and the length of
/// its secret.
const FORMS: &[(&str, &[usize], usize)] = &[
    ("AKIA", &[20], 40),
    ("ASIA", &[20], 40),
    ("LTAI", &[16, 20, 24], 30),
    ("AKID", &[36], 32),
    ("GOOG", &[20, 24, 61], 40),
];
/// How far from the id the secret is looked for.
const REACH: usize = 200;

pub(super) fn prefixes() -> impl Iterator<Item = &'static str> {
    FORMS.iter().map(|form| form.0)
}

fn is_digit(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/'
}

/// Adds each word of a secret's length near the id that starts at `anchor`.
pub(super) fn read(text: &[u8], anchor: &Range<usize>, found: &mut Vec<Pair>) {
    let form = FORMS.iter().find(|form| form.0.as_bytes() == &text[anchor.clone()]);
    let Some(&(_, id_lengths, secret_length)) = form else { return };
    let end = run_end(text, anchor.start, 64, |byte| byte.is_ascii_alphanumeric());
    if !id_lengths.contains(&(end - anchor.start)) {
        return;
    }
    let mut at = run_start(text, anchor.start.saturating_sub(REACH / 2), secret_length, is_digit);
    while at < text.len().min(end + REACH) {
        let word = at..run_end(text, at, 2 * REACH, is_digit);
        at = word.end + 1;
        // The `+` of a diff is also a base64 digit.
        let has_sign = word.len() == secret_length + 1 && text[word.start] == b'+';
        let word = word.start + usize::from(has_sign)..word.end;
        // A commit's hash has the same length as some secrets.
        let is_hash = text[word.clone()].iter().all(u8::is_ascii_hexdigit);
        if word.len() == secret_length && !is_hash {
            found.push(Name::implied(Meaning::Secret).pair(Value::literal(word), Syntax::Sentence));
        }
    }
}
