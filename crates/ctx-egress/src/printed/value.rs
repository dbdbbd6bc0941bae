//! Whether a line that a command printed is a value, and not a name, a path, a count or a message.

use super::naming::{Naming, Odds};
use crate::Kind;
use crate::detect::{Place, is_secret_variable, looks_random, meaning};
use crate::scan::{Words, count_digits, is_in_capitals, words};

const SHORTEST_RANDOM: usize = 12;
const LONGEST: usize = 8192;
/// A line with more words than this is a message.
const MOST_WORDS: usize = 8;
const WRAPPERS: [(&str, &str); 7] =
    [("\"", "\""), ("'", "'"), ("`", "`"), ("b'", "'"), ("[", "]"), ("<", ">"), ("(", ")")];

/// What programs say in place of a value.
static OUTCOMES: Words = Words::new(
    "no not nil error errors failed failure denied found missing cannot unable invalid expired valid
    unauthorized forbidden killed terminated aborted usage warning done success successful succeeded
    passed skipped present absent exists configured saved created updated deleted removed ready
    opaque function required please set unset empty",
);
/// Endings of files beside those of code, prose and settings.
static ENDINGS: Words = Words::new("txt log lock pem crt key sh sql csv bak example sample local");

/// The secrets on `line`. `is_only_line` says that the command printed nothing else.
pub(super) fn secrets_in<'a>(line: &'a str, naming: &Naming, is_only_line: bool) -> Vec<&'a str> {
    let whole = unwrapped(without_comment(line));
    if !whole.contains(char::is_whitespace) && !is_row(whole) {
        return if is_secret(whole, naming) { vec![whole] } else { Vec::new() };
    }
    if is_only_line && naming.odds == Odds::Certain && is_passphrase(whole, naming) {
        return vec![whole];
    }
    let words: Vec<&str> = whole.split([' ', '\t', '|']).filter(|word| !word.is_empty()).collect();
    // A value that has its name beside it is judged by that name.
    let has_names = words.iter().any(|word| word.ends_with([':', '=']) && word.len() < 32);
    if !naming.is_selected || naming.odds < Odds::Likely || has_names || words.len() > MOST_WORDS {
        return Vec::new();
    }
    let among_words = Naming { odds: Odds::Fair, ..naming.clone() };
    words.into_iter().map(unwrapped).filter(|word| is_secret(word, &among_words)).collect()
}

/// Whether `text` is the columns of a database's row, such as `1|alice|…`.
fn is_row(text: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "|_-.@".contains(c);
    text.contains('|') && text.chars().all(is_plain) && text.split('|').any(is_random)
}

fn without_comment(line: &str) -> &str {
    line.split_once(" # ").map_or(line, |(value, _)| value.trim_end())
}

/// `text` without the quotes and brackets that programs print around a value.
fn unwrapped(mut text: &str) -> &str {
    if let Some(item) = text.strip_suffix([',', ';']).filter(|item| item.ends_with(['"', '\''])) {
        text = item;
    }
    let inside = |text| {
        WRAPPERS.iter().find_map(|(open, close)| str::strip_prefix(text, open)?.strip_suffix(close))
    };
    while let Some(inner) = inside(text) {
        text = inner.trim().trim_end_matches("\\n");
    }
    text
}

fn is_secret(value: &str, naming: &Naming) -> bool {
    let has_the_look = match naming.odds {
        Odds::Slight => is_random(value) && !is_hex(value),
        Odds::Fair => is_random(value),
        Odds::Likely => is_random(value) || is_mixed(value),
        Odds::Certain => !OUTCOMES.has(value.trim_end_matches(['.', '!']).as_bytes()),
    };
    let is_other = if naming.is_exact() {
        is_json(value) || value.ends_with(':') || is_constant(value)
    } else {
        is_json(value) || is_syntax(value) || is_name(value, naming)
    };
    // The address of a webhook is itself the secret.
    let is_secret_address = naming.is_exact()
        && value.starts_with("https://")
        && value.split('/').skip(3).any(is_random);
    let is_value = || {
        !(is_other || is_figure(value, naming) || is_path(value))
            && is_secret_variable(b"PASSWORD", value.as_bytes())
    };
    has_the_look && (4..=LONGEST).contains(&value.len()) && (is_secret_address || is_value())
}

fn is_json(value: &str) -> bool {
    value.starts_with("{\"") || value.contains("\":")
}

/// Whether `value` is the name of a variable, such as `API_TOKEN`.
fn is_constant(value: &str) -> bool {
    let is_word = |part: &str| count_digits(part.as_bytes()) < 2 && !is_random(part);
    is_in_capitals(value.as_bytes()) && value.contains('_') && value.split('_').all(is_word)
}

