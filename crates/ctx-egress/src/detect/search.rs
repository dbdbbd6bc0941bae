//! One pass over one text, which goes down into its string literals.

use std::ops::Range;

use super::anchors::{self, Anchor};
use super::file::{diff_path, file_of, lone_secrets_in_diff};
use super::judge::{Place, Surroundings, Verdict, judge};
use super::pair::{self, Meaning, Pair, Pairs, Reader};
use super::{pem, tokens};
use crate::scan::shifted;
use crate::view::View;
use crate::view::literal::between_quotes;
use crate::view::parts::Parts;
use crate::{Finding, Kind};

/// How deep text is looked for inside string literals and base64.
const DEEPEST: u8 = 3;

/// The secrets in each of `parts`. Each finding's span is a range of the joined text.
pub(super) fn parts(parts: &Parts, place: Place, depth: u8) -> Vec<Finding> {
    let mut found = Vec::new();
    for (number, part) in parts.spans().enumerate() {
        let mut search = Search::new(&parts.text[part.clone()], place, depth);
        search.read_anchors();
        if place == Place::Secret && depth == 0 && parts.is_innermost(number) {
            search.read_whole();
        }
        let in_joined = |finding: Finding| finding.moved(|span| shifted(span, part.start));
        found.extend(search.found.into_iter().map(in_joined));
    }
    found
}

/// The secrets in what some base64 spells.
pub(super) fn decoded(text: &[u8]) -> Vec<Finding> {
    let mut search = Search::new(text, Place::Unknown, 1);
    search.read_anchors();
    search.found
}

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
        Self {
            text,
            place,
            depth,
            pairs: Pairs::new(text),
            found: Vec::new(),
            diff_header: None,
            literal: (0..0, false),
        }
    }

    fn read_anchors(&mut self) {
        let text = self.text;
        let mut tokens_to = 0;
        let mut keys_to = 0;
        anchors::each(text, |anchor, span| match anchor {
            Anchor::Token(rule) if span.start >= tokens_to => {
                self.found.extend(tokens::at(text, span.start, rule, &mut tokens_to));
            }
            Anchor::Pem if span.start >= keys_to => {
                self.found.extend(pem::at(text, span, &mut keys_to))
            }
            Anchor::Pair(reader) => self.read_pairs(reader, span),
            Anchor::DiffHeader => self.read_diff_header(&span),
            Anchor::Token(_) | Anchor::Pem => {}
        });
    }

    /// Notes which file the next lines are from. If it is named for a secret, takes its only word.
    fn read_diff_header(&mut self, marker: &Range<usize>) {
        self.diff_header = Some(diff_path(self.text, marker.end));
        for word in lone_secrets_in_diff(self.text, marker) {
            let pair = pair::only_word(word);
            let verdict = judge(self.text, &pair, || Place::Secret);
            self.found.extend(verdict.map(|verdict| finding(pair, verdict)));
        }
    }

    /// Takes the only word of a file that is named for a secret.
    fn read_whole(&mut self) {
        if self.found.is_empty() {
            self.pairs.found.extend(pair::whole(self.text));
            self.judge_pairs();
        }
    }

    fn read_pairs(&mut self, reader: Reader, anchor: Range<usize>) {
        let at = anchor.start;
        let Some(pending) = self.pairs.pending_read(reader, anchor) else { return };
        if self.is_in_nested_text(at) {
            return;
        }
        self.pairs.read(pending);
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
            let span = between_quotes(self.text, at, self.literal.0.end);
            let is_nested = has_escaped_text(self.text, &span);
            if is_nested {
                self.search_literal(&span);
            }
            self.literal = (span, is_nested);
        }
        self.literal.1 && self.literal.0.contains(&at)
    }

    fn search_literal(&mut self, span: &Range<usize>) {
        let view = View::unescaped(&self.text[span.clone()]);
        let inside = Parts::of(&view.text);
        let search = |place| {
            let mut found = parts(&inside, place, self.depth + 1);
            // Tokens and keys are found by the search of the text around it.
            found.retain(|finding| finding.kind.is_contextual());
            found
        };
        let place = self.place_at(span.start);
        let mut found = search(place);
        // A string of source code is judged as source code, which only the lines around it show.
        if !found.is_empty()
            && !is_json_value(self.text, span)
            && let around @ (Place::Code | Place::Test) =
                Surroundings::of(self.text, span.start, place).place
            && around != place
        {
            found = search(around);
        }
        for finding in found {
            let finding = finding.in_original(&inside);
            let finding = finding.moved(|inner| shifted(&view.original(inner), span.start));
            self.found.push(Finding { escapes: finding.escapes + 1, ..finding });
        }
    }
}

/// Whether the text at `span` has escaped quotes, or is a string with escaped line breaks.
fn has_escaped_text(text: &[u8], span: &Range<usize>) -> bool {
    let is_string = text[..span.start].ends_with(b"\"");
    let backslashes = memchr::memchr_iter(b'\\', &text[span.clone()]);
    let mut escaped = backslashes.filter_map(|at| text.get(span.start + at + 1));
    escaped.any(|&byte| byte == b'"' || (is_string && byte == b'n'))
}

/// Whether the string at `span` stands as a program writes one into JSON, and no programmer does.
fn is_json_value(text: &[u8], span: &Range<usize>) -> bool {
    match text[..span.start] {
        [b'"'] | [.., b'\n', b'"'] | [.., b'"', b':' | b',', b'"'] => true,
        [b'[', b'"'] | [.., b'\n' | b':', b'[', b'"'] => true,
        [.., b'"', b':', b' ', b'"'] => text[span.clone()].ends_with(br"\n"),
        _ => false,
    }
}

fn finding(pair: Pair, verdict: Verdict) -> Finding {
    let kind = match pair.meaning {
        Meaning::Password => Kind::PASSWORD,
        Meaning::Authorization => Kind::AUTHORIZATION,
        _ => Kind::NAMED,
    };
    Finding {
        is_wide: false,
        kind,
        span: pair.value,
        name: pair.name,
        is_doubtful: verdict == Verdict::Doubtful,
        escapes: 0,
    }
}
