//! The terms on which a request reaches its model. A replay and a live run both ask here, so they decide alike.

use ctx_prune::{Access, Binding, ListPrices, Model};
use serde::{Deserialize, Serialize};

use crate::provider::Provider;

/// What one request has settled about its model, beyond the name.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Terms {
    /// It writes to the cache for an hour.
    pub has_long_cache: bool,
    /// Its prices over the list prices.
    pub price_multiple: f64,
    /// It can ask Anthropic to drop the reasoning that follows an edit, and not to refuse it.
    pub can_drop_reasoning: bool,
}

impl Default for Terms {
    fn default() -> Self {
        Self { has_long_cache: false, price_multiple: 1.0, can_drop_reasoning: true }
    }
}

impl Terms {
    /// The model with these `prices`, as its maker `provider` serves it on these terms.
    pub fn model(self, provider: Provider, prices: &ListPrices) -> Model {
        let access = Access {
            cache_expires: provider == Provider::Anthropic,
            has_long_cache: self.has_long_cache,
            ..Access::default()
        };
        let mut model = prices.model(provider.name(), access);
        model.input_price = model.input_price.map(|price| price * self.price_multiple);
        if model.binding == Binding::Rejects && self.can_drop_reasoning {
            model.binding = Binding::Drops;
        }
        model
    }
}
