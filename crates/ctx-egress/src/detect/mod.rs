//! Finds secrets by their form, or by the name that they are given.
//!
//! One pass finds every place where a secret could be: a token's prefix, a word such as `password`,
//! the `://` of a URL. Each place is then judged by a bounded look around it, and text that one look
//! has ruled out is not looked at again, so time is linear whatever the input.

mod assignment;
mod link;
mod name;
mod pem;
mod places;
mod tokens;
mod url;
mod value;

use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use ctx_core::Classification;

pub(crate) use self::assignment::is_secret_variable;
pub(crate) use self::pem::is_base64;
pub(crate) use self::tokens::service_of;
pub use self::value::is_distinctive;

/// What a private value is, such as `github`, `password` or `term`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, schemars::JsonSchema,
)]
pub struct Kind(pub(crate) &'static str);

impl Kind {
    pub(crate) const PRIVATE_KEY: Self = Self("private-key");
    pub(crate) const PASSWORD: Self = Self("password");
    pub(crate) const AUTHORIZATION: Self = Self("authorization");
    pub(crate) const NAMED: Self = Self("named-secret");
    pub(crate) const ENVIRONMENT: Self = Self("environment");
    /// One of the user's private terms or patterns.
    pub const TERM: Self = Self("term");

    /// How private such a value makes the text that holds it.
    pub fn classification(self) -> Classification {
        if self == Self::TERM { Classification::Confidential } else { Classification::Secret }
    }

    /// Whether it was found by where it stands, and not by its own form.
    fn is_contextual(self) -> bool {
        [Self::PASSWORD, Self::AUTHORIZATION, Self::NAMED, Self::ENVIRONMENT].contains(&self)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

/// One private value in a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// What it is.
    pub kind: Kind,
    /// Its bytes.
    pub span: Range<usize>,
}

#[derive(Clone, Copy)]
enum Anchor {
    Token(usize),
    Name,
    Url,
    Bearer,
    Pem,
    Line(usize),
    Manifest,
}

static ANCHORS: LazyLock<(AhoCorasick, Vec<Anchor>)> = LazyLock::new(|| {
    let tokens = tokens::prefixes().enumerate().map(|(rule, prefix)| (prefix, Anchor::Token(rule)));
    let names = name::ANCHORS.iter().map(|&word| (word, Anchor::Name));
    let others = [("://", Anchor::Url), ("bearer ", Anchor::Bearer), ("PRIVATE KEY", Anchor::Pem)];
    let lines = places::anchors().map(|(word, rule)| (word, Anchor::Line(rule)));
    let places = lines.chain([("kind: Secret", Anchor::Manifest)]);
    let (patterns, anchors): (Vec<_>, Vec<_>) =
        tokens.chain(names).chain(others).chain(places).unzip();
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA)).prefilter(false);
    (builder.build(patterns).expect("the anchors are few and short"), anchors)
});

/// The secrets that the built-in rules find in `text`, in order. None overlaps another.
pub fn detect(text: &[u8]) -> Vec<Finding> {
    let (searcher, anchors) = &*ANCHORS;
    let mut found = Vec::new();
    // For each family of rules, the end of the text that it has dealt with.
    let mut done = [0; 6];
    for hit in searcher.find_overlapping_iter(text) {
        let anchor = anchors[hit.pattern()];
        let done = &mut done[match anchor {
            Anchor::Token(_) => 0,
            Anchor::Name => 1,
            Anchor::Url | Anchor::Bearer => 2,
            Anchor::Pem => 3,
            Anchor::Line(_) => 4,
            Anchor::Manifest => 5,
        }];
        if hit.start() < *done {
            continue;
        }
        let before = found.len();
        match anchor {
            Anchor::Token(rule) => found.extend(tokens::at(text, hit.start(), rule, done)),
            Anchor::Name => {
                if let Some(first) = assignment::at(text, hit.start(), done) {
                    found.extend(assignment::listed_after(text, &first));
                    found.push(first);
                }
            }
            Anchor::Url => found.extend(url::password_at(text, hit.end())),
            Anchor::Bearer => found.extend(assignment::bearer_at(text, hit.end())),
            Anchor::Pem => found.extend(pem::at(text, hit.range(), done)),
            Anchor::Line(rule) => places::on_line(text, hit.start(), rule, done, &mut found),
            Anchor::Manifest => places::in_manifest(text, hit.start(), done, &mut found),
        }
        *done = found[before..].iter().fold(*done, |done, finding| done.max(finding.span.end));
    }
    merge(found)
}

/// Sorts findings and joins those that overlap, so that no part of either is left out.
pub(crate) fn merge(mut found: Vec<Finding>) -> Vec<Finding> {
    found.sort_by_key(|f| (f.span.start, usize::MAX - f.span.end, f.kind.is_contextual(), f.kind));
    found.dedup_by(|later, earlier| {
        let overlaps = later.span.start < earlier.span.end;
        if overlaps {
            earlier.span.end = earlier.span.end.max(later.span.end);
            if earlier.kind == Kind::TERM {
                earlier.kind = later.kind;
            }
        }
        overlaps
    });
    found
}

/// The end of the run of bytes from `from` that `wanted` accepts, looking at `most` of them.
pub(crate) fn run_end(text: &[u8], from: usize, most: usize, wanted: impl Fn(u8) -> bool) -> usize {
    from + text[from.min(text.len())..].iter().take(most).take_while(|&&byte| wanted(byte)).count()
}

/// The start of the run of bytes up to `to` that `wanted` accepts, looking at `most` of them.
pub(crate) fn run_start(text: &[u8], to: usize, most: usize, wanted: impl Fn(u8) -> bool) -> usize {
    to - text[..to].iter().rev().take(most).take_while(|&&byte| wanted(byte)).count()
}

/// Whether a word can start at `at`: after a separator, or after an escape that ends in a letter
/// or digit, such as `\n`, `%3D` or a terminal colour.
pub(crate) fn starts_word(text: &[u8], at: usize) -> bool {
    match text[..at] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] | [.., b'\\', b'u', _, _, _, _] => true,
        [.., b'm' | b'K'] => {
            let codes = run_start(text, at - 1, 12, |byte| byte.is_ascii_digit() || byte == b';');
            text[..codes].ends_with(b"\x1b[") || text[..codes].ends_with(b"001b[")
        }
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}
