//! Prices as multiples of an input token, and their written form.

use std::fmt;
use std::str::FromStr;

/// The longer of a cache's two lifetimes, in seconds.
pub const HOUR: f64 = 3_600.0;
/// The shorter of a cache's two lifetimes, in seconds.
pub(super) const FIVE_MINUTES: f64 = 300.0;
/// What Anthropic charges for a write that lasts an hour, over one that lasts five minutes.
const HOUR_OVER_MINUTES: f64 = 2.0 / 1.25;

/// Prices as multiples of an uncached input token, and the cache's lifetime.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tariff {
    /// A token read from the cache.
    pub read: f64,
    /// A token that the cache did not hold.
    pub write: f64,
    /// An output token.
    pub output: f64,
    /// The least time that the cache is promised to live, in seconds.
    pub ttl: f64,
    /// A token written for an hour, where a request can ask for that and its host does not.
    pub long: Option<f64>,
}

impl Default for Tariff {
    fn default() -> Self {
        Self { read: 0.1, write: 1.25, output: 5.0, ttl: FIVE_MINUTES, long: None }
    }
}

impl Tariff {
    /// The tariff of a host that asks Anthropic to cache nothing.
    #[must_use]
    pub fn without_cache(self) -> Self {
        let input = self.write / Self::default().write;
        Self { read: input, write: input, long: None, ..self }
    }

    /// The tariff of a host that asks for an hour for everything, if there is such a lifetime.
    pub(crate) fn for_an_hour(self) -> Option<Self> {
        if self.ttl >= HOUR {
            return Some(self);
        }
        Some(Self { write: self.long?, ttl: HOUR, long: None, ..self })
    }

    /// The tariff of a host that asks for the shorter lifetime.
    pub(crate) fn for_minutes(self) -> Self {
        if self.ttl < HOUR {
            return self;
        }
        let write = self.write / HOUR_OVER_MINUTES;
        Self { write, ttl: FIVE_MINUTES, long: Some(self.write), ..self }
    }
}

/// A tariff that cannot be read.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidTariff {
    /// A part that is not one of the five settings.
    #[error("`{0}` is not one of read=, write=, output=, ttl= and long=, separated by commas")]
    Key(String),
    /// A setting whose value is out of range or no number.
    #[error("`{0}` needs a number from 0 to 1000000, with a point for decimals")]
    Value(String),
    /// A setting that is given twice.
    #[error("`{0}` is given twice")]
    Repeated(String),
}

/// The parts of a tariff that someone has written down, as in `read=0.05,ttl=3600`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PartialTariff {
    /// See [`Tariff::read`].
    pub read: Option<f64>,
    /// See [`Tariff::write`].
    pub write: Option<f64>,
    /// See [`Tariff::output`].
    pub output: Option<f64>,
    /// See [`Tariff::ttl`].
    pub ttl: Option<f64>,
    /// See [`Tariff::long`].
    pub long: Option<f64>,
}

impl PartialTariff {
    /// `base`, with these parts in place of its own.
    pub fn over(self, base: Tariff) -> Tariff {
        let ttl = self.ttl.unwrap_or(base.ttl);
        Tariff {
            read: self.read.unwrap_or(base.read),
            write: self.write.unwrap_or(base.write),
            output: self.output.unwrap_or(base.output),
            ttl,
            long: self.long.or(base.long).filter(|_| ttl < HOUR),
        }
    }
}

impl FromStr for PartialTariff {
    type Err = InvalidTariff;

    fn from_str(text: &str) -> Result<Self, InvalidTariff> {
        let mut tariff = Self::default();
        for part in text.split(',').map(str::trim).filter(|part| !part.is_empty()) {
            let (key, value) = part.split_once('=').unwrap_or((part, ""));
            let key = key.trim().to_ascii_lowercase();
            let field = match key.as_str() {
                "read" => &mut tariff.read,
                "write" => &mut tariff.write,
                "output" => &mut tariff.output,
                "ttl" => &mut tariff.ttl,
                "long" => &mut tariff.long,
                _ => return Err(InvalidTariff::Key(part.into())),
            };
            let number = value.trim().parse().ok().filter(|number| (0.0..=1e6).contains(number));
            let number = number.ok_or_else(|| InvalidTariff::Value(part.into()))?;
            if field.replace(number).is_some() {
                return Err(InvalidTariff::Repeated(key));
            }
        }
        Ok(tariff)
    }
}

/// Reads `read=0.1,write=1.25,output=5,ttl=300,long=2`. What is left out keeps its default.
impl FromStr for Tariff {
    type Err = InvalidTariff;

    fn from_str(text: &str) -> Result<Self, InvalidTariff> {
        Ok(text.parse::<PartialTariff>()?.over(Self::default()))
    }
}

impl fmt::Display for Tariff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { read, write, output, ttl, long } = self;
        write!(f, "read={read},write={write},output={output},ttl={ttl}")?;
        long.map_or(Ok(()), |long| write!(f, ",long={long}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tariff_is_read_as_people_type_it() {
        let expected = Tariff { read: 0.05, ttl: 3600.0, ..Tariff::default() };
        assert_eq!(" Read = .05, TTL=3600,".parse(), Ok(expected));
        let with_an_hour = Tariff { long: Some(2.0), ..Tariff::default() };
        assert_eq!(with_an_hour.to_string().parse(), Ok(with_an_hour));
    }

    #[test]
    fn a_bad_tariff_names_the_part() {
        let error = |text: &str| text.parse::<Tariff>().unwrap_err();
        assert_eq!(error("read=0,1"), InvalidTariff::Key("1".into()));
        assert_eq!(error("read=1,read=2"), InvalidTariff::Repeated("read".into()));
        for part in ["read=-1", "read=NaN", "write=inf", "ttl=5m", "output"] {
            assert_eq!(error(part), InvalidTariff::Value(part.into()));
        }
    }
}
