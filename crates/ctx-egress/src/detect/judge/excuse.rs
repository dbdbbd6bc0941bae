//! Recognises values that are never secret: references, placeholders, stock values and validation
//! rules.

use base64::prelude::{BASE64_STANDARD, Engine as _};

use super::look::{has_password_symbols, looks_random, randomness};
use crate::STAND_IN_PREFIX;
use crate::scan::{Words, count_digits, holds, is_word_byte, rest, run_end, starts_with, words};

/// Types and switches, what people write where a value would be, and the passwords that images and
/// tutorials come with.
static STOCK: Words = Words::new(
    "true false null none nil undefined empty yes off string str text bytes bool boolean number int
    integer any unknown object required optional default inherit read write value input data test
    testing foo bar baz foobar todo hidden auto env user username disabled enabled never always
    nullable varchar prompt stdin include omit basic bearer plain plaintext masked filtered unset
    hashed encrypted candidate current incorrect invalid missing provided password123
    pass password passwd pwd secret secrets token key apikey passphrase mypassword mypass mysecret
    mysecretpassword newpassword rootpassword rootpass userpassword dbpassword dbpass changeit
    postgres postgresql root admin administrator guest mysql mariadb redis mongo mongodb rabbitmq
    minio minioadmin elastic neo4j oracle tiger docker vagrant ubuntu wordpress somewordpress keycloak
    grafana airflow homestead sail demo dev development local localhost app x-oauth-basic",
);

/// The word for a password in other languages, as their translations of a form have it.
static TRANSLATED: Words = Words::new(
    "passwort kennwort wachtwoord wagwoord salasana adgangskode kodeord passord losenord lykilord
    contrasena clave senha contrasenya contrasinal pasahitza parola parole parool parol palavra-passe
    haslo heslo geslo lozinka zaporka jelszo sifre sandi katalaluan nenosiri nywila cyfrinair pasfhocal
    pasvorto slaptazodis fjalekalimi motdepasse",
);

/// Whether `value` is never a secret, whatever its name and place.
pub(super) fn is_never_secret(value: &[u8]) -> bool {
    value.len() < 4
        // A set of characters, such as those that a password must have escaped.
        || value.iter().all(|byte| byte.is_ascii_punctuation() || *byte == b' ')
        // A type may have a sign after it, as in `String!`.
        || STOCK.has(value.strip_suffix(b"!").or(value.strip_suffix(b"?")).or(value.strip_suffix(b":")).unwrap_or(value))
        || is_numbered_stock(value)
        || is_fragment(value)
        || is_public_constant(value)
        || is_a_description(value)
        || TRANSLATED.has(value)
        || is_placeholder(value)
        || is_reference(value)
        || is_pattern(value)
        || is_template(value)
        || is_version(value)
}

/// Whether the value only spells its name or much of it, as in `OAUTH_TOKEN_KEY = "oauthToken"`.
pub(super) fn repeats_name(value: &[u8], name: &[u8]) -> bool {
    let letters = |text: &[u8]| -> Vec<u8> {
        text.iter().filter(|byte| !b"_-.".contains(byte)).map(u8::to_ascii_lowercase).collect()
    };
    (10..=name.len() + 4).contains(&value.len())
        && memchr::memmem::find(&letters(name), &letters(value)).is_some()
}

/// Whether `value` is the id of the GPG key with which git signs.
pub(super) fn is_key_id(value: &[u8], name: &[u8]) -> bool {
    name.ends_with(b"signingkey")
        && matches!(value.len(), 8 | 16 | 40)
        && value.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'F'))
}

/// Whether `value` is a few bytes in escapes, or a piece from the middle of some JSON.
fn is_fragment(value: &[u8]) -> bool {
    let is_escapes = value.len() < 48 && value.chunks(4).all(|escape| escape.starts_with(br"\x"));
    let is_field = matches!(value, [b'"', ..] | [b'\\', b'"', ..]) && holds(value, &["\":"]);
    is_escapes || is_field
}

/// Whether `value` is a small number in hex, the prompt of a mail server's login, or WebSocket's
/// GUID.
fn is_public_constant(value: &[u8]) -> bool {
    let is_digit = |byte: &u8| byte.is_ascii_hexdigit() || b"uUlL".contains(byte);
    let is_number = |digits: &[u8]| digits.len() <= 11 && digits.iter().all(is_digit);
    value.strip_prefix(b"0x").is_some_and(is_number)
        || value.ends_with(b"UGFzc3dvcmQ6")
        || value.starts_with(b"258EAFA5-E914")
}

/// Whether `value` is a filler with a number, as `value1` is.
fn is_numbered_stock(value: &[u8]) -> bool {
    static FILLERS: Words = Words::new("value key item foo bar");
    matches!(value, [word @ .., b'0'..=b'9'] if FILLERS.has(word))
}

