//! Charges each request to the bill with pruning and to the bill without.

use super::baseline::Baseline;
use super::meter::{Bill, Meter, Scoring};
use super::sizing::PromptSize;
use super::spending::{Makeup, Spending};
use crate::conversation::Reply;
use crate::edits::Scored;
use crate::models::Model;

/// The output of a reply that only asks for a recall.
const RECALL_CALL_TOKENS: u64 = 100;

/// What has changed history since the last reply.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Changes {
    pub(super) host_edit: bool,
    pub(super) compaction: bool,
    pub(super) by_ctx: bool,
}

impl Changes {
    pub(super) fn by_host(self) -> bool {
        self.host_edit || self.compaction
    }

    pub(super) fn any(self) -> bool {
        self.by_host() || self.by_ctx
    }
}

/// One request, as it is billed.
pub(super) struct Charge<'a> {
    pub(super) reply: &'a Reply,
    pub(super) size: PromptSize,
    pub(super) changes: Changes,
    /// The provider still had the previous prompt in its cache.
    pub(super) was_warm: bool,
    /// It only recalled omitted text, so a run without ctx would not have made it.
    pub(super) is_extra: bool,
}

#[derive(Debug)]
pub(super) struct Billing {
    pub(super) meter: Meter,
    pub(super) baseline: Baseline,
    /// What a classifier's calls have added to the bill.
    pub(super) scoring_cost: f64,
    /// The model of the latest request.
    model: Option<Model>,
    /// The tokens of modelled recalls, which each request carries until history next changes.
    carried: u64,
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
            carried: 0,
            makeup: Makeup::default(),
        }
    }

    pub(super) fn charge(&mut self, charge: &Charge) {
        let &Charge { reply, size, changes, was_warm, is_extra } = charge;
        let Meter { with, without, cuts, .. } = &mut self.meter;
        let compacted_at = changes.compaction.then_some(with.context);
        let (whole, was_compacted) = self.baseline.next(size.whole, size.fixed, compacted_at);
        if changes.any() {
            self.carried = 0;
            with.limit_cache(size.fixed);
        }
        if was_compacted || changes.host_edit {
            without.limit_cache(size.fixed);
        }
        if !was_warm {
            with.limit_cache(0);
            without.limit_cache(0);
        }
        with.charge(&reply.model, size.sent + self.carried, reply.usage.output);
        // These would have cost more without pruning, but no saving is claimed for them.
        let cost = reply.model.input_price.map_or(0.0, |price| reply.other_passes / price);
        let other_passes = Bill { cost, dollars: reply.other_passes, ..Bill::default() };
        with.bill += other_passes;
        without.bill += other_passes;
        *cuts += u32::from(changes.by_ctx && !changes.by_host());
        self.meter.spending.new_input += cost;
        if !is_extra {
            self.charge_unpruned(reply, PromptSize { whole, ..size }, was_compacted);
        }
        self.model = Some(reply.model.clone());
    }

    fn charge_unpruned(&mut self, reply: &Reply, size: PromptSize, was_compacted: bool) {
        let (account, tariff) = (&mut self.meter.without, reply.model.tariff_at(size.whole));
        // After a fresh start, only the system prompt and the tools are not new.
        let is_fresh = was_compacted || account.context == 0;
        let old = if is_fresh { size.fixed } else { account.context }.min(size.whole);
        let read = account.charge(&reply.model, size.whole, reply.usage.output);
        let (read_cost, old) = (read as f64 * tariff.read, old.max(read));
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
        let (tokens, dollars) = (scored.tokens, scored.dollars.max(0.0));
        let price = self.model.as_ref().and_then(|model| model.input_price);
        let unpriced = if dollars > 0.0 { tokens as f64 } else { 0.0 };
        let cost = price.filter(|&price| price > 0.0).map_or(unpriced, |price| dollars / price);
        self.meter.with.bill += Bill { cost, dollars, ..Bill::default() };
        self.scoring_cost += cost;
        self.meter.scoring += Scoring { calls: 1, results: scored.scores.len(), tokens, dollars };
    }

    /// Models one more request, in which the agent recalls `tokens` that it turned out to need.
    pub(super) fn charge_recall(&mut self, tokens: u64) {
        if let Some(model) = &self.model {
            let account = &mut self.meter.with;
            account.pay(model, account.context, tokens, RECALL_CALL_TOKENS);
            self.carried += tokens;
        }
    }
}
