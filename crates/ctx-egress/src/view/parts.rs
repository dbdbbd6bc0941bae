//! A text, taken apart from the tool output that it quotes as JSON.
//!
//! Each output becomes a part of its own, with its escapes undone. So every rule reads it just as
//! it would have read the plain output, and none needs to know about JSON.

use std::borrow::Cow;
use std::ops::Range;

use super::{Shifts, View, output};
use crate::scan::shifted;

/// How many strings deep output is looked for.
const DEEPEST: u8 = 4;
/// No value goes on over a blank line.
const SEPARATOR: &[u8] = b"\n\n";

/// The [`View`] of each part, one after the other, and a map back to the original's offsets.
pub(crate) struct Parts<'a> {
    pub(crate) text: Cow<'a, [u8]>,
    parts: Vec<Part>,
}

struct Part {
    /// The part's place in the joined text.
    span: Range<usize>,
    /// What the part's view has left out.
    marks: Shifts,
    /// Where the strings of other parts were taken out of this part.
    holes: Shifts,
    source: Option<Source>,
}

/// The string that a part was quoted in.
struct Source {
    /// The number of the part that holds the string, and where the string starts there.
    parent: usize,
    start: usize,
    escapes: Shifts,
}

impl<'a> Parts<'a> {
    pub(crate) fn of(original: &'a [u8]) -> Self {
        let outputs = output::strings(original);
        if outputs.is_empty() {
            let View { text, shifts: marks } = View::of(original);
            let whole = Part { span: 0..text.len(), marks, holes: Shifts::default(), source: None };
            return Self { text, parts: vec![whole] };
        }
        let text = Vec::with_capacity(original.len()).into();
        let mut parts = Self { text, parts: Vec::new() };
        parts.add(original, &outputs, None, 1);
        parts
    }

    /// Adds `text` without its `outputs`, and then each of those.
    fn add(&mut self, text: &[u8], outputs: &[Range<usize>], source: Option<Source>, depth: u8) {
        let rest = View::edited(text, outputs.iter().map(|output| (output.clone(), None)));
        let View { text: seen, shifts: marks } = View::of(&rest.text);
        let span = shifted(&(0..seen.len()), self.text.len());
        self.text.to_mut().extend_from_slice(&seen);
        self.text.to_mut().extend_from_slice(SEPARATOR);
        let parent = self.parts.len();
        self.parts.push(Part { span, marks, holes: rest.shifts, source });
        for output in outputs {
            let View { text: inner, shifts: escapes } = View::unescaped(&text[output.clone()]);
            let nested = if depth < DEEPEST { output::strings(&inner) } else { Vec::new() };
            let source = Source { parent, start: output.start, escapes };
            self.add(&inner, &nested, Some(source), depth + 1);
        }
    }

    /// The place of each part in [`Self::text`].
    pub(crate) fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        self.parts.iter().map(|part| part.span.clone())
    }

    /// Whether the part with this number quotes no other.
    pub(crate) fn is_innermost(&self, number: usize) -> bool {
        self.parts[number].holes.is_empty()
    }

    /// The bytes of the original that `span` shows, and how many strings they are inside.
    pub(crate) fn original(&self, span: &Range<usize>) -> (Range<usize>, u8) {
        let number = self.parts.partition_point(|part| part.span.start <= span.start) - 1;
        let mut part = &self.parts[number];
        // A user's pattern can match past the end of a part.
        let [start, end] = [span.start, span.end].map(|at| at.min(part.span.end) - part.span.start);
        let mut span = part.holes.original(&part.marks.original(&(start..end)));
        let mut depth = 0;
        while let Some(source) = &part.source {
            span = shifted(&source.escapes.original(&span), source.start);
            part = &self.parts[source.parent];
            depth += 1;
        }
        (span, depth)
    }
}
