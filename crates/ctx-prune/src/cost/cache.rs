//! Whether a provider's prompt cache is still there.
//!
//! A stated lifetime is a promise of at least so long, and many caches outlive it by hours. Cutting
//! at a cache that was wrongly called cold costs a whole rewrite, so doubt lowers a cut's price
//! only by the chance that the cache is gone.

use std::collections::BTreeMap;

use super::pauses::{Pause, Pauses};
use crate::conversation::Usage;
use crate::models::{HOUR, Model};

/// What has been seen of each model's cache.
#[derive(Clone, Debug, Default)]
pub(crate) struct Caches {
    by_model: BTreeMap<String, Cache>,
    requests: u32,
    previous: Option<Previous>,
    pub(crate) pauses: Pauses,
}

/// Which of a cache's entries have outlived the time since the previous request.
#[derive(Clone, Copy, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(super) struct Warmth {
    /// The entries with the host's lifetime are still there.
    pub(super) hosts: bool,
    /// The provider has promised to keep those entries for this long, so a miss cannot be put down
    /// to time.
    pub(super) is_promised: bool,
    /// Entries with the shorter of two lifetimes would still be there, had the host asked for that.
    pub(super) minutes: bool,
    /// The entries that were written for an hour are still there.
    pub(super) hour: bool,
}

/// The latest request, to whichever model.
#[derive(Clone, Debug)]
struct Previous {
    model: String,
    /// The request's time, in Unix milliseconds.
    at: i64,
    least_hit: u64,
}

/// After more requests to other models than this, a model's cache is too far behind to be found.
const MOST_REQUESTS_AWAY: u32 = 4;

/// Before any evidence, a pause counts as one miss for each so many seconds, up to a limit.
const SECONDS_FOR_A_MISS: f64 = 1_200.0;
const MOST_ASSUMED_MISSES: f64 = 3.0;

/// One miss of the stable part can have another cause, such as a change of tools. So many in a row
/// show that the provider does not keep it.
const TELLING_MISSES: u32 = 2;

#[derive(Clone, Debug, Default)]
struct Cache {
    /// When the cache was last used, in Unix milliseconds.
    used_at: i64,
    /// The number of the latest request to this model, counting requests to all models.
    request: u32,
    /// A cached read of more tokens than this shows that the cache still had the end of that
    /// request.
    least_hit: u64,
    /// The pauses past the cache's lifetime, in seconds, that it `survived` and after which it had
    /// `expired`.
    survived: Vec<f64>,
    expired: Vec<f64>,
    /// How many times in a row the stable part should have been read from this cache, and was not.
    stable_misses: u32,
}

/// Seconds from one time to another.
fn pause(from: i64, to: i64) -> f64 {
    to.saturating_sub(from) as f64 / 1e3
}

impl Caches {
    /// How likely it is that `model` has no cache at `now`. It is 1 only after a switch of model,
    /// or for one that is known to expire its cache and has not outlived a pause of this kind.
    pub(crate) fn cold_chance(&self, model: &Model, now: i64) -> f64 {
        let Some(cache) = self.by_model.get(&model.id) else { return 1.0 };
        let pause = pause(cache.used_at, now);
        let away = self.requests - cache.request;
        if pause <= model.tariff.ttl && away <= MOST_REQUESTS_AWAY {
            return 0.0;
        }
        let has_precedent = cache.survived.iter().any(|&other| 2.0 * other >= pause);
        if away > 0 || (model.cache_expires && !has_precedent) {
            return 1.0;
        }
        // A miss is evidence for pauses at least half as long as its own, and a hit for pauses up
        // to twice as long.
        let misses = cache.expired.iter().filter(|&&other| other <= 2.0 * pause).count() as f64;
        let hits = cache.survived.iter().filter(|&&other| 2.0 * other >= pause).count() as f64;
        // One miss can be an accident of routing, so half a hit is always assumed.
        let misses = misses + (pause / SECONDS_FOR_A_MISS).min(MOST_ASSUMED_MISSES);
        misses / (misses + hits + 0.5)
    }

    /// Whether what `model` was asked to keep for so many `seconds` is still there at `now`.
    pub(crate) fn is_within(&self, seconds: f64, model: &Model, now: i64) -> bool {
        self.by_model.get(&model.id).is_some_and(|cache| {
            let away = self.requests - cache.request;
            pause(cache.used_at, now) <= seconds && away <= MOST_REQUESTS_AWAY
        })
    }

    /// Whether more than so many `seconds` have passed at `now` since the latest request to any
    /// model.
    pub(crate) fn is_idle_for(&self, seconds: f64, now: i64) -> bool {
        self.previous.as_ref().is_some_and(|previous| pause(previous.at, now) > seconds)
    }

    /// The pause that a request to `model` at `now` ends, if the pause outlasted the cache and the
    /// model offers a one-hour cache. Time spent with another model is no pause.
    pub(crate) fn pause_before(&self, model: &Model, now: i64) -> Option<Pause> {
        let since = self.by_model.get(&self.previous.as_ref()?.model)?.used_at;
        let seconds = pause(since, now);
        let outlasts_cache = model.tariff.long.is_some() && seconds > model.tariff.ttl;
        outlasts_cache.then(|| self.pauses.next(since, seconds))
    }

