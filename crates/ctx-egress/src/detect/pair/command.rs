//! Programs that take a secret after a short flag, or as a plain argument.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ops::Range;

use super::candidate::{Pair, Syntax, password};
use super::name::{self, Meaning, Name};
use super::programs::{PROGRAMS, Takes};
use super::value::{self, Value, quoted};
use crate::scan::{is_word_byte, rest, run_end, run_start, starts_with, starts_word};
use crate::view::Line;

const MOST_WORDS: usize = 48;

/// How the flags start by which any program may be told a user.
pub(super) const USER_FLAGS: &[&str] = &[" -u", " --user"];

/// What may stand right before one of Oracle's logons, and the ports that end one.
pub(super) const LOGON_MARKS: &[&str] =
    &["exp ", "imp ", "sql ", "conn ", "connect ", ":1521", ":1522"];

pub(super) fn programs() -> impl Iterator<Item = &'static str> {
    let names: BTreeSet<_> = PROGRAMS.iter().map(|program| program.0).collect();
    names.into_iter()
}

/// Adds the secrets among the arguments of the program at `anchor`.
pub(super) fn read(text: &[u8], anchor: Range<usize>, found: &mut Vec<Pair>) {
    // `mysqldump` and `mongosh` take what `mysql` and `mongo` do.
    let end = run_end(text, anchor.end, 12, |byte| byte.is_ascii_lowercase());
    let end = end + if rest(text, end).starts_with(b".exe") { ".exe".len() } else { 0 };
    // The prompt of `redis-cli` ends in a port, or in the number of a database.
    let is_prompt = matches!(text[..=anchor.start], [.., b'0'..=b'9' | b']', b'>']);
    let is_word = (is_prompt || text[anchor.start] != b'>' && starts_word(text, anchor.start))
        && !text[..anchor.start].ends_with(b".");
    if !is_word || text.get(end).is_some_and(|byte| !b" \t\r\n\"'".contains(byte)) {
        return;
    }
    let arguments = LazyCell::new(|| arguments(text, end));
    let has = |word: &str| {
        word.is_empty()
            || arguments.iter().any(|given| text[given.clone()].starts_with(word.as_bytes()))
    };
    for &(program, needs, takes) in PROGRAMS {
        if program.as_bytes() == &text[anchor.clone()] && has(needs) {
            found.extend(secrets(text, anchor.start, &arguments, takes));
        }
    }
}

/// Adds the password that goes with the user's flag at `anchor`, whatever the program is. A flag
/// may mean something else there, so the value's look has to decide.
pub(super) fn login(text: &[u8], anchor: &Range<usize>, found: &mut Vec<Pair>) {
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
    found.extend(spans.filter(|span| !is_address(span)).map(offered));
}

/// The password of the `user/password@service` that the mark at `anchor` precedes or ends.
pub(super) fn marked_logon(text: &[u8], anchor: &Range<usize>) -> Option<Pair> {
    let in_logon = |byte: u8| byte > b' ' && !b"\"'`=(".contains(&byte);
    let start = if text[anchor.start] == b':' {
        run_start(text, anchor.start, 256, in_logon)
    } else {
        anchor.end
    };
    let pair = logon(text, start..run_end(text, start, 256, in_logon))?;
    // A package's name can have a slash and an `@` too.
    (text.get(pair.value.end) == Some(&b'@')).then(|| offered(pair.value))
}

