//! A run of rounds that is sent as one recap.

use ctx_core::{Digest, Label, Ref};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::conversation::{Conversation, FoldRef, Position, tokens};

/// What is sent in place of some replies and their results. Whatever lies between them stays.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fold {
    /// The rounds.
    #[serde(rename = "ref")]
    pub reference: FoldRef,
    /// A digest of the refs and sizes of the folded messages. The fold applies only while it
    /// matches.
    pub fingerprint: Digest,
    /// The label of what the recap was written from.
    #[serde(default)]
    pub label: Label,
    /// The stubs and folds that this fold replaces. A stub is named by the ref of its result, and a
    /// fold by the ref of its first reply.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub takes_in: Vec<Ref>,
    /// The host's notes that are left out while this fold is in force, since later ones have
    /// replaced them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Ref>,
    /// How much the recap tells.
    pub detail: Detail,
    /// The exact text of the recap.
    pub text: String,
}

/// How much a recap tells. Older ones tell less, so that together they stay within bounds.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Detail {
    /// Only how many rounds there were, and their ref.
    Bare,
    /// The files that were changed, and the last failures.
    Brief,
    /// Every round, and the names that are nowhere else.
    Full,
}

impl Fold {
    /// The [`Self::fingerprint`] of these `members`.
    pub fn fingerprint_of(conversation: &Conversation, members: &[Position]) -> Digest {
        let entry = |&at: &Position| {
            let size = conversation.message(at).content.text().len();
            format!("{} {size}\n", conversation.reference(at))
        };
        Digest::of_bytes("fold", members.iter().map(entry).collect::<String>().as_bytes())
    }

    /// The positions of those of [`Self::notes`] that are still replaceable notes.
    pub(crate) fn notes_in<'a>(
        &'a self,
        conversation: &'a Conversation,
    ) -> impl Iterator<Item = Position> {
        let found = self.notes.iter().filter_map(|&note| conversation.find(note));
        found.filter(|&at| conversation.kind_of_note(at).is_some())
    }

    pub(crate) fn tokens(&self) -> u64 {
        tokens(self.text.len())
    }
}
