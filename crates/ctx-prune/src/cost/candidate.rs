//! A cut that could be made, and what it would cost.

use super::rent::Rent;
use crate::conversation::Position;
use crate::models::Tariff;

/// A cut that has yet to be written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    /// The first message that the cut changes.
    pub(crate) first: Position,
    /// The tokens that the cut would remove.
    pub(crate) stale: u64,
    /// What that text has cost so far.
    pub(crate) rent: Rent,
}

/// The messages of the next prompt that the cache may hold.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CachedHistory {
    /// The first message after the cache mark, or 0 if no stable part would outlast a cut.
    pub(crate) mark: Position,
    pub(crate) stable: Generation,
    pub(crate) young: Generation,
}

/// The messages on one side of the cache mark.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Generation {
    pub(crate) tokens: u64,
    /// The price of writing one token of these messages again, as a multiple of an uncached input
    /// token.
    pub(crate) write: f64,
    /// How likely it is that these tokens must be written again anyway.
    pub(crate) cold_chance: f64,
}

impl Generation {
    /// The expected extra cost of writing these tokens to the cache instead of reading them, in
    /// uncached input tokens' worth.
    fn rewrite(self, read: f64) -> f64 {
        self.tokens as f64 * (self.write - read) * (1.0 - self.cold_chance)
    }
}

impl CachedHistory {
    /// A history of which a cut rewrites `all`.
    pub(super) fn unmarked(all: Generation) -> Self {
        Self { mark: 0, stable: Generation::default(), young: all }
    }

    /// The same history, for a cut that cannot leave the stable part alone.
    pub(crate) fn without_mark(self) -> Self {
        let Self { stable, young, .. } = self;
        let tokens = stable.tokens + young.tokens;
        let share = stable.tokens as f64 / tokens.max(1) as f64;
        let mean = |of_stable: f64, of_young: f64| share * of_stable + (1.0 - share) * of_young;
        let write = stable.write.max(young.write);
        Self::unmarked(Generation {
            tokens,
            write,
            cold_chance: mean(stable.cold_chance, young.cold_chance),
        })
    }
}

impl Candidate {
    /// Whether the cut changes the stable part.
    pub(crate) fn is_deep(&self, cached: &CachedHistory) -> bool {
        self.first < cached.mark
    }

    /// What the next request is expected to cost more with this cut than without it.
    pub(super) fn price(&self, cached: &CachedHistory, tariff: Tariff) -> f64 {
        let stable = if self.is_deep(cached) { cached.stable.rewrite(tariff.read) } else { 0.0 };
        stable + cached.young.rewrite(tariff.read) - self.stale as f64 * tariff.write
    }
}
