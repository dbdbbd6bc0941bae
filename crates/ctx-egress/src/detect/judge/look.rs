//! How random a value looks: how much likelier chance is to produce it than a programmer.

/// The bits that each letter costs after each other one, as hex digits, and in the last row at the
/// start of a word. They were counted over the words of Python, Ruby, Go and Java source.
const LETTER_BITS: [&[u8; 26]; 27] = [
    b"a444975a5a635395c342567869",
    b"3756389a46926847a44649ba58",
    b"395939935b448928a57359ab7c",
    b"4775178a28958748c54747a96c",
    b"584366697a945385723486758a",
    b"4877338a2b948837a4654c9a5a",
    b"497828543b956448a347489b78",
    b"29882aa93c976638a47459bb6a",
    b"5645555caa8452369543b5c7b5",
    b"2866286b5b6b7725b838386887",
    b"4776176c399585667636595c7c",
    b"3875289a2b939837c955579c3b",
    b"259729993c865843c9575acc8c",
    b"48444628497776589833669b7b",
    b"6645876a6a644254c355455889",
    b"397738864c839834a3545a8b6c",
    b"b9b7b9b7b8b4787896681b9bb9",
    b"3865276a3b675637c544568a5c",
    b"594827943b7677448832497c6c",
    b"396728942bb68847c4455a895a",
    b"5456466b5c944374c3339ac8c9",
    b"2a7c198a29c8994baa8a8b9aac",
    b"288638843a86c438a3479a68ac",
    b"463636863c976872c8629a8657",
    b"5648466739c54342c634776a86",
    b"397b19973997895bb8767b9b65",
    b"45344555477545548434565889",
];
const WORD_START: usize = 26;
const DIGIT_BITS: f32 = 3.3;
/// Only this many bytes of a value are scored, since more would not change the judgement.
const LONGEST: usize = 96;

/// The evidence that `value` is random, in bits. It is below zero for words and identifiers, and
/// grows by about two for each random character.
pub(crate) fn randomness(value: &[u8]) -> f32 {
    let value = &value[..value.len().min(LONGEST)];
    // A long random part counts by itself, since the words around it come from another alphabet.
    let parts = value.split(|&byte| is_separator(byte) || byte == b'=');
    let longest =
        parts.max_by_key(|part| part.len()).filter(|part| (16..value.len()).contains(&part.len()));
    longest.map_or(f32::MIN, evidence).max(evidence(value))
}

fn evidence(value: &[u8]) -> f32 {
    let by_chance = alphabet_bits(value);
    let mut total = 0.0;
    // The evidence of the stretch that ends at this byte, and of the most random stretch so far.
    let mut stretch = 0.0_f32;
    let mut best = 0.0_f32;
    let mut letters = 0;
    for (at, &byte) in value.iter().enumerate() {
        let before = at.checked_sub(1).map_or(b' ', |before| value[before]);
        let goes_on = !(before.is_ascii_lowercase() && byte.is_ascii_uppercase());
        if !is_separator(byte) {
            // People make up values by counting: `abcd`, `1234`, `0000`.
            let counts = at > 1
                && value[at - 2..=at].windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) <= 1);
            let evidence =
                if counts { 1.0 } else { written_bits(before, byte, letters) } - by_chance;
            total += evidence;
            stretch = (stretch + evidence).max(0.0);
            best = best.max(stretch);
        }
        letters =
            if byte.is_ascii_alphabetic() { 1 + if goes_on { letters } else { 0 } } else { 0 };
    }
    // Words before or after a long random part do not excuse it.
    f32::max(total, best - 24.0)
}

/// Whether `value` is more likely to be random than written.
pub(crate) fn looks_random(value: &[u8]) -> bool {
    value.len() >= 8 && randomness(value) >= 8.0
}

