//! Whether a name says that its value is secret.

use std::ops::Range;

use crate::STAND_IN_PREFIX;
use crate::scan::{
    Words, holds, is_in_capitals, is_word_byte, run_end, run_start, starts_with, words,
};

/// The fragments that are searched for to find a secret's name, as `token` finds `access_token`.
/// Names in `SPACED` are searched for whole.
pub(super) const ANCHORS: &[&str] = &[
    "pass",
    "pwd",
    "_pw",
    "secret",
    "token",
    "key",
    "auth",
    "cred",
    "salt",
    "sig=",
    "signature=",
    "_pat",
    "psk",
    "bindpw",
    "rootpw",
    "?code=",
    "_session=",
];
/// Names of secrets in which no single word says enough, such as `recovery code`.
#[rustfmt::skip]
const SPACED: &[(&str, Meaning)] = &[
    ("pass phrase", Meaning::Password), ("key content", Meaning::Password),
    ("snmp-server community", Meaning::Password), ("rocommunity", Meaning::Password),
    ("rwcommunity", Meaning::Password), ("recovery code", Meaning::Password),
    ("recovery_code", Meaning::Secret), ("backup code", Meaning::Password), ("backup_code", Meaning::Secret),
    ("secret value", Meaning::Secret), ("secret id", Meaning::Token), ("key share", Meaning::Secret),
    ("wifi pass", Meaning::Password), ("isakmp key", Meaning::Password),
    ("recovery share", Meaning::Secret), ("base32stringseed", Meaning::Token), ("totp", Meaning::Token),
    ("private keys", Meaning::Secret), ("setup code", Meaning::Secret),
    ("access code", Meaning::Secret),
];
const LONGEST: usize = 96;
const MOST_WORDS: usize = 12;

/// Words that make a following `key` or `token` a credential, as in `api_key`, and not a map's key
/// or a parser's token.
static QUALIFIERS: Words = Words::new(
    "api secret private access auth signing encryption master account license client app application
    session refresh bearer bot oauth admin deploy service role subscription hmac jwt webhook consumer
    security shared preshared unseal recovery root certificate activation function",
);
/// Words that make a following `pass`, `pwd` or `pw` a password, as in `db_pass`, and not a
/// compiler's pass.
static ACCOUNTS: Words = Words::new(
    "db database mysql pg postgres redis mongo smtp mail email imap ftp ssh ldap proxy admin root
    user auth login store keystore key default",
);
/// Words that follow a secret word to name a fact about the secret and not its value, as in
/// `password_file`.
static ABOUT: Words = Words::new(
    "id ids name names file path dir url uri endpoint host type kind hash digest sha checksum
    fingerprint length len size count limit header field label prefix suffix pattern regex format ref
    arn env var variable version algorithm alg method mode policy provider scope error message prompt
    hint expiry expires ttl timeout user username domain sock chars address oid guid uuid alias code
    event class index selector re regexp placeholder title text description md accessor
    identifier usage marker",
);
/// Words that follow a secret word and only say which secret it is, as in `api_key_prod`.
static VARIANTS: Words = Words::new(
    "prod production dev development staging stage test qa uat live local old new read write ro rw
    primary secondary replica value base plain raw string b hex",
);
/// Words that make a following `key` one that is published or that finds data, as in `public_key`
/// and `cache_key`.
static NON_SECRET_KEYS: Words = Words::new(
    "public pub publishable site gpg host verify verifying websocket socket cache foreign sort partition
    idempotency row object map hash group routing unique translation message lock
    dedup dedupe deduplication correlation issue thread lookup index surrogate id",
);
/// Words that make a following `key` or `token` a place in a list or the handle of some work, as in
/// `page_token`. They do not apply to a name in capitals, such as an environment variable's.
static CURSORS: Words = Words::new(
    "page paging next prev previous forward backward continuation continue resume pagination cursor
    sync delta change sequence scroll cancellation request idempotency lock concurrency",
);
/// Words that make a following `key` the id of a stored thing, as in `file_key`. They do not apply
/// to a name in capitals, such as an environment variable's.
static STORED: Words =
    Words::new("file blob image photo avatar thumbnail asset attachment shard entity record item");
/// Words that, anywhere before a secret word, suggest the name of a message, a switch or a
/// reference, as in `invalid_password`. Such a name is weaker evidence of a secret.
static MESSAGE_WORDS: Words = Words::new(
    "invalid wrong incorrect missing bad forgot forgotten reset change enter show hide toggle has is
    use require allow existing err error label msg field param attr prop column col header pref confirm
    max min",
);

/// Words that make a following `pass` a step of a compiler or a renderer, as in `render_pass`.
static PASS_STAGES: Words = Words::new("first second last single two multi next render by");

/// Words that make a following `secret` likely the name of a Kubernetes Secret, as in
/// `pull_secret`.
static NAMED_SECRETS: Words = Words::new("pull tls");

/// What a name says of its value, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Meaning {
    /// A key of some kind. Most are not secret.
    Key,
    /// A credential, if it looks like one.
    Token,
    /// A header that holds a scheme and a credential.
    Authorization,
    Secret,
    Password,
}

