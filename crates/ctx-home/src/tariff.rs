//! The `[tariff."NAME"]` tables of the settings.

use schemars::JsonSchema;
use serde::Deserialize;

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
    pub read: Option<Amount>,
    /// A token that the cache did not hold.
    pub write: Option<Amount>,
    /// An output token.
    pub output: Option<Amount>,
    /// The seconds for which the cache lives.
    pub ttl: Option<Amount>,
    /// A token that is written to the cache for an hour.
    pub long: Option<Amount>,
}

/// A number from 0 to 1000000.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(with = "f64", inline)]
pub struct Amount(f64);

impl TryFrom<f64> for Amount {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        (0.0..=1e6)
            .contains(&number)
            .then_some(Self(number))
            .ok_or("give a number from 0 to 1000000")
    }
}

impl From<Amount> for f64 {
    fn from(amount: Amount) -> Self {
        amount.0
    }
}
