//! What a classifier may say about the results that the rules are unsure of.
//!
//! A score only picks the form of a result that no protection holds. Whether and when that is cut
//! is decided as for any other, and the checker knows nothing of scores.

use std::collections::BTreeMap;

use ctx_core::Ref;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Form;

/// From this probability of being needed, a result stays whole.
const KEEP: f64 = 0.7;
/// From this one, it keeps an excerpt.
const EXCERPT: f64 = 0.3;
/// The turns for which a score holds. The work has moved on by then.
const HOLD: u32 = 30;
/// A smaller result is not worth a question.
pub(crate) const MIN_TOKENS: u64 = 250;

/// One call to a classifier.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Scored {
    /// The classifier.
    pub model: String,
    /// For each result, the probability that it is still needed. Empty if the answer was not used.
    pub scores: BTreeMap<Ref, f64>,
    /// What the call used.
    pub tokens: u64,
    /// What it cost.
    pub dollars: f64,
}

/// All the calls of a branch. Their cost is part of the bill with pruning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Scoring {
    /// How many there were.
    pub calls: usize,
    /// How many results they scored.
    pub results: usize,
    /// What they used.
    pub tokens: u64,
    /// What they cost.
    pub dollars: f64,
}

impl std::ops::AddAssign for Scoring {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.results += other.results;
        self.tokens = self.tokens.saturating_add(other.tokens);
        self.dollars += other.dollars;
    }
}

/// The score of one result, and the turn at which it came.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Score {
    pub(crate) needed: f64,
    pub(crate) turn: u32,
}

impl Score {
    pub(crate) fn holds_at(self, turn: u32) -> bool {
        turn - self.turn < HOLD
    }

    /// What the result should shrink to. `None` keeps it whole.
    pub(crate) fn form(self) -> Option<Form> {
        (self.needed < KEEP).then_some(if self.needed < EXCERPT {
            Form::Summary
        } else {
            Form::Excerpt
        })
    }
}