/// A name that may be a secret's.
#[derive(Clone, Debug)]
pub(super) struct Name {
    pub(super) span: Range<usize>,
    pub(super) meaning: Meaning,
}

fn is_name_byte(byte: u8) -> bool {
    is_word_byte(byte) || byte == b'-' || byte == b'.'
}

pub(super) fn spaced() -> impl Iterator<Item = &'static str> {
    SPACED.iter().map(|name| name.0)
}

/// Whether `word` after a secret's name makes that the name of something about the secret.
pub(super) fn is_about(word: &[u8]) -> bool {
    ABOUT.has(word)
}

/// Whether `name` is a plural such as `access_tokens`. In a call, a column or an index follows one.
pub(super) fn is_table_name(name: &[u8]) -> bool {
    static PLURALS: Words = Words::new("tokens keys codes secrets passwords");
    !is_in_capitals(name) && words(name).last().is_some_and(|word| PLURALS.has(word))
}

impl Name {
    /// The name of several words at `anchor`, or its plural.
    pub(super) fn spaced(text: &[u8], anchor: &Range<usize>) -> Option<Self> {
        let &(_, meaning) =
            SPACED.iter().find(|name| starts_with(&text[anchor.clone()], name.0))?;
        let end = run_end(text, anchor.end, 1, |byte| byte == b's');
        Some(Self { span: anchor.start..end, meaning })
    }

    /// The name around `anchor`, or where to go on looking if it is no secret's.
    pub(super) fn at(text: &[u8], anchor: &Range<usize>) -> Result<Self, usize> {
        let (word_end, anchor) = (anchor.end, anchor.start);
        let tail = &text[word_end..run_end(text, word_end, 12, |byte| byte.is_ascii_lowercase())];
        if text[word_end - 1] != b'=' && !is_tail(tail) {
            // Another anchor may start inside this one, as `key` does in `mapsKey`.
            return Err(anchor);
        }
        // The code of an OAuth reply, or the key of an Azure function.
        if text[anchor] == b'?' {
            return Ok(Self { span: anchor + 1..word_end - 1, meaning: Meaning::Key });
        }
        let end = run_end(text, anchor, LONGEST, is_name_byte);
        // Several dots lead the eye to a value.
        let dots = text[anchor..end].windows(2).position(|pair| pair == b"..");
        let end = dots.map_or(end, |at| anchor + at);
        // The dot of `.=`, or a full stop.
        let end = run_start(text, end, 1, |byte| byte == b'.');
        let mut start = run_start(text, anchor, LONGEST, is_name_byte);
        if start < anchor && matches!(text[..=start], [.., b'\\', b'n' | b'r' | b't']) {
            start += 1;
        }
        // `grep` joins its path and line number to a line with dashes.
        let is_joint = |pair: &[u8]| pair[0].is_ascii_digit() && pair[1] == b'-';
        start += text[start..anchor].windows(2).rposition(is_joint).map_or(0, |at| at + 2);
        // Dashes are a flag's, or a diff's.
        start = run_end(text, start, anchor - start, |byte| byte == b'-' || byte == b'.');
        let is_alone = text[start..end].eq_ignore_ascii_case(b"key");
        if is_alone && text[..start].ends_with(b" ") {
            let before = run_start(text, start - 1, 16, |byte| byte.is_ascii_alphabetic());
            let word = &text[before..start - 1];
            start = if QUALIFIERS.has(word) || NON_SECRET_KEYS.has(word) { before } else { start };
        }
        let name = &text[start..end];
        let meaning = match text[..start] {
            [.., b':', b':'] => None,
            [.., b'?' | b'&'] | [.., b'a', b'm', b'p', b';'] if is_signature(name) => {
                Some(Meaning::Token)
            }
            [.., b';'] | [.., b';', b' '] if name.eq_ignore_ascii_case(b"pwd") => {
                Some(Meaning::Password)
            }
            _ if is_short_for_password(name)
                && holds(&text[start.saturating_sub(128)..], &["user", "host"]) =>
            {
                Some(Meaning::Password)
            }
            _ => meaning(name),
        };
        meaning.map(|meaning| Self { span: start..end, meaning }).ok_or(end)
    }
}

/// Whether an anchor with the letters `tail` after it is still a secret's word, as `author` is not.
fn is_tail(tail: &[u8]) -> bool {
    matches!(
        tail,
        b"" | b"s"
            | b"word"
            | b"words"
            | b"wd"
            | b"phrase"
            | b"code"
            | b"orization"
            | b"ential"
            | b"entials"
            | b"key"
            | b"token"
            | b"d"
    )
}

/// Whether `name` is a word that means a password beside a user or a host, and other things
/// elsewhere.
fn is_short_for_password(name: &[u8]) -> bool {
    matches!(name, b"pass" | b"Pass" | b"pwd" | b"pw")
}

/// Whether `name` names the signature of a URL, which opens what the URL points to.
fn is_signature(name: &[u8]) -> bool {
    let is = |word: &[u8], wanted: &str| word.eq_ignore_ascii_case(wanted.as_bytes());
    words(name).last().is_some_and(|word| is(word, "sig") || is(word, "signature"))
}

