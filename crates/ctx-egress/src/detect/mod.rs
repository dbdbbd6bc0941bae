//! Finds secrets by their form, or by the name that they are given.
//!
//! Text is read as a [`View`] shows it. One pass finds every word that a secret could be near: a
//! token's prefix, a name such as `password`, the `://` of a URL. [`pair`] then ties values to
//! names, and [`judge`] says which of those are secrets. Every look around a word is bounded, so
//! time is linear whatever the input.

mod anchors;
mod judge;
mod pair;
mod pem;
mod token_formats;
mod tokens;

use std::ops::Range;

use memchr::memmem;

use self::anchors::Anchor;
pub(crate) use self::judge::{Place, looks_random};
use self::judge::{Surroundings, Verdict, judge};
pub use self::judge::{is_distinctive, is_settings_file};
pub(crate) use self::pair::{Meaning, meaning};
use self::pair::{Pair, Pairs, Reader};
use crate::finding::merge;
use crate::scan::{rest, run_end};
use crate::view::encoded::{self, Block};
use crate::view::{Line, View};
use crate::{Finding, Kind};

/// How deep text is looked for inside string literals and base64.
const DEEPEST: u8 = 3;

/// The secrets that the built-in rules find in `text`, in order. None overlaps another.
pub fn detect(text: &[u8]) -> Vec<Finding> {
    let reading = Reading::of(text);
    reading.in_original(reading.secrets(Place::Unknown))
}

/// The service that issued `value`, if the whole of `value` is one token.
pub(crate) fn service_of(value: &[u8]) -> Option<Kind> {
    let mut service = None;
    anchors::each(&value[..value.len().min(96)], |anchor, mark| {
        if let (Anchor::Token(rule), None) = (anchor, service) {
            let token = tokens::at(value, mark.start, rule, &mut 0);
            service = token.filter(|token| token.span == (0..value.len())).map(|token| token.kind);
        }
    });
    service
}

/// A text that is ready to be searched.
pub(crate) struct Reading<'a> {
    view: View<'a>,
    pub(crate) blocks: Vec<Block>,
}

impl<'a> Reading<'a> {
    pub(crate) fn of(text: &'a [u8]) -> Self {
        let view = View::of(text);
        Self { blocks: encoded::blocks(&view.text), view }
    }

    pub(crate) fn text(&self) -> &[u8] {
        &self.view.text
    }

    /// What the built-in rules find, by its place in [`Self::text`].
    pub(crate) fn secrets(&self, place: Place) -> Vec<Finding> {
        let text = self.text();
        let mut found = Search::new(text, place, 0).run();
        found.extend(pem::without_markers(text, &self.blocks));
        let mut found = merge(found);
        let is_new = |block: &&Block| {
            let span = block.span();
            let next = found.get(found.partition_point(|finding| finding.span.end <= span.start));
            span.len() >= 24 && next.is_none_or(|finding| finding.span.start >= span.end)
        };
        let hidden: Vec<_> =
            self.blocks.iter().filter(is_new).flat_map(|b| in_base64(text, b)).collect();
        found.extend(hidden);
        found
    }

    /// `found`, in order and by its place in the original.
    pub(crate) fn in_original(&self, found: Vec<Finding>) -> Vec<Finding> {
        merge(
            found
                .into_iter()
                .map(|finding| finding.moved(|span| self.view.original(span)))
                .collect(),
        )
    }
}

/// The file that a diff or `grep` says the byte at `at` is from.
pub(crate) fn file_at(text: &[u8], at: usize) -> Option<String> {
    let seen = View::of(&text[..at]).text;
    let header = memmem::rfind(&seen, b"\n+++ ").map(|start| diff_path(&seen, start + 5));
    Some(String::from_utf8_lossy(&seen[file_of(&seen, seen.len(), header)?]).into())
}

/// The whole of `block`, if what it spells holds a secret.
fn in_base64(text: &[u8], block: &Block) -> Vec<Finding> {
    let secret = |decoded: Vec<u8>| {
        Search::new(&decoded, Place::Unknown, 1)
            .run()
            .into_iter()
            .find(|finding| !finding.is_doubtful)
    };
    let Some(Finding { kind, .. }) = block.readings(text).find_map(secret) else {
        return Vec::new();
    };
    encoded::joined(text, &block.lines).into_iter().map(|span| Finding::new(kind, span)).collect()
}

fn diff_path(text: &[u8], from: usize) -> Range<usize> {
    let from = from + if rest(text, from).starts_with(b"b/") { 2 } else { 0 };
    from..run_end(text, from, 256, |byte| !b"\t\r\n".contains(&byte))
}

/// The file that the line at `at` is from, where `header` is the path of the last diff before it.
fn file_of(text: &[u8], at: usize, header: Option<Range<usize>>) -> Option<Range<usize>> {
    let line = Line::at(text, at);
    line.path.or(header.filter(|_| matches!(text.get(line.start), Some(b'+' | b'-' | b' '))))
}

/// One pass over one text.
struct Search<'a> {
    text: &'a [u8],
    place: Place,
    depth: u8,
    pairs: Pairs<'a>,
    found: Vec<Finding>,
    diff_header: Option<Range<usize>>,
    /// The text between two quotes that was last looked at, and whether it has been searched as a
    /// text of its own.
    literal: (Range<usize>, bool),
}

