//! A private value in a text, and what kind it is.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use ctx_core::Classification;

use crate::view::parts::Parts;
use crate::view::{View, wide, without_colours};

/// What a private value is, such as `github`, `password` or `term`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, schemars::JsonSchema,
)]
pub struct Kind(pub(crate) &'static str);

impl Kind {
    /// A private key, or some of its lines.
    pub const PRIVATE_KEY: Self = Self("private-key");
    pub(crate) const PASSWORD: Self = Self("password");
    pub(crate) const AUTHORIZATION: Self = Self("authorization");
    pub(crate) const NAMED: Self = Self("named-secret");
    pub(crate) const ENVIRONMENT: Self = Self("environment");
    /// One of the user's private terms or patterns.
    pub const TERM: Self = Self("term");
    const CONTEXTUAL: [Self; 4] =
        [Self::PASSWORD, Self::AUTHORIZATION, Self::NAMED, Self::ENVIRONMENT];

    /// How private such a value makes the text that holds it.
    pub fn classification(self) -> Classification {
        if self == Self::TERM { Classification::Confidential } else { Classification::Secret }
    }

    /// The kind called `name`, for a value that is not known by its own form.
    pub fn of_context(name: &str) -> Self {
        Self::CONTEXTUAL.into_iter().find(|kind| kind.0 == name).unwrap_or(Self::NAMED)
    }

    /// Whether a value of this kind is found by where it stands, and not by its own form.
    pub(crate) fn is_contextual(self) -> bool {
        Self::CONTEXTUAL.contains(&self)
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
    /// What kind of value it is.
    pub kind: Kind,
    /// The value's byte range in the text.
    pub span: Range<usize>,
    /// The byte range of the value's name. The range is empty if the value has no name.
    pub(crate) name: Range<usize>,
    /// The value is masked where it stands, and not looked for anywhere else.
    pub(crate) is_doubtful: bool,
    /// How many string literals the value is inside, each of which has escaped it once.
    pub(crate) escapes: u8,
    /// The value may have the fillers of UTF-16 between its letters.
    pub(crate) is_wide: bool,
}

impl Finding {
    pub(crate) fn new(kind: Kind, span: Range<usize>) -> Self {
        Self { kind, span, name: 0..0, is_doubtful: false, escapes: 0, is_wide: false }
    }

    /// The value in the `text` that it was found in, without the colour codes, escapes and fillers
    /// that were added to it there.
    pub fn value<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        let unescape = |value: Cow<'a, [u8]>, _| View::unescaped(&value).text.into_owned().into();
        let value = match (0..self.escapes).fold(text[self.span.clone()].into(), unescape) {
            Cow::Borrowed(value) => without_colours(value),
            Cow::Owned(value) => without_colours(&value).into_owned().into(),
        };
        self.is_wide.then(|| wide::narrowed(&value)).flatten().map_or(value, Cow::Owned)
    }

    /// Whether the finding's value is to be masked wherever else it appears.
    pub fn spreads(&self, text: &[u8]) -> bool {
        !self.is_doubtful && self.kind != Kind::TERM && crate::is_distinctive(&self.value(text))
    }

    /// Maps this finding from its place in [`Parts::text`] to its place in the original.
    pub(crate) fn in_original(self, parts: &Parts) -> Self {
        let (span, depth) = parts.original(&self.span);
        let (name, _) = parts.original(&self.name);
        let is_wide = span.len() * 2 > self.span.len() * 3;
        Self { span, name, is_wide, escapes: self.escapes + depth, ..self }
    }

    pub(crate) fn moved(self, to: impl Fn(&Range<usize>) -> Range<usize>) -> Self {
        Self { span: to(&self.span), name: to(&self.name), ..self }
    }
}

/// Sorts findings and joins those that overlap, so that no part of either is left out.
pub(crate) fn merge(mut found: Vec<Finding>) -> Vec<Finding> {
    found.sort_by_key(|f| (f.span.start, usize::MAX - f.span.end, f.kind.is_contextual(), f.kind));
    found.dedup_by(|later, earlier| {
        let overlaps = later.span.start < earlier.span.end;
        if overlaps {
            if earlier.span == later.span {
                earlier.escapes = earlier.escapes.max(later.escapes);
            }
            earlier.span.end = earlier.span.end.max(later.span.end);
            earlier.is_doubtful &= later.is_doubtful;
            if earlier.name.is_empty() {
                earlier.name = later.name.clone();
            }
            if earlier.kind == Kind::TERM {
                earlier.kind = later.kind;
            }
        }
        overlaps
    });
    found
}
