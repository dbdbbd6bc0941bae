//! Each model's prices, worked out from what Pi recorded it as charging.

use std::collections::BTreeMap;

use ctx_prune::{Model, Tariff};
use serde_json::Value;

/// After this many requests of this size with no cached read, a model is taken to have no cache.
const NEVER_CACHED: u32 = 5;
const CACHEABLE_TOKENS: f64 = 4_096.0;
const LONG_CACHE_SECONDS: f64 = 3_600.0;

/// Dollars for a token of each kind, as far as they are known.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rates {
    input: Option<f64>,
    output: Option<f64>,
    read: Option<f64>,
    write: Option<f64>,
    /// The cache's stated lifetime in seconds.
    ttl: Option<f64>,
    /// How many requests were large enough to be cached, and had nothing read from a cache.
    uncached: u32,
}

impl Rates {
    /// The rates in one of Pi's usage records. It shows none for a kind of token that it lacks.
    pub(crate) fn charged(usage: &Value) -> Self {
        let rate = |key: &str| {
            let rate = usage["cost"][key].as_f64()? / usage[key].as_f64().filter(|&n| n >= 1.0)?;
            (0.0..1.0).contains(&rate).then_some(rate)
        };
        let is_long = usage["cacheWrite1h"].as_f64().is_some_and(|tokens| tokens > 0.0);
        Self {
            input: rate("input"),
            output: rate("output"),
            read: rate("cacheRead"),
            write: rate("cacheWrite"),
            uncached: u32::from(usage["input"].as_f64() > Some(CACHEABLE_TOKENS)),
            ttl: is_long.then_some(LONG_CACHE_SECONDS),
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            input: self.input.or(other.input),
            output: self.output.or(other.output),
            read: self.read.or(other.read),
            write: self.write.or(other.write),
            ttl: self.ttl.or(other.ttl),
            uncached: self.uncached.saturating_add(other.uncached),
        }
    }
}

/// The latest known rates of each model.
#[derive(Debug, Default)]
pub(crate) struct Prices(BTreeMap<String, Rates>);

impl Prices {
    /// Takes `rates` over what was known.
    pub(crate) fn update(&mut self, id: &str, rates: Rates) {
        let known = self.0.entry(id.into()).or_default();
        *known = rates.or(*known);
    }

    /// Takes `rates` where nothing was known: a price list is there before its first charge.
    pub(crate) fn fill(&mut self, id: &str, rates: Rates) {
        let known = self.0.entry(id.into()).or_default();
        *known = known.or(Rates { ttl: None, uncached: 0, ..rates });
    }

    pub(crate) fn model(&self, id: &str) -> Model {
        let rates = self.0.get(id).copied().unwrap_or_default();
        let input_price = rates.input.filter(|&price| price > 1e-12);
        let mut tariff = Tariff::default();
        if let Some(input) = input_price {
            // Rounding takes off the noise of dividing one recorded float by another.
            let multiple = |rate: f64| (rate / input * 1e6).round() / 1e6;
            tariff.output = rates.output.map_or(tariff.output, multiple);
            tariff.write = rates.write.filter(|&rate| rate > 0.0).map_or(1.0, multiple);
            let unknown = if rates.uncached >= NEVER_CACHED { tariff.write } else { tariff.read };
            tariff.read = rates.read.map_or(unknown, multiple);
        }
        tariff.ttl = rates.ttl.unwrap_or(tariff.ttl);
        // Anthropic's cache ends on time, whoever resells the model. Others last when they can.
        let cache_expires = id.to_ascii_lowercase().contains("claude");
        Model { id: id.into(), tariff, input_price, cache_expires }
    }
}
