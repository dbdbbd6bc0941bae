//! When to cut.
//!
//! Stale text costs a cached read on every request: its rent. Removing it costs one uncached
//! rewrite of everything that is left: the price. How long the run will go on is unknown, so there
//! are two ways to say yes. Either the rent paid since the last cut has reached the price, or the
//! price comes back within the requests that are likely to follow, and waiting would not make the
//! batch much larger.
//! Both give way to a limit on how far behind a cut may put a run that has saved nothing yet.

use std::fmt;

use ctx_core::text::compact;

use crate::baseline::LEFT_BY_COMPACTION;
use crate::{Tariff, Trigger};

/// A smaller cut is not worth an edit to history, even a free one: this many tokens, and this
/// share of the prompt.
const MIN_CUT_TOKENS: f64 = 1_000.0;
const MIN_CUT_SHARE: f64 = 0.02;
/// Where nothing is cached every cut is free, and this alone keeps them rare.
const MIN_UNCACHED_CUT_SHARE: f64 = 0.2;

/// The requests that a run is expected to go on for, and the extra at the start of a user's turn.
const HORIZON: f64 = 15.0;
const NEW_TURN_HORIZON: f64 = 10.0;

/// A cut must bring the run back to within this share of its unpruned bill in this many requests.
const TOLERATED_LOSS: f64 = 0.03;
const RECOVERY: u32 = 20;

/// Between compactions a prompt averages a little over half the host's limit. Putting one off
/// lowers the bill only while a cut leaves less than this share of that limit.
const WORTH_POSTPONING: f64 = 0.4;

/// How many requests ahead to look for text that is about to go stale.
pub(crate) const LOOKAHEAD: u32 = 10;
/// Stale text is still piling up if it grows by this share in a request, or in the lookahead.
const GROWING: f64 = 0.05;
const GROWING_SOON: f64 = 0.15;

/// Why a request goes out with no new cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// Too little is both unprotected and stale.
    NothingStale,
    /// Rewriting the cache would cost more than this many stale tokens are likely to.
    NotYetWorthIt(u64),
    /// This many tokens are stale, and more are about to be.
    PilingUp(u64),
    /// A cut now would drop the model's reasoning in the middle of its task.
    NextTurn(u64),
    /// The person has just had the cuts released.
    Released,
    /// So much would be left that the host's compaction is the cheaper way on.
    CompactionIsCheaper(u64),
    /// The provider would reject the reasoning that follows a cut.
    BoundReasoning,
    /// The provider has rejected a cut.
    Rejected,
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (tokens, but) = match *self {
            Self::NothingStale => return f.write_str("too little is old"),
            Self::BoundReasoning => {
                return f.write_str("this model's provider rejects reasoning that follows a cut");
            }
            Self::Released => return f.write_str("the cuts were released a short while ago"),
            Self::NextTurn(tokens) => (tokens, "but a cut would drop this turn's reasoning"),
            Self::Rejected => return f.write_str("this model's provider rejected a cut"),
            Self::CompactionIsCheaper(tokens) => (tokens, "but a compaction will now save more"),
            Self::NotYetWorthIt(tokens) => (tokens, "too few to repay rewriting the cache"),
            Self::PilingUp(tokens) => (tokens, "and more are about to join them in one cut"),
        };
        write!(f, "{} tokens are old, {but}", compact(tokens))
    }
}

/// What stale text has cost since the last cut, and how fast it is growing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rent {
    paid: f64,
    requests: u32,
    stale: u64,
    /// New stale tokens in a request, with older requests fading by half.
    growth: f64,
}

impl Rent {
    /// The rent after one more request, which carries `stale` tokens.
    pub(crate) fn after(self, stale: u64, tariff: Tariff) -> Self {
        Self {
            paid: self.paid + stale as f64 * tariff.read,
            requests: self.requests + 1,
            stale,
            growth: f64::midpoint(self.growth, stale.saturating_sub(self.stale) as f64),
        }
    }
}

/// What a cut at this request would change.
#[derive(Debug)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(crate) struct Situation {
    pub(crate) tariff: Tariff,
    /// The prompt's size without a new cut, and the part of it that the last request also sent.
    pub(crate) prompt: u64,
    pub(crate) cached: u64,
    /// What a cut would remove.
    pub(crate) stale: u64,
    pub(crate) rent: Rent,
    /// What the run would have cost so far without ctx, and what ctx has saved of that.
    pub(crate) unpruned_bill: f64,
    pub(crate) saved: f64,
    /// The size at which the host compacts.
    pub(crate) limit: Option<u64>,
    /// The host never compacts.
    pub(crate) is_last_resort: bool,
    /// Without ctx, the host would have compacted by now.
    pub(crate) is_postponing: bool,
    /// What the reasoning that a cut would make the provider drop is worth.
    pub(crate) reasoning_loss: f64,
    /// The person has asked for a cut.
    pub(crate) is_asked: bool,
    /// History has changed since the last request, so the cache is lost whatever ctx does.
    pub(crate) edited: bool,
    pub(crate) cold_chance: f64,
    /// The number of requests so far, and whether the user has just spoken.
    pub(crate) turn: u32,
    pub(crate) is_new_turn: bool,
}