/// What `name` says of its value, or `None` if it is not a secret's name.
pub(crate) fn meaning(name: &[u8]) -> Option<Meaning> {
    if matches!(name, b"PWD" | b"OLDPWD") || starts_with(name, STAND_IN_PREFIX) {
        return None;
    }
    let mut all = [&[][..]; MOST_WORDS];
    let mut count = 0;
    for word in words(name) {
        // The last words of a long name say what it is.
        if count == MOST_WORDS {
            all.rotate_left(1);
        }
        count = MOST_WORDS.min(count + 1);
        all[count - 1] = word;
    }
    let is_capitals = is_in_capitals(name);
    let telling = (0..count)
        .rev()
        .find_map(|at| Some((at, word_meaning(all[at], all[..at].last().copied(), is_capitals)?)));
    let Some((at, meaning)) = telling else {
        // The clients of password managers keep the key of an unlocked store in such a variable.
        return (is_capitals && name.ends_with(b"_SESSION")).then_some(Meaning::Key);
    };
    let before = &all[..at];
    let after = &all[at + 1..count];
    let follows = |set: &Words| before.last().is_some_and(|word| set.has(word));
    let is = |wanted: &str| all[at].eq_ignore_ascii_case(wanted.as_bytes());
    let is_after = |wanted: &str| {
        before.last().is_some_and(|word| word.eq_ignore_ascii_case(wanted.as_bytes()))
    };
    let is_not_secret = (is("key") && follows(&NON_SECRET_KEYS))
        || ((is("key") || is("token")) && !is_capitals && follows(&CURSORS))
        || (is("key") && !is_capitals && (is_after("encrypted") || follows(&STORED)))
        || (is("token") && is_after("public"))
        || (is("pass") && follows(&PASS_STAGES))
        || is_after("hashed")
        || name.eq_ignore_ascii_case(b"PublicKeyToken")
        // AWS spells the id that makes a request idempotent so.
        || name == b"ClientToken";
    let is_vague = after.iter().any(|word| !VARIANTS.has(word))
        || before.iter().any(|word| MESSAGE_WORDS.has(word))
        || (is("secret") && follows(&NAMED_SECRETS));
    match after {
        // Vault's `secret_id` is a credential, although its name ends in `id`.
        [id] if is("secret")
            && (is_capitals || before.is_empty())
            && id.eq_ignore_ascii_case(b"id") =>
        {
            Some(Meaning::Key)
        }
        [text] if is("secret") && text.eq_ignore_ascii_case(b"text") => Some(Meaning::Token),
        _ if is_not_secret || after.len() > 3 || after.iter().any(|word| ABOUT.has(word)) => None,
        _ if is_vague && meaning >= Meaning::Secret => Some(Meaning::Token),
        _ if is_vague => Some(Meaning::Key),
        _ => Some(meaning),
    }
}

fn word_meaning(word: &[u8], before: Option<&[u8]>, is_capitals: bool) -> Option<Meaning> {
    let mut lower = [0; 32];
    let lower = lower.get_mut(..word.len())?;
    lower.copy_from_slice(word);
    lower.make_ascii_lowercase();
    let word = &*lower;
    // A qualifier stands before the word, or is run together with it, as in `apikey`.
    let is_after = |set: &Words, stem: &[u8]| {
        let joined = word.strip_suffix(stem);
        joined
            .and_then(|own| if own.is_empty() { before } else { Some(own) })
            .is_some_and(|q| set.has(q))
    };
    let is_variable = is_capitals && before.is_some();
    Some(match word {
        b"authorization" => Meaning::Authorization,
        b"psk" | b"passwd" | b"passphrase" | b"passcode" | b"requirepass" | b"masterauth"
        | b"sshpass" | b"bindpw" | b"rootpw" => Meaning::Password,
        b"pass" | b"pwd" | b"pw" if is_variable => Meaning::Password,
        _ if word.ends_with(b"password") || word.ends_with(b"passwd") => Meaning::Password,
        _ if [&b"pass"[..], b"pwd", b"pw"].iter().any(|stem| is_after(&ACCOUNTS, stem)) => {
            Meaning::Password
        }
        _ if word.ends_with(b"secret") || word.starts_with(b"secretkey") => Meaning::Secret,
        _ if word.ends_with(b"token") && (is_variable || is_after(&QUALIFIERS, b"token")) => {
            Meaning::Secret
        }
        _ if is_after(&QUALIFIERS, b"key") => Meaning::Secret,
        _ if word.ends_with(b"token") || is_after(&QUALIFIERS, b"keys") => Meaning::Token,
        b"pass" | b"pwd" | b"pw" | b"passwords" | b"secrets" | b"auth" | b"cred" | b"creds" => {
            Meaning::Token
        }
        b"credential" | b"credentials" => Meaning::Token,
        b"tokens" if is_after(&QUALIFIERS, b"tokens") => Meaning::Token,
        b"tokens" if before.is_none() => Meaning::Key,
        b"salt" | b"pat" if is_variable => Meaning::Key,
        b"key" => Meaning::Key,
        _ => return None,
    })
}
