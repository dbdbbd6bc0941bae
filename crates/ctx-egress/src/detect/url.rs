//! Passwords in URLs.

use super::value::{holds, is_filler, is_placeholder, is_reference, looks_random};
use super::{Finding, Kind, run_end};

/// The password of the URL whose `://` ends at `from`.
pub(super) fn password_at(text: &[u8], from: usize) -> Option<Finding> {
    let in_url = |byte: u8| byte > b' ' && !b"\"'`<>\\".contains(&byte);
    let colon = run_end(text, from, 128, |byte| in_url(byte) && !b":/?#[".contains(&byte));
    if text.get(colon) != Some(&b':') {
        return None;
    }
    // People leave `@`, `#` and even `/` in passwords unescaped, so the last `@` before the path
    // ends it. After a port, though, a `/` is the path.
    let port = run_end(text, colon + 1, 6, |byte| byte.is_ascii_digit());
    if text.get(port).is_none_or(|byte| b"/?#,".contains(byte)) {
        return None;
    }
    let first = run_end(text, colon + 1, 256, |byte| in_url(byte) && byte != b'@');
    let host_end = run_end(text, first, 128, |byte| in_url(byte) && byte != b'/' && byte != b',');
    let end = first + text[first..host_end].iter().rposition(|&byte| byte == b'@')?;
    let (value, host) = (&text[colon + 1..end], &text[end + 1..host_end]);
    let is_made_up = holds(host, &["example", "host"]) && !holds(host, &["localhost"]);
    let is_secret = value.len() >= 4
        && !host.is_empty()
        && !(is_placeholder(value)
            || is_filler(value)
            || is_reference(value)
            || holds(value, &["://"]))
        && (looks_random(value)
            || !(is_made_up && value.iter().all(u8::is_ascii_alphabetic) || value.contains(&b'/')));
    is_secret.then_some(Finding { kind: Kind::PASSWORD, span: colon + 1..end })
}
