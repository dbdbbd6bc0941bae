//! Whether a word that a sentence, a row or an argument offers as a secret is one.
//!
//! Other words stand in those places too, so the word has to look generated, or like a chosen
//! password.

use super::excuse::is_never_secret;
use super::look::{looks_random, randomness};
use super::place::Place;
use super::shape;
use super::surroundings::Surroundings;
use super::verdict::Verdict;
use crate::detect::pair::{Meaning, Pair, Syntax};
use crate::scan::{Words, count_digits, words};

/// The names of types, encodings and standards end in a number too.
static SIZED: Words = Words::new("int uint float sha base utf aes crc win rfc iso pkcs hs rs es x");

/// Judges what a sentence, a row or an argument offers as a secret.
pub(super) fn judge(text: &[u8], pair: &Pair, file: impl Fn() -> Place) -> Option<Verdict> {
    let value = &text[pair.value.clone()];
    if value.len() < 8 || is_other_thing(value) {
        return None;
    }
    let is_random = is_generated(value, pair);
    let may_be_chosen = pair.meaning >= Meaning::Secret && is_chosen(value);
    if !(is_random || may_be_chosen) || is_never_secret(value) {
        return None;
    }
    let place = Surroundings::of(text, pair.value.start, file()).place;
    let is_sure = is_random && looks_random(value);
    let is_fixture = place == Place::Test && !(is_sure && value.len() >= 12);
    if is_fixture || (!pair.is_literal && is_code(value, place)) {
        return None;
    }
    let is_id = pair.meaning == Meaning::Key && shape::is_hex(value);
    Some(if is_sure && !is_id { Verdict::Certain } else { Verdict::Doubtful })
}

/// Whether `value` looks generated, as far as the name and the words of `pair` need it to.
fn is_generated(value: &[u8], pair: &Pair) -> bool {
    let is_announced = pair.syntax == Syntax::Announcement;
    let has_separator = value.iter().any(|byte| b"_-./:".contains(byte));
    let (length, bits) = match pair.meaning {
        Meaning::Password if shape::is_words(value) => (12, if is_announced { 0.0 } else { 6.0 }),
        Meaning::Password if is_announced && has_separator => (8, 0.0),
        Meaning::Password if is_announced => (8, -6.0),
        Meaning::Password if has_separator => (8, 8.0),
        Meaning::Password => (8, if value.len() < 12 { 2.0 } else { -3.0 }),
        Meaning::Key if shape::is_scrambled(value) => (24, 4.0),
        Meaning::Key => (24, 14.0),
        _ if shape::is_scrambled(value) => (16, 2.0),
        _ => (16, 12.0),
    };
    value.len() >= length && randomness(value) >= bits && !value.iter().all(u8::is_ascii_digit)
}

/// Whether `value` is made as people make a password: of words, and then a number or a symbol.
pub(super) fn is_chosen(value: &[u8]) -> bool {
    let ends_oddly = value.last().is_some_and(|byte| b"!@#$%".contains(byte));
    let ends_in_number = count_digits(&value[value.len().saturating_sub(2)..]) == 2;
    let has_symbol = value.iter().any(|byte| b"!@#$%".contains(byte));
    let is_type = words(value).last().is_some_and(|word| SIZED.has(word));
    value.len() >= 8
        && value.iter().any(u8::is_ascii_lowercase)
        && count_digits(value) > 0
        && (ends_oddly || has_symbol || ends_in_number && !is_type)
        && !(shape::is_made_up(value) || shape::is_plain_name(value))
}

/// Whether `value` is something else that sentences hold: an address, a path, a date, code.
pub(super) fn is_other_thing(value: &[u8]) -> bool {
    let is_date = value.iter().all(|byte| byte.is_ascii_digit() || b"-:./TZ+".contains(byte));
    !value.is_ascii()
        || value.contains(&b' ')
        || value.ends_with(b":")
        || is_date
        // Minified JavaScript writes `true` and `false` so.
        || matches!(value, [b'!', b'0' | b'1', b',' | b'}', ..])
        || (value.starts_with(b"(") && value.ends_with(b")"))
        || shape::is_address(value)
        || shape::is_word_like(value)
        || shape::is_generated_name(value)
        || (!looks_random(value) && (shape::is_expression(value) || shape::is_member(value)))
}

/// Whether a value without quotes in this place is more likely to be code, whatever it looks like.
fn is_code(value: &[u8], place: Place) -> bool {
    let is_in_code = matches!(place, Place::Code | Place::SettingsInCode | Place::Test);
    is_in_code && (randomness(value) < 10.0 || shape::is_expression(value))
}
