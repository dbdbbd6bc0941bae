//! Records of what was left out and why, and the refs that recall it.

use std::fmt::{self, Write as _};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Digest, Label};

/// Content that a packet does not carry whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Omission {
    /// Which occurrence this is. Two identical texts have two refs.
    #[serde(rename = "ref")]
    pub reference: Ref,
    /// The digest of the original, which recall must match.
    pub digest: Digest,
    /// The size of the original, in bytes.
    pub bytes: u64,
    /// The label of the original, which holds for whatever stands in for it or brings it back.
    #[serde(default)]
    pub label: Label,
    /// Why the content was left out.
    pub reason: Reason,
}

/// Why content was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Reason {
    /// The same text is in the packet.
    Duplicate {
        /// The copy that was kept.
        winner: Ref,
    },
    /// A newer version is in the packet.
    Superseded {
        /// The newer version.
        winner: Ref,
    },
    /// The content is too old to be worth its place.
    Stale,
    /// The content does not fit in what is left of the budget.
    Budget,
    /// The content does not fit in what is left of its priority's share.
    PriorityBudget,
    /// The content does not fit in what is left of the model's window.
    ModelCapacity,
    /// The content is not text.
    Binary,
    /// The content is over the limit for one fragment.
    TooLarge,
    /// The file is a link, which is not followed.
    Link,
    /// The content could not be read.
    Unreadable,
    /// The content does not exist.
    Missing,
}

impl Reason {
    /// What the packet carries in place of the omission, if anything.
    pub fn winner(self) -> Option<Ref> {
        match self {
            Self::Duplicate { winner } | Self::Superseded { winner } => Some(winner),
            _ => None,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Duplicate { .. } => "duplicate",
            Self::Superseded { .. } => "superseded",
            Self::Stale => "stale",
            Self::Budget => "budget",
            Self::PriorityBudget => "priority-budget",
            Self::ModelCapacity => "model-capacity",
            Self::Binary => "binary",
            Self::TooLarge => "too-large",
            Self::Link => "link",
            Self::Unreadable => "unreadable",
            Self::Missing => "missing",
        })
    }
}

/// A short name for one occurrence of some content: `r` and six letters or digits. A message that
/// is not a tool result has `m` in place of the `r`.
///
/// Models and people type it, so it leaves out look-alike characters and ignores letter case.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(into = "String", try_from = "String")]
#[schemars(with = "String")]
pub struct Ref([u8; 7]);

const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";

impl Ref {
    /// Derives a ref from what identifies an occurrence.
    ///
    /// Refs are sent to providers, so `identity` must not include the content. They are short
    /// enough to collide: whoever issues them checks, and derives again with a counter.
    pub fn derive(identity: &[u8]) -> Self {
        Self::with_prefix(b'r', identity)
    }

    /// As [`Self::derive`], for a message that is not a tool result. The other prefix means that it
    /// never equals the ref that a stored ledger has given to a result.
    pub fn derive_for_message(identity: &[u8]) -> Self {
        Self::with_prefix(b'm', identity)
    }

    fn with_prefix(prefix: u8, identity: &[u8]) -> Self {
        let digest = Digest::of_bytes("ref", identity);
        let letter = |index: usize| ALPHABET[usize::from(digest.as_bytes()[index] % 32)];
        Self(std::array::from_fn(|index| if index == 0 { prefix } else { letter(index - 1) }))
    }
}

/// Text that is not a ref.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a ref looks like `r4k9x2m`, `mev6enp` or `fev6enp2`; copy it from a stub or a recap")]
pub struct InvalidRef;

impl fmt::Display for Ref {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|&byte| f.write_char(char::from(byte)))
    }
}

impl FromStr for Ref {
    type Err = InvalidRef;

    fn from_str(text: &str) -> Result<Self, InvalidRef> {
        let text = text.trim().to_ascii_lowercase();
        let bytes @ [b'r' | b'm', body @ ..] =
            <[u8; 7]>::try_from(text.as_bytes()).unwrap_or_default()
        else {
            return Err(InvalidRef);
        };
        body.iter().all(|byte| ALPHABET.contains(byte)).then_some(Self(bytes)).ok_or(InvalidRef)
    }
}

crate::stored_as_string!(Ref);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ref_is_read_as_people_type_it() {
        let reference = Ref::derive(b"call");
        assert_eq!(format!(" {reference}\n").to_uppercase().parse(), Ok(reference));
        let other = Ref::derive_for_message(b"call");
        assert!(other != reference && other.to_string().parse() == Ok(other));
        for text in ["", "r", "r12345", "r1234567", "x123456", "r12345!", "r1234é"] {
            assert_eq!(text.parse::<Ref>(), Err(InvalidRef), "{text}");
        }
    }
}
