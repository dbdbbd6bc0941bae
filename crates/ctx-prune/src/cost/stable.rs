//! The stable part as the provider's cache has it, and how much of a request that spares.

use super::cache::{Caches, Warmth};
use super::candidate::{CachedHistory, Generation};
use super::changes::Changes;
use crate::conversation::Position;
use crate::models::{HOUR, Model};

/// No provider refuses to cache a prefix of this many tokens, or rounds more than half of it away.
pub(super) const SURELY_CACHED: u64 = 4_096;

/// The stable part of one request.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct StablePart {
    /// The reply that the stable part ends before. Without one, the part is the system prompt and
    /// the tools.
    pub(super) end: Option<Position>,
    /// The stable part is cached for longer than the rest.
    pub(super) is_for_an_hour: bool,
}

/// The longest entry of the cache that a request can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hit {
    Nothing,
    SystemPrompt,
    StablePart,
    PreviousPrompt,
}

/// How one request should find the cache.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lookup {
    pub(super) warmth: Warmth,
    pub(super) hit: Hit,
    /// The request asks for its stable part to be cached for an hour.
    pub(super) is_for_an_hour: bool,
}

impl Lookup {
    /// Whether the request reads more than it would without ctx's mark.
    pub(super) fn rests_on_mark(self) -> bool {
        self.hit == Hit::StablePart || (self.hit == Hit::SystemPrompt && !self.warmth.hosts)
    }

    /// Whether the request writes a new entry for its stable part.
    pub(super) fn writes_stable_part(self) -> bool {
        self.hit != Hit::PreviousPrompt
    }

    /// Whether a cached `read` shows that the mark has hit, if it shows anything. The cache's
    /// entries should have `stable` tokens, and `head` for the system prompt.
    pub(super) fn is_confirmed_by(self, read: u64, stable: u64, head: u64) -> Option<bool> {
        let with_mark = if self.hit == Hit::StablePart { stable } else { head };
        let without_mark = if self.warmth.hosts { head } else { 0 };
        let is_promised = self.warmth.is_promised || (self.is_for_an_hour && self.warmth.hour);
        let is_telling =
            is_promised && self.rests_on_mark() && with_mark >= without_mark + SURELY_CACHED;
        is_telling.then(|| read > u64::midpoint(with_mark, without_mark))
    }
}

/// The cache's entry for the stable part.
#[derive(Clone, Debug, Default)]
pub(super) struct StableEntry {
    part: StablePart,
    /// How many requests there have been since the whole entry was last written.
    pub(super) age: u32,
}

impl StableEntry {
    /// Takes in a request whose stable part is `new`.
    pub(super) fn look_up(&mut self, new: StablePart, changes: Changes, warmth: Warmth) -> Lookup {
        let old = self.part;
        // An entry that was written for minutes is of no use to a mark that asks for an hour.
        let is_lengthened = new.is_for_an_hour && !old.is_for_an_hour;
        let hit = if is_lengthened || !(warmth.hosts || (old.is_for_an_hour && warmth.hour)) {
            Hit::Nothing
        } else if warmth.hosts && !changes.any() {
            Hit::PreviousPrompt
        } else if self.end_after(changes).is_some() {
            Hit::StablePart
        } else {
            Hit::SystemPrompt
        };
        self.age =
            if matches!(hit, Hit::StablePart | Hit::PreviousPrompt) { self.age + 1 } else { 0 };
        // A mark has an entry only once a request has written what comes before it.
        let end = if hit == Hit::PreviousPrompt { new.end.and(old.end) } else { new.end };
        self.part = StablePart { end, ..new };
        Lookup { warmth, hit, is_for_an_hour: new.is_for_an_hour }
    }

    /// The reply that the entry ends before, unless these `changes` reach into it.
    pub(super) fn end_after(&self, changes: Changes) -> Option<Position> {
        self.part.end.filter(|&end| changes.first.is_none_or(|first| end <= first))
    }

    /// How likely it is that `model` no longer has the entry at `now`.
    pub(super) fn cold_chance(&self, caches: &Caches, model: &Model, now: i64) -> f64 {
        let is_kept = self.part.is_for_an_hour && caches.is_within(HOUR, model, now);
        if is_kept { 0.0 } else { caches.cold_chance(model, now) }
    }

    /// Splits the cached messages of the next request, `all`, at the end of the entry. `own` has
    /// the entry's size and its chance of being cold.
    pub(super) fn split(
        &self,
        all: Generation,
        own: Generation,
        changes: Changes,
    ) -> CachedHistory {
        match self.end_after(changes).filter(|_| own.cold_chance < 1.0) {
            Some(mark) => {
                let young = Generation { tokens: all.tokens - own.tokens, ..all };
                CachedHistory { mark, stable: own, young }
            }
            None => CachedHistory::unmarked(all),
        }
    }

    /// The price of writing one of the entry's tokens for `model`, in a `prompt` of this size.
    pub(super) fn write_price(&self, model: &Model, prompt: u64) -> f64 {
        let tariff = model.tariff_at(prompt);
        tariff.long.filter(|_| self.part.is_for_an_hour).unwrap_or(tariff.write)
    }
}
