//! Credentials in URLs, in other addresses of servers, and in HTTP headers.

use std::ops::Range;

use super::candidate::{Pair, Syntax, password, possible_password};
use super::name::{Meaning, Name};
use super::value::{Value, ends_line, quote_at};
use crate::detect::judge::randomness;
use crate::scan::{Words, holds, is_word_byte, rest, run_end, run_start, skip_blanks};
use crate::view::Line;

static MADE_UP_HOSTS: Words = Words::new("host hostname server domain proxy somehost myhost");

/// The usual ports of databases and queues.
pub(super) const PORTS: &[&str] = &[":3306", ":5432", ":1433", ":6379", ":27017", ":5672"];

/// What the names of the cookies that keep a session hold.
const SESSION_COOKIES: &[&str] = &["sess", "sid", "auth", "token", "jwt", "remember"];

fn in_url(byte: u8) -> bool {
    byte > b' ' && !b"\"'`<>\\".contains(&byte)
}

/// Adds the credentials of the URL whose `://` ends at `from`.
pub(super) fn url(text: &[u8], from: usize, found: &mut Vec<Pair>) -> usize {
    let user_end = run_end(text, from, 256, |byte| in_url(byte) && !b":/?#[".contains(&byte));
    let key = |span| Name::implied(Meaning::Key).pair(Value::literal(span), Syntax::Slot);
    if text.get(user_end) != Some(&b':') || is_port(text, user_end + 1) {
        // Git hosts take a token in place of the user.
        let sign = run_start(text, user_end, user_end - from, |byte| byte != b'@');
        if sign > from {
            found.push(key(from..sign - 1));
        }
        return from;
    }
    let Some(end) = password_end(text, user_end + 1) else { return from };
    let host = &text[end + 1..host_end(text, end + 1)];
    let is_web = [&b"http://"[..], b"https://", b"ftp://"]
        .iter()
        .any(|scheme| text[..from].ends_with(scheme));
    let is_example = is_web && holds(host, &["example"]) || MADE_UP_HOSTS.has(host);
    let syntax = if is_example { Syntax::Prose } else { Syntax::Slot };
    found.extend([key(from..user_end), Pair { syntax, ..password(user_end + 1..end) }]);
    end
}

fn is_port(text: &[u8], at: usize) -> bool {
    let end = run_end(text, at, 5, |byte| byte.is_ascii_digit());
    end > at && text.get(end).is_none_or(|&byte| !in_url(byte) || b"/?#,;".contains(&byte))
}

fn host_end(text: &[u8], from: usize) -> usize {
    run_end(text, from, 128, |byte| is_word_byte(byte) || b".-".contains(&byte))
}

/// People leave `@`, `#` and even `/` in passwords unescaped, so one ends at the first `@` that is
/// followed by something like a host, or else at the last.
fn password_end(text: &[u8], from: usize) -> Option<usize> {
    let url = &text[from..run_end(text, from, 512, in_url)];
    let url = &url[..memchr::memmem::find(url, b"://").unwrap_or(url.len())];
    let signs = || memchr::memchr_iter(b'@', url).map(|at| from + at);
    let is_before_host = |&sign: &usize| {
        let end = host_end(text, sign + 1);
        let host = &text[sign + 1..end];
        let is_named = host.contains(&b'.') || host.len() > 1 && randomness(host) < 0.0;
        let ends = text.get(end).is_none_or(|&byte| !in_url(byte) || b":/?,;)]".contains(&byte));
        is_named && ends && !host.iter().any(u8::is_ascii_uppercase)
    };
    let end = signs().find(is_before_host).or_else(|| signs().next_back())?;
    // With a path that has an `@`, as in `host:${port}/@scope`, there is no password at all.
    let has_path = text[from..end].contains(&b'/')
        && !text[from..end].iter().any(u8::is_ascii_uppercase)
        && randomness(&text[from..end]) < 0.0;
    (!has_path && text.get(end + 1).is_some_and(|&byte| in_url(byte))).then_some(end)
}

/// Adds the password of Go's `user:password@tcp(`, or of Oracle's `thin:user/password@`.
pub(super) fn dsn(text: &[u8], anchor: Range<usize>, found: &mut Vec<Pair>) -> usize {
    let (account, divider) = if text[anchor.start] == b'@' {
        (
            run_start(text, anchor.start, 256, |byte| in_url(byte) && byte != b'=')..anchor.start,
            b':',
        )
    } else {
        (anchor.end..run_end(text, anchor.end, 256, |byte| in_url(byte) && byte != b'@'), b'/')
    };
    let divided = memchr::memchr(divider, &text[account.clone()])
        .filter(|_| !holds(&text[account.clone()], &["://"]));
    found.extend(divided.map(|at| password(account.start + at + 1..account.end)));
    anchor.end
}

