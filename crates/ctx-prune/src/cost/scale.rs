//! From bytes of text to the tokens that a provider counts for them.

use crate::conversation::{Bulk, Change};

/// How the text of one request stands to its reported size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scale {
    /// Tokens for each four bytes.
    pub(super) density: f64,
    /// The share of the text that the reported prompt has room for. It is below 1 where something
    /// trims prompts.
    text_share: f64,
    /// The share of the hidden reasoning that the prompt has room for after the text.
    hidden_share: f64,
}

impl Default for Scale {
    fn default() -> Self {
        Self { density: 1.0, text_share: 1.0, hidden_share: 0.0 }
    }
}

impl Scale {
    /// The scale at which `messages` fit `room` tokens.
    pub(super) fn fitting(messages: Bulk, room: f64, density: f64) -> Self {
        let whole = Self { density, text_share: 1.0, hidden_share: 1.0 };
        let text = whole.text(messages.text());
        let hidden = whole.hidden(messages);
        let share =
            |room: f64, size: f64| if size > 0.0 { (room / size).clamp(0.0, 1.0) } else { 1.0 };
        Self { density, text_share: share(room, text), hidden_share: share(room - text, hidden) }
    }

    /// The size of text that the host sends.
    pub(super) fn text(self, tokens: u64) -> f64 {
        self.added(tokens) * self.text_share
    }

    /// The size of text that ctx adds.
    pub(crate) fn added(self, tokens: u64) -> f64 {
        tokens as f64 * self.density
    }

    /// The size of the reasoning that the replies in `bulk` carry and do not show.
    pub(super) fn hidden(self, bulk: Bulk) -> f64 {
        (bulk.output as f64 - self.added(bulk.written)).max(0.0) * self.hidden_share
    }

    pub(crate) fn size(self, bulk: Bulk) -> f64 {
        self.text(bulk.text()) + self.hidden(bulk) + bulk.attachments as f64
    }

    /// How much smaller `change` makes a prompt. It can be negative.
    pub(crate) fn shrinkage(self, change: Change) -> f64 {
        self.size(change.removed) - self.added(change.added)
    }

    /// As [`Self::shrinkage`], in whole tokens from 0.
    pub(crate) fn gain(self, change: Change) -> u64 {
        self.shrinkage(change).round() as u64
    }
}
