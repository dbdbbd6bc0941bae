//! Whether a name says that its value is secret.

/// Every secret name holds one of these.
pub(super) const ANCHORS: &[&str] =
    &["pass", "pwd", "_pw", "secret", "token", "key", "auth", "credential"];

const PASSWORDS: &[&str] =
    &["password", "passwd", "passphrase", "pwd", "pw", "pass", "requirepass"];
/// What makes a key or a token a credential, and not a map's key or a parser's token.
const QUALIFIERS: &[&str] = &[
    "api",
    "secret",
    "private",
    "access",
    "auth",
    "signing",
    "encryption",
    "master",
    "account",
    "license",
    "client",
    "app",
    "session",
    "refresh",
    "bearer",
    "bot",
    "oauth",
    "admin",
    "deploy",
    "service",
    "role",
    "subscription",
    "hmac",
    "jwt",
    "webhook",
    "consumer",
    "security",
    "shared",
    "preshared",
];
/// After a secret word, these make the name about the secret.
const ABOUT: &[&str] = &[
    "id",
    "ids",
    "name",
    "names",
    "file",
    "path",
    "dir",
    "url",
    "uri",
    "endpoint",
    "host",
    "type",
    "kind",
    "hash",
    "digest",
    "sha",
    "checksum",
    "fingerprint",
    "length",
    "len",
    "size",
    "count",
    "limit",
    "header",
    "field",
    "label",
    "prefix",
    "suffix",
    "pattern",
    "regex",
    "format",
    "ref",
    "arn",
    "env",
    "var",
    "version",
    "algorithm",
    "alg",
    "method",
    "mode",
    "policy",
    "provider",
    "scope",
    "error",
    "message",
    "prompt",
    "hint",
    "expiry",
    "expires",
    "ttl",
    "timeout",
    "user",
    "username",
    "domain",
    "sock",
    "chars",
    "address",
    "oid",
    "guid",
    "uuid",
    "json",
];
const NOT_SECRET: &[&str] = &[
    "public",
    "pub",
    "publishable",
    "cache",
    "primary",
    "foreign",
    "sort",
    "partition",
    "idempotency",
    "page",
    "next",
    "continuation",
    "gpg",
    "site",
    "hashed",
    "ctx",
];

/// What a name says of its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Meaning {
    /// It may be a secret, if the value looks like one.
    Maybe,
    Secret,
    Password,
    Authorization,
}

pub(super) fn meaning(name: &[u8]) -> Option<Meaning> {
    let words = words(name);
    let is_capitals = !name.iter().any(u8::is_ascii_lowercase);
    let is = |word: &String, list: &[&str]| list.contains(&word.as_str());
    let (at, meaning) = (0..words.len()).rev().find_map(|at| {
        let before = at.checked_sub(1).map(|before| words[before].as_str());
        Some((at, word_meaning(&words[at], before, is_capitals)?))
    })?;
    let rest = &words[at + 1..];
    let is_excused = words[..at].last().is_some_and(|word| is(word, NOT_SECRET));
    if rest.len() > 2
        || rest.iter().any(|word| is(word, ABOUT))
        || (is_excused && words[at] != "password")
    {
        return None;
    }
    Some(if rest.is_empty() { meaning } else { Meaning::Maybe })
}

fn word_meaning(word: &str, before: Option<&str>, is_capitals: bool) -> Option<Meaning> {
    let is_qualified = |stem: &str| {
        let joined = word.strip_suffix(stem).filter(|joined| !joined.is_empty());
        joined.or(before).is_some_and(|qualifier| QUALIFIERS.contains(&qualifier))
    };
    let is_variable = is_capitals && before.is_some();
    Some(match word {
        "authorization" => Meaning::Authorization,
        // Alone these are a compiler's pass and a working directory.
        "pass" | "pwd" | "pw" if before.is_none() || !is_capitals => Meaning::Maybe,
        _ if PASSWORDS.contains(&word) || word.ends_with("password") => Meaning::Password,
        _ if word.ends_with("secret") => Meaning::Secret,
        _ if word.ends_with("token") && (is_variable || is_qualified("token")) => Meaning::Secret,
        _ if word.ends_with("key") && is_qualified("key") => Meaning::Secret,
        "keys" if is_qualified("keys") => Meaning::Maybe,
        "tokens" if is_qualified("tokens") => Meaning::Maybe,
        "passwords" => Meaning::Maybe,
        "key" if is_variable => Meaning::Maybe,
        "token" | "auth" | "credential" | "credentials" => Meaning::Maybe,
        _ => return None,
    })
}

/// The lower-case words of a name in any style. Digits are left out.
fn words(name: &[u8]) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for (at, &byte) in name.iter().enumerate().filter(|(_, byte)| byte.is_ascii_alphabetic()) {
        let before = at.checked_sub(1).map_or(b'_', |before| name[before]);
        let opens_word =
            before.is_ascii_lowercase() || name.get(at + 1).is_some_and(u8::is_ascii_lowercase);
        let letter = char::from(byte.to_ascii_lowercase());
        match words.last_mut() {
            Some(word)
                if before.is_ascii_alphabetic() && !(byte.is_ascii_uppercase() && opens_word) =>
            {
                word.push(letter);
            }
            _ => words.push(letter.into()),
        }
    }
    words
}
