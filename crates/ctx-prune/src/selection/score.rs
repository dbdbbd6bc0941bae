//! What a classifier may say about the results that the rules are unsure of.
//!
//! A score only picks the form of a result that no protection holds. Whether and when that is cut
//! is decided as for any other, and the checker knows nothing of scores.

use crate::config::Tuning;
use crate::edits::Form;

/// The score of one result, and the round at which it came.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Score {
    pub(crate) needed: f64,
    pub(crate) round: u32,
}

impl Score {
    pub(crate) fn holds_at(self, round: u32, tuning: &Tuning) -> bool {
        round - self.round < tuning.score_hold
    }

    /// What the result should shrink to. `None` keeps it whole.
    pub(crate) fn form(self, tuning: &Tuning) -> Option<Form> {
        let form = if self.needed < tuning.excerpt_score { Form::Summary } else { Form::Excerpt };
        (self.needed < tuning.keep_score).then_some(form)
    }
}
