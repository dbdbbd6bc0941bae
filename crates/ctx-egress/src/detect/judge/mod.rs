//! Whether a value that has a name is a secret: by its place first, and by its look second.

mod excuse;
mod look;
mod place;

pub(crate) use self::excuse::is_placeholder;
use self::excuse::{is_example_login, is_excused, is_identifier, is_made_up, is_message};
pub use self::look::is_distinctive;
use self::look::is_ornate;
pub(crate) use self::look::{looks_random, randomness};
pub(crate) use self::place::Place;
pub(super) use self::place::Surroundings;
pub use self::place::is_settings_file;
use super::pair::{Meaning, Pair, Syntax};
use crate::scan::{is_word_byte, run_end};

/// How sure a finding is. Only a certain one is looked for in other text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Certain,
    Doubtful,
}

/// Judges `pair`. `file` gives what the file around it holds, if that is known.
pub(super) fn judge(text: &[u8], pair: &Pair, file: impl FnOnce() -> Place) -> Option<Verdict> {
    let value = &text[pair.value.clone()];
    let is_random = value.len() >= 8 && is_random_enough(pair, value);
    if !(is_random || may_be_chosen(pair, value)) || is_excused(value) {
        return None;
    }
    if pair.meaning == Meaning::Authorization && is_example_login(value) {
        return None;
    }
    // A long random value under a plain name needs no look around, which keeps logs of them cheap.
    if is_random && value.len() >= 20 && pair.meaning >= Meaning::Token && !is_words(value) {
        return Some(Verdict::Certain);
    }
    let around = Surroundings::of(text, pair.value.start, file());
    let is_setting = is_setting(pair, value, &around);
    if is_setting && pair.meaning >= Meaning::Secret {
        return Some(Verdict::Certain);
    }
    let is_secret = if is_random {
        is_random_secret(pair, value, around.place)
    } else {
        is_chosen_literal(pair, value, around.place)
    };
    // A hash or an id is random too, and may stand in many other places.
    let is_sure = is_random && (pair.meaning > Meaning::Key || !is_hex(value));
    is_secret.then_some(if is_sure { Verdict::Certain } else { Verdict::Doubtful })
}

/// The less a name says, the more the value's look has to.
fn is_random_enough(pair: &Pair, value: &[u8]) -> bool {
    let has = |class: fn(&u8) -> bool| value.iter().any(class);
    // Names that are this long score far below zero, so an unbroken mix of this length needs less.
    let is_mix = value.len() >= 16
        && value.iter().all(u8::is_ascii_alphanumeric)
        && has(u8::is_ascii_digit)
        && has(u8::is_ascii_alphabetic);
    let (length, bits) = match (pair.meaning, pair.syntax) {
        // Everything has a `key`.
        (Meaning::Key, Syntax::Prose | Syntax::Inline) if pair.name.len() == "key".len() => {
            (24, 14.0)
        }
        (Meaning::Key, _) => (16, 14.0),
        (Meaning::Token, Syntax::Prose) => (16, 14.0),
        (Meaning::Token, _) | (_, Syntax::Prose) => (12, 10.0),
        (Meaning::Password | Meaning::Secret, _)
            if value.len() >= 12 && pair.is_literal && !is_words(value) =>
        {
            (12, 0.0)
        }
        _ => (8, 8.0),
    };
    let is_phrase = || {
        value.contains(&b' ')
            && (is_words(value) || value.split(|&byte| byte == b' ').all(|word| word.len() < 8))
    };
    value.len() >= length
        && !(is_phrase() || is_message(value))
        && value.is_ascii()
        && !(pair.meaning == Meaning::Key && is_compound(value))
        && (pair.is_literal || pair.syntax >= Syntax::Variable || !is_expression(pair, value))
        && randomness(value) >= if is_mix { bits - 10.0 } else { bits }
}

/// Whether a person may have chosen it, so that only its place can tell.
fn may_be_chosen(pair: &Pair, value: &[u8]) -> bool {
    let is_count = value.iter().all(u8::is_ascii_digit) && pair.meaning != Meaning::Password;
    pair.meaning >= Meaning::Secret
        && pair.syntax > Syntax::Prose
        && (pair.is_literal || pair.syntax > Syntax::Inline)
        && !(is_count || value.is_empty() || is_message(value))
}

