//! The bill with and without pruning, request by request.
//!
//! One side is what the provider reported and the other is modelled from it. A modelled side is
//! priced by one rule: a prompt is read from the cache as far as the previous one went. When
//! history has changed, only the stable part is or, if that has changed too, the system prompt and
//! the tools.

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::Serialize;

use super::spending::Spending;
use crate::models::{Model, Tariff};

/// What a run cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Bill {
    /// Input and output, in uncached input tokens' worth.
    pub cost: f64,
    /// The part of `cost` that is for cached reads, in the same unit.
    pub reads: f64,
    /// The whole cost in dollars, for the requests whose prices are known.
    pub dollars: f64,
    /// How many prompt tokens were sent.
    pub tokens: u64,
    /// The size of the largest prompt, in tokens.
    pub peak_context: u64,
}

impl AddAssign for Bill {
    fn add_assign(&mut self, other: Self) {
        self.cost += other.cost;
        self.reads += other.reads;
        self.dollars += other.dollars;
        self.tokens = self.tokens.saturating_add(other.tokens);
        self.peak_context = self.peak_context.max(other.peak_context);
    }
}

/// All the calls to a branch's classifier. Their cost is part of the bill with pruning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct ClassifierUsage {
    /// How many calls there were.
    pub calls: usize,
    /// How many results the calls scored.
    pub results: usize,
    /// How many tokens the calls used.
    pub tokens: u64,
    /// The calls' cost in dollars.
    pub dollars: f64,
}

impl AddAssign for ClassifierUsage {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.results += other.results;
        self.tokens = self.tokens.saturating_add(other.tokens);
        self.dollars += other.dollars;
    }
}

/// One side of the comparison.
#[derive(Clone, Copy, Debug, Default)]
pub struct Account {
    /// The total so far.
    pub bill: Bill,
    /// The size of the latest prompt, in tokens.
    pub context: u64,
}

/// One request's token counts, split into the kinds that have different prices.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tokens {
    pub(super) prompt: u64,
    /// The tokens of the prompt that are read from the cache.
    pub(super) read: u64,
    /// The tokens that are written to the cache for an hour because ctx asked for that.
    pub(super) long_writes: u64,
    pub(super) output: u64,
}

impl Account {
    /// Pays for a request at the model's own prices.
    pub(super) fn charge(&mut self, model: &Model, tokens: Tokens) {
        self.pay(model, model.tariff_at(tokens.prompt), tokens);
        self.bill += Bill { tokens: tokens.prompt, peak_context: tokens.prompt, ..Bill::default() };
    }

    pub(super) fn pay(&mut self, model: &Model, tariff: Tariff, tokens: Tokens) {
        let Tokens { prompt, read, long_writes, output } = tokens;
        let reads = read as f64 * tariff.read;
        let cost = reads
            + long_writes as f64 * tariff.long.unwrap_or(tariff.write)
            + (prompt - read - long_writes) as f64 * tariff.write
            + output as f64 * tariff.output;
        let dollars = cost * model.input_price.unwrap_or(0.0);
        self.bill += Bill { cost, reads, dollars, ..Bill::default() };
        self.context = prompt;
    }
}

/// The bills of one branch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Meter {
    /// The bill with every result sent whole.
    pub without: Account,
    /// The bill with pruning, its rewrites, its recall tool and its recalls.
    pub with: Account,
    /// The bills without pruning, had the host been set to cache for five minutes, and for an hour.
    /// Where a model has no such choice, both have what `without` has.
    pub by_lifetime: [Account; 2],
    /// How many requests there have been.
    pub requests: u32,
    /// When the latest request was sent, in Unix milliseconds.
    pub latest_at: i64,
    /// The number of requests at which ctx changed history, and the host had not.
    pub cuts: u32,
    /// Tokens that were written for an hour because ctx asked for that.
    pub long_writes: u64,
    /// How many live requests read much less from the cache than was predicted.
    pub short_reads: u32,
    /// What a classifier has used.
    pub scoring: ClassifierUsage,
    /// The parts of the cost without pruning.
    pub spending: Spending,
}

impl Meter {
    /// What pruning has saved so far, in uncached input tokens' worth. A loss is negative.
    pub fn saving(&self) -> f64 {
        self.without.bill.cost - self.with.bill.cost
    }

    /// As [`Self::saving`], if cached reads cost nothing.
    pub fn saving_if_reads_are_free(&self) -> f64 {
        self.saving() - (self.without.bill.reads - self.with.bill.reads)
    }
}
