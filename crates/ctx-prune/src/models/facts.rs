//! The one table of what makers say of their models. Replay and live runs both make their
//! [`Model`]s here, so they decide alike.

use std::sync::LazyLock;

use regex::Regex;

use super::model::{Binding, Model, Payment, Reuse, Tier};
use super::prices::{Prices, Rates};
use super::tariff::{FIVE_MINUTES, HOUR, Tariff};

/// A major and a minor version. An alias that ends in `latest` counts as newer than any.
type Version = (u8, u8);

/// What Anthropic charges for a write that lasts an hour, as a multiple of the input price.
const LONG_WRITE: f64 = 2.0;

const PLAIN: ModelFacts = ModelFacts {
    binding: Binding::None,
    ttl: FIVE_MINUTES,
    surcharge: None,
    reuse: Reuse::ToEdit,
    has_long_cache: false,
};
const CLAUDE: ModelFacts = ModelFacts { reuse: Reuse::ToMark, has_long_cache: true, ..PLAIN };
const BOUND_CLAUDE: ModelFacts = ModelFacts { binding: Binding::Rejects, ..CLAUDE };
const GPT: ModelFacts = ModelFacts { ttl: 1_800.0, ..PLAIN };
const LONG_GPT: ModelFacts = ModelFacts { surcharge: surcharge(272_000, 2.0, 1.5), ..GPT };
const MARKED_GPT: ModelFacts = ModelFacts { reuse: Reuse::ToMark, ..LONG_GPT };

/// A family, the version from which a row holds, and the facts. The first row that fits counts.
const TABLE: &[(&str, Version, ModelFacts)] = &[
    (
        "claude-haiku",
        (5, 5),
        ModelFacts { surcharge: surcharge(100_000, 5.0, 5.0), ..BOUND_CLAUDE },
    ),
    ("claude", (5, 1), BOUND_CLAUDE),
    ("claude", (0, 0), CLAUDE),
    ("gpt", (6, 2), ModelFacts { binding: Binding::Drops, ..MARKED_GPT }),
    ("gpt", (5, 6), MARKED_GPT),
    ("gpt", (5, 4), LONG_GPT),
    ("gpt", (0, 0), GPT),
    ("gemini", (2, 5), ModelFacts { surcharge: surcharge(200_000, 2.0, 1.5), ..PLAIN }),
    ("grok", (4, 2), ModelFacts { surcharge: surcharge(200_000, 2.0, 2.0), ..PLAIN }),
];

/// The small models of a family, which have one price for any prompt.
const FLAT_PRICED: [&str; 3] = ["-mini", "-nano", "-flash"];

/// What holds for a model, whoever serves it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ModelFacts {
    /// What an edit does to the model's reasoning, unless the request asks for something else.
    binding: Binding,
    /// The least time that the model's cache lives, in seconds.
    ttl: f64,
    surcharge: Option<Surcharge>,
    /// What the model's cache keeps after an edit, if requests can carry marks.
    reuse: Reuse,
    /// A request can ask for its cache to last an hour.
    has_long_cache: bool,
}

/// How much dearer a request is when its prompt has more than `above` tokens. `input` and `output`
/// are multiples of the usual prices.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Surcharge {
    above: u64,
    input: f64,
    output: f64,
}

#[expect(clippy::unnecessary_wraps, reason = "it keeps the table's rows short")]
const fn surcharge(above: u64, input: f64, output: f64) -> Option<Surcharge> {
    Some(Surcharge { above, input, output })
}

/// What depends on how a host reaches a model.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Access {
    /// What an edit does to reasoning, where the request decides that.
    pub binding: Option<Binding>,
    /// Whether the provider is known to drop the cache when its lifetime has passed.
    pub cache_expires: bool,
    /// That lifetime in seconds, if the host states one.
    pub cache_lifetime: Option<f64>,
    /// Whether the request asks for Anthropic's one-hour cache.
    pub has_long_cache: bool,
    /// Whether the request can carry cache marks.
    pub marks: Markable,
    /// How the request is paid for.
    pub payment: Payment,
}

/// Whether a request can carry cache marks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Markable {
    /// The request cannot.
    #[default]
    No,
    /// The request can if its model takes them, as at OpenAI.
    ByModel,
    /// The request can for any model, as in Anthropic's format.
    Always,
}

