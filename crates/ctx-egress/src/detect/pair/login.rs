//! A user and a password on a command line, in the ways that many programs share.

use std::ops::Range;

use super::arguments::{after, arguments, flag_values, unquoted};
use super::candidate::{Pair, password, possible_password};
use crate::scan::{is_word_byte, run_end, run_start, starts_with};

/// How the flags start by which any program may be told a user.
pub(super) const USER_FLAGS: &[&str] = &[" -u", " --user"];

/// What may stand right before one of Oracle's logons, and the ports that end one.
pub(super) const LOGON_ANCHORS: &[&str] = &[
    "exp ",
    "imp ",
    "sql ",
    "sql -s ",
    "sql -l ",
    "conn ",
    "connect ",
    "connect(\"",
    "connect('",
    ":1521",
    ":1522",
];

/// Adds the password that goes with the user's flag at `anchor`, whatever the program is. A flag
/// may mean something else there, so the value's look has to decide.
pub(super) fn after_flags(text: &[u8], anchor: &Range<usize>, found: &mut Vec<Pair>) {
    let arguments = arguments(text, anchor.start);
    let near = &arguments[..arguments.len().min(6)];
    let Some(user) = flag_values(text, near, "-u -U --user --username", true).next() else {
        return;
    };
    let apart = flag_values(text, near, "-pw -p -P -w -W", true);
    // A URL has a colon too, and so has a container's volume.
    let is_address = |span: &Range<usize>| {
        let word = &text[span.clone()];
        word.starts_with(b"//") || (word.contains(&b'/') && word.contains(&b':'))
    };
    let spans = after(text, user, b':').into_iter().chain(apart);
    found.extend(spans.filter(|span| !is_address(span)).map(possible_password));
}

/// The password of the `user/password@service` that the text at `anchor` precedes or ends.
pub(super) fn marked_logon(text: &[u8], anchor: &Range<usize>) -> Option<Pair> {
    let in_logon = |byte: u8| byte > b' ' && !b"\"'`=(".contains(&byte);
    let start = if text[anchor.start] == b':' {
        run_start(text, anchor.start, 256, in_logon)
    } else {
        anchor.end
    };
    let pair = logon(text, start..run_end(text, start, 256, in_logon))?;
    // Without a service or a parameter such as `file=`, only `CONNECT` is telling enough.
    let mark = &text[anchor.clone()];
    let is_statement = starts_with(mark, "conn") && mark.ends_with(b" ");
    let parameter = run_end(text, pair.value.end + 1, 16, is_word_byte);
    let is_followed = text.get(pair.value.end) == Some(&b'@') || text.get(parameter) == Some(&b'=');
    (is_statement || is_followed).then(|| possible_password(pair.value))
}

/// The password that starts at `from` in a line of Redis's access list: `user name on >password`.
pub(super) fn access_rule(text: &[u8], from: usize) -> Pair {
    possible_password(from..run_end(text, from, 256, |byte| byte > b' ' && byte != b'"'))
}

/// The password of `user/password` or `user/password@service`, which may follow `userid=`.
pub(super) fn logon(text: &[u8], span: Range<usize>) -> Option<Pair> {
    let name =
        ["userid=", "explain="].into_iter().find(|name| starts_with(&text[span.clone()], name));
    let start = span.start + name.map_or(0, str::len);
    let slash = run_end(text, start, span.end - start, |byte| {
        is_word_byte(byte) || b"#$[]".contains(&byte)
    });
    if slash == start || slash == span.end || text[slash] != b'/' {
        return None;
    }
    let service = memchr::memrchr(b'@', &text[slash..span.end]).map(|at| slash + at);
    let value = unquoted(text, slash + 1..service.unwrap_or(span.end));
    // Without a service it may as well be a path.
    Some(if service.is_some() { password(value) } else { possible_password(value) })
}
