//! The running accounts of one branch: sizes, caches, rent and the two bills.

use crate::baseline::Baseline;
use crate::cache::{Caches, is_hit, pause};
use crate::economics::Rent;
use crate::view::View;
use crate::{Bill, Binding, Meter, Model, RECALL_TOOL_TOKENS, Reply, Scored, Scoring};

/// The output of a reply that only asks for a recall.
const RECALL_CALL_TOKENS: u64 = 100;

/// What the usage in replies was measured on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Basis {
    /// Requests as this engine shaped them.
    AsSent,
    /// Requests that were never pruned, as in a log recorded without ctx.
    Unpruned,
}

#[derive(Debug)]
pub(crate) struct Books {
    basis: Basis,
    pub(crate) meter: Meter,
    pub(crate) caches: Caches,
    pub(crate) rent: Rent,
    /// Who has changed history since the last reply.
    edits: Edits,
    previous: Option<Previous>,
    /// How much larger the last few prompts were than their messages: the system prompt, the
    /// tools, and the error of sizing text by its bytes.
    overheads: [i64; 3],
    first_overhead: Option<i64>,
    /// Modelled recalls, which ride along until history next changes.
    carried: u64,
    pub(crate) baseline: Baseline,
    /// The reasoning since history last changed: from before the user last spoke, and after.
    reasoning: [u64; 2],
}

#[derive(Clone, Copy, Debug, Default)]
struct Edits {
    host: bool,
    compacted: bool,
    ctx: bool,
}

#[derive(Debug)]
struct Previous {
    model: Model,
    at: i64,
    reported: u64,
}

impl Books {
    pub(crate) fn new(basis: Basis) -> Self {
        Self {
            basis,
            meter: Meter::default(),
            caches: Caches::default(),
            rent: Rent::default(),
            edits: Edits::default(),
            previous: None,
            overheads: [0; 3],
            first_overhead: None,
            carried: 0,
            baseline: Baseline::default(),
            reasoning: [0; 2],
        }
    }

    pub(crate) fn host_edited(&mut self) {
        self.edits.host = true;
    }

    pub(crate) fn compacted(&mut self) {
        self.edits.compacted = true;
        self.rent = Rent::default();
        // Most of the sizing error went with the history that it came from.
        self.overheads.fill(self.first_overhead.unwrap_or(0));
    }

    pub(crate) fn pruned(&mut self) {
        self.edits.ctx = true;
        self.rent = Rent::default();
    }

    pub(crate) fn user_spoke(&mut self) {
        self.reasoning = [self.reasoning.iter().sum(), 0];
    }

    pub(crate) fn reasoned(&mut self, tokens: u64) {
        self.reasoning[1] += tokens;
    }

    /// What `model` loses by a cut. It has to think the current task through again, and reasoning
    /// for earlier tasks is worth what it would cost to send.
    pub(crate) fn reasoning_loss(&self, model: &Model) -> f64 {
        let [earlier, current] = self.reasoning.map(|tokens| tokens as f64);
        let loss = earlier * model.tariff.write + current * model.tariff.output;
        if model.binding == Binding::Drops { loss } else { 0.0 }
    }

    /// The likely size of the next prompt. One low report must not make a rewrite look cheap.
    pub(crate) fn prompt(&self, view: &View) -> u64 {
        view.tokens().saturating_add_signed(self.overheads.into_iter().max().unwrap_or(0))
    }

    /// Whether the next request breaks the cache already.
    pub(crate) fn is_edited(&self) -> bool {
        self.edits.host || self.edits.compacted || self.edits.ctx
    }

    /// Enters the request that `reply` answered. `view` is what it carried, `stale` tokens included.
    pub(crate) fn enter(&mut self, reply: &Reply, at: i64, view: &View, stale: u64) {
        let Reply { model, usage, .. } = reply;
        let edited = self.is_edited();
        let edits = std::mem::take(&mut self.edits);
        let by_host = edits.host || edits.compacted;
        let (omitted, reported) = (view.omitted(), usage.prompt);
        let (whole, sent) = if self.basis == Basis::Unpruned && reported > 0 {
            // Providers report odd sizes now and then, and no cut leaves nothing.
            (reported, reported.saturating_sub(omitted).max(reported / 10) + RECALL_TOOL_TOKENS)
        } else {
            let sent =
                if reported > 0 { reported } else { self.prompt(view).max(RECALL_TOOL_TOKENS) };
            ((sent + omitted).saturating_sub(RECALL_TOOL_TOKENS + view.recalled()), sent)
        };
        let overhead = sent.cast_signed() - view.tokens().cast_signed();
        self.overheads = [overhead, self.overheads[0], self.overheads[1]];
        self.first_overhead.get_or_insert(overhead);

        let really_cut = edits.ctx && self.basis == Basis::AsSent;
        let warm = self.previous.as_ref().is_some_and(|previous| {
            let same_model = previous.model.id == model.id;
            // A cut hides whether the cache was there, so any sign of it counts against the cut.
            let hidden =
                really_cut && (usage.cached > 0 || self.caches.cold_chance(model, at) < 0.5);
            is_hit(*usage, previous.reported)
                || (same_model && (pause(previous.at, at) <= model.tariff.ttl || hidden))
        });
        if edited {
            (self.carried, self.reasoning) = (0, [0; 2]);
        }
        let fixed = self.first_overhead.unwrap_or(0).max(0).cast_unsigned();
        let last_sent = edits.compacted.then_some(self.meter.with.context);
        let (whole, compacted) = self.baseline.next(whole, fixed, last_sent);
        self.meter.without.owes_rewrite |= compacted || edits.host || !warm;
        self.meter.with.owes_rewrite |= edited || !warm;
        // Without ctx there would have been nothing to recall, and so no such request.
        if self.basis == Basis::Unpruned || !reply.only_recalls() {
            self.meter.without.charge(model, whole, usage.output);
        }
        self.meter.with.charge(model, sent + self.carried, usage.output);
        self.meter.cuts += u32::from(edits.ctx && !by_host);
        self.rent = self.rent.after(stale, model.tariff);
        self.caches.observe(model, at, *usage, by_host || really_cut);
        self.previous = Some(Previous { model: model.clone(), at, reported });
    }

    /// Enters a classifier's call. Where the coding model has no price to convert by, a paid
    /// call's tokens count as that model's.
    pub(crate) fn enter_scoring(&mut self, scored: &Scored) {
        let (tokens, dollars) = (scored.tokens, scored.dollars.max(0.0));
        let price = self.previous.as_ref().and_then(|previous| previous.model.input_price);
        let unpriced = if dollars > 0.0 { tokens as f64 } else { 0.0 };
        let cost = price.filter(|&price| price > 0.0).map_or(unpriced, |price| dollars / price);
        self.meter.with.bill += Bill { cost, dollars, ..Bill::default() };
        self.meter.scoring += Scoring { calls: 1, results: scored.scores.len(), tokens, dollars };
    }

    /// Models one more request, in which the agent recalls `tokens` that it turned out to need.
    pub(crate) fn enter_recall(&mut self, tokens: u64) {
        if let Some(Previous { model, .. }) = &self.previous {
            let account = &mut self.meter.with;
            account.pay(model, account.context, tokens, RECALL_CALL_TOKENS);
            self.carried += tokens;
        }
    }
}
