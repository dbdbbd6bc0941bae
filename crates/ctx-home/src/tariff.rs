//! The `[tariff."NAME"]` tables of the settings.

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// What a model costs its user, in multiples of an uncached input token. What is left out stays as
/// ctx knows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "prices under a model's name, as in [tariff.'*']"
)]
pub struct OwnTariff {
    /// A token that is read from the cache.
    pub read: Option<Bounded<1>>,
    /// A token that the cache did not hold.
    pub write: Option<Bounded<3>>,
    /// An output token.
    pub output: Option<Bounded<1_000>>,
    /// The seconds for which the cache lives.
    pub ttl: Option<Bounded<1_000_000>>,
    /// A token that is written to the cache for an hour.
    pub long: Option<Bounded<5>>,
}

/// A number from 0 to `MOST`. The limits catch most prices that are typed in dollars.
#[derive(Clone, Copy, Debug, PartialEq, JsonSchema)]
#[schemars(with = "f64", inline)]
pub struct Bounded<const MOST: u32>(f64);

impl<'de, const MOST: u32> Deserialize<'de> for Bounded<MOST> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = f64::deserialize(deserializer).ok();
        let number = number.filter(|number| (0.0..=f64::from(MOST)).contains(number));
        number.map(Self).ok_or_else(|| {
            D::Error::custom(format_args!(
                "give a number from 0 to {MOST}; prices are multiples of an input token's, and ttl is in seconds"
            ))
        })
    }
}

impl<const MOST: u32> From<Bounded<MOST>> for f64 {
    fn from(number: Bounded<MOST>) -> Self {
        number.0
    }
}