/// Whether `value` has several kinds of the symbols that password generators use and code seldom
/// does.
pub(super) fn has_password_symbols(value: &[u8]) -> bool {
    let kinds = |symbols: &[u8]| symbols.iter().filter(|symbol| value.contains(symbol)).count();
    let closes_early = |&[opener, closer]: &[u8; 2]| {
        value.iter().find(|&&byte| byte == opener || byte == closer) == Some(&closer)
    };
    let strays = [b"()", b"[]", b"{}"].into_iter().filter(|pair| closes_early(pair)).count();
    let points = 2 * (kinds(b"#%^~@") + strays) + kinds(b"!$&*?|;<>+");
    let is_unbroken =
        !value.contains(&b' ') || value.split(|&byte| byte == b' ').any(|part| part.len() >= 20);
    let is_code_free = !value.iter().any(|byte| b"\"'` ".contains(byte));
    is_unbroken
        && ((points >= 4 && randomness(value) >= 16.0)
            || (is_code_free && points > 0 && randomness(value) >= 28.0))
}

fn is_separator(byte: u8) -> bool {
    matches!(byte, b'_' | b'-' | b'.' | b'/' | b' ' | b':') || !byte.is_ascii()
}

/// What each character would cost if it were drawn from the smallest usual alphabet that fits.
fn alphabet_bits(value: &[u8]) -> f32 {
    let has = |class: fn(&u8) -> bool| value.iter().any(class);
    let cases = u8::from(has(u8::is_ascii_lowercase)) + u8::from(has(u8::is_ascii_uppercase));
    let is_symbol = |byte: &u8| !byte.is_ascii_alphanumeric() && !is_separator(*byte);
    if value.iter().any(|byte| is_symbol(byte) && !b"+=".contains(byte)) {
        6.4
    } else if cases == 2 {
        5.9
    } else if cases == 0 {
        DIGIT_BITS
    } else if value.iter().all(|&byte| byte.is_ascii_hexdigit() || is_separator(byte)) {
        4.0
    } else if has(u8::is_ascii_digit) {
        5.2
    } else {
        4.7
    }
}

/// What `byte` costs in written text, after `before` and in a word of so many `letters` so far.
fn written_bits(before: u8, byte: u8, letters: usize) -> f32 {
    let index = |letter: u8| usize::from(letter.to_ascii_lowercase() - b'a');
    let after = |row: usize| {
        char::from(LETTER_BITS[row][index(byte)]).to_digit(16).map_or(0.0, |bits| bits as f32)
    };
    // Few words are as short as one or two letters.
    let word_end = [0.0, 5.5, 4.0].get(letters).copied().unwrap_or(2.5);
    match (before, byte) {
        (b'0'..=b'9', b'0'..=b'9') => DIGIT_BITS + 0.7,
        (_, b'0'..=b'9') => DIGIT_BITS + 1.5 + word_end,
        _ if !byte.is_ascii_alphabetic() => 9.0,
        (b'0'..=b'9', b'a'..=b'z') => after(WORD_START) + 4.5,
        (b'0'..=b'9', _) => after(WORD_START) + 2.5,
        (b'a'..=b'z', b'A'..=b'Z') => after(WORD_START) + word_end,
        (b'A'..=b'Z', b'A'..=b'Z') => after(index(before)) + if letters == 1 { 2.0 } else { 0.3 },
        (b'A'..=b'Z', _) => after(index(before)) + if letters == 1 { 0.3 } else { 3.0 },
        (b'a'..=b'z', _) => after(index(before)) + 0.3,
        _ => after(WORD_START) + 0.5,
    }
}

/// Whether a secret is unlike ordinary text enough to be masked wherever it appears. A weak one,
/// such as `sunshine`, is also an ordinary word, and is masked only where it is named as a secret.
pub fn is_distinctive(value: &[u8]) -> bool {
    let has = |class: fn(&u8) -> bool| value.iter().any(class);
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_lowercase);
    let is_varied = has(u8::is_ascii_uppercase) || has(|byte| b"!@#$%^&*+?".contains(byte));
    (value.len() >= 8 && is_mixed && is_varied)
        || (value.len() >= 16 && value.contains(&b' '))
        || (value.len() >= 20 && is_mixed)
        || value.len() >= 32
        || (value.len() >= 10 && looks_random(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_words_and_identifiers_are_not_distinctive() {
        for weak in ["postgres", "development", "password123", "my-test-secret", "localhost:5432"] {
            assert!(!is_distinctive(weak.as_bytes()), "{weak}");
        }
        for words in [
            "AuthenticationTokenFactory",
            "x-amz-security-token",
            "utf8_string_value",
            "sha256WithRSAEncryption",
            "0123456789abcdef",
        ] {
            assert!(!looks_random(words.as_bytes()), "{words}");
        }
    }
}
