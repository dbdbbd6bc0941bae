//! Follows what one branch costs: the sizes of its prompts, its caches, its rent and its bills.

use super::baseline::Baseline;
use super::billing::{Billing, Charge};
use super::cache::Caches;
use super::candidate::{CachedHistory, Generation};
use super::changes::Changes;
use super::density::Density;
use super::meter::Meter;
use super::rent::Rent;
use super::scale::Scale;
use super::sizing::{Sizer, UsageBasis};
use super::stable::{Lookup, StableEntry, StablePart};
use crate::config::Profile;
use crate::conversation::{Conversation, Position, RECALL_PAGE_TOKENS, Reply, Usage};
use crate::edits::{Scored, View};
use crate::models::{Binding, Model, Reuse};

#[derive(Clone, Debug)]
pub(crate) struct CostTracker {
    basis: UsageBasis,
    recall_tool: String,
    /// The first entry goes by what has been recorded so far, and decisions read only that one. A
    /// replay keeps a second for its report, which knows the density of the whole recording.
    bills: Vec<Accounting>,
    pub(crate) caches: Caches,
    pub(crate) rent: Rent,
    stable: StableEntry,
    /// Whether the latest request carried a picture, and the size in tokens of the system's
    /// messages in it.
    pictures_and_system: (bool, u64),
    changes: Changes,
    reasoning: Reasoning,
}

/// The sizes of a branch's prompts, and what they cost.
#[derive(Clone, Debug)]
struct Accounting {
    sizer: Sizer,
    billing: Billing,
}

/// The tokens of reasoning since history last changed.
#[derive(Clone, Debug, Default)]
struct Reasoning {
    earlier_turns: u64,
    current_turn: u64,
}

impl CostTracker {
    pub(crate) fn new(basis: UsageBasis, hindsight: Option<Density>, profile: &Profile) -> Self {
        let accounting = |density| Accounting {
            sizer: Sizer::new(density),
            billing: Billing::new(Baseline::new(profile.left_by_compaction)),
        };
        Self {
            basis,
            recall_tool: profile.recall_tool.clone(),
            bills: std::iter::once(Density::default()).chain(hindsight).map(accounting).collect(),
            caches: Caches::default(),
            rent: Rent::default(),
            stable: StableEntry::default(),
            pictures_and_system: (false, 0),
            changes: Changes::default(),
            reasoning: Reasoning::default(),
        }
    }

    pub(crate) fn note_host_edit(&mut self, first: Position) {
        self.changes.reach(first);
        self.changes.host_edit = true;
    }

    pub(crate) fn note_compaction(&mut self) {
        self.changes.reach(0);
        self.changes.compaction = true;
        self.rent = Rent::default();
        self.bills.iter_mut().for_each(|accounting| accounting.sizer.compacted());
    }

    pub(crate) fn note_own_edit(&mut self, first: Position) {
        self.changes.reach(first);
        self.changes.by_ctx = true;
        self.rent = Rent::default();
    }

    pub(crate) fn note_new_masking(&mut self) {
        self.changes.masking = true;
    }

    /// Notes the size at which the host compacts, as a cut has recorded it.
    pub(crate) fn note_limit(&mut self, limit: Option<u64>) {
        self.bills.iter_mut().for_each(|accounting| accounting.billing.baseline.limit = limit);
    }

    pub(crate) fn limit(&self) -> Option<u64> {
        self.bills[0].billing.baseline.limit
    }

    pub(crate) fn note_new_turn(&mut self) {
        self.bills[0].sizer.density.interrupt();
        self.rent = self.rent.in_new_turn();
        self.reasoning.earlier_turns += std::mem::take(&mut self.reasoning.current_turn);
    }

    pub(crate) fn note_reasoning(&mut self, tokens: u64) {
        self.reasoning.current_turn += tokens;
    }

