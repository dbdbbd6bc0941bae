//! Charges each request to the bill with pruning and to the bill without.

use super::baseline::Baseline;
use super::changes::Changes;
use super::meter::{Bill, ClassifierUsage, Meter, Tokens};
use super::sizing::PromptSize;
use super::spending::{Makeup, Spending};
use super::stable::{Hit, Lookup, SURELY_CACHED};
use crate::conversation::Reply;
use crate::edits::Scored;
use crate::models::Model;

/// The output of a reply that only asks for a recall.
const RECALL_CALL_TOKENS: u64 = 100;
/// Sizes are estimates, so a cached read is short only if it lacks this share of what was
/// predicted.
const SHORT_READ: f64 = 0.2;

/// One request, as it is billed.
pub(super) struct Charge<'a> {
    pub(super) reply: &'a Reply,
    pub(super) size: PromptSize,
    pub(super) changes: Changes,
    pub(super) lookup: Lookup,
    /// The size in tokens of the stable part with the system prompt, if the request writes that to
    /// the cache.
    pub(super) new_stable: Option<u64>,
    /// How many tokens the provider read from its cache, if the request was really sent like this.
    pub(super) reported_read: Option<u64>,
    /// The reply only recalled omitted text, so a run without ctx would not have made this request.
    pub(super) is_extra: bool,
}

/// How many tokens one request with ctx read from the cache.
#[derive(Clone, Copy)]
struct Reads {
    predicted: u64,
    /// What the provider reported or, in a replay, the prediction.
    billed: u64,
}

