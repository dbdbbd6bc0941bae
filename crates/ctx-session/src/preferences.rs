//! The user's settings, in the engine's terms. A live run and a replay both take them from here.

use ctx_home::{OwnTariff, Settings};
use ctx_prune::{NeverCut, Overrides, PartialTariff, Tuning};

/// `tuning`, with the user's settings applied.
pub fn tuned(tuning: Tuning, settings: &Settings) -> Tuning {
    Tuning {
        tail_tokens: settings.prune.keep.tokens(),
        folds: settings.prune.fold,
        small_context: settings.prune.small_context,
        ..tuning
    }
}

/// The user's overrides of how models are priced and cached.
pub fn overrides(settings: &Settings) -> Overrides {
    let tariff = |(name, own): (&String, &OwnTariff)| {
        let tariff = PartialTariff {
            read: own.read.map(f64::from),
            write: own.write.map(f64::from),
            output: own.output.map(f64::from),
            ttl: own.ttl.map(f64::from),
            long: own.long.map(f64::from),
        };
        (name.clone(), tariff)
    };
    Overrides {
        tariffs: settings.tariff.iter().map(tariff).collect(),
        forbids_marks: !settings.prune.cache_marks,
    }
}

/// The user's and the projects' lasting rules for what is never cut.
pub fn never_cut(settings: &Settings) -> NeverCut {
    let own = &settings.prune.never_cut;
    // An empty pattern would fit every command.
    let given = |patterns: &[String]| {
        patterns.iter().filter(|pattern| !pattern.trim().is_empty()).cloned().collect()
    };
    NeverCut { tools: given(&own.tools), paths: given(&own.paths), commands: given(&own.commands) }
}
