//! The words of a command line, and the values of its flags.

use std::ops::Range;

use super::value::{self, quoted};
use crate::scan::{rest, run_end};

const MOST_WORDS: usize = 48;

/// The words of the command that goes on from `at`, over continued lines, or in a JSON list.
pub(super) fn arguments(text: &[u8], mut at: usize) -> Vec<Range<usize>> {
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

/// `span` without the quotes that it may be in.
pub(super) fn unquoted(text: &[u8], span: Range<usize>) -> Range<usize> {
    let is_quote = matches!(text.get(span.start), Some(b'"' | b'\''));
    quoted(text, span.start)
        .filter(|value| is_quote && value.after <= span.end)
        .map_or(span, |value| value.span)
}

/// The value that follows each of `flags`. The value may be the next word only if `may_be_apart`.
/// Otherwise it must be attached to the flag.
pub(super) fn flag_values<'a>(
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

/// The part of `span` after the first `divider`.
pub(super) fn after(text: &[u8], span: Range<usize>, divider: u8) -> Option<Range<usize>> {
    memchr::memchr(divider, &text[span.clone()]).map(|at| span.start + at + 1..span.end)
}
