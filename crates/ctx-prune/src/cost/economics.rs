//! When to cut.
//!
//! Stale text costs a cached read on every request: its rent. Removing it costs one uncached
//! rewrite of all that follows the cache mark or, for a deep cut, of the stable part too: the
//! price. How long the run will go on is unknown, so there are two ways to say yes. Either the rent
//! paid since the last cut has passed the price, or the price comes back within the requests that
//! are likely to follow, and waiting would not make the batch much larger. Both give way to a limit
//! on how far behind a cut may put a run that has saved nothing yet.

use super::candidate::{CachedHistory, Candidate};
use super::wait::Wait;
use crate::config::Tuning;
use crate::edits::Trigger;
use crate::models::Tariff;

/// All that bears on a cut at this request.
#[derive(Debug)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(crate) struct Situation<'a> {
    pub(crate) tuning: &'a Tuning,
    pub(crate) tariff: Tariff,
    /// The prompt's size in tokens without a new cut.
    pub(crate) prompt: u64,
    pub(crate) cached: CachedHistory,
    /// The larger of the run's bills so far, with and without ctx, and what ctx has saved. Both are
    /// in uncached input tokens' worth.
    pub(crate) bill: f64,
    pub(crate) saved: f64,
    /// On a plan whose limits may not count cached reads, what ctx has saved if they do not, in
    /// uncached input tokens' worth.
    pub(crate) saved_if_reads_are_free: Option<f64>,
    /// The prompt size in tokens at which the host compacts.
    pub(crate) limit: Option<u64>,
    /// The tokens that the host's compaction leaves.
    pub(crate) left_by_compaction: u64,
    pub(crate) never_compacts: bool,
    /// Without ctx, the host would have compacted by now.
    pub(crate) is_postponing: bool,
    /// The value of the reasoning that a cut would make the provider drop, in uncached input
    /// tokens' worth.
    pub(crate) reasoning_loss: f64,
    /// The user has asked for a cut.
    pub(crate) is_asked: bool,
    /// The user wants a cut whatever it costs.
    pub(crate) is_ordered: bool,
    /// History has changed since the last request, so the cache after the mark is lost whatever ctx
    /// does.
    pub(crate) edited: bool,
    /// The user has just spoken.
    pub(crate) is_new_turn: bool,
}

/// A cut's trigger, or the reason to wait.
type Verdict = Result<Trigger, Wait>;

type Rule<'a> = fn(&Situation<'a>, &Candidate) -> Option<Verdict>;

impl<'a> Situation<'a> {
    /// Chooses between no cut, a `shallow` one that leaves the stable part alone, and a `deep` one.
    /// `more_soon` gives how much more would be stale after the lookahead, if no file were used in
    /// it.
    pub(crate) fn choose(
        &self,
        shallow: Candidate,
        deep: impl FnOnce() -> Candidate,
        more_soon: impl Fn() -> u64,
    ) -> Result<(Candidate, Trigger), Wait> {
        let verdict = self.decide(&shallow, &more_soon);
        let without_deep = verdict.map(|trigger| (shallow, trigger));
        // The stable part goes stale slowly and can be long, so it is not looked at for every
        // request.
        let is_worth_a_look = verdict.is_ok() || self.is_new_turn || self.full_window().is_some();
        if self.cached.mark == 0 || !is_worth_a_look {
            return without_deep;
        }
        let deep = deep();
        if !deep.is_deep(&self.cached) {
            return without_deep;
        }
        match self.decide(&deep, &more_soon) {
            Ok(trigger) if verdict.is_err() || self.is_depth_worth_it(&shallow, &deep, trigger) => {
                Ok((deep, trigger))
            }
            _ => without_deep,
        }
    }

    /// The stable part must pay for its own rewrite, unless room matters more than the price.
    fn is_depth_worth_it(&self, shallow: &Candidate, deep: &Candidate, trigger: Trigger) -> bool {
        let extra_price = self.price(deep) - self.price(shallow);
        self.is_asked
            || matches!(trigger, Trigger::Window | Trigger::SmallContext)
            || deep.rent.paid - shallow.rent.paid >= self.tuning.rent_ratio * extra_price
    }