/// Whether the value stands where programs are given their credentials. There, even a plain word
/// is one.
fn is_setting(pair: &Pair, value: &[u8], around: &Surroundings) -> bool {
    // Under a name such as `secret`, settings also say which secret is meant.
    let is_a_name =
        pair.meaning < Meaning::Password && is_identifier(value) && !looks_random(value);
    let is_phrase = value.contains(&b' ');
    let is_label = value[0].is_ascii_uppercase() && value.iter().all(u8::is_ascii_alphabetic);
    if !may_be_chosen(pair, value) {
        return false;
    }
    match (pair.syntax, around.place) {
        (_, Place::Test) => false,
        // A shell script is code, and its variables are settings all the same.
        (Syntax::Variable, Place::Code) if around.is_in_script => true,
        (Syntax::Slot | Syntax::Variable, Place::Code | Place::Prose) => {
            !(is_made_up(value) || is_phrase || is_a_name)
        }
        (Syntax::Slot | Syntax::Variable, _) => true,
        (_, Place::Prose) => false,
        _ if is_a_name || (!pair.is_literal && is_expression(pair, value)) => false,
        (_, Place::Settings) => true,
        _ if is_phrase || value.len() < 6 => false,
        (_, Place::Code) if is_made_up(value) => false,
        (_, Place::Code) | (Syntax::Inline, _) => {
            pair.is_literal && around.names_a_server && !is_label
        }
        _ if pair.is_literal => !(is_label || is_made_up(value) && is_words(value)),
        _ if pair.may_be_code => false,
        _ if is_identifier(value) => {
            around.names_a_server || (around.is_among_settings && !is_made_up(value))
        }
        _ => around.names_a_server || !is_label,
    }
}

fn is_random_secret(pair: &Pair, value: &[u8], place: Place) -> bool {
    let is_code = matches!(place, Place::Code | Place::Test);
    let is_literal = pair.is_literal || pair.syntax >= Syntax::Variable;
    match place {
        // Words of other languages look random too.
        _ if is_words(value) && (value.len() < 12 || place == Place::Prose) => false,
        Place::Test if pair.meaning == Meaning::Key || value.len() < 16 => false,
        _ if is_code && !is_literal => value.len() >= 16 && randomness(value) >= 24.0,
        _ if is_code && is_made_up(value) => randomness(value) >= 16.0,
        _ => true,
    }
}

/// Whether a literal in source code is a password that someone chose in earnest.
fn is_chosen_literal(pair: &Pair, value: &[u8], place: Place) -> bool {
    let has = |class: fn(&u8) -> bool| value.iter().any(class);
    let is_plain_name = is_identifier(value) && has(|byte| b"_-./:".contains(byte));
    pair.is_literal
        && value.len() >= if pair.meaning == Meaning::Password { 8 } else { 16 }
        && has(u8::is_ascii_digit)
        && has(u8::is_ascii_alphabetic)
        && place != Place::Test
        && !(value.contains(&b' ') || is_made_up(value) || is_plain_name)
}

/// Whether it is only letters and spaces, cased as words are.
fn is_words(value: &[u8]) -> bool {
    let is_cased = |word: &[u8]| word.iter().skip(1).all(u8::is_ascii_lowercase);
    value.split(|byte| b" -".contains(byte)).all(is_cased) && !value[0].is_ascii_digit()
}

/// Whether it is put together from words, as the key of a cache is.
fn is_compound(value: &[u8]) -> bool {
    let is_word = |part: &&[u8]| part.len() > 3 && is_words(part) && randomness(part) < 0.0;
    value.split(|byte| b"-_/:.".contains(byte)).filter(is_word).count() > 1
}

fn is_hex(value: &[u8]) -> bool {
    value.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'-')
}

/// Whether a value without quotes reads as code: a call, a member, an index, a number in hex.
fn is_expression(pair: &Pair, value: &[u8]) -> bool {
    let head =
        run_end(value, 0, usize::MAX, |byte| is_word_byte(byte) || b".:$&*@".contains(&byte));
    let is_named = head > 0 && !looks_random(&value[..head]);
    let opens = matches!(value[head..], [b'(' | b'[' | b'<' | b'{', ..] | [b'-', b'>', ..])
        || matches!(value[head..], [b'!', b'(' | b'[', ..] | [b'?', b'.', ..]);
    let closes = value.last().is_some_and(|byte| b")]>}([{?!".contains(byte));
    let is_member = head == value.len()
        && value.iter().any(|byte| b".:".contains(byte))
        && value
            .split(|byte| b".:".contains(byte))
            .all(|part| part.len() < 12 || !looks_random(part))
        && !value[0].is_ascii_digit();
    // Within a line, only what a token is made of can be told from minified code.
    let is_token = value.iter().all(|&byte| is_word_byte(byte) || b"+/=.-~%:".contains(&byte));
    let is_code = (opens && (closes || is_named && randomness(value) < 16.0))
        || (is_member && (pair.may_be_code || !looks_random(value)))
        || (pair.syntax < Syntax::Setting && pair.may_be_code && (!is_token || value.len() < 12))
        || (value.starts_with(b"0x") && value.len() < 32)
        || (matches!(value[0], b'(' | b'[' | b'{') && randomness(value) < 24.0);
    is_code && !(pair.syntax == Syntax::Setting && is_ornate(value))
}
