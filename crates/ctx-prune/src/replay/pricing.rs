//! Prices a recording for another model, tariff or payer than it was billed for.

use crate::conversation::{Message, Role};
use crate::models::{HOUR, ListPrices, Model, Overrides, Payment, Reuse, Tariff};
use crate::step::Step;

/// How a replay prices requests. By default each keeps the model that answered it.
#[derive(Clone, Debug, Default)]
pub struct Pricing {
    /// What answers every request instead.
    pub substitute: Option<Substitute>,
    /// Who pays for every request. With `None`, each keeps its recorded payment.
    pub payer: Option<Payer>,
    /// The user's own prices. They do not apply to a [`Substitute::Tariff`].
    pub overrides: Overrides,
}

/// How a replay's requests are paid for. Claude's cache then has the lifetime that Claude Code asks
/// for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payer {
    /// By a subscription, with the one-hour cache.
    Subscription,
    /// By a subscription that covers only OpenAI's models. Claude is billed as with a key.
    OpenAiSubscription,
    /// By an API key, with the five-minute cache.
    Key,
    /// By an API key whose user has had the host ask for an hour.
    KeyForAnHour,
}

/// The model that a replay puts in place of every recorded one.
#[derive(Clone, Debug)]
pub enum Substitute {
    /// A model that has this tariff, takes cache marks, and does not bind its reasoning.
    Tariff(Tariff),
    /// The model with these list prices.
    Listed(ListPrices),
}

impl Pricing {
    /// Whether the requests are priced for another cache than the recorded one. The recorded hits
    /// then do not show when that cache would have expired.
    pub(super) fn has_other_cache(&self) -> bool {
        match self.substitute {
            Some(Substitute::Tariff(tariff)) => is_anthropics(tariff),
            Some(Substitute::Listed(_)) => true,
            None => self.payer.is_some(),
        }
    }

    /// Makes `step` as it would be at these prices. `latest` is the id of the model that last
    /// answered.
    pub(super) fn apply(&self, step: &mut Step, latest: &mut String) {
        match step {
            Step::Message(Message { role: Role::Reply(reply), .. }) => {
                self.reprice(&mut reply.model);
                latest.clone_from(&reply.model.id);
            }
            Step::Touch { model, .. } if self.substitute.is_some() => model.clone_from(latest),
            _ => {}
        }
    }

    fn reprice(&self, model: &mut Model) {
        if let Some(Substitute::Tariff(tariff)) = self.substitute {
            *model = self.with_tariff(tariff, model);
            return;
        }
        if let Some(Substitute::Listed(prices)) = &self.substitute {
            *model = prices.in_place_of(model);
        }
        if let Some(payer) = self.payer {
            payer.take_over(model);
        }
        self.overrides.apply(model);
    }

    fn with_tariff(&self, tariff: Tariff, recorded: &Model) -> Model {
        // A provider that was asked to keep its cache longer does not drop it at this ttl.
        let was_expiring = recorded.cache_expires && recorded.tariff.ttl <= tariff.ttl;
        Model {
            tariff,
            cache_expires: was_expiring || is_anthropics(tariff),
            payment: if self.payer == Some(Payer::Subscription) {
                Payment::ClaudePlan
            } else {
                Payment::PerToken
            },
            reuse: if self.overrides.forbids_marks { Reuse::SystemPrompt } else { Reuse::ToMark },
            ..Model::default()
        }
    }
}

/// Whether `tariff` looks like Anthropic's. Only Anthropic has a one-hour cache, and its entries
/// expire on time.
fn is_anthropics(tariff: Tariff) -> bool {
    tariff.long.is_some() || tariff.ttl == HOUR
}

impl Payer {
    fn take_over(self, model: &mut Model) {
        let is_claude = model.id.contains("claude");
        model.payment = match self {
            Self::Subscription if is_claude => Payment::ClaudePlan,
            Self::Subscription | Self::OpenAiSubscription if model.id.contains("gpt") => {
                Payment::ChatGptPlan
            }
            _ => Payment::PerToken,
        };
        if is_claude {
            model.change_tariffs(|tariff| match self {
                Self::Key | Self::OpenAiSubscription => tariff.for_minutes(),
                _ => tariff.for_an_hour().unwrap_or(tariff),
            });
        }
    }
}