fn is_random(value: &str) -> bool {
    // A short id or hash is no credential.
    let shortest = if is_hex(value) { 16 } else { SHORTEST_RANDOM };
    let is_long_hex = is_hex(value) && value.len() >= 32;
    value.len() >= shortest && (is_long_hex || looks_random(value.as_bytes()))
}

fn is_hex(value: &str) -> bool {
    value.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

/// Whether `value` has letters and digits as a chosen password does, and not as a name in code
/// does.
fn is_mixed(value: &str) -> bool {
    let is_joined_words =
        value.contains(['_', '-', '.', ':', '/']) || words(value.as_bytes()).count() > 2;
    let has_symbol = value.contains(['!', '@', '#', '$', '%', '^', '&', '*']);
    value.len() >= 8
        && count_digits(value.as_bytes()) > 0
        && value.contains(char::is_alphabetic)
        && !is_hex(value)
        && (has_symbol || !is_joined_words || looks_random(value.as_bytes()))
}

/// Whether `value` is a count, a date or an address. A password may be all digits, if it has
/// enough.
fn is_figure(value: &str, naming: &Naming) -> bool {
    let is_all_digits = value.chars().all(|c| c.is_ascii_digit());
    let is_code = is_all_digits
        && value.len() >= 6
        && naming.odds == Odds::Certain
        && (naming.kind == Kind::PASSWORD || naming.is_exact());
    !is_code && value.chars().all(|c| c.is_ascii_digit() || "-:.,+/TZ%".contains(c))
}

fn is_path(value: &str) -> bool {
    let file = value.split(':').next().unwrap_or(value);
    let has_ending = file.rsplit_once('.').is_some_and(|(_, ending)| {
        let place = Place::of_file(format!("file.{ending}").as_bytes());
        ENDINGS.has(ending.as_bytes()) || !matches!(place, Place::Unknown | Place::Secret)
    });
    let is_word = |part: &&str| {
        part.len() >= 3 && part.chars().all(|c| c.is_ascii_lowercase() || "-_.".contains(c))
    };
    // Base64 has slashes too, and now and then a few small letters between two of them.
    let fewest_words = if looks_random(value.as_bytes()) { 2 } else { 1 };
    let has_folders =
        value.contains('/') && value.split('/').filter(is_word).count() >= fewest_words;
    let is_plain = value.chars().all(|c| c.is_alphanumeric() || "._-/:~@+".contains(c));
    let is_test_in_file = has_ending && value[file.len()..].starts_with("::");
    value.contains("://") || is_test_in_file || (is_plain && (has_ending || has_folders))
}

/// Whether `value` is what a search for the name finds: a variable, a key, a branch or a service.
fn is_name(value: &str, naming: &Naming) -> bool {
    let bytes = value.as_bytes();
    let is_plain = value.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    let has_random_part = value.split(['_', '-', '.']).any(is_random);

    let is_identifier =
        words(bytes).count() > 1 && !value.contains('-') && count_digits(bytes) == 0;
    let has_name = || words(bytes).any(|word| word == naming.name.as_bytes());
    is_plain
        && !has_random_part
        && (is_constant(value)
            || (is_identifier && meaning(bytes).is_some())
            || (words(bytes).count() > 1 && has_name()))
}

/// Whether `value` is a piece of code or of settings, such as `NAME=value`, `data:` or `next();`.
fn is_syntax(value: &str) -> bool {
    let is_key = |key: &str| {
        let is_plain = key.chars().all(|c| c.is_ascii_alphanumeric() || "_-.\"".contains(c));
        is_plain && key.len() > 2 && (key.contains('_') || !looks_random(key.as_bytes()))
    };
    let is_assignment = value.split_once('=').is_some_and(|(key, rest)| {
        let is_padding =
            rest.len() < 2 && value.len().is_multiple_of(4) && !is_in_capitals(key.as_bytes());
        is_key(key) && !is_padding
    });

    let is_code = value.ends_with([':', ';', ',', '{', '(', ')', '[']) || value.contains("</");
    is_assignment || (is_code && !is_generated(value))
}

/// Whether `value` is random throughout, as a password with punctuation in it is.
fn is_generated(value: &str) -> bool {
    is_random(value) && count_digits(value.as_bytes()) > 0
}

fn is_passphrase(line: &str, naming: &Naming) -> bool {
    let is_message =
        |word: &[u8]| OUTCOMES.has(word) || word.eq_ignore_ascii_case(naming.name.as_bytes());
    naming.kind == Kind::PASSWORD
        && line.split(' ').count() <= MOST_WORDS
        && !line.contains(['\t', ':', '=', '(', '{', '"', '\'', '/'])
        && !line.contains("  ")
        && !line.ends_with('.')
        && !line.split(' ').any(is_random)
        && !words(line.as_bytes()).any(is_message)
        && is_secret_variable(b"PASSWORD", line.as_bytes())
}
