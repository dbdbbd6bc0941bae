//! The makers' list prices, for hosts that record none. `cargo xtask prices` makes the table.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::facts::{Access, Markable, ModelFacts};
use super::model::{Binding, Model, Payment};
use super::prices::{Prices, Rates};
use super::tariff::HOUR;
use crate::conversation::Usage;

const TABLE: &str = include_str!("prices.tsv");

/// For each model, keyed by its plain name: its rates above each size of prompt.
static LISTED: LazyLock<BTreeMap<String, BTreeMap<u64, Rates>>> = LazyLock::new(|| {
    let mut listed = BTreeMap::<_, BTreeMap<_, _>>::new();
    for row in TABLE.lines().filter(|line| !line.starts_with('#')) {
        let (name, numbers) = row.split_once('\t').expect("a row has a name and its prices");
        let numbers: Vec<Option<f64>> =
            numbers.split('\t').map(|number| number.parse().ok()).collect();
        let [input, output, read, write, long_write] =
            [1, 2, 3, 4, 5].map(|column| numbers[column].map(|price| price / 1e6));
        let above = numbers[0].unwrap_or(0.0) as u64;
        let rates = Rates { input, output, read, write, long_write };
        listed.entry(ListPrices::plain_name(name)).or_default().insert(above, rates);
    }
    listed
});

/// One model's list prices.
#[derive(Clone, Debug)]
pub struct ListPrices {
    name: String,
    facts: ModelFacts,
    prices: Prices,
    is_assumed: bool,
}

impl ListPrices {
    /// The dollars for a million input tokens of a model that is not listed. Its other prices are
    /// those of the default [`Tariff`](crate::Tariff).
    pub const ASSUMED_INPUT: f64 = 3.0;

    /// The day on which the table was made.
    pub fn date() -> &'static str {
        TABLE.lines().next().and_then(|line| line.rsplit(' ').next()).unwrap_or_default()
    }

    /// The prices of the model that a host calls `name`.
    pub fn of(name: &str) -> Self {
        let listed = LISTED.get(&Self::plain_name(name));
        let times = |multiple: f64| Some(multiple * Self::ASSUMED_INPUT / 1e6);
        let assumed = Rates { input: times(1.0), write: times(1.25), ..Rates::default() };
        let mut prices = Prices::default();
        prices.list(listed.cloned().unwrap_or_else(|| [(0, assumed)].into()));
        let facts = ModelFacts::of([name]);
        let is_assumed = listed.is_none();
        Self { name: name.into(), facts, prices, is_assumed }
    }

    /// A model's name without what a cloud, a snapshot's date or a host adds to it.
    pub fn plain_name(name: &str) -> String {
        static ADDED: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"(?-u)^[ -~]*(/|anthropic\.)|([-@]20\d\d-?\d\d-?\d\d)?(-v\d(:\d)?|@default)?(\[\w+\])?$";
            Regex::new(pattern).expect("the pattern is valid")
        });
        ADDED.replace_all(&name.trim().to_ascii_lowercase(), "").replace('.', "-")
    }

    /// The model, as `provider` serves it by this `access`.
    pub fn model(&self, provider: &str, access: Access) -> Model {
        let model = self.facts.model(provider, &self.name, &self.prices, access);
        Model { is_price_assumed: self.is_assumed, ..model }
    }

    /// The model's name, as it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the model is not listed, so that its prices are a guess.
    pub fn is_assumed(&self) -> bool {
        self.is_assumed
    }

    /// The model as its maker serves it, to a host that asks for it as it asked for `other`.
    pub(crate) fn in_place_of(&self, other: &Model) -> Model {
        let is_claude = self.facts.is_claude();
        let plan = if is_claude { Payment::ClaudePlan } else { Payment::ChatGptPlan };
        let access = Access {
            // Every host has its provider drop the reasoning that follows an edit, and not refuse
            // it.
            binding: self.facts.binds_reasoning().then_some(Binding::Drops),
            cache_expires: is_claude,
            cache_lifetime: None,
            has_long_cache: is_claude && other.tariff.ttl >= HOUR,
            marks: Markable::ByModel,
            payment: if other.payment == plan { plan } else { Payment::PerToken },
        };
        self.model(&other.provider, access)
    }

    /// The cost of `usage` in dollars. Of its prompt's tokens, `short_writes` were written to the
    /// cache for its short lifetime, and `long_writes` for an hour.
    pub fn charge(&self, usage: Usage, short_writes: u64, long_writes: u64) -> f64 {
        let mut tiers = self.prices.tiers.range(..usage.prompt.max(1)).map(|(_, &rates)| rates);
        let rates = tiers.next_back().unwrap_or_default();
        let input = rates.input.unwrap_or(0.0);
        let uncached = usage.prompt.saturating_sub(usage.cached + short_writes + long_writes);
        let parts = [
            (uncached, input),
            (usage.cached, rates.read.unwrap_or(0.1 * input)),
            (short_writes, rates.write.unwrap_or(input)),
            (long_writes, rates.long_write.unwrap_or(2.0 * input)),
            (usage.output, rates.output.unwrap_or(5.0 * input)),
        ];
        parts.into_iter().map(|(tokens, rate)| tokens as f64 * rate).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_found_however_a_host_or_a_cloud_spells_it() {
        for name in [
            "claude-sonnet-4-5",
            "Claude-Sonnet-4-5-20250929[1m]",
            "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
            "claude-sonnet-4-5@20250929",
            "anthropic/claude-sonnet-4.5",
        ] {
            let model = ListPrices::of(name).model("p", Access::default());
            assert_eq!((model.input_price, model.is_price_assumed), (Some(3e-6), false), "{name}");
        }
        assert!(
            ListPrices::of("claude-sonnet-4-59").model("p", Access::default()).is_price_assumed
        );
    }

    #[test]
    fn each_kind_of_token_has_its_own_price() {
        let usage = Usage { prompt: 111_100, cached: 100_000, output: 10 };
        let millionths = ListPrices::of("claude-sonnet-4-5").charge(usage, 1_000, 10_000) * 1e6;
        assert!((millionths - (300.0 + 30_000.0 + 3_750.0 + 60_000.0 + 150.0)).abs() < 1e-3);
    }
}
