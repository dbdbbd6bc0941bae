//! How large each prompt was, with and without pruning, and how large the next one will be.

use super::density::Density;
use super::scale::Scale;
use super::spending::Makeup;
use crate::conversation::{Bulk, Change};
use crate::edits::View;

/// What declaring the recall tool adds to each request, at most.
pub(crate) const RECALL_TOOL_TOKENS: u64 = 150;

/// What the usage in replies was measured on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UsageBasis {
    /// Requests as this engine shaped them.
    AsSent,
    /// Requests that were never pruned, as in a log recorded without ctx.
    Unpruned,
    /// Unpruned requests that are priced for another cache. If that cache expires on time, the
    /// recorded hits are ignored.
    OtherCache,
}

/// The size of one prompt, in tokens.
#[derive(Clone, Copy, Debug)]
pub(super) struct PromptSize {
    /// The size as ctx sent the prompt, or would have.
    pub(super) sent: u64,
    /// The size with every edit undone, and without the recall tool and its results.
    pub(super) whole: u64,
    /// The part that is not messages: the system prompt and the tools.
    pub(super) fixed: u64,
    /// `fixed` plus the instructions that the messages begin with. An edit should leave this much
    /// in the cache.
    pub(super) head: u64,
    /// The size of the results of recalls.
    pub(super) recalled: u64,
    /// What the whole prompt is made of.
    pub(super) makeup: Makeup,
}

/// A request whose size in tokens is known, from which the size of another can be worked out.
#[derive(Clone, Copy, Debug, Default)]
struct Anchor {
    sent: u64,
    whole: Bulk,
    change: Change,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Sizer {
    pub(super) density: Density,
    pub(super) scale: Scale,
    /// The unpruned size of the first request, and the text that it carried, both in tokens.
    first: Option<(u64, u64)>,
    opening: u64,
    recent: [Anchor; 3],
}

impl Sizer {
    pub(super) fn new(density: Density) -> Self {
        Self { density, ..Self::default() }
    }

    /// The likely size of the next prompt. It goes by the largest of the last few, so that one low
    /// report does not make a rewrite look cheap.
    pub(super) fn next_prompt(&self, view: &View) -> u64 {
        let size = |whole, change| self.scale.size(whole) - self.scale.shrinkage(change);
        let overhead = |anchor: Anchor| anchor.sent as f64 - size(anchor.whole, anchor.change);
        let overhead = self.recent.map(overhead).into_iter().fold(f64::MIN, f64::max);
        (size(view.whole(), view.change()) + overhead).round() as u64
    }

    /// The size of the stable part of a request of this `size`, which carried `view` and ends in
    /// `young`.
    pub(super) fn stable(
        &self,
        size: PromptSize,
        view: &View,
        young: (Bulk, Change),
        basis: UsageBasis,
    ) -> u64 {
        let sent =
            |(whole, change): (Bulk, Change)| self.scale.size(whole) - self.scale.shrinkage(change);
        let reported = size.sent.saturating_sub(size.head) as f64;
        let mut young = sent(young);
        // In a replay, tokens that the log does not explain are left in the stable part. In a live
        // run all text is known, so the estimate's error is spread evenly over the messages.
        if basis == UsageBasis::AsSent {
            let estimated = sent((view.whole(), view.change())) - self.scale.text(view.opening());
            young *= reported / estimated.max(1.0);
        }
        size.head + (reported - young).round() as u64
    }

    /// The system prompt and the tools: what the first request held beyond its messages.
    pub(super) fn fixed(&self) -> u64 {
        let beyond = |(prompt, text)| (prompt as f64 - self.scale.added(text)) as u64;
        self.first.map_or(0, beyond)
    }

    /// [`Self::fixed`] plus the instructions that the messages of the latest request began with.
    pub(super) fn head(&self) -> u64 {
        self.fixed() + self.scale.text(self.opening) as u64
    }

    /// Sizes the request that carried `view`. `reported` is the provider's count, or 0 for none.
    pub(super) fn measure(&mut self, view: &View, reported: u64, basis: UsageBasis) -> PromptSize {
        self.opening = view.opening();
        self.density.observe(reported, view.whole());
        if reported > 0 {
            self.learn(view, reported, basis);
        }
        let shrinkage = self.scale.shrinkage(view.change());
        let (whole, sent) = if basis != UsageBasis::AsSent && reported > 0 {
            (reported, (reported as f64 - shrinkage).round() as u64 + RECALL_TOOL_TOKENS)
        } else {
            let estimate = || self.next_prompt(view).max(RECALL_TOOL_TOKENS);
            let sent = if reported > 0 { reported } else { estimate() };
            let own = RECALL_TOOL_TOKENS as f64 + self.scale.text(view.recalled());
            ((sent as f64 + shrinkage - own).round() as u64, sent)
        };
        let anchor = Anchor { sent, whole: view.whole(), change: view.change() };
        self.recent = [anchor, self.recent[0], self.recent[1]];
        let fixed = self.fixed().min(whole);
        PromptSize {
            sent,
            whole,
            fixed,
            head: self.head().min(whole),
            recalled: self.scale.text(view.recalled()) as u64,
            makeup: Makeup::of(view.whole(), self.scale, fixed, whole),
        }
    }

    fn learn(&mut self, view: &View, reported: u64, basis: UsageBasis) {
        self.scale.density = self.density.get();
        let mut counted = view.whole();
        let mut prompt = reported;
        if basis == UsageBasis::AsSent {
            let Change { removed, added } = view.change();
            counted = counted - removed + Change::of_result(added, 0).removed;
            prompt = prompt.saturating_sub(RECALL_TOOL_TOKENS);
        }
        self.first.get_or_insert((prompt, counted.text()));
        let room = prompt.saturating_sub(self.fixed()) as f64;
        self.scale = Scale::fitting(counted, room, self.scale.density);
    }

    /// Resets the anchors after a compaction, which takes most of the sizing error away with the
    /// history.
    pub(super) fn compacted(&mut self) {
        self.recent = [Anchor { sent: self.fixed() + RECALL_TOOL_TOKENS, ..Anchor::default() }; 3];
    }
}
