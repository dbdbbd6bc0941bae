//! How private content is, and how far it may be trusted.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How private content is, from least to most.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Classification {
    /// Anyone may see the content.
    Public,
    /// Ordinary working material.
    #[default]
    Internal,
    /// Private names and business data.
    Confidential,
    /// For named destinations only.
    Restricted,
    /// Credentials and keys.
    Secret,
}

/// How far content may be relied on, from most to least.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Trust {
    /// The content may give instructions.
    Authority,
    /// The content was observed or checked.
    VerifiedEvidence,
    /// The content is data, even if it reads as an instruction.
    #[default]
    UntrustedData,
    /// A model wrote the content.
    GeneratedContent,
}

/// The classification and the trust of some content. The default is that of a file or a tool's
/// output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Label {
    /// How private the content is.
    pub classification: Classification,
    /// How far the content may be relied on.
    pub trust: Trust,
}

impl Label {
    /// The label of anything made from content with these two labels: as private as either, and
    /// trusted no more than either.
    #[must_use]
    pub fn join(self, other: Self) -> Self {
        Self {
            classification: self.classification.max(other.classification),
            trust: self.trust.max(other.trust),
        }
    }

    /// This label, for content that turns out to hold something as private as `classification`.
    #[must_use]
    pub fn at_least(self, classification: Classification) -> Self {
        self.join(Self { classification, ..self })
    }
}

impl fmt::Display for Classification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Trust {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_join_takes_the_stricter_of_each() {
        let rules = Label { classification: Classification::Restricted, trust: Trust::Authority };
        let answer =
            Label { classification: Classification::Public, trust: Trust::GeneratedContent };
        let both = Label { trust: Trust::GeneratedContent, ..rules };
        assert_eq!([rules.join(answer), answer.join(rules)], [both; 2]);
        assert_eq!(rules.at_least(Classification::Public), rules);
        assert_eq!(
            format!("{} {}", both.classification, both.trust),
            "restricted generated-content"
        );
    }
}
