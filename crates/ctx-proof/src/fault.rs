//! What a check can find, and which check found it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One of the checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Guard {
    /// Each span is mapped or in the residual, and never both.
    Coverage,
    /// The sources are as they were when they were mapped.
    Source,
    /// No private term is in the packet.
    Privacy,
    /// The packet states its domain and purpose.
    Task,
    /// Each stand-in is bound to its own value.
    Binding,
    /// No label is lower than that of its sources.
    Label,
    /// Model output is not taken as authority or evidence.
    Generated,
    /// A refused task is not projected anew.
    Refusal,
    /// The answer is from the model that the packet was for.
    Model,
    /// A finding has a proof or quotes.
    Support,
    /// Each premise was sent or has been derived.
    Premise,
    /// Each step follows by its rule.
    Step,
    /// Each quote is in the fragment that it names.
    Quote,
    /// Each stand-in in the answer was in the packet.
    Symbol,
    /// A proof is within the limits on size and depth.
    Limit,
    /// A result is reused only with the same lineage.
    Lineage,
    /// A run stays within its calls and tokens.
    Budget,
}

/// Something that a check has found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema, thiserror::Error)]
#[error("{cause}")]
pub struct Fault {
    /// The check.
    pub guard: Guard,
    /// What is wrong, and where.
    pub cause: String,
}

impl Guard {
    pub(crate) fn fault(self, cause: impl Into<String>) -> Fault {
        Fault { guard: self, cause: cause.into() }
    }
}

impl fmt::Display for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