    /// The first rule that has a verdict decides.
    fn decide(&self, cut: &Candidate, more_soon: impl FnOnce() -> u64) -> Verdict {
        let rules: [Rule<'a>; 12] = [
            Self::cut_when_ordered,
            Self::wait_for_enough_stale_text,
            Self::cut_when_the_cache_is_lost,
            Self::cut_to_save_a_full_window,
            Self::cut_to_keep_the_context_small,
            Self::wait_for_a_cheaper_compaction,
            Self::cut_when_asked_and_it_pays,
            Self::wait_while_a_plan_could_lose,
            Self::wait_for_the_end_of_the_turn,
            Self::wait_while_the_loss_would_be_large,
            Self::cut_when_the_rent_has_reached_the_price,
            Self::wait_until_the_price_comes_back,
        ];
        rules.iter().find_map(|rule| rule(self, cut)).unwrap_or_else(|| {
            let waits = self.is_piling_up(cut, more_soon);
            if waits { Err(Wait::PilingUp(cut.stale)) } else { Ok(Trigger::Payback) }
        })
    }

    fn cut_when_ordered(&self, cut: &Candidate) -> Option<Verdict> {
        (self.is_ordered && cut.stale > 0).then_some(Ok(Trigger::Ordered))
    }

    fn wait_for_enough_stale_text(&self, cut: &Candidate) -> Option<Verdict> {
        let Tuning { min_cut_tokens, min_cut_share, min_unpriced_cut_share, .. } = *self.tuning;
        let is_always_free = self.tariff.read >= self.tariff.write;
        let share = if is_always_free { min_unpriced_cut_share } else { min_cut_share };
        let least = min_cut_tokens.max(self.prompt as f64 * share);
        ((cut.stale as f64) < least).then_some(Err(Wait::NothingStale))
    }

    fn cut_when_the_cache_is_lost(&self, cut: &Candidate) -> Option<Verdict> {
        let is_cold = self.cached.young.cold_chance >= 1.0;
        if is_cold && self.edited && !cut.is_deep(&self.cached) {
            return Some(Ok(Trigger::HistoryChanged));
        }
        let is_free = is_cold && self.price(cut) <= 0.0;
        is_free.then_some(Ok(Trigger::ColdCache))
    }

    /// The window is nearly full, and a cut frees enough of it at a price that is either lower
    /// than compacting or covered by what has been saved.
    fn cut_to_save_a_full_window(&self, cut: &Candidate) -> Option<Verdict> {
        let limit = self.full_window()?;
        let is_affordable = self.leaves_little(cut) || self.saved >= 2.0 * self.price(cut);
        (self.never_compacts || (cut.stale * 4 >= limit && is_affordable))
            .then_some(Ok(Trigger::Window))
    }

    /// Dropping a model's reasoning in mid-turn takes twice as much stale text.
    fn cut_to_keep_the_context_small(&self, cut: &Candidate) -> Option<Verdict> {
        let reluctance = if self.would_interrupt_reasoning() { 2.0 } else { 1.0 };
        let least = self.prompt as f64 * self.tuning.min_unpriced_cut_share * reluctance;
        (self.tuning.small_context && cut.stale as f64 >= least)
            .then_some(Ok(Trigger::SmallContext))
    }

    fn wait_for_a_cheaper_compaction(&self, cut: &Candidate) -> Option<Verdict> {
        (self.is_postponing && !self.leaves_little(cut))
            .then_some(Err(Wait::CompactionIsCheaper(cut.stale)))
    }

    fn cut_when_asked_and_it_pays(&self, cut: &Candidate) -> Option<Verdict> {
        (self.is_asked && self.comes_back(cut)).then_some(Ok(Trigger::Payback))
    }

