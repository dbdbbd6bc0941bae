//! The figures of one log, or of several together.

use ctx_core::text::{compact, dollars};
use ctx_prune::{Bill, Spending, Tally, Usage};
use schemars::JsonSchema;
use serde::Serialize;

/// A smaller difference is within the model's error, and is called no change.
pub(super) const LEAST_CHANGE: f64 = 0.005;

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Figures {
    /// The cost with ctx over the cost without. Above 1 is a loss.
    pub(super) bill: f64,
    /// The value of `bill` if cached reads cost nothing, as they may on a Claude subscription.
    pub(super) bill_if_reads_are_free: f64,
    /// The cost without ctx at the best of the host's own settings for the cache's lifetime, over
    /// the cost as it was set.
    pub(super) bill_at_best_lifetime: f64,
    /// Prompt tokens with ctx over prompt tokens without. This overstates the saving; `bill` is
    /// what people pay.
    pub(super) tokens: f64,
    /// Every request has a price, so `bill` compares `dollars`. Otherwise it compares `cost`.
    pub(super) priced: bool,
    /// Some requests went to a model with no known price, and have the default one.
    pub(super) price_assumed: bool,
    pub(super) requests: usize,
    /// How many requests had their cuts decided as on a Claude subscription.
    pub(super) on_subscription: usize,
    /// The number of requests at which ctx edited history, and the host had not.
    pub(super) cuts: usize,
    /// The number of requests whose tool calls quote something that was omitted.
    pub(super) misses: usize,
    /// The tokens that providers reported for these requests.
    usage: Usage,
    /// The cost of that usage, cache misses of every kind included: as Pi recorded it, or else at
    /// list prices.
    pub(super) recorded_dollars: f64,
    pub(super) with_ctx: Bill,
    pub(super) without_ctx: Bill,
    /// The parts of the bill without ctx: of its `dollars` if `priced`, and else of its `cost`.
    pub(super) spending: Spending,
    #[serde(skip)]
    pub(super) tally: Tally,
}

impl Figures {
    pub(super) fn of(&tally: &Tally) -> Self {
        let priced = tally.requests > 0 && tally.unpriced == 0;
        let ratio = |with: f64, without: f64| if without > 0.0 { with / without } else { 1.0 };
        let amount = |bill: Bill| if priced { bill.dollars } else { bill.cost };
        let but_reads = |bill: Bill| bill.cost - bill.reads;
        let best = tally.by_lifetime.map(amount).into_iter().fold(amount(tally.without), f64::min);
        Self {
            bill_if_reads_are_free: ratio(but_reads(tally.with), but_reads(tally.without)),
            bill_at_best_lifetime: ratio(best, amount(tally.without)),
            on_subscription: tally.on_subscription,
            bill: ratio(amount(tally.with), amount(tally.without)),
            tokens: ratio(tally.with.tokens as f64, tally.without.tokens as f64),
            priced,
            price_assumed: tally.assumed > 0,
            requests: tally.requests,
            cuts: tally.cuts,
            misses: tally.misses,
            usage: tally.usage,
            recorded_dollars: tally.charged,
            with_ctx: tally.with,
            without_ctx: tally.without,
            spending: if priced { tally.spending_dollars } else { tally.spending },
            tally,
        }
    }

    pub(super) fn total<'a>(logs: impl Iterator<Item = &'a Self>) -> Self {
        Self::of(&logs.map(|figures| &figures.tally).sum())
    }

    pub(super) fn is_loss(&self) -> bool {
        self.bill >= 1.0 + LEAST_CHANGE
    }

    pub(super) fn is_saving(&self) -> bool {
        self.bill <= 1.0 - LEAST_CHANGE
    }

    pub(super) fn amount(&self, bill: Bill) -> f64 {
        if self.priced { bill.dollars } else { bill.cost }
    }

    pub(super) fn written(&self, amount: f64) -> String {
        match amount {
            _ if !self.priced => compact(amount as u64),
            99.995.. => format!("${amount:.0}"),
            _ => dollars(amount),
        }
    }

    /// `23% less`, `1.2% more` or `no change`.
    pub(super) fn change(&self) -> String {
        change(self.bill)
    }

    pub(super) const COLUMNS: [&str; 6] =
        ["requests", "without ctx", "with ctx", "change", "cuts", "misses"];

    /// One cell for each of [`Self::COLUMNS`].
    pub(super) fn cells(&self) -> [String; 6] {
        let mark = if self.price_assumed { "*" } else { "" };
        let amount = |bill| format!("{mark}{}", self.written(self.amount(bill)));
        [
            self.requests.to_string(),
            amount(self.without_ctx),
            amount(self.with_ctx),
            self.change(),
            self.cuts.to_string(),
            self.misses.to_string(),
        ]
    }
}

/// A `bill` of 0.77 is `23% less`. Others are `1.2% more` and `no change`.
pub(super) fn change(bill: f64) -> String {
    let percent = (bill - 1.0).abs() * 100.0;
    let decimals = usize::from(percent < 9.95);
    match bill {
        _ if bill <= 1.0 - LEAST_CHANGE => format!("{percent:.decimals$}% less"),
        _ if bill >= 1.0 + LEAST_CHANGE => format!("{percent:.decimals$}% more"),
        _ => "no change".into(),
    }
}
