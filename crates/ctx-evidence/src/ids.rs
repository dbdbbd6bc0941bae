//! The names that people type: ids, and the types of evidence.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
        #[serde(into = "String", try_from = "String")]
        #[schemars(with = "String")]
        pub struct $name(pub(crate) u32);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}-{:03}", $prefix, self.0)
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let upper = text.trim().to_ascii_uppercase();
                let number = upper.strip_prefix(concat!($prefix, "-")).and_then(|n| n.parse().ok());
                number.map(Self).ok_or_else(|| format!("{text:?} is not an id such as {}", Self(1)))
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(id: $name) -> Self {
                id.to_string()
            }
        }
    };
}

id! {
    /// A criterion's id, such as `AC-001`.
    CriterionId, "AC"
}
id! {
    /// The id of a piece of evidence, such as `EV-001`.
    EvidenceId, "EV"
}

/// What a piece of evidence is, and so which criteria it can meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Kind {
    Test,
    Build,
    Lint,
    Typecheck,
    Diff,
    FileRead,
    Browser,
    Screenshot,
    Log,
}

impl Kind {
    /// Whether a file can be evidence of this type, with no command.
    pub(crate) fn is_attachable(self) -> bool {
        matches!(self, Self::Browser | Self::Screenshot | Self::Log)
    }

    /// Whether a command of this type should pass in the end. Another may be meant to exit with an
    /// error, as `grep` does when a text is gone.
    pub(crate) fn is_meant_to_pass(self) -> bool {
        matches!(self, Self::Test | Self::Build | Self::Lint | Self::Typecheck | Self::Browser)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        word(text)
    }
}

/// The variant that `text` names, in any letter case.
pub(crate) fn word<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, String> {
    let name = text.trim().to_ascii_lowercase().replace('_', "-");
    serde_json::from_value(name.into())
        .map_err(|error| error.to_string().replace("variant", "word"))
}
