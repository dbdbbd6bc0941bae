//! The options of `ctx replay` that say what the requests cost.

use anyhow::{Result, bail};
use ctx_home::Settings;
use ctx_logs::Host;
use ctx_prune::{ListPrices, Payer, Pricing, Substitute, Tariff};

#[derive(clap::Args)]
#[group(id = "pricing")]
pub(super) struct Args {
    /// Price every request as this model's, such as claude-opus-5-6. With --classifier, this names
    /// the decision model instead, such as nimble
    #[arg(long, value_name = "NAME")]
    pub(super) model: Option<String>,
    /// Prices as multiples of an uncached input token, and the cache's lifetime in seconds, as in
    /// read=0.05,write=1.25,output=5,ttl=300,long=2. `long` is a write for an hour, where ctx may
    /// ask for one [default: each model's own]
    #[arg(long)]
    pub(super) tariff: Option<Tariff>,
    /// Price and decide as on a subscription [default: where a log shows one, unless --tariff is
    /// given]
    #[arg(long, conflicts_with = "api_key")]
    subscription: bool,
    /// Price and decide as with an API key, also where a log shows a subscription. The value is the
    /// lifetime that the host is set to ask of Claude's cache
    #[arg(long, value_name = "5m|1h", num_args = 0..=1, require_equals = true, default_missing_value = "5m", value_parser = payer_with_key)]
    api_key: Option<Payer>,
}

impl Args {
    /// The pricing that these options ask for. With `has_classifier`, `--model` names the
    /// classifier and sets no price.
    pub(super) fn pricing(&self, settings: &Settings, has_classifier: bool) -> Result<Pricing> {
        let substitute = match (self.model.as_deref().filter(|_| !has_classifier), self.tariff) {
            (Some(_), Some(_)) => bail!("--model and --tariff both set the prices; give only one"),
            (Some(name), None) => Some(Substitute::Listed(listed(name.trim())?)),
            (None, tariff) => tariff.map(Substitute::Tariff),
        };
        Ok(Pricing {
            substitute,
            payer: self.subscription.then_some(Payer::Subscription).or(self.api_key),
            overrides: ctx_session::overrides(settings),
        })
    }
}

fn payer_with_key(lifetime: &str) -> Result<Payer, &'static str> {
    match lifetime.to_ascii_lowercase().as_str() {
        "5m" => Ok(Payer::Key),
        "1h" => Ok(Payer::KeyForAnHour),
        _ => Err("the lifetimes are 5m and 1h"),
    }
}

fn listed(name: &str) -> Result<ListPrices> {
    let prices = ListPrices::of(name);
    if prices.is_assumed() {
        let defaults =
            Host::ALL.into_iter().filter_map(Host::routed).map(|host| host.default_model);
        let defaults = defaults.collect::<Vec<_>>().join(" or ");
        bail!(
            "there is no list price for {name:?}; name a model such as {defaults}, or give --tariff"
        );
    }
    Ok(prices)
}
