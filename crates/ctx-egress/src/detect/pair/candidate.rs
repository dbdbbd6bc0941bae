//! What every reader produces: a value that may be a secret, with the evidence for that.

use std::ops::Range;

use super::name::{Meaning, Name};
use super::value::Value;

/// A value, and the name or the place that says it may be a secret.
#[derive(Clone, Debug)]
pub(crate) struct Pair {
    /// Empty where the value has only a place.
    pub(crate) name: Range<usize>,
    pub(crate) meaning: Meaning,
    pub(crate) value: Range<usize>,
    pub(crate) syntax: Syntax,
    /// The value is quoted, or in a syntax that has nothing but literals.
    pub(crate) is_literal: bool,
    /// The value stands where source code could have a variable.
    pub(crate) may_be_code: bool,
}

/// How a value is tied to its name, from the weakest evidence to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Syntax {
    /// The value only follows the name, as in a sentence.
    Prose,
    /// A sentence, a row or an argument offers the value as the secret, where other words can stand
    /// too.
    Sentence,
    /// As `Sentence`, where the sentence says that the secret has just been made.
    Announcement,
    /// A field or an argument, as source code and JSON have them.
    Inline,
    /// The value has a line or an element to itself, as in YAML, INI and XML.
    Setting,
    /// An environment variable.
    Variable,
    /// A place that its format keeps for a credential, as in a URL or after `--password`.
    Slot,
}

impl Name {
    /// An empty name, for a value whose place says what it is.
    pub(super) fn implied(meaning: Meaning) -> Self {
        Self { span: 0..0, meaning }
    }

    pub(super) fn pair(&self, value: Value, syntax: Syntax) -> Pair {
        Pair {
            name: self.span.clone(),
            meaning: self.meaning,
            value: value.span,
            syntax,
            is_literal: value.is_literal,
            may_be_code: !value.is_literal && syntax <= Syntax::Inline,
        }
    }
}

/// A password that has no name, in a place that is kept for one.
pub(super) fn password(value: Range<usize>) -> Pair {
    Name::implied(Meaning::Password).pair(Value::literal(value), Syntax::Slot)
}

/// A password in a place that mostly holds something else.
pub(super) fn possible_password(span: Range<usize>) -> Pair {
    Pair { syntax: Syntax::Sentence, ..password(span) }
}
