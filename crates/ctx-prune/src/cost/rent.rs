//! What it has cost to keep stale text.

use crate::models::Tariff;

/// What stale text has cost since the last cut, and how fast it is growing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rent {
    /// The rent so far, in uncached input tokens' worth.
    pub(super) paid: f64,
    /// The part of `paid` since the user last spoke.
    pub(super) paid_in_turn: f64,
    pub(super) requests: u32,
    stale: u64,
    /// The new stale tokens per request, as a moving average in which each older request weighs
    /// half.
    pub(super) growth: f64,
}

impl Rent {
    /// The rent after one more request, which carries `stale` tokens.
    pub(crate) fn after(self, stale: u64, tariff: Tariff) -> Self {
        Self {
            paid: self.paid + stale as f64 * tariff.read,
            paid_in_turn: self.paid_in_turn + stale as f64 * tariff.read,
            requests: self.requests + 1,
            stale,
            growth: f64::midpoint(self.growth, stale.saturating_sub(self.stale) as f64),
        }
    }

    /// The rent once the user has spoken.
    pub(crate) fn in_new_turn(self) -> Self {
        Self { paid_in_turn: 0.0, ..self }
    }

    /// The rent with that of `stale` more tokens, which have piled up evenly over some `requests`.
    pub(crate) fn with_older(self, stale: u64, requests: u32, tariff: Tariff) -> Self {
        let paid = self.paid + stale as f64 * tariff.read * f64::from(requests) / 2.0;
        Self { paid, stale: self.stale + stale, ..self }
    }
}
