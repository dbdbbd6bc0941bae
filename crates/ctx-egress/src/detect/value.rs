//! What a value looks like: random, a placeholder, or a reference to something else.

use memchr::memmem;

use crate::STAND_IN_PREFIX;

/// For each letter, the letters that often follow it in English words and in identifiers.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy",
    "aeiloruy",
    "acehiklortu",
    "adeiorsuy",
    "acdefglmnpqrstvwxy",
    "aefilortu",
    "aeghilnorsu",
    "aeiort",
    "abcdefglmnoprstvxz",
    "aeosu",
    "aeins",
    "adeilostuy",
    "abeimopsu",
    "acdefgiknostuvy",
    "abcdfgiklmnoprstuvw",
    "aehiloprstu",
    "lu",
    "acdegikmnorstuvy",
    "acehikloprstuwy",
    "aehilmoprstuy",
    "abcdefgilmnprst",
    "aeio",
    "aehinors",
    "ceipt",
    "elmnops",
    "aei",
];

/// Whether neighbouring characters are, often enough, ones that no word puts together.
pub(super) fn looks_random(value: &[u8]) -> bool {
    let is_separator = |byte: u8| b"_-./: ".contains(&byte);
    let (mut natural, mut odd) = (0, 0);
    for (index, pair) in value.windows(2).enumerate().take(256) {
        let (a, b) = (pair[0], pair[1]);
        if is_separator(a) || is_separator(b) || (a.is_ascii_digit() && b.is_ascii_digit()) {
            continue;
        }
        if !a.is_ascii_alphabetic() || !b.is_ascii_alphabetic() {
            odd += usize::from(a.is_ascii() && b.is_ascii());
        } else if a.is_ascii_lowercase() && b.is_ascii_uppercase() {
            // A new word in camel case goes on in lower case.
            let rest = value.get(index + 2..index + 4);
            odd += usize::from(!rest.is_some_and(|rest| rest.iter().all(u8::is_ascii_lowercase)));
        } else {
            let followers = FOLLOWERS[usize::from(a.to_ascii_lowercase() - b'a')].as_bytes();
            *if followers.contains(&b.to_ascii_lowercase()) { &mut natural } else { &mut odd } += 1;
        }
    }
    odd >= 4 && odd * 5 >= natural * 3
}

/// Whether a secret is long and random enough to be masked wherever it appears. A weak one, such
/// as `postgres`, is also an ordinary word, and is masked only where it is named as a secret.
pub fn is_distinctive(value: &[u8]) -> bool {
    let has = |class: fn(&u8) -> bool| value.iter().any(class);
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_lowercase);
    let is_ornate = has(u8::is_ascii_uppercase) || has(|byte| b"!@#$%^&*+?".contains(byte));
    (value.len() >= 10 && looks_random(value))
        || (value.len() >= 12 && is_mixed && is_ornate)
        || (value.len() >= 20 && is_mixed)
        || value.len() >= 32
}

pub(super) fn holds(value: &[u8], any: &[&str]) -> bool {
    let lower = value[..value.len().min(256)].to_ascii_lowercase();
    any.iter().any(|word| memmem::find(&lower, word.as_bytes()).is_some())
}

/// Whether it is there to be replaced, or has been.
pub(super) fn is_placeholder(value: &[u8]) -> bool {
    const MARKS: &[&str] = &[
        "example",
        "your_",
        "your-",
        "xxxxx",
        "****",
        "...",
        "…",
        "changeme",
        "change_me",
        "change-me",
        "placeholder",
        "redacted",
        "replace_",
        "replace-",
        "_here",
        "-here",
    ];
    holds(value, MARKS)
        || value.iter().all(|&byte| byte == value[0])
        || memmem::find(value, STAND_IN_PREFIX.as_bytes()).is_some()
}

/// Whether it is a word that people write where a value would be, or that is a type or a switch.
pub(super) fn is_filler(value: &[u8]) -> bool {
    const WORDS: &[&str] = &[
        "pass",
        "password",
        "passwd",
        "pwd",
        "secret",
        "token",
        "key",
        "true",
        "false",
        "null",
        "none",
        "nil",
        "undefined",
        "empty",
        "yes",
        "off",
        "string",
        "str",
        "text",
        "bytes",
        "bool",
        "boolean",
        "number",
        "int",
        "any",
        "unknown",
        "object",
        "required",
        "optional",
        "default",
        "inherit",
        "read",
        "write",
        "value",
        "input",
        "data",
        "test",
        "foo",
        "bar",
        "baz",
        "foobar",
        "todo",
        "hidden",
        "auto",
        "env",
        "user",
        "username",
    ];
    WORDS.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(value))
        || (!looks_random(value) && holds(value, &["your", "dummy", "fake", "sample", "mypass"]))
}

/// Whether it says where a value is, or what it hashes to, and is not the value.
pub(super) fn is_reference(value: &[u8]) -> bool {
    const STARTS: &[&str] = &[
        "${",
        "$(",
        "{{",
        "#{",
        "%(",
        "%{",
        "<%",
        "./",
        "../",
        "~/",
        "$2a$",
        "$2b$",
        "$2y$",
        "$argon2",
        "sha256:",
        "sha256-",
        "sha512-",
        "env:",
        "file:",
        "vault:",
        "op://",
        "arn:",
        "ENC[",
        "http://",
        "https://",
        "process.env",
        "os.environ",
        "import.meta",
        "secrets.",
        "var.",
    ];
    let is_name = |name: &[u8]| {
        name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.:/- ?[]'\"".contains(byte))
            && (!looks_random(name) || !name.iter().any(u8::is_ascii_lowercase))
    };
    // The name of a constant or a variable, or a regular expression.
    let is_constant = value.split(|&byte| byte == b'_').count() > 2
        && value.iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_');
    match value {
        _ if is_constant || holds(value, &["[a-z", "[0-9", "(?:", "/^", "\\x6"]) => true,
        _ if STARTS.iter().any(|start| value.starts_with(start.as_bytes())) => true,
        [b'<', name @ .., b'>'] | [b'{', name @ .., b'}'] | [b'%', name @ .., b'%'] => {
            is_name(name)
        }
        [b'[', name @ .., b']'] | [b'$' | b'%' | b'/' | b'!' | b'*' | b':', name @ ..] => {
            is_name(name)
        }
        _ => !looks_random(value) && holds(value, &["${", "{{", "{}", "#{"]),
    }
}

pub(super) fn is_uuid(value: &[u8]) -> bool {
    value.split(|&byte| byte == b'-').map(<[u8]>::len).eq([8, 4, 4, 4, 12])
}

/// Whether it is a version or a range of versions, as lock files have after any package's name.
pub(super) fn is_version(value: &[u8]) -> bool {
    let value = value.strip_prefix(b"npm:").unwrap_or(value);
    let signs = value.iter().take_while(|byte| b"^~<>=v ".contains(byte)).count();
    let digits = value[signs..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    (1..=4).contains(&digits)
        && matches!(value[signs + digits..], [b'.', b'0'..=b'9' | b'x' | b'*', ..])
        || value.starts_with(b"workspace:")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_words_and_identifiers_are_not_distinctive() {
        for weak in ["postgres", "development", "password123", "my-test-secret", "localhost:5432"] {
            assert!(!is_distinctive(weak.as_bytes()), "{weak}");
        }
        for words in ["AuthenticationTokenFactory", "x-amz-security-token", "utf8_string_value"] {
            assert!(!looks_random(words.as_bytes()), "{words}");
        }
    }
}