impl Situation {
    /// `stale_soon` gives what would be stale after [`LOOKAHEAD`] requests that use no file.
    pub(crate) fn decide(&self, stale_soon: impl FnOnce() -> u64) -> Result<Trigger, Wait> {
        let price = self.price();
        let is_always_free = self.tariff.read >= self.tariff.write;
        let share = if is_always_free { MIN_UNCACHED_CUT_SHARE } else { MIN_CUT_SHARE };
        if (self.stale as f64) < MIN_CUT_TOKENS.max(self.prompt as f64 * share) {
            Err(Wait::NothingStale)
        } else if self.edited {
            Ok(Trigger::HistoryChanged)
        } else if self.cold_chance >= 1.0 && price <= 0.0 {
            Ok(Trigger::ColdCache)
        } else if self.saves_a_full_window() {
            Ok(Trigger::Window)
        } else if self.is_postponing && !self.leaves_little() {
            Err(Wait::CompactionIsCheaper(self.stale))
        } else if self.is_asked && price <= self.rent_per_request() * self.horizon() {
            Ok(Trigger::Payback)
        } else if self.reasoning_loss > 0.0 && !self.is_new_turn && self.rent.paid < 2.0 * price {
            Err(Wait::NextTurn(self.stale))
        } else if self.is_too_risky() {
            Err(Wait::NotYetWorthIt(self.stale))
        } else if self.rent.paid >= price {
            Ok(Trigger::Payback)
        } else if price > self.rent_per_request() * self.horizon() {
            Err(Wait::NotYetWorthIt(self.stale))
        } else if self.is_piling_up(stale_soon) {
            Err(Wait::PilingUp(self.stale))
        } else {
            Ok(Trigger::Payback)
        }
    }

    /// What this request is expected to cost more with the cut than without it.
    fn price(&self) -> f64 {
        let rewrite = self.cached as f64 * (self.tariff.write - self.tariff.read);
        rewrite * (1.0 - self.cold_chance) - self.stale as f64 * self.tariff.write
            + self.reasoning_loss
    }

    /// Whether the cut would leave the run clearly behind for long. Most short runs stay short, so
    /// those get less time to recover.
    fn is_too_risky(&self) -> bool {
        let exposed = self.price() - self.saved - TOLERATED_LOSS * self.unpruned_bill;
        exposed > self.rent_per_request() * f64::from(RECOVERY.min(2 * self.turn))
    }

    fn rent_per_request(&self) -> f64 {
        self.stale as f64 * self.tariff.read
    }

    /// How many requests a cut is likely to be of use for. A long wait foretells another.
    fn horizon(&self) -> f64 {
        let new_turn = if self.is_new_turn { NEW_TURN_HORIZON } else { 0.0 };
        HORIZON + new_turn + f64::from(self.rent.requests) / 2.0
    }

    /// Whether a larger batch is a few requests away. A cache that may be cold does not wait.
    fn is_piling_up(&self, stale_soon: impl FnOnce() -> u64) -> bool {
        let stale = self.stale as f64;
        let growth = self.rent.after(self.stale, self.tariff).growth;
        self.cold_chance == 0.0
            && (growth > GROWING * stale || stale_soon() as f64 > (1.0 + GROWING_SOON) * stale)
    }

    fn leaves_little(&self) -> bool {
        let left = self.prompt.saturating_sub(self.stale);
        self.limit.is_none_or(|limit| {
            left as f64 <= WORTH_POSTPONING * limit as f64
                || left <= LEFT_BY_COMPACTION.min(limit / 10 * 7)
        })
    }

    /// Whether the window is nearly full, and a cut frees enough of it at a price that is either
    /// lower than compacting or covered by what has been saved.
    fn saves_a_full_window(&self) -> bool {
        let Some(limit) = self.limit.filter(|limit| self.prompt * 10 >= limit * 9) else {
            return false;
        };
        self.is_last_resort
            || (self.stale * 4 >= limit
                && (self.leaves_little() || self.saved >= 2.0 * self.price()))
    }
}
