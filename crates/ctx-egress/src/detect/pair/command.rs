//! Programs that take a secret after a short flag, or as a plain argument.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ops::Range;

use super::arguments::{after, arguments, flag_values, unquoted};
use super::candidate::{Pair, Syntax, password, possible_password};
use super::login::logon;
use super::name::{self, Meaning, Name};
use super::programs::{PROGRAMS, Takes};
use super::value::Value;
use crate::scan::{is_word_byte, rest, run_end, run_start, starts_with, starts_word};
use crate::view::Line;

/// How far among a command's arguments the name of a setting can be.
const MOST_SETTING_WORDS: usize = 6;

pub(super) fn programs() -> impl Iterator<Item = &'static str> {
    let names: BTreeSet<_> = PROGRAMS.iter().map(|program| program.0).collect();
    names.into_iter()
}

/// Adds the secrets among the arguments of the program at `anchor`.
pub(super) fn read(text: &[u8], anchor: Range<usize>, found: &mut Vec<Pair>) {
    let end = program_end(text, anchor.end);
    // The prompt of `redis-cli`, and a client's address in its monitor, end in a port or a bracket.
    let is_word = match text[..=anchor.start] {
        [.., b'0'..=b'9' | b']', b'>' | b']'] => true,
        [.., b'>' | b']'] | [.., b'.', _] => false,
        _ => starts_word(text, anchor.start),
    };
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

/// The end of a program's name. `mysqldump`, `mariadb-dump` and `sqlplus64.exe` take what `mysql`,
/// `mariadb` and `sqlplus` do.
fn program_end(text: &[u8], from: usize) -> usize {
    let end = run_end(text, from, 12, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    let endings = [".exe", "-dump", "-admin", "-import", "-backup"];
    let ending = endings.into_iter().find(|ending| starts_with(rest(text, end), ending));
    end + ending.map_or(0, str::len)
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
            pairs.map(|pair| inline_password(plain(&pair[1]))).collect()
        }
        Takes::Logon => {
            arguments.iter().take(4).filter_map(|span| logon(text, plain(span))).take(2).collect()
        }
        Takes::Last => {
            let last = arguments.iter().rfind(|span| !is_flag(&text[(*span).clone()]));
            last.map(|span| inline_password(plain(span))).into_iter().collect()
        }
        Takes::Piped => echoed(text, start).into_iter().collect(),
        Takes::Literals => {
            let entries = flag_values(text, arguments, "--from-literal", true);
            entries
                .filter_map(|span| after(text, span, b'='))
                .map(|span| inline_password(plain(&span)))
                .collect()
        }
        Takes::Entries => {
            let entries = arguments.iter().filter(|span| !text[(*span).clone()].starts_with(b"-"));
            let values = entries.filter_map(|span| after(text, span.clone(), b'='));
            values.map(|span| possible_password(plain(&span))).collect()
        }
        Takes::Joined(divider) => {
            let first = arguments.first().map(plain);
            first.and_then(|span| joined(text, span, divider)).into_iter().collect()
        }
        Takes::Setting => settings(text, arguments),
        Takes::Rule => {
            let rules =
                arguments.iter().map(plain).filter(|span| text[span.clone()].starts_with(b">"));
            rules.map(|span| inline_password(span.start + 1..span.end)).collect()
        }
    }
}

/// Whether `word` is a flag such as `--force` or Windows' `/persistent:no`.
fn is_flag(word: &[u8]) -> bool {
    matches!(word, [b'-', b'-', ..] | [b'-', _]) || (word.starts_with(b"/") && word.contains(&b':'))
}

/// The password of `user:password`, and the user too, since many services take a key there.
fn account(text: &[u8], span: Range<usize>, divider: u8) -> Vec<Pair> {
    let end = run_end(text, span.start, span.len(), |byte| byte != divider);
    let user = Name::implied(Meaning::Key).pair(Value::literal(span.start..end), Syntax::Slot);
    let secret = (end < span.end).then(|| password(unquoted(text, end + 1..span.end)));
    std::iter::once(user).chain(secret).collect()
}

/// The password of a login that is one word, such as `user:password@host`.
fn joined(text: &[u8], span: Range<usize>, divider: u8) -> Option<Pair> {
    let host = memchr::memrchr(b'@', &text[span.clone()]).map_or(span.end, |at| span.start + at);
    after(text, span.start..host, divider).map(possible_password)
}

/// A password in a place that may hold something else, so that its look has to decide.
fn inline_password(span: Range<usize>) -> Pair {
    Pair { syntax: Syntax::Inline, ..password(span) }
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
    arguments.windows(2).take(MOST_SETTING_WORDS).filter_map(setting).collect()
}