/// Whether `value` says what belongs in its place, as `database_user_password` does.
fn is_a_description(value: &[u8]) -> bool {
    let is_plain = value.iter().all(|byte| byte.is_ascii_lowercase() || b"_-".contains(byte));
    is_plain && (value.ends_with(b"_password") || value.ends_with(b"-password"))
}

/// Whether `value` is a placeholder to be filled in, or shows that a secret has been taken out.
pub(crate) fn is_placeholder(value: &[u8]) -> bool {
    const CERTAIN: &[&str] = &["example", "xxxxxx", "****", "…", "•", "placeholder", "redacted"];
    const STARTS: &[&str] =
        &["your", "xxx", "change", "replace", "dummy", "fake", "sample", "insert", "some", "fixme"];
    // A hint must start a word, so that "exchange" does not count as "change".
    let is_hint = |word: &[u8]| {
        word.eq_ignore_ascii_case(b"here") || STARTS.iter().any(|start| starts_with(word, start))
    };
    holds(value, CERTAIN)
        || value.iter().all(|&byte| byte == value[0])
        || value.ends_with(b"...")
        || is_shortened(value)
        || ((words(value).any(is_hint) || holds(value, &["..."])) && !looks_random(value))
        || memchr::memmem::find(value, STAND_IN_PREFIX.as_bytes()).is_some()
}

/// Whether `value` is a token whose middle has been left out, as in `3kgS...FgErM`.
fn is_shortened(value: &[u8]) -> bool {
    let is_plain = value.iter().all(|&byte| is_word_byte(byte) || b".-".contains(&byte));
    is_plain && value.len() < 128 && holds(value, &["..."])
}

/// Whether `value` only says where a secret is, or what it hashes to.
fn is_reference(value: &[u8]) -> bool {
    const STARTS: &str = "$2a$ $2b$ $2y$ $argon2 $pbkdf2 $scrypt $apr1$ $6$ $5$ $1$ $y$j pbkdf2 \
        {bcrypt} {ssha {sha {ldap} {noop} scram-sha-256$ sha256: sha256- sha384- sha512- sha1- env: \
        file: vault: op:// arn: enc[ enc( http:// https:// urn: classpath: process.env os.environ \
        import.meta secrets. var. ssh-rsa ssh-ed25519 pk_live_ pk_test_ -----";
    let is_name = |name: &[u8]| {
        let is_plain =
            |byte: &u8| byte.is_ascii_alphanumeric() || b"_.:/\\- ?[]'\"|=".contains(byte);
        name.iter().all(is_plain) && may_be_human_name(name)
    };
    match value {
        _ if STARTS.split(' ').any(|start| starts_with(value, start)) => true,
        // A model's special token, which may be in any script.
        [b'<', name @ .., b'>'] if !name.is_ascii() => true,
        [b'<', name @ .., b'>'] | [b'{', name @ .., b'}'] | [b'[', name @ .., b']'] => {
            is_name(name)
        }
        [b'%', name @ .., b'%'] | [b'@', name @ .., b'@'] | [b'(', name @ .., b')'] => {
            is_name(name)
        }
        [b'_', b'_', name @ .., b'_', b'_'] => is_name(name),
        [b'$' | b'%' | b'<', name @ ..] => is_name(name),
        // Passwords start with these signs too, and then mostly have a number in them.
        [b'!' | b'*' | b':' | b'&' | b'@', name @ ..] => is_name(name) && count_digits(name) < 2,
        [b'/', path @ ..] | [b'.' | b'~', b'/', path @ ..] | [b'.', b'.', b'/', path @ ..] => {
            is_name(path) || path.split(|&byte| byte == b'/').filter(|p| is_word(p)).count() > 1
        }
        [drive, b':', b'\\', ..] => drive.is_ascii_uppercase(),
        // A macro with a number, such as `OPTION_BIT(0)`.
        [name @ .., b'(', b'0'..=b'9', b')'] => is_constant(name),
        // A key of the Windows registry, or a class in a namespace.
        _ if value.split(|&byte| byte == b'\\').filter(|part| part.len() > 3).count() > 2 => {
            is_name(value)
        }
        // The name of a constant or a variable, perhaps with a value that is judged by that name.
        _ => value
            .split(|&byte| byte == b'=')
            .next()
            .is_some_and(|name| is_constant(name) && count_digits(name) < 2),
    }
}

fn is_word(part: &[u8]) -> bool {
    part.len() >= 3 && part.iter().all(u8::is_ascii_lowercase)
}

fn is_capitals(name: &[u8]) -> bool {
    name.iter().all(|&byte| is_word_byte(byte) && !byte.is_ascii_lowercase())
}

/// Whether a person may have chosen `name`. A constant always counts, since its abbreviations can
/// look random.
fn may_be_human_name(name: &[u8]) -> bool {
    !looks_random(name) || is_constant(name)
}

