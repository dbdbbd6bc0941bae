//! The `[classifier]` table of the settings. The table has no place for an API key.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

/// The optional classifier for pruning.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Classifier {
    /// `none`, `ollama:MODEL` or `pi:PROVIDER/MODEL`. Without it, `CTX_CLASSIFIER` applies.
    pub choice: Option<String>,
    /// The base URL that you confirmed for that choice. Nothing is sent anywhere else.
    pub destination: Option<String>,
    /// How many seconds a call may take.
    pub timeout: NonZeroU16,
    /// More Ollama models to choose from, keyed by name.
    pub ollama: BTreeMap<String, OllamaModel>,
}

/// A decision model on an Ollama server.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OllamaModel {
    /// The model's server. The default is `CTX_CLASSIFIER_URL`, or else Ollama's own on this
    /// machine.
    pub url: Option<String>,
    /// What a million input tokens cost, in dollars.
    pub price: f64,
}

impl Classifier {
    /// How long a call may take.
    pub fn time(&self) -> Duration {
        Duration::from_secs(self.timeout.get().into())
    }
}

impl Default for Classifier {
    fn default() -> Self {
        const MINUTE: NonZeroU16 = NonZeroU16::new(60).unwrap();
        Self { choice: None, destination: None, timeout: MINUTE, ollama: BTreeMap::new() }
    }
}