/// What the program at `start` takes as secrets among its `arguments`.
fn secrets(text: &[u8], start: usize, arguments: &[Range<usize>], takes: Takes) -> Vec<Pair> {
    let plain = |span: &Range<usize>| unquoted(text, span.clone());
    match takes {
        Takes::After(flags) => flag_values(text, arguments, flags, true).map(password).collect(),
        Takes::Attached(flag) => flag_values(text, arguments, flag, false).map(password).collect(),
        Takes::Account(flags, divider) => {
            let accounts = flag_values(text, arguments, flags, true);
            accounts.flat_map(|span| account(text, span, divider)).collect()
        }
        Takes::Following(word) => {
            let pairs =
                arguments.windows(2).filter(|pair| text[pair[0].clone()] == *word.as_bytes());
            pairs.map(|pair| doubtful(plain(&pair[1]))).collect()
        }
        Takes::Logon => {
            arguments.iter().take(4).filter_map(|span| logon(text, plain(span))).take(2).collect()
        }
        Takes::Last => {
            let last = arguments.iter().rfind(|span| !is_flag(&text[(*span).clone()]));
            last.map(|span| doubtful(plain(span))).into_iter().collect()
        }
        Takes::Piped => echoed(text, start).into_iter().collect(),
        Takes::Literals => {
            let entries = flag_values(text, arguments, "--from-literal", true);
            entries
                .filter_map(|span| after(text, span, b'='))
                .map(|span| doubtful(plain(&span)))
                .collect()
        }
        Takes::Setting => settings(text, arguments),
        Takes::Rule => {
            let rules =
                arguments.iter().map(plain).filter(|span| text[span.clone()].starts_with(b">"));
            rules.map(|span| doubtful(span.start + 1..span.end)).collect()
        }
    }
}

/// Whether it is a flag such as `--force` or Windows' `/persistent:no`.
fn is_flag(word: &[u8]) -> bool {
    matches!(word, [b'-', b'-', ..] | [b'-', _]) || (word.starts_with(b"/") && word.contains(&b':'))
}

/// The part of `span` after the first `divider`.
fn after(text: &[u8], span: Range<usize>, divider: u8) -> Option<Range<usize>> {
    memchr::memchr(divider, &text[span.clone()]).map(|at| span.start + at + 1..span.end)
}

/// The password of `user/password` or `user/password@service`, which may follow `userid=`.
fn logon(text: &[u8], span: Range<usize>) -> Option<Pair> {
    let is_named = starts_with(&text[span.clone()], "userid=");
    let start = span.start + if is_named { "userid=".len() } else { 0 };
    let slash = run_end(text, start, span.end - start, |byte| {
        is_word_byte(byte) || b"#$[]".contains(&byte)
    });
    if slash == start || slash == span.end || text[slash] != b'/' {
        return None;
    }
    let service = memchr::memrchr(b'@', &text[slash..span.end]).map(|at| slash + at);
    let value = unquoted(text, slash + 1..service.unwrap_or(span.end));
    // Without a service it may as well be a path.
    Some(if service.is_some() { password(value) } else { offered(value) })
}

/// The words of the command that goes on from `at`, over continued lines, or in a JSON list.
fn arguments(text: &[u8], mut at: usize) -> Vec<Range<usize>> {
    let is_list = matches!(rest(text, at), [b'"' | b'\'', b',', ..] | [b'"', b' ', b'"', ..]);
    at += usize::from(is_list);
    let mut words = Vec::new();
    while words.len() < MOST_WORDS {
        at = run_end(text, at, 64, |byte| {
            byte == b' ' || byte == b'\t' || (is_list && byte == b',')
        });
        if rest(text, at).starts_with(b"\\") || is_list {
            at = value::next_item(text, at);
            // A flag in the first column looks like a diff's sign.
            at -= usize::from(text[..at].ends_with(b"\n-"));
        }
        let end = word_end(text, at, is_list);
        if end == at {
            break;
        }
        words.push(if is_list { unquoted(text, at..end) } else { at..end });
        at = end;
    }
    words
}

fn word_end(text: &[u8], from: usize, is_list: bool) -> usize {
    let mut at = from;
    while let Some(&byte) = text.get(at).filter(|_| at - from < 1_024) {
        // A quote inside a word opens a part of it, unless it closes a string around the command.
        let opens =
            at == from || b":=%/,".contains(&text[at - 1]) || text[from] == b'-' && at - from == 2;
        match byte {
            b'"' | b'\'' if opens => match quoted(text, at) {
                Some(part) => at = part.after,
                None => break,
            },
            b',' | b']' if is_list => break,
            b')' if !text[from..at].contains(&b'(') => break,
            ..=b' ' | b'"' | b'\'' | b'`' | b'|' | b';' => break,
            b'&' if at == from => break,
            _ => at += 1,
        }
    }
    at
}