impl ModelFacts {
    /// The facts for the first of these `names` that shows a family and a version, however a
    /// provider or a user spells it.
    pub fn of<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let facts = |name: &str| {
            let name = name.to_ascii_lowercase().replace([' ', '_', '.', ':'], "-");
            let Some((family, version)) = identify(&name) else {
                return is_unversioned_gpt(&name).then_some(GPT);
            };
            let fits = |(start, from, _): &&(&str, Version, Self)| {
                family.starts_with(start) && version >= *from
            };
            let facts = TABLE.iter().find(fits).map_or(PLAIN, |&(.., facts)| facts);
            let is_flat = FLAT_PRICED.iter().any(|size| name.contains(size));
            Some(Self { surcharge: facts.surcharge.filter(|_| !is_flat), ..facts })
        };
        names.into_iter().find_map(facts).unwrap_or(PLAIN)
    }

    /// Whether the model ties each reasoning block to everything before it.
    pub fn binds_reasoning(self) -> bool {
        self.binding != Binding::None
    }

    /// Whether the model is one of Anthropic's, whose cache has a choice of two lifetimes.
    pub fn is_claude(self) -> bool {
        self.has_long_cache
    }

    /// Prices with the tiers of this model's maker and no rates yet. Resellers set their own tiers.
    pub fn prices(self) -> Prices {
        let mut prices = Prices::default();
        let floors = [0].into_iter().chain(self.surcharge.map(|surcharge| surcharge.above));
        prices.list(floors.map(|above| (above, Rates::default())));
        prices
    }

    /// The model that `provider` calls `name`, at these `prices` and by this `access`.
    pub fn model(self, provider: &str, name: &str, prices: &Prices, access: Access) -> Model {
        let usual_ttl = if access.has_long_cache { HOUR } else { self.ttl };
        let ttl = access.cache_lifetime.unwrap_or(usual_ttl);
        let base = prices.lowest_known().unwrap_or_default();
        let input_price = base.input.filter(|&price| price > 1e-12);
        let reuse = match (access.marks, self.reuse) {
            (Markable::Always, _) => Reuse::ToMark,
            (Markable::No, Reuse::ToMark) => Reuse::SystemPrompt,
            (_, reuse) => reuse,
        };
        let tariff = |rates| {
            let own = match input_price {
                Some(unit) => relative(rates, unit),
                None => Tariff { long: Some(LONG_WRITE), ..Tariff::default() },
            };
            let write = own.long.filter(|_| access.has_long_cache).unwrap_or(own.write);
            let is_uncached =
                input_price.is_some() && rates.read.is_none() && prices.seems_uncached();
            let read = if is_uncached { write } else { own.read };
            let long = own.long.filter(|_| self.has_long_cache && ttl < HOUR);
            Tariff { read, write, ttl, long, ..own }
        };
        let higher =
            prices.tiers.range(1..).filter(|_| input_price.is_some()).map(|(&above, &rates)| {
                Tier { above, tariff: tariff(self.complete(above, rates, base)) }
            });
        Model {
            id: format!("{provider}/{name}"),
            provider: provider.into(),
            tariff: tariff(base),
            tiers: higher.collect(),
            input_price,
            is_price_assumed: false,
            own_tariff: None,
            cache_expires: access.cache_expires,
            binding: access.binding.unwrap_or(self.binding),
            reuse,
            payment: access.payment,
        }
    }

    /// The `rates` of a higher tier, with those that have not been seen worked out from `base`.
    fn complete(self, above: u64, rates: Rates, base: Rates) -> Rates {
        let seen = rates.input.zip(base.input).map(|(own, base)| (own / base, own / base));
        let surcharge = self.surcharge.filter(|surcharge| surcharge.above == above);
        let stated = surcharge.map(|surcharge| (surcharge.input, surcharge.output));
        let (input, output) = seen.or(stated).unwrap_or((1.0, 1.0));
        rates.or(base.times(input, output))
    }
}

/// The family and version in a lower-case name whose words are joined by `-`.
fn identify(name: &str) -> Option<(String, Version)> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"(?-u)(claude|gpt|gemini|grok)(?:-([a-z]+))*?-(?:latest|(1?\d)(?:-(\d\d?))?)\b";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let found = NAME.captures(name)?;
    let number = |group| found.get(group)?.as_str().parse().ok();
    let version = number(3).map_or((u8::MAX, 0), |major| (major, number(4).unwrap_or(0)));
    Some((format!("{}-{}", &found[1], found.get(2).map_or("", |line| line.as_str())), version))
}

