//! A round is a reply with its results. Folds and recalls name runs of them.

use std::fmt;
use std::str::FromStr;

use ctx_core::{InvalidRef, Ref};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::history::Conversation;
use super::message::{Position, Role};

/// Names a run of rounds: `f`, the six characters of its first reply's ref, and the number of
/// rounds.
///
/// The ref itself says where the run is, so a log alone is enough to recall the run, with no
/// ledger.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(into = "String", try_from = "String")]
#[schemars(with = "String")]
pub struct FoldRef {
    /// The ref of the run's first reply.
    pub first: Ref,
    /// How many replies the run has.
    pub rounds: u32,
}

impl fmt::Display for FoldRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "f{}{}", &self.first.to_string()[1..], self.rounds)
    }
}

impl FromStr for FoldRef {
    type Err = InvalidRef;

    fn from_str(text: &str) -> Result<Self, InvalidRef> {
        let rest = text.trim().strip_prefix(['f', 'F']);
        let (first, rounds) = rest.and_then(|rest| rest.split_at_checked(6)).ok_or(InvalidRef)?;
        let rounds = rounds.parse().ok().filter(|&rounds| rounds > 0).ok_or(InvalidRef)?;
        Ok(Self { first: format!("m{first}").parse()?, rounds })
    }
}

impl From<FoldRef> for String {
    fn from(reference: FoldRef) -> Self {
        reference.to_string()
    }
}

impl TryFrom<String> for FoldRef {
    type Error = InvalidRef;

    fn try_from(text: String) -> Result<Self, InvalidRef> {
        text.parse()
    }
}

/// Whatever can be recalled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum AnyRef {
    /// One message. A reply's ref brings back its whole round.
    Message(Ref),
    /// A run of rounds.
    Fold(FoldRef),
}

impl AnyRef {
    /// The ref of the first message that it names.
    pub fn first(self) -> Ref {
        match self {
            Self::Message(first) | Self::Fold(FoldRef { first, .. }) => first,
        }
    }
}

impl FromStr for AnyRef {
    type Err = InvalidRef;

    fn from_str(text: &str) -> Result<Self, InvalidRef> {
        text.parse().map(Self::Fold).or_else(|_| text.parse().map(Self::Message))
    }
}

impl fmt::Display for AnyRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Message(reference) => reference.fmt(f),
            Self::Fold(reference) => reference.fmt(f),
        }
    }
}

impl Conversation {
    /// The replies and results that `fold` names, in order, if the branch has them all.
    pub fn members(&self, fold: FoldRef) -> Option<Vec<Position>> {
        let first = self.find(fold.first).filter(|&at| self.message(at).reply().is_some())?;
        let end = self.items()[first].round.checked_add(fold.rounds)?;
        let run = (first..self.items().len()).take_while(|&at| self.items()[at].round < end);
        let is_member =
            |&at: &Position| matches!(self.message(at).role, Role::Reply(_) | Role::Result(_));
        (end - 1 <= self.round()).then(|| run.filter(is_member).collect())
    }

    /// The round that the reply or result at `position` is part of.
    pub(crate) fn round_around(&self, position: Position) -> Vec<Position> {
        let reply = (0..=position).rfind(|&at| self.message(at).reply().is_some());
        reply.map(|reply| self.round_from(reply)).unwrap_or_default()
    }

    /// The reply at `position`, and its results.
    pub(crate) fn round_from(&self, position: Position) -> Vec<Position> {
        self.members(FoldRef { first: self.reference(position), rounds: 1 }).unwrap_or_default()
    }
}
