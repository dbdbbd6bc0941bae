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
    pub(super) options: RequestOptions,
    /// The thread in which this thread's history began, as far as the log says.
    pub(super) first_thread: String,
    prices: HashMap<String, ListPrices>,
    /// The thread's running total, as it was last reported.
    total: Value,
    /// The usage in the latest `token_usage_record`. A `token_count` event then repeats it, and
    /// must not be billed again.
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
            self.options.payment = ROUTED.provider.plan();
        }
    }

    /// Notes the `counts` of a `token_usage_record`.
    pub(super) fn note_recorded(&mut self, counts: &Value) {
        self.recorded = Some(usage_of(counts));
    }

    /// A name for the request behind the latest `token_count` event, which is the same in every
    /// copy of that request. Copies have new times, and a subagent's copies lack the calls, but all
    /// keep the running total.
    pub(super) fn name_of_count(&self) -> String {
        let Usage { prompt, cached, output } = usage_of(&self.total);
        format!("{} {prompt} {cached} {output}", self.first_thread)
    }

    /// Sets the usage and the prices of `reply`. Returns whether `counts` had any prompt tokens.
    pub(super) fn bill(&mut self, reply: &mut Reply, counts: &Value) -> bool {
        let usage = usage_of(counts);
        if usage.prompt > 0 {
            let prices = self
                .prices
                .entry(self.model.clone())
                .or_insert_with_key(|name| ListPrices::of(name));
            reply.model = self.options.model(ROUTED.provider, prices);
            let written = count(&counts["cache_write_input_tokens"]);
            reply.charged = prices.charge(usage, written, 0) * self.options.price_multiple;
            reply.usage = usage;
            reply.is_unbilled = false;
        }
        usage.prompt > 0
    }
}
