//! What a value reads as: words, a name, a message, a made-up password, code.

use super::look::{has_password_symbols, looks_random, randomness};
use crate::scan::{Words, count_digits, holds, is_word_byte, run_end, words};

/// Whether `value` is what people type into an example or a test.
pub(super) fn is_made_up(value: &[u8]) -> bool {
    #[rustfmt::skip]
    const FRAGMENTS: &[&str] = &[
        "pass", "pwd", "p@ss", "pa55", "pa$$", "p4ss", "secret", "s3cr", "secr3t", "sekr", "token",
        "test", "qwert", "asdf", "hunter2", "letmein", "sesame", "wrong", "valid", "short", "weak", "mock",
    ];
    static FILLERS: Words = Words::new(
        "abc abcd abcde abcdef abcdefg abcdefgh xyz foo bar baz admin user hello world key",
    );
    holds(value, FRAGMENTS)
        || words(value).all(|word| word.len() < 3 || FILLERS.has(word)) && !looks_random(value)
}

/// Whether `value` is a name with its words apart, as those of fields, routes and resources are.
pub(super) fn is_plain_name(value: &[u8]) -> bool {
    is_identifier(value)
        && value.iter().any(|byte| b"_-./:".contains(byte))
        && count_digits(value) < 4
}

/// Whether `value` is several words, joined as in a name: `db_password2`, `shop-db`, `newValue`,
/// `a.b`.
pub(super) fn is_identifier(value: &[u8]) -> bool {
    value.iter().all(|&byte| is_word_byte(byte) || b".-:/".contains(&byte))
        && (value[0].is_ascii_alphabetic() || value[0] == b'_')
        && words(value).nth(1).is_some()
}

/// Whether `value` is text for people: it is in another script, or speaks of the secret, or is a
/// sentence.
pub(super) fn is_message(value: &[u8]) -> bool {
    let has_words = || value.split(|&byte| byte == b' ').any(|word| randomness(word) < 0.0);
    let is_sentence = value.contains(&b' ') && value[0].is_ascii_uppercase() && has_words();
    let is_about =
        value.contains(&b' ') && holds(value, &["pass", "secret", "token", "key", "the "]);
    let is_foreign = !value.is_ascii() && !value.iter().any(u8::is_ascii_digit);
    let is_escaped = value.windows(2).filter(|pair| pair == b"\\u").count() > 1;
    is_escaped || (is_sentence || is_about || is_foreign) && !has_password_symbols(value)
}

/// Whether `value` is only letters and spaces, cased as words are.
pub(super) fn is_words(value: &[u8]) -> bool {
    let is_cased = |word: &[u8]| word.iter().skip(1).all(u8::is_ascii_lowercase);
    value.split(|byte| b" -".contains(byte)).all(is_cased) && !value[0].is_ascii_digit()
}

/// Whether `value` is put together from words, as the key of a cache is.
pub(super) fn is_compound(value: &[u8]) -> bool {
    let is_word = |part: &&[u8]| part.len() > 3 && is_words(part) && randomness(part) < 0.0;
    value.split(|byte| b"-_/:.".contains(byte)).filter(is_word).count() > 1
}

/// Whether `value` is short words with signs between them, as a fixture such as `shop-jwt-2` is.
/// Some may be abbreviations, which look random.
pub(super) fn is_word_like(value: &[u8]) -> bool {
    let parts = || value.split(|byte| b"-_.+".contains(byte));
    let is_part = |part: &[u8]| {
        let (word, number) = part.split_at(run_end(part, 0, 16, |byte| byte.is_ascii_lowercase()));
        let is_numbered = number.len() <= 4 && number.iter().all(u8::is_ascii_digit);
        is_numbered && !part.is_empty() && (word.len() <= 5 || randomness(word) < 2.0)
    };
    // Generators write groups of one length.
    let width = parts().next().map_or(0, <[u8]>::len);
    let is_grouped = (width > 4 || parts().count() > 3) && parts().all(|part| part.len() == width);
    parts().nth(1).is_some() && value[0].is_ascii_lowercase() && parts().all(is_part) && !is_grouped
}

/// Whether `value` is words and then a short random part, as Kubernetes names what it generates.
pub(super) fn is_generated_name(value: &[u8]) -> bool {
    let suffix = value.iter().rposition(|&byte| byte == b'-').filter(|&dash| dash > 0);
    let is_small = !value.iter().any(u8::is_ascii_uppercase);
    is_small && suffix.is_some_and(|dash| value.len() - dash <= 11 && is_word_like(&value[..dash]))
}