fn is_constant(name: &[u8]) -> bool {
    let is_part = |part: &[u8]| part.len() < 10 || !looks_random(part);
    is_capitals(name) && name.contains(&b'_') && name.split(|&byte| byte == b'_').all(is_part)
}

/// Whether a shell or a template fills in a part of `value`, and what is left is no secret by
/// itself.
fn is_template(value: &[u8]) -> bool {
    let mut literal = Vec::new();
    let mut at = 0;
    while let Some(&byte) = value.get(at) {
        if let Some(end) = filled_in(value, at) {
            at = end;
        } else {
            literal.push(byte);
            at += 1;
        }
    }
    let is_plain = literal.len() < 8 || randomness(&literal) < 4.0;
    literal.len() < value.len() && is_plain && (literal.len() < 4 || !has_password_symbols(value))
}

/// The end of the part at `at` that is filled in, if one starts there.
fn filled_in(value: &[u8], at: usize) -> Option<usize> {
    let until = |closer: u8| {
        let end = rest(value, at).iter().rposition(|&byte| byte == closer).map(|end| at + end + 1);
        // A bare value may have ended at a space inside the brackets.
        let end = end.or((at == 0).then_some(value.len()))?;
        (at == 0 && value[1] != b'$' || may_be_human_name(&value[at + 1..end])).then_some(end)
    };
    match value[at..] {
        [b'$' | b'#' | b'%', b'{', ..] | [b'{', b'{' | b'%', ..] => until(b'}'),
        [b'$' | b'%' | b'\\', b'(', ..] => until(b')'),
        [b'`', _, ..] if at == 0 && value.ends_with(b"`") => Some(value.len()),
        [b'<', b'%' | b'?', ..] => until(b'>'),
        [b'%', b's' | b'd' | b'v' | b'q', ..]
            if !value.get(at + 2).is_some_and(|&b| is_word_byte(b)) =>
        {
            Some(at + 2)
        }
        [b'{', ..] => {
            let end = run_end(value, at + 1, 64, |b| is_word_byte(b) || b".$[]():!".contains(&b));
            (value.get(end) == Some(&b'}') && may_be_human_name(&value[at + 1..end]))
                .then_some(end + 1)
        }
        // Many passwords have a `$` between two words, so a variable in lower case must stand
        // apart.
        [b'$', ..] => {
            let name = &value[at + 1..run_end(value, at + 1, 64, is_word_byte)];
            let is_apart = at == 0 || !value[at - 1].is_ascii_alphanumeric();
            let is_variable = !name.is_empty() && (is_apart || name.len() > 3 && is_capitals(name));
            (is_variable && may_be_human_name(name)).then_some(at + 1 + name.len())
        }
        _ => None,
    }
}

/// Whether `value` is a regular expression or a rule for validation, such as `required|min:8`.
fn is_pattern(value: &[u8]) -> bool {
    const RULES: &[&str] =
        &["required", "nullable", "confirmed", "sometimes", "min:", "max:", "min=", "max="];
    let is_rule =
        |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"_:,|".contains(byte);
    let is_anchored =
        value.starts_with(b"/^") || matches!(value, [b'^', b'.' | b'[' | b'(' | b'\\', .., b'$']);
    is_anchored
        || value.starts_with(b"(?:")
        || memchr::memchr_iter(b'|', value).count() > 5
        || (value.contains(&b'|') && value.iter().all(is_rule) && randomness(value) < 16.0)
        || holds(value, &["[a-z", "[0-9", "(?=.", "\\x0", "\\x6"])
        || holds(value, &["(?:", "(?i)", "\\s*", "\\s+", "\\w+", "\\d{", "[^"])
            && !has_password_symbols(value)
        || (holds(value, RULES) && !looks_random(value))
}

/// Whether `value` is a version or a range of versions, as lock files have after any package's
/// name.
fn is_version(value: &[u8]) -> bool {
    let value = value.strip_prefix(b"npm:").unwrap_or(value);
    let signs = value.iter().take_while(|byte| b"^~<>=v ".contains(byte)).count();
    let digits = value[signs..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_numbered = (1..=4).contains(&digits)
        && matches!(value[signs + digits..], [b'.', b'0'..=b'9' | b'x' | b'*', ..]);
    // Go's versions end in a commit's hash, and are still shorter than this.
    (is_numbered && value.len() < 48 && value.split(|&byte| byte == b'.').count() > 2)
        || (is_numbered && !looks_random(value))
        || value.starts_with(b"workspace:")
}

/// Whether `value` is the `Basic` credential of an example, such as `user:password` in base64.
pub(super) fn is_example_login(value: &[u8]) -> bool {
    let value = if starts_with(value, "basic ") { &value["basic ".len()..] } else { value };
    let login = BASE64_STANDARD.decode(&value[..value.len().min(64)]).unwrap_or_default();
    let password = login.splitn(2, |&byte| byte == b':').nth(1);
    password.is_some_and(|password| STOCK.has(password) || password.ends_with(b"sesame"))
}
