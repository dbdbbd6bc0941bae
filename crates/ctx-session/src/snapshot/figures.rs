//! A conversation in a few numbers. They are cheap to work out, and are stored after each answer.

use ctx_home::Home;
use ctx_prune::{HOUR, Payment};
use ctx_store::{Place, Store};
use derive_more::Add;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::obstacle::Obstacle;
use crate::pruning::NoCut;
use crate::session::Session;

/// A conversation up to its latest answer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Figures {
    /// The model of the latest request.
    pub model: String,
    /// A subscription pays for the conversation.
    pub on_subscription: bool,
    /// How many requests the conversation has made.
    pub requests: u32,
    /// How many requests ctx changed history at.
    pub cuts: u32,
    /// The number of calls of the recall tool.
    pub recalls: usize,
    /// How many values are masked, or null while masking is off.
    pub masked: Option<usize>,
    /// The tokens of the prompt now.
    pub context: WithAndWithout<u64>,
    /// Without ctx the host would have compacted by now, and the context without ctx is what has
    /// come since, with the summary.
    #[serde(default)]
    pub has_put_off_compaction: bool,
    /// The prompt tokens of all requests together.
    pub sent: WithAndWithout<u64>,
    /// The modelled bill, in units of one uncached input token.
    pub cost: WithAndWithout<f64>,
    /// The modelled bill in dollars. Both amounts are 0 if the model has no price.
    pub dollars: WithAndWithout<f64>,
    /// How long the provider keeps the prompt in its cache.
    pub cache: CacheTimes,
    /// What stops all cuts, however much they would save, or null if nothing does.
    #[serde(default)]
    pub halted: Option<Halted>,
}

/// Why a conversation gets no cuts at all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Halted {
    /// The kind of the reason.
    pub obstacle: Obstacle,
    /// The reason in words.
    pub reason: String,
}

/// One figure as it is, and as it would have been.
#[derive(Clone, Copy, Debug, Default, PartialEq, Add, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WithAndWithout<T> {
    /// The figure with ctx.
    pub with_ctx: T,
    /// The figure without ctx, which is modelled.
    pub without_ctx: T,
}

/// When a prompt leaves the provider's cache, in Unix milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CacheTimes {
    /// Until when the whole prompt is promised to be cached. It is null if nothing is cached.
    pub warm_until: Option<i64>,
    /// Until when the prompt's stable part is cached, if that is longer.
    pub stable_until: Option<i64>,
    /// The provider is known to drop the prompt at that time. Others often keep it for longer.
    pub ends_on_time: bool,
}

impl Figures {
    /// The stored figures of the conversation called `name`.
    pub fn stored(home: &Home, name: &str) -> Option<Self> {
        serde_json::from_str(&Store::at(home).figures(name).ok()??).ok()
    }

    /// These figures, with the counts and the bills of `other` added.
    #[must_use]
    pub fn plus(self, other: &Self) -> Self {
        Self {
            requests: self.requests + other.requests,
            cuts: self.cuts + other.cuts,
            recalls: self.recalls + other.recalls,
            sent: self.sent + other.sent,
            cost: self.cost + other.cost,
            dollars: self.dollars + other.dollars,
            ..self
        }
    }

    /// Stores the figures. No request needs them, so a failure is ignored.
    pub fn keep(&self, store: &Store, place: &Place) {
        let _ = serde_json::to_string(self).map(|json| store.keep_figures(place, &json));
    }
}

impl Session {
    /// The conversation in a few numbers.
    pub fn figures(&self) -> Figures {
        let engine = self.engine();
        let meter = self.meter();
        let model = &self.host().request.model;
        let (with, without) = (meter.with, meter.without);
        let is_edited_since = engine.is_history_changed() && !self.is_ahead_of_engine();
        let context = if is_edited_since {
            let with_ctx = engine.prompt_tokens();
            WithAndWithout { with_ctx, without_ctx: with_ctx + engine.omitted_tokens() }
        } else {
            WithAndWithout { with_ctx: with.context, without_ctx: without.context }
        };
        let is_cached = meter.requests > 0 && model.tariff.read < model.tariff.write;
        let after = |seconds: f64| meter.latest_at.saturating_add((seconds * 1e3) as i64);
        let has_hour = engine.request_marks(model).is_some_and(|marks| marks.is_for_an_hour);
        Figures {
            model: model.id.clone(),
            on_subscription: model.payment != Payment::PerToken,
            requests: meter.requests,
            cuts: meter.cuts,
            recalls: engine.conversation().recalls(),
            masked: (!self.host().is_unmasked).then(|| self.vault().masked().count()),
            context,
            has_put_off_compaction: !is_edited_since && engine.has_put_off_compaction(),
            sent: WithAndWithout { with_ctx: with.bill.tokens, without_ctx: without.bill.tokens },
            cost: WithAndWithout { with_ctx: with.bill.cost, without_ctx: without.bill.cost },
            dollars: WithAndWithout {
                with_ctx: with.bill.dollars,
                without_ctx: without.bill.dollars,
            },
            cache: CacheTimes {
                warm_until: is_cached.then(|| after(model.tariff.ttl)),
                stable_until: (is_cached && has_hour).then(|| after(HOUR)),
                ends_on_time: model.cache_expires,
            },
            halted: self.halted(),
        }
    }

    fn halted(&self) -> Option<Halted> {
        let why = NoCut::Halted(self.halt()?);
        let reason = self.vault().masker().mask(&why.to_string()).text.into_owned();
        Some(Halted { obstacle: Obstacle::from(&why), reason })
    }
}