impl<'a> Search<'a> {
    fn new(text: &'a [u8], place: Place, depth: u8) -> Self {
        let (pairs, found) = (Pairs::new(text), Vec::new());
        Self { text, place, depth, pairs, found, diff_header: None, literal: (0..0, false) }
    }

    fn run(mut self) -> Vec<Finding> {
        let (text, mut tokens_to, mut keys_to) = (self.text, 0, 0);
        anchors::each(text, |anchor, span| match anchor {
            Anchor::Token(rule) if span.start >= tokens_to => {
                self.found.extend(tokens::at(text, span.start, rule, &mut tokens_to));
            }
            Anchor::Pem if span.start >= keys_to => {
                self.found.extend(pem::at(text, span, &mut keys_to))
            }
            Anchor::Pair(reader) => self.read_pairs(reader, span),
            Anchor::DiffHeader => self.diff_header = Some(diff_path(text, span.end)),
            Anchor::Token(_) | Anchor::Pem => {}
        });
        if self.place == Place::Secret && self.depth == 0 && self.found.is_empty() {
            self.pairs.found.extend(pair::whole(text));
            self.judge_pairs();
        }
        self.found
    }

    fn read_pairs(&mut self, reader: Reader, anchor: Range<usize>) {
        let at = anchor.start;
        let Some(lead) = self.pairs.lead(reader, anchor) else { return };
        if self.is_in_nested_text(at) {
            return;
        }
        self.pairs.read(lead);
        self.judge_pairs();
    }

    fn judge_pairs(&mut self) {
        while let Some(pair) = self.pairs.found.pop() {
            let verdict = judge(self.text, &pair, || self.place_at(pair.value.start));
            self.found.extend(verdict.map(|verdict| finding(pair, verdict)));
        }
    }

    fn place_at(&self, at: usize) -> Place {
        let path = file_of(self.text, at, self.diff_header.clone());
        let named = path.map(|path| Place::of_file(&self.text[path]));
        named.filter(|&place| place != Place::Unknown).unwrap_or(self.place)
    }

    /// Searches the string around `at` as a text of its own, if it has escaped quotes or lines, as
    /// a file inside JSON does. Says whether it is such a string.
    fn is_in_nested_text(&mut self, at: usize) -> bool {
        if at >= self.literal.0.end && self.depth < DEEPEST {
            let (span, is_nested) = between_quotes(self.text, at, self.literal.0.end);
            if is_nested {
                self.search_literal(&span);
            }
            self.literal = (span, is_nested);
        }
        self.literal.1 && self.literal.0.contains(&at)
    }

    fn search_literal(&mut self, span: &Range<usize>) {
        let view = View::unescaped(&self.text[span.clone()]);
        let search = |place| {
            let mut found = Search::new(&view.text, place, self.depth + 1).run();
            found.retain(|finding| finding.kind.is_contextual());
            found
        };
        let place = self.place_at(span.start);
        let mut found = search(place);
        // A string of source code is judged as source code, which only the lines around it show.
        if !found.is_empty()
            && let around @ (Place::Code | Place::Test) =
                Surroundings::of(self.text, span.start, place).place
            && around != place
        {
            found = search(around);
        }
        let original = |inner: &Range<usize>| {
            let inner = view.original(inner);
            span.start + inner.start..span.start + inner.end
        };
        self.found.extend(
            found
                .into_iter()
                .map(|finding| Finding { escapes: finding.escapes + 1, ..finding.moved(original) }),
        );
    }
}

/// The text around `at` as far as a quote or the end of its line, and whether it is a string with
/// escapes. Nothing before `floor` is looked at again.
fn between_quotes(text: &[u8], at: usize, floor: usize) -> (Range<usize>, bool) {
    let is_escaped = |quote: usize| {
        text[..quote].iter().rev().take(16).take_while(|&&b| b == b'\\').count() % 2 == 1
    };
    let is_edge = |&edge: &usize| text[edge] == b'\n' || !is_escaped(edge);
    let before =
        memchr::memrchr2_iter(b'"', b'\n', &text[floor..at]).map(|edge| floor + edge).find(is_edge);
    let end = memchr::memchr2_iter(b'"', b'\n', &text[at..]).map(|edge| at + edge).find(is_edge);
    let span = before.map_or(floor, |edge| edge + 1)..end.unwrap_or(text.len());
    let escapes = || {
        memchr::memchr_iter(b'\\', &text[span.clone()])
            .filter_map(|at| text.get(span.start + at + 1))
    };
    let is_string = before.is_some_and(|edge| text[edge] == b'"');
    let is_nested = escapes().any(|&next| next == b'"' || (is_string && next == b'n'));
    (span, is_nested)
}

fn finding(pair: Pair, verdict: Verdict) -> Finding {
    let kind = match pair.meaning {
        Meaning::Password => Kind::PASSWORD,
        Meaning::Authorization => Kind::AUTHORIZATION,
        _ => Kind::NAMED,
    };
    Finding {
        kind,
        span: pair.value,
        name: pair.name,
        is_doubtful: verdict == Verdict::Doubtful,
        escapes: 0,
    }
}

/// Whether an environment variable holds a secret.
pub(crate) fn is_secret_variable(name: &[u8], value: &[u8]) -> bool {
    let text = [name, b"=", value].concat();
    let pair = pair::variable(&text, name.len());
    pair.is_some_and(|pair| judge(&text, &pair, || Place::Settings).is_some())
}
