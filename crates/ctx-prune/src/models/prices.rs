//! One model's prices in dollars, from a price list or from what its requests were charged.

use std::collections::BTreeMap;

use super::tariff::Tariff;

/// After this many large requests with no cached read, a model is taken to have no cache.
const NEVER_CACHED: u32 = 5;
/// Round prompt sizes, in tokens. Price tiers begin at a multiple of one such size, and most at a
/// multiple of the first.
const ROUND_SIZES: [u64; 5] = [200_000, 272_000, 128_000, 50_000, 32_000];

/// Dollars for a token of each kind, as far as they are known.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rates {
    /// An input token that is neither read from the cache nor written to it.
    pub input: Option<f64>,
    /// An output token.
    pub output: Option<f64>,
    /// A token read from the cache.
    pub read: Option<f64>,
    /// A token written to the cache for its shortest lifetime.
    pub write: Option<f64>,
    /// A token written to the cache for an hour.
    pub long_write: Option<f64>,
}

impl Rates {
    pub(super) fn or(self, other: Self) -> Self {
        Self {
            input: self.input.or(other.input),
            output: self.output.or(other.output),
            read: self.read.or(other.read),
            write: self.write.or(other.write),
            long_write: self.long_write.or(other.long_write),
        }
    }

    pub(super) fn times(self, input: f64, output: f64) -> Self {
        let times = |rate: Option<f64>, factor| rate.map(|rate| rate * factor);
        Self {
            input: times(self.input, input),
            output: times(self.output, output),
            read: times(self.read, input),
            write: times(self.write, input),
            long_write: times(self.long_write, input),
        }
    }
}

/// The latest known rates of one model, keyed by the prompt size in tokens above which they hold.
#[derive(Clone, Debug, Default)]
pub struct Prices {
    pub(super) tiers: BTreeMap<u64, Rates>,
    /// How many requests were large enough to be cached, and had nothing read from a cache.
    uncached: u32,
}

impl Prices {
    /// Takes a price list: its rates above each size of prompt, from 0. Its tiers replace any that
    /// were known, and so does each rate that it has.
    pub fn list(&mut self, tiers: impl IntoIterator<Item = (u64, Rates)>) {
        let known = std::mem::take(&mut self.tiers);
        let merged = |(above, rates): (u64, Rates)| {
            (above, rates.or(known.get(&above).copied().unwrap_or_default()))
        };
        self.tiers = tiers.into_iter().map(merged).collect();
    }

    /// Records the `rates` that a `prompt` of this size was charged. They replace the known ones.
    pub fn note_charge(&mut self, prompt: u64, rates: Rates) {
        let known = self.tier_of(prompt);
        *known = rates.or(*known);
    }

    /// Takes every charge of a recording, with the size of its prompt. They show the price list
    /// that a live run would have had from the start: its tiers, and the first rates in each.
    pub fn look_ahead(&mut self, charges: &[(u64, Rates)]) {
        for above in shown_tiers(charges) {
            self.tiers.entry(above).or_default();
        }
        for &(prompt, rates) in charges {
            let known = self.tier_of(prompt);
            *known = known.or(rates);
        }
    }

    /// Notes a request that was large enough to be cached, and had nothing read from a cache.
    pub fn note_uncached(&mut self) {
        self.uncached = self.uncached.saturating_add(1);
    }

    /// The rates of the lowest tier that has a price for input. A run that has only ever been in a
    /// higher tier shows no lower price, so none is claimed.
    pub(super) fn lowest_known(&self) -> Option<Rates> {
        // If every prompt was cached whole, no input was charged, and the price of writes must tell.
        let from_writes = |rates: &Rates| {
            Some(Rates { input: Some(rates.write? / Tariff::default().write), ..*rates })
        };
        let charged = self.tiers.values().find(|rates| rates.input.is_some());
        charged.copied().or_else(|| self.tiers.values().find_map(from_writes))
    }

    pub(super) fn seems_uncached(&self) -> bool {
        self.uncached >= NEVER_CACHED
    }

    fn tier_of(&mut self, prompt: u64) -> &mut Rates {
        let above = self.tiers.range(..prompt).next_back().map_or(0, |(&above, _)| above);
        self.tiers.entry(above).or_default()
    }
}

/// The sizes above which every one of `charges` was dearer than those below.
///
/// A price can also change in mid-session, while the prompt happens to grow. So a rise counts only
/// where it falls on the kind of round size that price lists use.
fn shown_tiers(charges: &[(u64, Rates)]) -> Vec<u64> {
    let priced = charges.iter().filter_map(|&(prompt, rates)| Some((prompt, rates.output?)));
    let mut priced: Vec<(u64, f64)> = priced.collect();
    priced.sort_by_key(|&(prompt, _)| prompt);
    let rises = priced.windows(2).map(|pair| (pair[0].0..pair[1].0, pair[1].1 / pair[0].1));
    let tiers = rises.filter(|(_, ratio)| (ratio - 1.0).abs() > 0.01).map(|(between, ratio)| {
        let mut round = ROUND_SIZES.iter().map(|&size| between.start.next_multiple_of(size));
        round.find(|size| ratio > 1.0 && between.contains(size))
    });
    tiers.collect::<Option<_>>().unwrap_or_default()
}
