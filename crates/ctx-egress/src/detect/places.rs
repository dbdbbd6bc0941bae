//! Secrets that have no name, and are known by their place in a well-known command or file.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::assignment::is_a_value;
use super::value::looks_random;
use super::{Finding, Kind, is_base64, run_end, run_start};

/// How far from its anchor a line is read.
const REACH: usize = 512;
/// How far from its `kind` a Kubernetes document is read.
const DOCUMENT: usize = 16_384;

/// What marks a line as worth reading, and the pattern whose group is the secret.
const LINES: &[(&[&str], &str)] = &[
    (&["curl "], r#"\s(?:-u|--user)[ =]?['"]?[^\s:'"]+:([^\s'"\\]+)"#),
    (&["mysql ", "mysqldump ", "mariadb "], r#"\s-p['"]?([^\s'"\\]{6,})"#),
    (&["@tcp(", "@unix("], r#"\w:([^\s:'"`]+)@(?:tcp|unix)\("#),
    (&[":5432:", ":5433:", ":6432:", ":*:"], r"[\w*]:(?:\d{4}|\*):[\w*-]+:[\w*@.-]+:(\S+)\s*$"),
    (&["cookie: "], r#"(?i)(?:sess|sid|auth|token)[\w.-]*=([^\s;'"\\]{16,})"#),
    (&["define("], r"'\w+_(?:KEY|SALT)',\s*'([^']{32,})'"),
];

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let compile = |&(_, pattern)| Regex::new(&["(?-u)", pattern].concat());
    LINES.iter().map(compile).collect::<Result<_, _>>().expect("the patterns are valid")
});

/// Each anchor, with the number of its rule.
pub(super) fn anchors() -> impl Iterator<Item = (&'static str, usize)> {
    LINES.iter().enumerate().flat_map(|(rule, (words, _))| words.iter().map(move |&w| (w, rule)))
}

/// Adds the secrets that `rule` finds on the line around `anchor`.
pub(super) fn on_line(
    text: &[u8],
    anchor: usize,
    rule: usize,
    done: &mut usize,
    found: &mut Vec<Finding>,
) {
    let start = run_start(text, anchor, REACH, |byte| byte != b'\n');
    let end = run_end(text, anchor, REACH, |byte| byte != b'\n');
    *done = end;
    // The limit must not fall inside a secret.
    let end = run_end(text, end, REACH, |byte| !byte.is_ascii_whitespace());
    for value in PATTERNS[rule].captures_iter(&text[start..end]).filter_map(|found| found.get(1)) {
        let bytes = value.as_bytes();
        let is_unlike_a_word = looks_random(bytes) || bytes.iter().any(u8::is_ascii_digit);
        if is_unlike_a_word && is_a_value(bytes) && !bytes.iter().all(u8::is_ascii_digit) {
            let span = start + value.start()..start + value.end();
            found.push(Finding { kind: Kind::PASSWORD, span });
        }
    }
}

/// Adds the values under `data:` in the Kubernetes Secret whose `kind` is at `anchor`.
pub(super) fn in_manifest(text: &[u8], anchor: usize, done: &mut usize, found: &mut Vec<Finding>) {
    let from = anchor.saturating_sub(DOCUMENT).max(*done);
    let start = memchr::memmem::rfind(&text[from..anchor], b"apiVersion:");
    let mut at = start.map_or(anchor, |start| from + start);
    let mut data_indent = None;
    for line in text[at..].split_inclusive(|&byte| byte == b'\n') {
        let content = line.trim_ascii();
        let is_next = content.starts_with(b"---") || content.ends_with(b"apiVersion: v1");
        if at > anchor && (is_next || content.starts_with(b"kind:") || at > anchor + DOCUMENT) {
            break;
        }
        let indent = run_end(line, 0, usize::MAX, |byte| byte == b' ');
        data_indent = data_indent.filter(|&data| indent > data);
        let end = at + line.trim_ascii_end().len();
        let start = run_start(text, end, end - at, is_base64);
        if content == b"data:" {
            data_indent = Some(indent);
        } else if data_indent.is_some() && end - start >= 12 && text[..start].ends_with(b": ") {
            found.extend(
                is_a_value(&text[start..end])
                    .then_some(Finding { kind: Kind::NAMED, span: start..end }),
            );
        }
        at += line.len();
    }
    *done = at;
}
