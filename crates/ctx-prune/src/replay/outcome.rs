//! What a replay found.

use super::tally::{RequestKey, Tally};
use crate::cost::Meter;
use crate::edits::{Fold, Stub, Trigger};

/// What ctx would have done with a recorded branch or, if ctx was on, what it did.
#[derive(Debug, Default)]
pub struct Replay {
    /// Each request, in order.
    pub requests: Vec<Replayed>,
    /// The cuts are the ones in the branch's own ledger, and the unpruned side is rebuilt from it.
    pub recorded: bool,
    /// Whether every request has a price in dollars.
    pub priced: bool,
    /// What the host recorded as the cost of these requests, in dollars.
    pub charged: f64,
    /// What a cached token cost in the last request, as a multiple of an uncached one.
    pub read_price: f64,
    /// The models whose prices are a guess.
    pub assumed_models: Vec<String>,
    /// The names of the user's own tariffs that priced some of the requests.
    pub own_tariffs: std::collections::BTreeSet<String>,
    /// The recorded prompts are much smaller than the text that they should have carried, so
    /// something had trimmed them. Less is then left to save.
    pub was_trimmed: bool,
}

/// One request of a replay.
#[derive(Debug)]
pub struct Replayed {
    /// The [`origin`](crate::Message::origin) of the request's reply.
    pub origin: usize,
    /// The bills up to and including this request.
    pub meter: Meter,
    /// The figures of this request alone.
    pub tally: Tally,
    /// What identifies the request across logs, if anything does.
    pub key: Option<RequestKey>,
    /// Why history was cut before the request, if it was.
    pub trigger: Option<Trigger>,
    /// The stubs that take effect with the request.
    pub edits: Vec<Edit>,
    /// The folds that take effect with the request.
    pub folds: Vec<ReplayedFold>,
    /// The cache mark that takes effect with the request, if that is a new one.
    pub mark: Option<ReplayedMark>,
    /// Whether the request's reply relied on something that had been omitted.
    pub missed: bool,
}

/// A cache mark, with where its reply came from.
#[derive(Clone, Copy, Debug)]
pub struct ReplayedMark {
    /// The [`origin`](crate::Message::origin) of the reply that the stable part ends before, or 0
    /// if that part is only the system prompt.
    pub origin: usize,
    /// The lifetime of that part, in seconds.
    pub ttl: f64,
}

/// One stub, with where its result came from.
#[derive(Debug)]
pub struct Edit {
    /// The [`origin`](crate::Message::origin) of the result.
    pub origin: usize,
    /// The call, in a few words.
    pub source: String,
    /// How the result begins, masked, in a replay that was given a masking.
    pub replaced: String,
    /// What is sent in the result's place.
    pub stub: Stub,
}

/// One fold, with what it replaced.
#[derive(Debug)]
pub struct ReplayedFold {
    /// The [`origin`](crate::Message::origin)s of the fold's first and last message.
    pub origins: (usize, usize),
    /// The size of the folded messages when they are whole.
    pub tokens: u64,
    /// How each folded message begins, masked. Only a full recap has this, and only in a replay
    /// that was given a masking.
    pub replaced: String,
    /// What is sent in place of those messages.
    pub fold: Fold,
}

impl Replay {
    /// The final bills.
    pub fn meter(&self) -> Meter {
        self.requests.last().map(|request| request.meter).unwrap_or_default()
    }

    /// The number of requests that relied on something omitted.
    pub fn misses(&self) -> usize {
        self.requests.iter().filter(|request| request.missed).count()
    }
}
