//! Finds each request's usage among the counts that Codex repeats.

use std::collections::HashMap;

use ctx_prune::{ListPrices, Reply, Usage};
use ctx_wire::RequestOptions;
use ctx_wire::json::count;
use serde_json::Value;

use super::routed::ROUTED;

#[derive(Default)]
pub(super) struct Billing {
    /// The model of the present turn.
    pub(super) model: String,
    pub(super) terms: RequestOptions,
    /// The thread that this one's history began in, as far as the log says.
    pub(super) first_thread: String,
    prices: HashMap<String, ListPrices>,
    /// The thread's running total, as it was last reported.
    total: Value,
    /// The usage in the latest record for one response, which a count then repeats.
    recorded: Option<Usage>,
}

fn usage_of(counts: &Value) -> Usage {
    let prompt = count(&counts["input_tokens"]);
    let cached = count(&counts["cached_input_tokens"]).min(prompt);
    Usage { prompt, cached, output: count(&counts["output_tokens"]) }
}

impl Billing {
    /// The counts in a `token_count` event, unless it is null or says nothing new.
    pub(super) fn counted(&mut self, mut info: Value) -> Option<Value> {
        let total = info.get_mut("total_token_usage")?.take();
        let is_new = std::mem::replace(&mut self.total, total) != self.total;
        let last = info.get_mut("last_token_usage")?.take();
        (is_new && self.recorded.take() != Some(usage_of(&last))).then_some(last)
    }

    /// Notes the `limits` in a `token_count` event. Only a subscription has a plan or a quota.
    pub(super) fn note_limits(&mut self, limits: &Value) {
        if limits["plan_type"].is_string() || limits["primary"].is_object() {
            self.terms.payment = ROUTED.provider.plan();
        }
    }

    /// Notes the `counts` of a `token_usage_record`.
    pub(super) fn note_recorded(&mut self, counts: &Value) {
        self.recorded = Some(usage_of(counts));
    }

    /// A name for the request behind the latest count, which its copies share. Those have new times,
    /// and a subagent's lack the calls, but they keep the running total.
    pub(super) fn name_of_count(&self) -> String {
        let Usage { prompt, cached, output } = usage_of(&self.total);
        format!("{} {prompt} {cached} {output}", self.first_thread)
    }

    /// Gives `reply` its usage and its prices, and says whether `counts` had any.
    pub(super) fn bill(&mut self, reply: &mut Reply, counts: &Value) -> bool {
        let usage = usage_of(counts);
        if usage.prompt > 0 {
            let prices = self
                .prices
                .entry(self.model.clone())
                .or_insert_with_key(|name| ListPrices::of(name));
            reply.model = self.terms.model(ROUTED.provider, prices);
            let written = count(&counts["cache_write_input_tokens"]);
            reply.charged = prices.charge(usage, written, 0) * self.terms.price_multiple;
            (reply.usage, reply.is_unbilled) = (usage, false);
        }
        usage.prompt > 0
    }
}
