//! What an engine can tell a person of the next request. Nothing here changes the engine.

use std::collections::BTreeMap;

use super::state::Engine;
use crate::conversation::Position;
use crate::cost::Candidate;
use crate::edits::{Cut, Outgoing};
use crate::plan::Request;
use crate::selection::WhyWhole;

/// What a cut does to the bill, in uncached input tokens' worth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CutPrice {
    /// How many tokens smaller the cut makes the prompt.
    pub tokens: u64,
    /// The extra cost of the next request, in uncached input tokens' worth. It is negative if that
    /// request is already cheaper.
    pub once: f64,
    /// The saving on each later request, in uncached input tokens' worth.
    pub saving: f64,
}

impl Engine {
    /// Whether the host would have compacted by now, had nothing been cut.
    pub fn has_put_off_compaction(&self) -> bool {
        self.costs.has_put_off_compaction()
    }

    /// Each result that `request` would carry whole, and why.
    pub fn why_whole(&self, request: &Request) -> BTreeMap<Position, WhyWhole> {
        self.selection_from(0).why_whole(self.moment_of(request))
    }

    /// The size of a message with the edits that are in force for it.
    pub fn sent_tokens(&self, sent: &Outgoing) -> u64 {
        self.size_as_sent(sent).round() as u64
    }

    /// The size of the part of a prompt that is not messages: the tools, and a system prompt that
    /// is kept apart.
    pub fn fixed_tokens(&self) -> u64 {
        self.costs.fixed()
    }

    /// What a `cut` that has not taken effect yet would do to the bill from `request` on.
    pub fn price_of(&self, cut: &Cut, request: &Request) -> CutPrice {
        let stubs = cut.stubs.iter().map(|stub| stub.omission.reference);
        let refs = stubs.chain(cut.folds.iter().map(|fold| fold.reference.first));
        let first = refs.filter_map(|reference| self.conversation.find(reference)).min();
        let tokens = self.gain(cut);
        let candidate =
            Candidate { first: first.unwrap_or(0), stale: tokens, rent: self.costs.rent };
        let situation = self.situation(request);
        let saving = tokens as f64 * situation.tariff.read;
        CutPrice { tokens, once: situation.price(&candidate), saving }
    }
}
