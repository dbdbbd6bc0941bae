//! Whether a value that has a name is a secret, judged by its place first, and by its look second.

mod excuse;
mod look;
mod place;
mod sentence;
mod shape;
mod surroundings;
mod verdict;

pub(crate) use self::excuse::is_placeholder;
use self::excuse::{is_example_login, is_never_secret};
use self::look::has_password_symbols;
pub use self::look::is_distinctive;
pub(crate) use self::look::{looks_random, randomness};
pub(crate) use self::place::Place;
pub use self::place::is_settings_file;
use self::shape::{is_identifier, is_label, is_made_up, is_message, is_words};
pub(super) use self::surroundings::Surroundings;
pub(super) use self::verdict::Verdict;
use super::pair::{Meaning, Pair, Syntax};
use crate::scan::{count_digits, holds, is_in_capitals};

/// A random value of this length is a secret under its name wherever it stands.
const LONG: usize = 20;

/// Judges `pair`. `file` gives what the file around it holds, if that is known.
pub(super) fn judge(text: &[u8], pair: &Pair, file: impl Fn() -> Place) -> Option<Verdict> {
    let value = &text[pair.value.clone()];
    if matches!(pair.syntax, Syntax::Sentence | Syntax::Announcement) {
        return sentence::judge(text, pair, file);
    }
    let case = Case { pair, value, name: &text[pair.name.clone()] };
    // A settings file holds no code, so the brackets of a value there are its own.
    if case.is_password_like_code() && file() == Place::Settings && !is_never_secret(value) {
        return Some(Verdict::Certain);
    }
    let is_random = case.is_random();
    let may_be_chosen = case.may_be_chosen();
    if !(is_random || may_be_chosen || case.is_bare_password())
        || is_never_secret(value)
        || excuse::repeats_name(value, case.name)
        || excuse::is_key_id(value, case.name)
        || (pair.meaning < Meaning::Secret && is_example_login(value))
    {
        return None;
    }
    // This case is decided without reading the lines around it, which keeps a log of tokens cheap.
    if is_random && value.len() >= LONG && pair.meaning >= Meaning::Token && !is_words(value) {
        return Some(Verdict::Certain);
    }
    let around = Surroundings::of(text, pair.value.start, file());
    if may_be_chosen && case.is_setting(&around) {
        Some(Verdict::Certain)
    } else if is_random {
        // A hash or an id is random too, and may stand in many other places.
        let is_id = pair.meaning == Meaning::Key && shape::is_hex(value);
        case.is_generated(around.place).then_some(if is_id {
            Verdict::Doubtful
        } else {
            Verdict::Certain
        })
    } else {
        let is_data = matches!(around.place, Place::Settings | Place::Unknown);
        let is_chosen = may_be_chosen && case.is_chosen_for_real_use(around.place);
        (is_chosen || is_data && case.is_bare_password()).then_some(Verdict::Doubtful)
    }
}

/// A pair, and the bytes of its value and its name.
struct Case<'a> {
    pair: &'a Pair,
    value: &'a [u8],
    name: &'a [u8],
}

