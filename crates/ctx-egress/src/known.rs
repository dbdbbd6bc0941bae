//! Values that are known to be secret, found again bare, escaped or encoded.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, MatchKind};
use base64::Engine as _;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};

use crate::detect::{is_base64, run_end, run_start};
use crate::{Finding, Kind};

/// What RFC 3986 escapes, what Python also leaves alone, and what JavaScript does.
const STRICT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const PYTHON: &AsciiSet = &STRICT.remove(b'/');
const JAVASCRIPT: &AsciiSet =
    &STRICT.remove(b'!').remove(b'*').remove(b'\'').remove(b'(').remove(b')');
/// Tools wrap base64 into lines, so it is looked for in pieces of this length.
const PIECE: usize = 20;

#[derive(Clone, Debug, Default)]
pub(crate) struct Known {
    values: BTreeMap<Vec<u8>, Kind>,
    /// Built when it is first needed after a change.
    searcher: OnceLock<Searcher>,
}

#[derive(Clone, Debug)]
struct Searcher {
    patterns: AhoCorasick,
    /// For each pattern: its value, its kind, and whether it is a piece of base64.
    sources: Vec<(usize, Kind, bool)>,
    values: Vec<Vec<u8>>,
}

impl Known {
    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    pub(crate) fn contains(&self, value: &[u8]) -> bool {
        self.values.contains_key(value)
    }

    pub(crate) fn insert(&mut self, kind: Kind, value: &[u8]) {
        if !self.contains(value) {
            self.values.insert(value.into(), kind);
            self.searcher = OnceLock::new();
        }
    }

    /// Adds the places of the known values that `skip` does not excuse.
    pub(crate) fn find(&self, text: &[u8], skip: &dyn Fn(&[u8]) -> bool, found: &mut Vec<Finding>) {
        if self.values.is_empty() {
            return;
        }
        let searcher = self.searcher.get_or_init(|| self.searcher());
        let mut done = 0;
        for hit in searcher.patterns.find_iter(text) {
            let (value, kind, is_piece) = searcher.sources[hit.pattern()];
            if hit.end() > done && !skip(&searcher.values[value]) {
                let span =
                    if is_piece { encoded_block(text, hit.range(), done) } else { hit.range() };
                done = span.end;
                found.push(Finding { kind, span });
            }
        }
    }

    /// The known values that `text` holds in any form, each as often as it does.
    pub(crate) fn held_by<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a [u8]> {
        let searcher = self.searcher.get_or_init(|| self.searcher());
        let hits = searcher.patterns.find_iter(text);
        hits.map(|hit| searcher.values[searcher.sources[hit.pattern()].0].as_slice())
    }

    fn searcher(&self) -> Searcher {
        let (mut patterns, mut sources) = (Vec::new(), Vec::new());
        for (index, (value, &kind)) in self.values.iter().enumerate() {
            let plain = spellings(value, kind).into_iter().map(|form| (form, false));
            for (form, is_piece) in
                plain.chain(base64_pieces(value).into_iter().map(|form| (form, true)))
            {
                patterns.push(form);
                sources.push((index, kind, is_piece));
            }
        }
        let patterns =
            AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(patterns);
        let patterns = patterns.expect("an automaton holds far more than fits in memory");
        Searcher { patterns, sources, values: self.values.keys().cloned().collect() }
    }
}

/// A value as it is, JSON-escaped and URL-encoded. A key is also known by each of its lines.
fn spellings(value: &[u8], kind: Kind) -> Vec<Vec<u8>> {
    let mut forms = vec![value.to_vec()];
    if kind == Kind::PRIVATE_KEY {
        // The first line is much the same in every key of one type.
        let lines = value.split(|&byte| !is_base64(byte)).filter(|line| line.len() >= 32).skip(1);
        forms.extend(lines.map(|line| line[usize::from(line.len() % 4 == 1)..].to_vec()));
    }
    let text = String::from_utf8_lossy(value);
    let json = serde_json::Value::from(text.as_ref()).to_string();
    let json = &json[1..json.len() - 1];
    forms.extend([json.into(), json.replace('/', "\\/").into()]);
    for set in [STRICT, PYTHON, JAVASCRIPT] {
        let encoded = percent_encode(value, set).to_string();
        let lower =
            encoded.split('%').enumerate().map(|(index, part)| match part.split_at_checked(2) {
                Some((hex, rest)) if index > 0 => format!("%{}{rest}", hex.to_ascii_lowercase()),
                _ => part.into(),
            });
        forms.extend([
            lower.collect::<String>().into(),
            encoded.replace("%20", "+").into(),
            encoded.into(),
        ]);
    }
    // It may have been learned from a URL or a string literal in the first place.
    forms.push(percent_decode(value).collect());
    forms.extend(serde_json::from_str::<String>(&format!("\"{text}\"")).map(String::into_bytes));
    forms.retain(|form| form.len() >= 8);
    forms.sort_unstable();
    forms.dedup();
    forms
}

/// Pieces of the base64 of `value`, for each of the three places that it can start at in a group.
fn base64_pieces(value: &[u8]) -> Vec<Vec<u8>> {
    let mut pieces = Vec::new();
    // Tokens of one service share their first bytes, and only their own are worth looking for.
    let own = &value
        [value.len().saturating_sub(96).max(value.len() / 4).min(value.len().saturating_sub(18))..];
    for offset in 0..3 {
        let groups = own.get(offset..).unwrap_or_default();
        let groups = &groups[..groups.len() / 3 * 3];
        for encoded in [STANDARD_NO_PAD.encode(groups), URL_SAFE_NO_PAD.encode(groups)] {
            let length = PIECE.min(encoded.len()).max(8);
            pieces.extend(encoded.as_bytes().chunks_exact(length).map(<[u8]>::to_vec));
            // With these, one line break cannot fall into every piece.
            pieces.extend(
                encoded.as_bytes().rchunks_exact(length.min(12)).take(2).map(<[u8]>::to_vec),
            );
        }
    }
    pieces.sort_unstable();
    pieces.dedup();
    pieces
}

/// The whole of the base64 around `piece`, over wrapped lines, but not before `floor`.
fn encoded_block(text: &[u8], piece: Range<usize>, floor: usize) -> Range<usize> {
    const WRAPPED: usize = 60;
    let is_digit = |byte: u8| (is_base64(byte) && byte != b'=') || byte == b'-' || byte == b'_';
    let is_newline = |byte: u8| byte == b'\n' || byte == b'\r';
    let back = |to: usize| run_start(text, to, to.saturating_sub(floor), is_digit);
    let (mut start, mut end) = (back(piece.start), run_end(text, piece.end, usize::MAX, is_digit));
    let mut line = end - start;
    while line >= WRAPPED {
        let next = run_end(text, end, 2, is_newline);
        line = run_end(text, next, usize::MAX, is_digit) - next;
        // `NAME=1` or `name: 1` is the next setting, and not the block's last line.
        let padded = run_end(text, next + line, 2, |byte| byte == b'=');
        let is_value = |byte: &u8| is_digit(*byte) || (padded - next) % 4 != 0;
        if text[padded..].starts_with(b":")
            || (padded > next + line && text.get(padded).is_some_and(is_value))
        {
            break;
        }
        end = if line > 0 { next + line } else { end };
    }
    loop {
        let above = run_start(text, start, 2, is_newline);
        if above == start || above - back(above) < WRAPPED {
            return start..run_end(text, end, 2, |byte| byte == b'=');
        }
        start = back(above);
    }
}
