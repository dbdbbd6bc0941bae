//! The model behind a request.

use serde::{Deserialize, Serialize};

use super::tariff::Tariff;

/// The model behind a request.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    /// The model's name, as `provider/model`. Each name has a cache of its own.
    pub id: String,
    /// The provider in that name, which may have a `/` of its own.
    pub provider: String,
    /// The model's prices, relative to [`Model::input_price`].
    pub tariff: Tariff,
    /// The model's prices for long prompts, from the lowest tier to the highest.
    pub tiers: Vec<Tier>,
    /// Dollars for one uncached input token, where that is known.
    pub input_price: Option<f64>,
    /// No price is known for the model, so it has the default prices.
    pub is_price_assumed: bool,
    /// The name under which the user's settings give the model's tariff, if they do.
    pub own_tariff: Option<String>,
    /// Whether the provider is known to drop the cache when [`Tariff::ttl`] has passed.
    pub cache_expires: bool,
    /// What an edit to history does to the model's earlier reasoning.
    pub binding: Binding,
    /// What the model's cache keeps of an edited prompt, where the model is paid for by the token.
    pub reuse: Reuse,
    /// How the user pays for the model.
    pub payment: Payment,
}

/// The prices of a whole request whose prompt is over some size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tier {
    /// That size, in tokens.
    pub above: u64,
    /// The prices, still relative to [`Model::input_price`].
    pub tariff: Tariff,
}

impl Model {
    /// The model's prices for a request with a `prompt` of this size.
    pub fn tariff_at(&self, prompt: u64) -> Tariff {
        let tier = self.tiers.iter().rfind(|tier| prompt > tier.above);
        let tariff = tier.map_or(self.tariff, |tier| tier.tariff);
        if self.payment == Payment::ChatGptPlan && self.tariff.write > 1.0 {
            return Tariff { write: tariff.write / self.tariff.write, ..tariff };
        }
        tariff
    }

    /// Makes the same `change` to its tariff for each size of prompt.
    pub fn change_tariffs(&mut self, change: impl Fn(Tariff) -> Tariff) {
        let higher = self.tiers.iter_mut().map(|tier| &mut tier.tariff);
        higher.chain([&mut self.tariff]).for_each(|tariff| *tariff = change(*tariff));
    }

    /// What the model's cache keeps of a prompt whose history has been edited.
    pub fn reuse(&self) -> Reuse {
        match (self.reuse, self.payment) {
            (Reuse::ToMark, Payment::ChatGptPlan) => Reuse::SystemPrompt,
            (reuse, _) => reuse,
        }
    }
}

/// How a user pays for a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Payment {
    /// By the token, as with an API key.
    #[default]
    PerToken,
    /// With a Claude subscription, whose limits may not count cached reads.
    ClaudePlan,
    /// With an OpenAI subscription, which charges nothing extra for a write and takes no cache
    /// marks.
    ChatGptPlan,
}

/// What an edit to history does to a model's reasoning. Some models tie each reasoning block to
/// everything before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Binding {
    /// An edit leaves later reasoning as it is.
    #[default]
    None,
    /// The provider drops the reasoning that follows an edit.
    Drops,
    /// The provider rejects every request with reasoning that follows an edit.
    Rejects,
}

/// What a provider's cache keeps of a prompt whose history has been edited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reuse {
    /// Only the system prompt and the tools.
    #[default]
    SystemPrompt,
    /// The cache keeps everything before a cache mark, if the edit comes after that mark. The
    /// caller puts the marks into requests.
    ToMark,
    /// The cache keeps everything before the edit, and needs no cache mark.
    ToEdit,
}
