//! What the user wants kept whole.

use std::fmt;

use ctx_core::Ref;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::conversation::{AnyRef, Conversation, FoldRef, Item, Position, resolve};

/// Something that the user wants kept whole.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Pin {
    /// One result, or the round that a reply begins.
    Ref(Ref),
    /// The rounds of a fold.
    #[serde(rename = "steps")]
    Rounds(FoldRef),
    /// Every read and change of this resolved path, or of the files under it.
    Path(String),
}

impl Pin {
    /// A pin for a ref of `conversation`, or else for a path as a person types it.
    pub fn parse(text: &str, conversation: &Conversation) -> Self {
        let path = |text| Self::Path(resolve(conversation.cwd(), text));
        match text.parse().ok().filter(|typed: &AnyRef| conversation.find(typed.first()).is_some())
        {
            Some(AnyRef::Message(reference)) => Self::Ref(reference),
            Some(AnyRef::Fold(fold)) => Self::Rounds(fold),
            // People mark a path with an `@`, and a few paths really start with one.
            None if path(text).results(conversation).is_empty() => {
                path(text.trim().trim_start_matches('@'))
            }
            None => path(text),
        }
    }

    /// The results of `conversation` that this pin holds.
    pub fn results(&self, conversation: &Conversation) -> Vec<Position> {
        let items = conversation.items().iter().enumerate();
        items
            .filter(|(_, item)| self.holds(conversation, item))
            .map(|(position, _)| position)
            .collect()
    }

    pub(crate) fn holds(&self, conversation: &Conversation, item: &Item) -> bool {
        match self {
            Self::Ref(pinned) => *pinned == item.reference,
            Self::Rounds(fold) => conversation.find(fold.first).is_some_and(|first| {
                let since = item.round.checked_sub(conversation.items()[first].round);
                item.result.is_some() && since.is_some_and(|since| since < fold.rounds)
            }),
            Self::Path(pinned) => item.reads().chain(item.changes()).any(|path| {
                let rest = path.strip_prefix(pinned.trim_end_matches('/'));
                rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            }),
        }
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ref(reference) => reference.fmt(f),
            Self::Rounds(fold) => fold.fmt(f),
            Self::Path(path) => path.fmt(f),
        }
    }
}
