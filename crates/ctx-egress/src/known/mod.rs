//! Values that are known to be secret, found again bare, escaped or encoded.

mod index;

use std::sync::Arc;

use foldhash::HashSet;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};

use self::index::Index;
use crate::detect::Reading;
use crate::view::encoded::joined;
use crate::{Finding, Kind};

/// What RFC 3986 escapes, what Python also leaves alone, and what JavaScript does.
const STRICT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const PYTHON: &AsciiSet = &STRICT.remove(b'/');
const JAVASCRIPT: &AsciiSet =
    &STRICT.remove(b'!').remove(b'*').remove(b'\'').remove(b'(').remove(b')');

#[derive(Clone, Debug, Default)]
pub(crate) struct Known {
    values: Vec<(Arc<[u8]>, Kind)>,
    set: HashSet<Arc<[u8]>>,
    /// Each spelling of each value.
    index: Index,
}

impl Known {
    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    pub(crate) fn contains(&self, value: &[u8]) -> bool {
        self.set.contains(value)
    }

    pub(crate) fn insert(&mut self, kind: Kind, value: &[u8]) {
        if !self.contains(value) {
            for form in spellings(value, kind) {
                self.index.insert(form.into(), self.values.len());
            }
            let value = Arc::<[u8]>::from(value);
            self.set.insert(value.clone());
            self.values.push((value, kind));
        }
    }

    /// Visits each known value that `reading` holds in any form, with its place in that text.
    pub(crate) fn find<'a>(&'a self, reading: &Reading, visit: &mut impl FnMut(&'a [u8], Finding)) {
        let text = reading.text();
        let mut visit = |number: usize, span| {
            let (value, kind) = &self.values[number];
            visit(value, Finding::new(*kind, span));
        };
        self.index.find(text, &mut visit);
        for block in reading.blocks.iter().filter(|_| !self.values.is_empty()) {
            let mut inside = Vec::new();
            for decoded in block.readings(text) {
                self.index.find(&decoded, &mut |number, _| inside.push(number));
            }
            let spans = if inside.is_empty() { Vec::new() } else { joined(text, &block.lines) };
            // Spans and values are paired in rotation, so that every span and every value is
            // visited at least once.
            for at in (0..spans.len().max(inside.len())).filter(|_| !spans.is_empty()) {
                visit(inside[at % inside.len()], spans[at % spans.len()].clone());
            }
        }
    }
}

/// A value as it is, JSON-escaped and URL-encoded. A key is also known by each of its lines.
fn spellings(value: &[u8], kind: Kind) -> Vec<Vec<u8>> {
    let mut forms = vec![value.to_vec()];
    if kind == Kind::PRIVATE_KEY {
        // The first line is much the same in every key of one type.
        let lines =
            value.split(|&byte| byte <= b' ' || byte == b'\\').filter(|line| line.len() >= 32);
        // A line after an escaped line break has its `n` in front.
        forms.extend(lines.skip(1).map(|line| line[line.len() % 2..].to_vec()));
    }
    if value.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte)) {
        return forms;
    }
    // The value may have been learned from a single line of `cat -A`.
    forms.extend(value.strip_suffix(b"$").map(<[u8]>::to_vec));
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
    // The value may have been learned from a URL or a string literal in the first place.
    forms.push(percent_decode(value).collect());
    forms.extend(serde_json::from_str::<String>(&format!("\"{text}\"")).map(String::into_bytes));
    forms.sort_unstable();
    forms.dedup();
    forms
}