impl Reads {
    /// What the request would have read without ctx, for which the rules give `modelled`. An
    /// unexpected hit or miss that ctx did not cause counts for both sides alike, so it is neither
    /// a saving nor a loss.
    fn without_ctx(self, charge: &Charge, modelled: u64) -> u64 {
        if charge.lookup.rests_on_mark() || charge.reported_read.is_none() {
            modelled
        } else if charge.changes.by_ctx || charge.changes.masking {
            modelled.max(self.billed)
        } else {
            (modelled + self.billed).saturating_sub(self.predicted)
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Billing {
    pub(super) meter: Meter,
    pub(super) baseline: Baseline,
    /// What a classifier's calls have added to the bill, in uncached input tokens' worth.
    pub(super) scoring_cost: f64,
    /// What the requests that only recalled omitted text, and that text, have added to the bill, in
    /// uncached input tokens' worth.
    pub(super) recall_cost: f64,
    /// The size in tokens of the stable part that the cache has, with the system prompt.
    pub(super) stable: u64,
    pub(super) predicted_reads: Vec<u64>,
    /// The model of the latest request.
    model: Option<Model>,
    /// The tokens of modelled recalls, which each request carries until history next changes.
    carried: u64,
    /// The tokens of real recalls in the latest prompt.
    recalled: u64,
    /// What the latest unpruned prompt was made of.
    makeup: Makeup,
}

impl Billing {
    pub(super) fn new(baseline: Baseline) -> Self {
        Self {
            meter: Meter::default(),
            baseline,
            model: None,
            scoring_cost: 0.0,
            recall_cost: 0.0,
            stable: 0,
            predicted_reads: Vec::new(),
            carried: 0,
            recalled: 0,
            makeup: Makeup::default(),
        }
    }

    pub(super) fn charge(&mut self, charge: &Charge) {
        let &Charge { reply, size, changes, is_extra, .. } = charge;
        let compacted_at = changes.compaction.then_some(self.meter.with.context);
        let (whole, was_compacted) = self.baseline.next(size.whole, size.fixed, compacted_at);
        let reads = self.charge_pruned(charge);
        // The provider's earlier passes would have cost more without pruning, but no saving is
        // claimed for them.
        let cost = reply.model.input_price.map_or(0.0, |price| reply.other_passes / price);
        let Meter { with, without, by_lifetime: [short, long], .. } = &mut self.meter;
        for account in [with, without, short, long] {
            account.bill += Bill { cost, dollars: reply.other_passes, ..Bill::default() };
        }
        self.meter.cuts += u32::from(changes.by_ctx && !changes.by_host());
        self.meter.spending.new_input += cost;
        if !is_extra {
            let size = PromptSize { whole, ..size };
            let is_rewritten = was_compacted || changes.host_edit;
            let unchanged = if is_rewritten { size.head } else { self.meter.without.context };
            self.charge_each_lifetime(charge, reads, whole, unchanged);
            let modelled = if charge.lookup.warmth.hosts { unchanged } else { 0 };
            let read = reads.without_ctx(charge, modelled).min(whole);
            self.charge_unpruned(reply, size, read, was_compacted);
        }
        self.model = Some(reply.model.clone());
    }

    fn charge_pruned(&mut self, charge: &Charge) -> Reads {
        let &Charge { reply, size, .. } = charge;
        if charge.changes.any() {
            self.carried = 0;
        }
        let prompt = size.sent + self.carried;
        let predicted = match charge.lookup.hit {
            Hit::Nothing => 0,
            Hit::SystemPrompt => size.head,
            Hit::StablePart => self.stable,
            Hit::PreviousPrompt => self.meter.with.context,
        };
        let predicted = predicted.min(prompt);
        let is_cached = reply.model.tariff.read < reply.model.tariff.write;
        let is_predictable = is_cached && !charge.changes.masking;
        self.note_read(predicted, charge.reported_read.filter(|_| is_predictable));
        let read = charge.reported_read.unwrap_or(predicted).min(prompt);
        self.stable = charge.new_stable.unwrap_or(self.stable).min(prompt);
        let is_written_long = charge.lookup.is_for_an_hour && charge.new_stable.is_some();
        let long_writes = if is_written_long { self.stable.saturating_sub(read) } else { 0 };

        self.meter.long_writes += long_writes;
        let before = self.meter.with.bill.cost;
        let tokens = Tokens { prompt, read, long_writes, output: reply.usage.output };
        self.meter.with.charge(&reply.model, tokens);
        let tariff = reply.model.tariff_at(prompt);
        let newly_recalled = size.recalled.saturating_sub(self.recalled);
        self.recalled = size.recalled;
        self.recall_cost += if charge.is_extra {
            self.meter.with.bill.cost - before
        } else {
            newly_recalled as f64 * tariff.write + size.recalled as f64 * tariff.read
        };
        Reads { predicted, billed: read }
    }

    fn note_read(&mut self, predicted: u64, reported: Option<u64>) {
        self.predicted_reads.push(predicted);
        let lacking = reported.map_or(0, |reported| predicted.saturating_sub(reported));
        let is_short = lacking >= SURELY_CACHED && lacking as f64 > SHORT_READ * predicted as f64;
        self.meter.short_reads += u32::from(is_short);
    }

    /// Charges the unpruned `prompt`, of which `unchanged` was sent before, at both of a host's
    /// lifetimes.
    fn charge_each_lifetime(&mut self, charge: &Charge, reads: Reads, prompt: u64, unchanged: u64) {
        let model = &charge.reply.model;
        let warmth = charge.lookup.warmth;
        let own = model.tariff_at(prompt);
        let choices = match own.for_an_hour().filter(|_| model.cache_expires) {
            Some(hour) => {
                [(own.for_minutes(), warmth.minutes), (hour, warmth.hour || warmth.hosts)]
            }
            None => [(own, warmth.hosts); 2],
        };
        for (account, (tariff, is_warm)) in self.meter.by_lifetime.iter_mut().zip(choices) {
            let read = reads.without_ctx(charge, if is_warm { unchanged } else { 0 }).min(prompt);
            let output = charge.reply.usage.output;
            account.pay(model, tariff, Tokens { prompt, read, long_writes: 0, output });
        }
    }

    fn charge_unpruned(&mut self, reply: &Reply, size: PromptSize, read: u64, was_compacted: bool) {
        let account = &mut self.meter.without;
        let tariff = reply.model.tariff_at(size.whole);
        // After a fresh start, only the system prompt and the tools are not new.
        let is_fresh = was_compacted || account.context == 0;
        let old = if is_fresh { size.fixed } else { account.context }.min(size.whole);
        let output = reply.usage.output;
        account.charge(&reply.model, Tokens { prompt: size.whole, read, long_writes: 0, output });
        let read_cost = read as f64 * tariff.read;
        let old = old.max(read);
        let rewritten = (old - read) as f64 * tariff.write;
        let mut parts = Spending::default();
        if is_fresh {
            parts.system = read_cost + rewritten;
        } else {
            parts = Spending { rewrites: rewritten, ..self.makeup.share_out(read_cost) };
        }
        parts.new_input = (size.whole - old) as f64 * tariff.write;
        parts.output = reply.usage.output as f64 * tariff.output;
        self.meter.spending += parts;
        self.makeup = size.makeup;
    }

    /// Charges a classifier's call. Where the coding model has no price to convert by, a paid
    /// call's tokens count as that model's.
    pub(super) fn charge_scoring(&mut self, scored: &Scored) {
        let tokens = scored.tokens;
        let dollars = scored.dollars.max(0.0);
        let price = self.model.as_ref().and_then(|model| model.input_price);
        let unpriced = if dollars > 0.0 { tokens as f64 } else { 0.0 };
        let cost = price.filter(|&price| price > 0.0).map_or(unpriced, |price| dollars / price);
        self.meter.with.bill += Bill { cost, dollars, ..Bill::default() };
        self.scoring_cost += cost;
        self.meter.scoring +=
            ClassifierUsage { calls: 1, results: scored.scores.len(), tokens, dollars };
    }

    /// Models one more request, in which the agent recalls `tokens` that it turned out to need.
    pub(super) fn charge_recall(&mut self, tokens: u64) {
        if let Some(model) = &self.model {
            let account = &mut self.meter.with;
            let read = account.context;
            let before = account.bill.cost;
            let prompt = read + tokens;
            let used = Tokens { prompt, read, long_writes: 0, output: RECALL_CALL_TOKENS };
            account.pay(model, model.tariff_at(prompt), used);
            self.recall_cost += account.bill.cost - before;
            self.carried += tokens;
        }
    }
}