    /// Takes in the request that `reply` answered at the time `at`. `view` is what it carried, of
    /// which `stale` tokens could have been cut.
    pub(crate) fn note_request(
        &mut self,
        reply: &Reply,
        at: i64,
        (conversation, view): (&Conversation, &View),
        stale: u64,
    ) {
        let model = &reply.model;
        let changes = std::mem::take(&mut self.changes);
        let is_as_sent = self.basis == UsageBasis::AsSent;
        let was_edited = (changes.by_ctx || changes.masking) && is_as_sent;
        let ends_on_time = self.basis == UsageBasis::OtherCache && model.cache_expires;
        let cached = if ends_on_time { 0 } else { reply.usage.cached };
        let usage = Usage { cached, ..reply.usage };
        if changes.any() {
            self.bills[0].sizer.density.interrupt();
        }

        let stable = StablePart {
            end: view.marked(conversation).filter(|_| model.reuse() != Reuse::SystemPrompt),
            is_for_an_hour: view.ledger().mark().is_for_an_hour && model.tariff.long.is_some(),
        };
        let lookup =
            self.stable.look_up(stable, changes, self.caches.warmth(model, at, usage, was_edited));
        let reported_read = Some(usage.cached).filter(|_| is_as_sent && usage.prompt > 0);
        self.check_mark(reply, view, lookup, reported_read.filter(|_| !changes.masking));

        let is_written = lookup.writes_stable_part();
        let young = stable.end.filter(|_| is_written).map(|end| view.young_part(conversation, end));
        let is_extra = is_as_sent && self.only_recalls(reply);
        for Accounting { sizer, billing } in &mut self.bills {
            let size = sizer.measure(view, usage.prompt, self.basis);
            let stable_size =
                young.map_or(size.head, |young| sizer.stable(size, view, young, self.basis));
            let new_stable = is_written.then_some(stable_size);
            billing.charge(&Charge {
                reply,
                size,
                changes,
                lookup,
                new_stable,
                reported_read,
                is_extra,
            });
            billing.meter.requests += 1;
            billing.meter.latest_at = at;
        }
        let is_kept_longer = stable.is_for_an_hour && is_as_sent;
        let kept_longer = if is_kept_longer { self.bills[0].billing.stable } else { 0 };
        self.caches.observe(model, at, usage, changes.by_host() || was_edited, kept_longer);

        self.rent = self.rent.after(stale, model.tariff_at(self.meter().with.context));
        if changes.any() {
            self.reasoning = Reasoning::default();
        }
    }

    /// Learns from the cached `read` of a request whether the mark hits. A miss shows nothing if it
    /// has another cause: a new system prompt or, at Anthropic, the first picture or the loss of
    /// the last.
    fn check_mark(&mut self, reply: &Reply, view: &View, lookup: Lookup, read: Option<u64>) {
        let has_pictures = view.whole().attachments > view.change().removed.attachments;
        let pictures_and_system = (has_pictures, view.whole().system);
        let has_new_pictures_or_system =
            std::mem::replace(&mut self.pictures_and_system, pictures_and_system)
                != pictures_and_system;
        let Accounting { sizer, billing } = &self.bills[0];
        let has_hit =
            read.and_then(|read| lookup.is_confirmed_by(read, billing.stable, sizer.head()));
        let has_other_cause = reply.had_new_settings || has_new_pictures_or_system;
        if let Some(has_hit) = has_hit.filter(|&has_hit| has_hit || !has_other_cause) {
            self.caches.note_stable_read(&reply.model, has_hit);
        }
    }

    /// What the cache of `model` holds at `now` of a prompt whose older messages have this `size`.
    /// Those include the opening instructions, which not every cache keeps through an edit.
    pub(crate) fn cached_history(&self, model: &Model, now: i64, size: u64) -> CachedHistory {
        let prompt = size + self.fixed();
        let all = Generation {
            tokens: size,
            write: model.tariff_at(prompt).write,
            cold_chance: if self.changes.any() { 1.0 } else { self.caches.cold_chance(model, now) },
        };
        if model.reuse() == Reuse::SystemPrompt || self.caches.loses_stable_part(model) {
            return CachedHistory::unmarked(all);
        }
        let stable = Generation {
            tokens: self.bills[0].billing.stable.saturating_sub(self.fixed()).min(size),
            write: self.stable.write_price(model, prompt),
            cold_chance: self.stable.cold_chance(&self.caches, model, now),
        };
        self.stable.split(all, stable, self.changes)
    }

