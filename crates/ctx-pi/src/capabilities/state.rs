//! What an audit or a probe says of one capability.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

/// Whether a host has something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// The capability's pass condition holds in full.
    Present,
    /// The capability is absent, partial or unknown.
    Missing,
    /// A probe could not tell. In a decision this counts as missing.
    NotTestable,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Present => "present",
            Self::Missing => "missing",
            Self::NotTestable => "not-testable",
        })
    }
}
