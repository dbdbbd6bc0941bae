//! What every subcommand of `ctx evidence` returns.

use anyhow::Result;
use serde::Serialize;

use crate::output::Outcome;

/// The result of a subcommand, as text for a person or a model and as JSON.
pub(super) struct Reply {
    pub(super) text: String,
    pub(super) json: serde_json::Value,
    pub(super) outcome: Outcome,
}

impl Reply {
    pub(super) fn new(text: String, json: &impl Serialize, outcome: Outcome) -> Result<Self> {
        Ok(Self { text, json: serde_json::to_value(json)?, outcome })
    }
}