    /// What the provider still had when it reported `usage`. `was_cut` says that ctx really edited
    /// this request, which makes the usage show a miss either way.
    pub(super) fn warmth(&self, model: &Model, at: i64, usage: Usage, was_cut: bool) -> Warmth {
        let hosts = self.had_previous_prompt(model, at, usage, was_cut);
        let minutes = model.tariff.for_minutes().ttl;
        let is_hosts_own = minutes >= model.tariff.ttl;
        Warmth {
            hosts,
            is_promised: self.is_within(model.tariff.ttl, model, at),
            minutes: hosts && (is_hosts_own || self.is_within(minutes, model, at)),
            hour: self.is_within(HOUR, model, at),
        }
    }

    fn had_previous_prompt(&self, model: &Model, at: i64, usage: Usage, was_cut: bool) -> bool {
        let Some(previous) = &self.previous else { return false };
        // In doubt, any sign of the cache counts against the cut, so that no saving is claimed for
        // it.
        let cold_chance = self.cold_chance(model, at);
        let was_hidden = was_cut && (cold_chance < 0.5 || (cold_chance < 1.0 && usage.cached > 0));
        let is_within_lifetime = pause(previous.at, at) <= model.tariff.ttl;
        usage.cached > previous.least_hit
            || (previous.model == model.id && (is_within_lifetime || was_hidden))
    }

    /// Learns from a reply. `edited` says that its request changed history, which explains a miss.
    /// `kept_longer` tokens of the prompt are cached for an hour, so reading them says nothing
    /// about the usual lifetime.
    pub(crate) fn observe(
        &mut self,
        model: &Model,
        at: i64,
        usage: Usage,
        edited: bool,
        kept_longer: u64,
    ) {
        self.pauses = self.pauses.with(self.pause_before(model, at));
        let cache = self.by_model.entry(model.id.clone()).or_default();
        let pause = pause(cache.used_at, at);
        let is_next = cache.request == self.requests;
        self.requests += 1;
        cache.request = self.requests;
        if is_next && cache.least_hit > 0 && usage.prompt > 0 && pause > model.tariff.ttl {
            if usage.cached > cache.least_hit {
                cache.survived.push(pause);
            } else if !edited {
                cache.expired.push(pause);
            }
        }
        let least_hit = u64::midpoint(usage.prompt, kept_longer.min(usage.prompt));
        cache.used_at = at;
        cache.least_hit = least_hit;
        self.previous = Some(Previous { model: model.id.clone(), at, least_hit });
    }

    /// Notes whether a request that should have read the stable part from the cache of `model` did.
    pub(crate) fn note_stable_read(&mut self, model: &Model, was_read: bool) {
        let cache = self.by_model.entry(model.id.clone()).or_default();
        cache.stable_misses = if was_read { 0 } else { cache.stable_misses + 1 };
    }

    /// Whether usage has shown that the cache of `model` does not keep the stable part.
    pub(crate) fn loses_stable_part(&self, model: &Model) -> bool {
        self.by_model.get(&model.id).is_some_and(|cache| cache.stable_misses >= TELLING_MISSES)
    }

    pub(crate) fn touch(&mut self, model: &str, at: i64) {
        if let Some(cache) = self.by_model.get_mut(model) {
            cache.used_at = cache.used_at.max(at);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The chance of a cold cache after `pause`, given earlier pauses and whether each was a hit.
    fn cold(cache_expires: bool, history: &[(i64, bool)], pause: i64) -> f64 {
        let model = Model { cache_expires, ..Model::default() };
        let mut caches = Caches::default();
        let mut now = 0;
        for &(pause, hit) in [(0, false)].iter().chain(history) {
            now += pause * 1000;
            let usage = Usage { prompt: 1000, cached: if hit { 990 } else { 0 }, output: 1 };
            caches.observe(&model, now, usage, false, 0);
        }
        caches.cold_chance(&model, now + pause * 1000)
    }

    #[test]
    fn a_known_lifetime_holds_until_usage_disagrees() {
        assert!(cold(true, &[], 300) <= 0.0);
        assert!(cold(true, &[], 301) >= 1.0);
        assert!(cold(true, &[(900, true)], 1000) < 0.5);
        assert!(cold(true, &[(310, true)], 1000) >= 1.0);
    }

    #[test]
    fn an_unknown_lifetime_goes_by_the_pause_and_by_usage_and_is_never_surely_cold() {
        assert!((0.8..1.0).contains(&cold(false, &[], 86_400)));
        assert!(cold(false, &[(86_400, true); 9], 86_400) < 0.25);
        assert!(cold(false, &[(3600, false)], 400) < 0.5);
        assert!(cold(false, &[(500, false), (600, true)], 500) < 0.5);
        assert!((0.8..1.0).contains(&cold(false, &[(500, false); 3], 500)));
    }
}
