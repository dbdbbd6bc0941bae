//! The figures of any number of requests, from one log or from many.

use std::collections::HashSet;
use std::ops::AddAssign;

use ctx_core::Digest;

use crate::conversation::{Message, Reply, Usage};
use crate::cost::{Bill, Meter, Spending};
use crate::models::Payment;

/// What some requests cost, with and without ctx.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// How many requests there were.
    pub requests: usize,
    /// The number of requests whose model has no price in dollars.
    pub unpriced: usize,
    /// The number of requests whose model's price is a guess.
    pub assumed: usize,
    /// How many requests a Claude subscription paid for.
    pub on_subscription: usize,
    /// The number of requests at which ctx edited history, and the host had not.
    pub cuts: usize,
    /// How many requests relied on something omitted.
    pub misses: usize,
    /// What the providers reported.
    pub usage: Usage,
    /// What that usage cost, in dollars.
    pub charged: f64,
    /// The modelled bill with ctx.
    pub with: Bill,
    /// The modelled bill without ctx.
    pub without: Bill,
    /// The bills without ctx, had the host been set to cache for five minutes, and for an hour.
    pub by_lifetime: [Bill; 2],
    /// The parts of the `without` bill's `cost`.
    pub spending: Spending,
    /// The parts of the `without` bill's `dollars`.
    pub spending_dollars: Spending,
    /// When the first and the last request were made, in Unix milliseconds, if that is known.
    pub period: Option<(i64, i64)>,
}

impl Tally {
    /// The request that `reply` answered at the time `at`, which took a meter from `old` to `new`.
    pub(super) fn of(reply: &Reply, at: i64, old: &Meter, new: &Meter) -> Self {
        let since = |old: Bill, new: Bill| {
            let tokens = new.tokens - old.tokens;
            let cost = new.cost - old.cost;
            let dollars = new.dollars - old.dollars;
            Bill { cost, reads: new.reads - old.reads, dollars, tokens, peak_context: tokens }
        };
        let spent = |price: f64| new.spending.zip(old.spending, |new, old| (new - old) * price);
        Self {
            requests: 1,
            unpriced: usize::from(reply.model.input_price.is_none()),
            assumed: usize::from(reply.model.is_price_assumed),
            on_subscription: usize::from(reply.model.payment == Payment::ClaudePlan),
            cuts: (new.cuts - old.cuts) as usize,
            misses: 0,
            usage: reply.usage,
            charged: reply.charged,
            with: since(old.with.bill, new.with.bill),
            without: since(old.without.bill, new.without.bill),
            by_lifetime: [0, 1]
                .map(|index| since(old.by_lifetime[index].bill, new.by_lifetime[index].bill)),
            spending: spent(1.0),
            spending_dollars: spent(reply.model.input_price.unwrap_or(0.0)),
            period: (at > 0).then_some((at, at)),
        }
    }
}

impl AddAssign<&Self> for Tally {
    fn add_assign(&mut self, other: &Self) {
        self.requests += other.requests;
        self.unpriced += other.unpriced;
        self.assumed += other.assumed;
        self.on_subscription += other.on_subscription;
        self.cuts += other.cuts;
        self.misses += other.misses;
        self.usage.prompt += other.usage.prompt;
        self.usage.cached += other.usage.cached;
        self.usage.output += other.usage.output;
        self.charged += other.charged;
        self.with += other.with;
        self.without += other.without;
        for (own, other) in self.by_lifetime.iter_mut().zip(other.by_lifetime) {
            *own += other;
        }
        self.spending += other.spending;
        self.spending_dollars += other.spending_dollars;
        let join = |own: (i64, i64), other: (i64, i64)| (own.0.min(other.0), own.1.max(other.1));
        self.period = self.period.into_iter().chain(other.period).reduce(join);
    }
}

impl<'a> std::iter::Sum<&'a Self> for Tally {
    fn sum<I: Iterator<Item = &'a Self>>(tallies: I) -> Self {
        let mut total = Self::default();
        tallies.for_each(|tally| total += tally);
        total
    }
}

/// Names a request alike in every log that holds a copy of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RequestKey(Digest);

impl RequestKey {
    /// The key of the request that `message` answered. A reply with neither an id nor a time has
    /// none, since it cannot be told from others like it.
    pub fn of(message: &Message, Usage { prompt, cached, .. }: Usage) -> Option<Self> {
        let name = message.id.clone().or((message.at > 0).then(|| message.at.to_string()))?;
        Some(Self(Digest::of_bytes("request", format!("{name} {prompt} {cached}").as_bytes())))
    }
}

/// The requests that have been counted. A fork or a subagent copies requests from the log that it
/// began in, and they were paid for once.
#[derive(Debug, Default)]
pub struct CountedRequests(HashSet<RequestKey>);

impl CountedRequests {
    /// For each request of one more log, whether no earlier log had it.
    pub fn take(&mut self, keys: &[Option<RequestKey>]) -> Vec<bool> {
        let is_new = keys.iter().map(|key| key.is_none_or(|key| !self.0.contains(&key))).collect();
        self.0.extend(keys.iter().flatten());
        is_new
    }
}