/// Whether `name` is one of OpenAI's older models, whose names show no plain version.
fn is_unversioned_gpt(name: &str) -> bool {
    let name = name.rsplit('/').next().unwrap_or(name);
    ["gpt-4o", "o1", "o3", "o4", "codex-"].iter().any(|start| name.starts_with(start))
}

/// `rates` as multiples of `unit`. Those that are not known are the usual multiples of their input.
fn relative(rates: Rates, unit: f64) -> Tariff {
    // Rounding takes off the noise of dividing one recorded float by another.
    let multiple = |rate: f64| (rate / unit * 1e6).round() / 1e6;
    let usual = Tariff::default();
    let input = rates.input.map_or(1.0, multiple);
    Tariff {
        read: rates.read.map_or(usual.read * input, multiple),
        write: rates.write.filter(|&rate| rate > 0.0).map_or(input, multiple),
        output: rates.output.map_or(usual.output * input, multiple),
        long: Some(rates.long_write.map_or(LONG_WRITE * input, multiple)),
        ..usual
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rates(input: f64, output: f64, read: f64) -> Rates {
        Rates { input: Some(input), output: Some(output), read: Some(read), ..Rates::default() }
    }

    #[test]
    fn bound_models_are_known_however_they_are_spelt() {
        let is_bound = |name| ModelFacts::of([name]).binds_reasoning();
        for name in [
            "claude-opus-5-1",
            "us.anthropic.claude-sonnet-5-5-v1:0",
            "Claude prod Opus 5.5",
            "~anthropic/claude-haiku-latest",
            "~openai/gpt-sol-latest",
            "openai/gpt-6.2-sol",
        ] {
            assert!(is_bound(name), "{name}");
        }
        for name in [
            "claude-opus-4-5",
            "claude-opus-5",
            "claude-sonnet-5-20260101",
            "claude-3-5-sonnet-latest",
            "gpt-5-chat-latest",
            "gpt-6.1-sol",
            "gpt-35-turbo",
            "gemini-pro-latest",
        ] {
            assert!(!is_bound(name), "{name}");
        }
    }

    #[test]
    fn the_cache_lives_as_long_as_its_maker_says_and_an_hour_costs_double() {
        let tariff = |name, has_long_cache| {
            let access = Access { has_long_cache, ..Access::default() };
            let Tariff { ttl, write, .. } =
                ModelFacts::of([name]).model("p", name, &Prices::default(), access).tariff;
            (ttl, write)
        };
        for name in ["gpt-6.2-sol", "gpt-5.5", "gpt-5.3-codex", "gpt-4.1", "gpt-4o", "openai/o3"] {
            assert_eq!(tariff(name, false), (1_800.0, 1.25), "{name}");
        }
        assert_eq!(tariff("claude-opus-4-5", false), (300.0, 1.25));
        assert_eq!(tariff("claude-opus-4-5", true), (3_600.0, 2.0));
    }

    #[test]
    fn a_tier_is_as_it_was_charged_or_else_as_the_table_says() {
        let facts = ModelFacts::of(["gpt-5.5"]);
        let mut prices = facts.prices();
        let at = |prices: &Prices, prompt| {
            let Tariff { read, write, output, .. } =
                facts.model("p", "m", prices, Access::default()).tariff_at(prompt);
            (read, write, output)
        };
        prices.note_charge(272_000, rates(2e-6, 8e-6, 2e-7));
        assert_eq!(
            [at(&prices, 272_000), at(&prices, 272_001)],
            [(0.1, 1.0, 4.0), (0.2, 2.0, 6.0)]
        );
        prices.note_charge(300_000, rates(6e-6, 8e-6, 2e-7));
        assert_eq!([at(&prices, 1_000), at(&prices, 300_000)], [(0.1, 1.0, 4.0), (0.1, 3.0, 4.0)]);
        prices.list([(0, rates(2e-6, 8e-6, 2e-7))]);
        assert_eq!(at(&prices, 300_000), (0.1, 1.0, 4.0));
    }

    #[test]
    fn a_model_whose_prompts_were_all_cached_is_priced_by_its_writes() {
        let mut prices = Prices::default();
        let charged = Rates { input: None, write: Some(5e-6), ..rates(0.0, 2e-5, 2e-7) };
        prices.note_charge(9_000, charged);
        let model = ModelFacts::of(["m"]).model("p", "m", &prices, Access::default());
        assert!((model.input_price.unwrap() - 4e-6).abs() < 1e-12);
        assert_eq!((model.tariff.read, model.tariff.write), (0.05, 1.25));
    }
}