fn unquoted(text: &[u8], span: Range<usize>) -> Range<usize> {
    let is_quote = matches!(text.get(span.start), Some(b'"' | b'\''));
    quoted(text, span.start)
        .filter(|value| is_quote && value.after <= span.end)
        .map_or(span, |value| value.span)
}

/// What follows each of `flags`. Only where `may_be_apart` can that be the next word.
fn flag_values<'a>(
    text: &'a [u8],
    arguments: &'a [Range<usize>],
    flags: &'a str,
    may_be_apart: bool,
) -> impl Iterator<Item = Range<usize>> + 'a {
    let value_of = move |index: usize, flag: &[u8]| {
        let span = &arguments[index];
        let word = &text[span.clone()];
        // Short flags can be run together, as in `curl -su`.
        let ends_cluster = matches!((flag, word), ([b'-', letter], [b'-', b's' | b'k' | b'f' | b'v' | b'i' | b'L', .., last])
            if letter == last && word.len() <= 6);
        if word == flag || ends_cluster {
            return arguments
                .get(index + 1)
                .cloned()
                .filter(|next| may_be_apart && text.get(next.start) != Some(&b'-'));
        }
        let attached = word.strip_prefix(flag).filter(|attached| {
            flag.len() == 2 || flag.ends_with(b":") || attached.starts_with(b"=")
        })?;
        Some(span.end - attached.len() + usize::from(attached.starts_with(b"="))..span.end)
    };
    let values = (0..arguments.len()).filter_map(move |index| {
        flags.split(' ').find_map(|flag| value_of(index, flag.as_bytes()))
    });
    // A container's `-p 27017:27017` publishes a port.
    let is_port = |span: &Range<usize>| {
        text[span.clone()].iter().all(|&b| b.is_ascii_digit() || b":.".contains(&b))
    };
    values.map(|span| unquoted(text, span)).filter(move |span| !is_port(span))
}

/// The password of `user:password`, and the user too, since many services take a key there.
fn account(text: &[u8], span: Range<usize>, divider: u8) -> Vec<Pair> {
    let end = run_end(text, span.start, span.len(), |byte| byte != divider);
    let user = Name::implied(Meaning::Key).pair(Value::literal(span.start..end), Syntax::Slot);
    let secret = (end < span.end).then(|| password(unquoted(text, end + 1..span.end)));
    std::iter::once(user).chain(secret).collect()
}

/// A password in a place that may hold something else, so that its look has to decide.
fn doubtful(span: Range<usize>) -> Pair {
    Pair { syntax: Syntax::Inline, ..password(span) }
}

/// A password in a place that mostly holds something else.
fn offered(span: Range<usize>) -> Pair {
    Pair { syntax: Syntax::Sentence, ..password(span) }
}

/// What an `echo` earlier on the line pipes into the command at `at`.
fn echoed(text: &[u8], at: usize) -> Option<Pair> {
    let start = Line::at(text, at).body.min(at);
    let pipe = start + memchr::memchr(b'|', &text[start..at])?;
    let echo = ["echo ", "printf "]
        .iter()
        .find_map(|word| memchr::memmem::rfind(&text[start..pipe], word.as_bytes()))?;
    let words = arguments(&text[..pipe], run_end(text, start + echo, 8, is_word_byte));
    let value = unquoted(text, words.last()?.clone());
    // `chpasswd` reads `user:password`.
    let after_user = run_start(text, value.end, value.len(), |byte| byte != b':');
    Some(password(if text[at..].starts_with(b"chpasswd") { after_user..value.end } else { value }))
}

fn settings(text: &[u8], arguments: &[Range<usize>]) -> Vec<Pair> {
    let setting = |pair: &[Range<usize>]| {
        let name = Name { span: pair[0].clone(), meaning: name::meaning(&text[pair[0].clone()])? };
        Some(name.pair(Value::literal(unquoted(text, pair[1].clone())), Syntax::Setting))
    };
    arguments.windows(2).filter_map(setting).collect()
}
