//! The options with which a request reaches its model. A replay and a live run both build their
//! model from these, so they decide alike.

use ctx_prune::{Access, Binding, ListPrices, Markable, Model, Payment, Tariff};
use serde::{Deserialize, Serialize};

use crate::provider::Provider;

/// What one request has settled about its model, beyond the name.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct RequestOptions {
    /// The host asks for the whole prompt to be cached for an hour.
    pub has_long_cache: bool,
    /// The user has set the host to a cache lifetime of five minutes, so ctx asks for no more.
    pub forbids_an_hour: bool,
    /// The host has switched caching off.
    pub is_uncached: bool,
    /// The request's prices as a multiple of the list prices.
    pub price_multiple: f64,
    /// The request can ask Anthropic to drop the reasoning that follows an edit, and not to refuse
    /// it.
    pub can_drop_reasoning: bool,
    /// The request can carry cache marks, if its model takes them.
    pub takes_marks: bool,
    /// How the request is paid for.
    pub payment: Payment,
}

impl Default for RequestOptions {
    fn default() -> Self {
        Self {
            has_long_cache: false,
            forbids_an_hour: false,
            is_uncached: false,
            price_multiple: 1.0,
            can_drop_reasoning: true,
            takes_marks: true,
            payment: Payment::PerToken,
        }
    }
}

impl RequestOptions {
    /// The model with these `prices`, as its maker `provider` serves it with these options.
    pub fn model(self, provider: Provider, prices: &ListPrices) -> Model {
        let access = Access {
            cache_expires: provider == Provider::Anthropic,
            has_long_cache: self.has_long_cache,
            marks: match provider {
                _ if !self.takes_marks => Markable::No,
                Provider::Anthropic => Markable::Always,
                Provider::OpenAi => Markable::ByModel,
            },
            payment: self.payment,
            ..Access::default()
        };
        let mut model = prices.model(provider.name(), access);
        model.input_price = model.input_price.map(|price| price * self.price_multiple);
        if model.binding == Binding::Rejects && self.can_drop_reasoning {
            model.binding = Binding::Drops;
        }
        if self.forbids_an_hour {
            model.change_tariffs(|tariff| Tariff { long: None, ..tariff });
        }
        if self.is_uncached {
            model.change_tariffs(Tariff::without_cache);
        }
        model
    }
}