impl Case<'_> {
    /// Whether the value is random enough for its name.
    fn is_random(&self) -> bool {
        let value = self.value;
        let (length, bits) = self.least_evidence();
        value.len() >= length
            && value.is_ascii()
            && randomness(value) >= bits
            && !(shape::is_phrase(value) || is_message(value) || self.is_code())
            && !shape::is_word_like(value)
            && !self.is_locator()
    }

    /// Whether the value finds something, as the key of a cache, a row or a stored object does.
    fn is_locator(&self) -> bool {
        let Self { pair, value, name } = *self;
        match pair.meaning {
            Meaning::Key => {
                let is_row =
                    holds(name, &["primary"]) && shape::is_hex(value) && value.contains(&b'-');
                is_row || shape::is_compound(value) || shape::is_address(value)
            }
            Meaning::Password => false,
            _ => {
                pair.syntax <= Syntax::Inline
                    && name == b"secret"
                    && shape::is_generated_name(value)
            }
        }
    }

    /// The least length and randomness that make the value a secret. A vaguer name needs more of
    /// both.
    fn least_evidence(&self) -> (usize, f32) {
        let Self { pair, value, .. } = *self;
        let is_long_literal = || value.len() >= 12 && pair.is_literal && !is_words(value);
        let (length, bits) = match (pair.meaning, pair.syntax) {
            // The bare name `key` is common, and seldom a secret's.
            (Meaning::Key, Syntax::Prose | Syntax::Inline) if pair.name.len() == "key".len() => {
                (24, 14.0)
            }
            (Meaning::Key, _) | (Meaning::Token, Syntax::Prose) => (16, 14.0),
            (Meaning::Token, _) | (_, Syntax::Prose) => (12, 10.0),
            (Meaning::Password | Meaning::Secret, _) if is_long_literal() => (12, 0.0),
            (Meaning::Password, _) if value.len() >= 10 && shape::is_scrambled(value) => (10, 0.0),
            _ => (8, 8.0),
        };
        // Identifiers of this length score far below zero, so an unbroken mix of letters and digits
        // needs less randomness.
        let is_mix = value.len() >= 16
            && value.iter().all(u8::is_ascii_alphanumeric)
            && self.has_digits_and_letters();
        (length, if is_mix { bits - 10.0 } else { bits })
    }

    fn has_digits_and_letters(&self) -> bool {
        self.value.iter().any(u8::is_ascii_digit) && self.value.iter().any(u8::is_ascii_alphabetic)
    }

    /// Whether the value has no quotes, and reads as source code.
    fn is_code(&self) -> bool {
        let Self { pair, value, .. } = *self;
        if self.is_text() || (pair.syntax == Syntax::Setting && has_password_symbols(value)) {
            return false;
        }
        // Within a line, only what a token is made of can be told from minified code.
        (pair.syntax < Syntax::Setting && pair.may_be_code && !shape::is_token_like(value))
            || shape::is_expression(value)
            || (shape::is_member(value) && (pair.may_be_code || !looks_random(value)))
    }

    /// Whether the value is a generated password whose symbols make it read as code.
    fn is_password_like_code(&self) -> bool {
        let Self { pair, value, .. } = *self;
        let has_its_line = pair.syntax == Syntax::Setting;
        pair.meaning >= Meaning::Secret
            && !value.is_empty()
            && self.is_code()
            && looks_random(value)
            && (has_its_line || (pair.syntax == Syntax::Inline && has_password_symbols(value)))
    }

    /// Whether the value can be nothing but text.
    fn is_text(&self) -> bool {
        self.pair.is_literal || self.pair.syntax >= Syntax::Variable
    }

    /// Whether a person may have chosen the value, so that only its place can tell.
    fn may_be_chosen(&self) -> bool {
        let Self { pair, value, .. } = *self;
        let is_count = || pair.meaning != Meaning::Password && value.iter().all(u8::is_ascii_digit);
        pair.meaning >= Meaning::Secret
            && pair.syntax > if pair.is_literal { Syntax::Prose } else { Syntax::Inline }
            && !(value.is_empty() || is_count())
            // An environment variable with a secret's name holds a secret, even if its value reads
            // like a message.
            && (pair.syntax == Syntax::Variable || !is_message(value))
    }

    /// Whether the value has no quotes, and is made as a password and not as a variable's name.
    fn is_bare_password(&self) -> bool {
        let Self { pair, value, .. } = *self;
        pair.meaning == Meaning::Password
            && pair.syntax >= Syntax::Inline
            && !pair.is_literal
            && sentence::is_chosen(value)
            && !sentence::is_other_thing(value)
    }

    /// Whether the value stands where programs are given their credentials. There, even a plain
    /// word is one.
    fn is_setting(&self, around: &Surroundings) -> bool {
        let Self { pair, value, .. } = *self;
        // Under a name such as `secret`, settings also say which secret is meant.
        let is_constant = around.place == Place::Code && value.iter().all(u8::is_ascii_uppercase);
        let is_a_name = pair.meaning < Meaning::Password
            && (is_identifier(value) || is_constant)
            && !looks_random(value);
        match (pair.syntax, around.place) {
            // A shell script is code, and its variables are settings all the same.
            (Syntax::Variable, Place::Code) if around.is_in_script => true,
            (_, Place::Test) => false,
            (Syntax::Slot | Syntax::Variable, Place::Code | Place::Prose) => {
                !(is_made_up(value) || value.contains(&b' ') || is_a_name)
            }
            (Syntax::Slot | Syntax::Variable, _) => true,
            (_, Place::Prose) => false,
            _ if self.is_code() || (around.is_among_messages && is_words(value)) => false,
            // A name has at most a version in it, and no year.
            _ if is_a_name && count_digits(value) < 3 => false,
            (_, Place::Settings) => true,
            (_, Place::SettingsInCode) => {
                pair.is_literal && !value.contains(&b' ') && !shape::is_plain_name(value)
            }
            _ if is_a_name => false,
            _ => self.seems_a_setting(around),
        }
    }

    /// As [`Self::is_setting`], where neither the syntax nor the file says so.
    fn seems_a_setting(&self, around: &Surroundings) -> bool {
        let Self { pair, value, .. } = *self;
        let is_in_code = around.place == Place::Code;
        if value.contains(&b' ') || value.len() < 6 || (is_in_code && is_made_up(value)) {
            false
        } else if is_in_code || pair.syntax == Syntax::Inline {
            let is_named_as_setting = around.names_a_server
                || (is_in_capitals(self.name) && pair.meaning == Meaning::Password);
            pair.is_literal
                && is_named_as_setting
                && !is_label(value)
                && !shape::is_plain_name(value)
        } else if pair.is_literal {
            !(is_label(value) || is_made_up(value) && is_words(value))
        } else if pair.may_be_code {
            false
        } else if is_identifier(value) {
            around.names_a_server || (around.is_among_settings && !is_made_up(value))
        } else {
            around.names_a_server || !is_label(value)
        }
    }

    /// Whether a value that looks random really was generated, and is not a word or a test fixture.
    fn is_generated(&self, place: Place) -> bool {
        let Self { pair, value, .. } = *self;
        match place {
            // Words of other languages look random too.
            _ if is_words(value) && (value.len() < 12 || place == Place::Prose) => false,
            // Tests of ciphers are full of keys in hex.
            Place::Test if pair.meaning == Meaning::Key => {
                value.len() >= 24 && !shape::is_hex(value)
            }
            Place::Test if value.len() < 12 || is_made_up(value) => false,
            Place::Code | Place::SettingsInCode | Place::Test if !self.is_text() => {
                let is_dumped = pair.meaning == Meaning::Password && shape::is_scrambled(value);
                let (length, bits) = if is_dumped { (12, 10.0) } else { (16, 24.0) };
                value.len() >= length && randomness(value) >= bits
            }
            Place::Code if is_made_up(value) => randomness(value) >= 16.0,
            _ => true,
        }
    }

    /// Whether a literal in source code is a password that someone chose for real use.
    fn is_chosen_for_real_use(&self, place: Place) -> bool {
        let Self { pair, value, .. } = *self;
        pair.is_literal
            && place != Place::Test
            && value.len() >= if pair.meaning == Meaning::Password { 8 } else { 16 }
            && self.has_digits_and_letters()
            && !(value.contains(&b' ') || is_made_up(value) || shape::is_plain_name(value))
    }
}