/// The password of `user:password@host:port` without a scheme, whose port is at `port`.
pub(super) fn before_port(text: &[u8], port: usize) -> Option<Pair> {
    let start = run_start(text, port, 256, |byte| in_url(byte) && byte != b'=');
    let colon = run_end(text, start, 64, is_word_byte);
    let sign = colon + memchr::memrchr(b'@', text.get(colon..port)?)?;
    let is_account = text[colon] == b':' && !rest(text, colon).starts_with(b"://");
    is_account.then(|| possible_password(colon + 1..sign))
}

/// Adds the last field of a line of `.pgpass`: `host:port:database:user:password`.
pub(super) fn password_file(text: &[u8], anchor: usize, found: &mut Vec<Pair>) -> usize {
    let mut at = run_end(text, anchor + 1, 4, |byte| byte != b':');
    for _ in 0..2 {
        let end = run_end(text, at + 1, 64, |byte| is_word_byte(byte) || b"*@.-".contains(&byte));
        if end == at + 1 || text.get(end) != Some(&b':') {
            return anchor;
        }
        at = end;
    }
    let end = run_end(text, at + 1, 256, |byte| byte > b' ');
    // Addresses and ARNs have as many colons.
    let is_address = text[at + 1..end].iter().all(|&b| b.is_ascii_hexdigit() || b":/".contains(&b))
        && end - at < 16;
    let has_host =
        run_start(text, anchor, 256, |byte| is_word_byte(byte) || b"*.-".contains(&byte));
    let line = Line::at(text, anchor);
    if !is_address && line.end == end && has_host <= line.content {
        found.push(password(at + 1..end));
    }
    end
}

/// Adds the credential of an `Authorization` header whose value starts at `from`.
pub(super) fn credentials(text: &[u8], name: &Name, from: usize, found: &mut Vec<Pair>) -> usize {
    let from = from + quote_at(text, from).map_or(0, <[u8]>::len);
    let scheme = run_end(text, from, 12, |byte| is_word_byte(byte) || byte == b'-');
    let has_scheme = scheme > from && text.get(scheme) == Some(&b' ');
    let (from, syntax) =
        if has_scheme { (scheme + 1, Syntax::Inline) } else { (from, Syntax::Prose) };
    found.extend(token(text, from).map(|value| name.pair(value, syntax)));
    name.span.end
}

/// Adds the token after the word `Bearer`, wherever that stands.
pub(super) fn bearer(text: &[u8], from: usize, found: &mut Vec<Pair>) -> usize {
    let name = Name::implied(Meaning::Authorization);
    found.extend(token(text, from).map(|value| name.pair(value, Syntax::Prose)));
    from
}

fn token(text: &[u8], from: usize) -> Option<Value> {
    let end =
        run_end(text, from, 8_192, |byte| is_word_byte(byte) || b".~+/=-:|%@".contains(&byte));
    let end = run_start(text, end, end - from, |byte| byte == b'.' || byte == b':');
    (end > from && text.get(end) != Some(&b'(')).then(|| Value::literal(from..end))
}

/// Adds the cookies that keep a session, after the word `Cookie` that ends at `from`.
pub(super) fn cookies(text: &[u8], from: usize, found: &mut Vec<Pair>) -> usize {
    let mut at = run_end(text, from, 6, |byte| b"\"':= ".contains(&byte));
    while at > from {
        let sign = run_end(text, at, 64, |byte| is_word_byte(byte) || b".-".contains(&byte));
        if !rest(text, sign).starts_with(b"=") {
            break;
        }
        let end = run_end(text, sign + 1, 8_192, |byte| in_url(byte) && byte != b';');
        if holds(&text[at..sign], SESSION_COOKIES) {
            let name = Name { span: at..sign, meaning: Meaning::Token };
            found.push(name.pair(Value::literal(sign + 1..end), Syntax::Prose));
        }
        if text.get(end) != Some(&b';') {
            return end;
        }
        at = skip_blanks(text, end + 1);
    }
    at
}

/// The value of a line of curl's cookie file, whose last switch ends at `from`. The expiry, the
/// name and the value follow.
pub(super) fn stored_cookie(text: &[u8], from: usize) -> Option<Pair> {
    let expiry = run_end(text, from, 12, |byte| byte.is_ascii_digit());
    let name = expiry + 1..run_end(text, expiry + 1, 64, in_url);
    let is_row = expiry > from && [expiry, name.end].iter().all(|&at| text.get(at) == Some(&b'\t'));
    if !is_row || !holds(&text[name.clone()], SESSION_COOKIES) {
        return None;
    }
    let value = Value::literal(name.end + 1..run_end(text, name.end + 1, 8_192, in_url));
    Some(Name { span: name, meaning: Meaning::Token }.pair(value, Syntax::Prose))
}

/// The password of a line of Postfix's `sasl_passwd`, whose port ends at `from`:
/// `[host]:587 user:password`.
pub(super) fn mail_relay(text: &[u8], from: usize) -> Option<Pair> {
    let start = skip_blanks(text, from);
    let end = run_end(text, start, 512, |byte| byte > b' ');
    let colon = start + memchr::memchr(b':', &text[start..end])?;
    (start > from && ends_line(text, end)).then(|| possible_password(colon + 1..end))
}
