//! The user's settings, in the engine's terms. A live run and a replay both take them from here.

use ctx_home::{OwnTariff, Settings};
use ctx_prune::{Overrides, PartialTariff, Tuning};

/// `tuning`, with the user's say in it.
pub fn tuned(tuning: Tuning, settings: &Settings) -> Tuning {
    Tuning {
        tail_tokens: settings.prune.keep.tokens(),
        folds: settings.prune.fold,
        small_context: settings.prune.small_context,
        ..tuning
    }
}

/// The user's say in how models are priced and cached.
pub fn overrides(settings: &Settings) -> Overrides {
    let tariff = |(name, own): (&String, &OwnTariff)| {
        let [read, write, output, ttl, long] =
            [own.read, own.write, own.output, own.ttl, own.long].map(|part| part.map(f64::from));
        (name.clone(), PartialTariff { read, write, output, ttl, long })
    };
    Overrides {
        tariffs: settings.tariff.iter().map(tariff).collect(),
        forbids_marks: !settings.prune.cache_marks,
    }
}