    /// If cached reads are free, a paid cut never pays for itself. So it may only spend a small
    /// part of what has been saved, whether cached reads count or not.
    fn wait_while_a_plan_could_lose(&self, cut: &Candidate) -> Option<Verdict> {
        let saved = self.saved_if_reads_are_free?.min(self.saved).max(0.0);
        let price = cut.price(&self.cached, Tariff { read: 0.0, ..self.tariff });
        (price + self.reasoning_loss > self.tuning.subscription_spend_share * saved)
            .then_some(Err(Wait::PlanCouldLose(cut.stale)))
    }

    /// A model that loses its reasoning in mid-turn does worse work, so such a cut waits until the
    /// turn's rent is far above its price.
    fn wait_for_the_end_of_the_turn(&self, cut: &Candidate) -> Option<Verdict> {
        let is_overdue = cut.rent.paid_in_turn >= self.tuning.mid_turn_rent_ratio * self.price(cut);
        (self.would_interrupt_reasoning() && !is_overdue).then_some(Err(Wait::NextTurn(cut.stale)))
    }

    /// Any request may be the last, so a cut must not put the run far behind its unpruned bill.
    /// Only a new prompt makes a few more requests likely.
    fn wait_while_the_loss_would_be_large(&self, cut: &Candidate) -> Option<Verdict> {
        let recovered = self.rent_per_request(cut) * self.requests_for_a_new_turn();
        (self.price(cut) - self.saved - recovered > self.tuning.tolerated_loss * self.bill)
            .then_some(Err(Wait::NotYetWorthIt(cut.stale)))
    }

    fn cut_when_the_rent_has_reached_the_price(&self, cut: &Candidate) -> Option<Verdict> {
        (cut.rent.paid >= self.tuning.rent_ratio * self.price(cut)).then_some(Ok(Trigger::Payback))
    }

    fn wait_until_the_price_comes_back(&self, cut: &Candidate) -> Option<Verdict> {
        (!self.comes_back(cut)).then_some(Err(Wait::NotYetWorthIt(cut.stale)))
    }

    pub(crate) fn price(&self, cut: &Candidate) -> f64 {
        cut.price(&self.cached, self.tariff) + self.reasoning_loss
    }

    /// The host's limit, if the prompt is close to it.
    fn full_window(&self) -> Option<u64> {
        self.limit.filter(|limit| self.prompt * 10 >= limit * 9)
    }

    fn would_interrupt_reasoning(&self) -> bool {
        self.reasoning_loss > 0.0 && !self.is_new_turn
    }

    /// Whether the price comes back within the requests that are likely to follow.
    fn comes_back(&self, cut: &Candidate) -> bool {
        self.price(cut) <= self.rent_per_request(cut) * self.horizon(cut)
    }

    fn rent_per_request(&self, cut: &Candidate) -> f64 {
        cut.stale as f64 * self.tariff.read
    }

    /// How many requests a cut is likely to be of use for. The longer a run has gone since its last
    /// cut, the longer it is expected to go on.
    fn horizon(&self, cut: &Candidate) -> f64 {
        self.tuning.horizon + self.requests_for_a_new_turn() + f64::from(cut.rent.requests) / 2.0
    }

    fn requests_for_a_new_turn(&self) -> f64 {
        if self.is_new_turn { self.tuning.new_turn_horizon } else { 0.0 }
    }

    /// Whether a larger batch is a few requests away. A cache that may be cold does not wait.
    fn is_piling_up(&self, cut: &Candidate, more_soon: impl FnOnce() -> u64) -> bool {
        let stale = cut.stale as f64;
        let growth = cut.rent.after(cut.stale, self.tariff).growth;
        self.cached.young.cold_chance == 0.0
            && (growth > self.tuning.growing * stale
                || more_soon() as f64 > self.tuning.growing_soon * stale)
    }

    fn leaves_little(&self, cut: &Candidate) -> bool {
        let left = self.prompt.saturating_sub(cut.stale);
        self.limit.is_none_or(|limit| {
            left as f64 <= self.tuning.worth_postponing * limit as f64
                || left <= self.left_by_compaction.min(limit / 10 * 7)
        })
    }
}
