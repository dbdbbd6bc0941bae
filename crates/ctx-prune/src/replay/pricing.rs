//! Prices a recording otherwise than it was billed.

use crate::conversation::{Message, Role};
use crate::models::{HOUR, ListPrices, Model, Overrides, Payment, Reuse, Tariff};
use crate::step::Step;

/// How a replay prices requests. By default each keeps the model that answered it.
#[derive(Clone, Debug, Default)]
pub struct Pricing {
    /// What answers every request instead.
    pub substitute: Option<Substitute>,
    /// Whether a subscription pays, if that is not to be told from each request. Claude's cache
    /// then has the lifetime that Claude Code asks for in that case.
    pub is_subscription: Option<bool>,
    /// The user's own prices. They do not apply to a [`Substitute::Tariff`].
    pub overrides: Overrides,
}

/// The one model of a replay.
#[derive(Clone, Debug)]
pub enum Substitute {
    /// One that has this tariff, takes cache marks, and does not bind its reasoning.
    Tariff(Tariff),
    /// The one with these list prices.
    Listed(ListPrices),
}

impl Pricing {
    /// Whether the recorded usage says nothing of when a cache that ends on time would have ended.
    pub(super) fn has_other_cache(&self) -> bool {
        match self.substitute {
            Some(Substitute::Tariff(tariff)) => is_anthropics(tariff),
            Some(Substitute::Listed(_)) => true,
            None => self.is_subscription.is_some(),
        }
    }

    /// Makes `step` as it would be at these prices. `latest` is the id of the model that last answered.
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
        match (self.is_subscription, model.payment) {
            (Some(true), Payment::PerToken) if model.id.contains("claude") => {
                change_tariffs(model, |tariff| tariff.for_an_hour().unwrap_or(tariff));
                model.payment = Payment::ClaudePlan;
            }
            (Some(true), Payment::PerToken) if model.id.contains("gpt") => {
                model.payment = Payment::ChatGptPlan
            }
            (Some(false), Payment::ClaudePlan) => {
                change_tariffs(model, Tariff::for_minutes);
                model.payment = Payment::PerToken;
            }
            (Some(false), _) => model.payment = Payment::PerToken,
            _ => {}
        }
        self.overrides.apply(model);
    }

    fn with_tariff(&self, tariff: Tariff, recorded: &Model) -> Model {
        // A provider that was asked to keep its cache longer does not drop it at this ttl.
        let was_expiring = recorded.cache_expires && recorded.tariff.ttl <= tariff.ttl;
        Model {
            tariff,
            cache_expires: was_expiring || is_anthropics(tariff),
            payment: if self.is_subscription == Some(true) {
                Payment::ClaudePlan
            } else {
                Payment::PerToken
            },
            reuse: if self.overrides.forbids_marks { Reuse::SystemPrompt } else { Reuse::ToMark },
            ..Model::default()
        }
    }
}

/// Only Anthropic has an hour among its lifetimes, and its entries end on time.
fn is_anthropics(tariff: Tariff) -> bool {
    tariff.long.is_some() || tariff.ttl == HOUR
}

fn change_tariffs(model: &mut Model, change: impl Fn(Tariff) -> Tariff) {
    model.tariff = change(model.tariff);
    for tier in &mut model.tiers {
        tier.tariff = change(tier.tariff);
    }
}