    /// Whether the cache of `model` surely holds nothing at `now`, not even the system prompt.
    pub(crate) fn is_all_cold(&self, model: &Model, now: i64) -> bool {
        self.stable.cold_chance(&self.caches, model, now) >= 1.0
    }

    /// The reply that the cache's entry for the stable part ends before, unless the part has
    /// changed.
    pub(crate) fn cached_mark(&self) -> Option<Position> {
        self.stable.end_after(self.changes)
    }

    /// How many requests there have been since all of the stable part was last written.
    pub(crate) fn stable_age(&self) -> u32 {
        self.stable.age
    }

    fn only_recalls(&self, reply: &Reply) -> bool {
        !reply.calls.is_empty() && reply.calls.iter().all(|call| call.tool == self.recall_tool)
    }

    pub(crate) fn note_scoring(&mut self, scored: &Scored) {
        self.bills.iter_mut().for_each(|accounting| accounting.billing.charge_scoring(scored));
    }

    /// Models one more request, in which the agent recalls texts of these sizes that it needed.
    pub(crate) fn note_missed(&mut self, texts: &[u64]) {
        for Accounting { sizer, billing } in &mut self.bills {
            let page = |&tokens: &u64| (sizer.scale.added(tokens) as u64).min(RECALL_PAGE_TOKENS);
            billing.charge_recall(texts.iter().map(page).sum());
        }
    }

    /// What `model` loses by a cut. It has to think the current turn through again, and reasoning
    /// for earlier turns is worth what it would cost to send.
    pub(crate) fn reasoning_loss(&self, model: &Model, prompt: u64) -> f64 {
        let tariff = model.tariff_at(prompt);
        let Reasoning { earlier_turns, current_turn } = self.reasoning;
        let loss = earlier_turns as f64 * tariff.write + current_turn as f64 * tariff.output;
        if model.binding == Binding::Drops { loss } else { 0.0 }
    }

    pub(crate) fn next_prompt(&self, view: &View) -> u64 {
        self.bills[0].sizer.next_prompt(view)
    }

    /// The size of the part of a prompt that is not messages.
    pub(crate) fn fixed(&self) -> u64 {
        self.bills[0].sizer.fixed()
    }

    pub(crate) fn scale(&self) -> Scale {
        self.bills[0].sizer.scale
    }

    /// Whether history has changed since the last reply, so that the cache is lost already.
    pub(crate) fn is_history_changed(&self) -> bool {
        self.changes.any()
    }

    /// Whether a run without ctx would have been compacted by now.
    pub(crate) fn has_put_off_compaction(&self) -> bool {
        self.bills[0].billing.baseline.has_compacted
    }

    /// The bills to report.
    pub(crate) fn meter_in_hindsight(&self) -> &Meter {
        &self.bills[self.bills.len() - 1].billing.meter
    }

    /// What cuts have saved. A classifier's calls are paid with or without one, and counting them
    /// would hold back the very cuts that they were made for. Recalls can use up a saving, but they
    /// make no loss: the model may search when nothing has been cut.
    pub(crate) fn saved_by_cuts(&self) -> f64 {
        let Billing { meter, scoring_cost, recall_cost, .. } = &self.bills[0].billing;
        let saved = meter.saving() + scoring_cost;
        saved.max((saved + recall_cost).min(0.0))
    }

    pub(crate) fn predicted_reads(&self) -> &[u64] {
        &self.bills[0].billing.predicted_reads
    }

    pub(crate) fn meter(&self) -> &Meter {
        &self.bills[0].billing.meter
    }
}