/// Whether `value` says where something is: a URL, a mail address, a host, or the path of a file.
pub(super) fn is_address(value: &[u8]) -> bool {
    let is_plain = value.iter().all(|&byte| is_word_byte(byte) || b"./@:=-".contains(&byte));
    let ending =
        value.rsplit(|&byte| byte == b'.').next().filter(|ending| ending.len() < value.len());
    let has_ending = ending.is_some_and(|ending| {
        (2..=7).contains(&ending.len())
            && ending[0].is_ascii_lowercase()
            && ending.iter().all(|byte| byte.is_ascii_lowercase() || b"2347".contains(byte))
    });
    let is_folder = |part: &[u8]| {
        let is_cased = part.iter().skip(1).all(u8::is_ascii_lowercase);
        let is_word = is_cased && randomness(part) < 0.0;
        let is_hash = part.len() >= 16 && is_hex(part);
        let is_number = count_digits(part) == part.len();
        matches!(part, b"tmp" | b"img")
            || part.len() > 3 && (is_word || is_number || is_hash || is_word_like(part))
    };
    // Base64 has slashes too, but seldom a word before the first.
    let path = value.strip_prefix(b"/").unwrap_or(value);
    let folder = path.split(|&byte| byte == b'/').next().filter(|part| part.len() < path.len());
    let is_short =
        |part: &[u8]| (1..=4).contains(&part.len()) && !part.iter().any(u8::is_ascii_uppercase);
    let folders = path.split(|&byte| byte == b'/').take(2);
    let has_short_folders = folders.filter(|part| is_short(part)).count() == 2;
    let has_folder = (folder.is_some_and(is_folder) || has_short_folders) && !value.ends_with(b"=");
    holds(value, &["://"]) || (is_plain && (has_ending || has_folder))
}

/// Whether `value` is unbroken, and has capitals in the middle of its small letters.
pub(super) fn is_scrambled(value: &[u8]) -> bool {
    value.iter().all(u8::is_ascii_alphanumeric)
        && value.iter().any(u8::is_ascii_lowercase)
        && value.iter().skip(1).filter(|byte| byte.is_ascii_uppercase()).count() > 1
}

pub(super) fn is_hex(value: &[u8]) -> bool {
    value.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'-')
}

/// Whether `value` is one word with a capital, as a label or a type is.
pub(super) fn is_label(value: &[u8]) -> bool {
    value[0].is_ascii_uppercase() && value.iter().all(u8::is_ascii_alphabetic)
}

/// Whether `value` has spaces, and nothing between them that could be a key.
pub(super) fn is_phrase(value: &[u8]) -> bool {
    let is_short = |word: &[u8]| word.len() < 8;
    value.contains(&b' ') && (is_words(value) || value.split(|&byte| byte == b' ').all(is_short))
}

/// Whether `value` has nothing but what tokens are made of.
pub(super) fn is_token_like(value: &[u8]) -> bool {
    value.len() >= 12 && value.iter().all(|&byte| is_word_byte(byte) || b"+/=.-~%:".contains(&byte))
}

/// Whether `value` reads as a call, an index, a collection or a number in hex.
pub(super) fn is_expression(value: &[u8]) -> bool {
    let (head, after) = value.split_at(path_end(value));
    let opens = matches!(
        after,
        [b'(' | b'[' | b'<' | b'{', ..]
            | [b'-', b'>', ..]
            | [b'!', b'(' | b'[', ..]
            | [b'?', b'.', ..]
    );
    let closes = value.last().is_some_and(|byte| b")]>}([{?!".contains(byte));
    let is_named = || !head.is_empty() && !looks_random(head) && randomness(value) < 16.0;
    (opens && (closes || is_named()))
        || (value.starts_with(b"0x") && value.len() < 32)
        || (matches!(value[0], b'(' | b'[' | b'{') && randomness(value) < 24.0)
}

/// Whether `value` reads as a member, such as `self.password`. A token has a long random part.
pub(super) fn is_member(value: &[u8]) -> bool {
    let is_dot = |byte: &u8| b".:".contains(byte);
    path_end(value) == value.len()
        && value[..value.len() - 1].iter().any(is_dot)
        && !value[0].is_ascii_digit()
        && value.split(is_dot).all(|part| part.len() < 12 || !looks_random(part))
}

fn path_end(value: &[u8]) -> usize {
    run_end(value, 0, usize::MAX, |byte| is_word_byte(byte) || b".:$&*@".contains(&byte))
}
