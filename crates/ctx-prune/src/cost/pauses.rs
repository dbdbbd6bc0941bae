//! Whether an hour in the cache is worth its price, going by the pauses so far.

use crate::models::{HOUR, Tariff};

/// With nothing else to go by, this share of pauses is followed by one that an hour would bridge.
const USUAL_CHANCE: f64 = 0.6;
/// `USUAL_CHANCE` weighs as much as `WEIGHT_OF_GUESS` of the user's pauses. The resulting estimate
/// for the user weighs as much as `WEIGHT_OF_USER` pauses of the present conversation.
const WEIGHT_OF_GUESS: f64 = 8.0;
const WEIGHT_OF_USER: f64 = 4.0;

/// A break between two requests that outlasted the host's cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pause {
    /// When the pause began, in Unix milliseconds.
    pub since: i64,
    /// The pause ended within an hour, and its conversation had paused before. Asking for the
    /// one-hour cache at that earlier pause would have paid.
    pub rewards_an_hour: bool,
}

/// Some pauses, counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pauses {
    /// How many pauses there were.
    pub count: u32,
    /// How many of them [rewarded an hour](Pause::rewards_an_hour).
    pub rewarding: u32,
}

impl Pauses {
    /// Classifies a pause of so many `seconds` that follows these pauses in the same conversation.
    pub(super) fn next(self, since: i64, seconds: f64) -> Pause {
        Pause { since, rewards_an_hour: self.count > 0 && seconds <= HOUR }
    }

    pub(crate) fn with(self, pause: Option<Pause>) -> Self {
        let Some(pause) = pause else { return self };
        Self { count: self.count + 1, rewarding: self.rewarding + u32::from(pause.rewards_an_hour) }
    }

    /// Whether a conversation with these pauses should write its stable part for an hour. One that
    /// has not paused never does, whatever the `user`'s other conversations did.
    pub(crate) fn repay_an_hour(self, user: Self, tariff: Tariff) -> bool {
        let (Some(long), Some(followed)) = (tariff.long, self.count.checked_sub(1)) else {
            return false;
        };
        let estimate = |rewarding: u32, of: u32, guess: f64, weight: f64| {
            (f64::from(rewarding) + guess * weight) / (f64::from(of) + weight)
        };
        let usual = estimate(user.rewarding, user.count, USUAL_CHANCE, WEIGHT_OF_GUESS);
        let chance = estimate(self.rewarding, followed, usual, WEIGHT_OF_USER);
        // One write serves for every bridged pause up to the first that is not.
        chance * (tariff.write - tariff.read) > (1.0 - chance) * (long - tariff.write)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repays(own: (u32, u32), user: (u32, u32)) -> bool {
        let [own, user] = [own, user].map(|(count, rewarding)| Pauses { count, rewarding });
        own.repay_an_hour(user, Tariff { read: 0.05, long: Some(2.0), ..Tariff::default() })
    }

    #[test]
    fn an_hour_is_asked_for_after_a_pause_unless_pauses_have_not_rewarded_it() {
        assert!(!repays((0, 0), (100, 95)));
        assert!(repays((1, 0), (0, 0)));
        assert!(!repays((1, 0), (30, 3)));
        assert!(!repays((5, 0), (0, 0)));
        assert!(repays((4, 3), (30, 3)));
    }
}
