//! The usage that Anthropic and OpenAI report. An answer and a host's log hold the same object.

use ctx_prune::{ListPrices, Usage};
use serde_json::Value;

use crate::json::count;

/// The price multiples of fast or priority processing, and of inference that is kept in the US.
const FAST: f64 = 2.0;
const US_ONLY: f64 = 1.1;

/// What one request has used.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReportedUsage {
    /// The prompt of the request's last pass, which is the size of the context, and all of the
    /// request's output.
    pub usage: Usage,
    /// The tokens of that prompt that were written to the cache for its short lifetime.
    pub short_writes: u64,
    /// The tokens of that prompt that were written to the cache for an hour.
    pub long_writes: u64,
    /// The dollars for its other passes: earlier rounds of a server's tools, an advisor, a
    /// compaction.
    pub other_passes: f64,
    /// The request's prices as a multiple of the list prices.
    pub price_multiple: f64,
}

impl ReportedUsage {
    /// Reads the `usage` object of an answer from `model`.
    pub fn of(usage: &Value, model: &str) -> Self {
        let passes = usage["iterations"].as_array().map_or(&[][..], Vec::as_slice);
        let last = passes.iter().rposition(is_own_pass);
        let price_multiple = price_multiple(usage);
        let others = passes.iter().enumerate().filter(|&(index, _)| Some(index) != last);
        let other_passes = others.map(|(_, pass)| charge_for_pass(pass, model, price_multiple));
        let mut used = Self::of_one_pass(last.map_or(usage, |index| &passes[index]));
        used.usage.output = count(&usage["output_tokens"]);
        Self {
            other_passes: other_passes.fold(0.0, |sum, dollars| sum + dollars),
            price_multiple,
            ..used
        }
    }

    fn of_one_pass(pass: &Value) -> Self {
        let read = count(&pass["cache_read_input_tokens"]);
        let written = count(&pass["cache_creation_input_tokens"]);
        let long_writes = count(&pass["cache_creation"]["ephemeral_1h_input_tokens"]).min(written);
        // OpenAI counts cached tokens among the input, and Anthropic beside it.
        let prompt = count(&pass["input_tokens"]) + read + written;
        let cached = read.max(count(&pass["input_tokens_details"]["cached_tokens"])).min(prompt);
        Self {
            usage: Usage { prompt, cached, output: count(&pass["output_tokens"]) },
            short_writes: written - long_writes,
            long_writes,
            other_passes: 0.0,
            price_multiple: 1.0,
        }
    }

    /// Whether the host asked for an hour of caching, if the cache writes show that. A mix of
    /// lifetimes shows nothing, since ctx and a provider's own tools each add writes of one kind.
    pub fn has_long_cache(&self) -> Option<bool> {
        let is_long = self.long_writes > 0;
        (is_long != (self.short_writes > 0)).then_some(is_long)
    }

    /// The request's cost in dollars at these `prices`.
    pub fn charge(&self, prices: &ListPrices) -> f64 {
        let last_pass = prices.charge(self.usage, self.short_writes, self.long_writes);
        last_pass * self.price_multiple + self.other_passes
    }
}

fn is_own_pass(pass: &Value) -> bool {
    pass["type"] == "message" || pass["type"] == "fallback_message"
}

fn charge_for_pass(pass: &Value, model: &str, price_multiple: f64) -> f64 {
    let mut used = ReportedUsage::of_one_pass(pass);
    if is_own_pass(pass) {
        // The output of the request's own passes is already in its total count.
        used.usage.output = 0;
        used.price_multiple = price_multiple;
    }
    used.charge(&ListPrices::of(pass["model"].as_str().unwrap_or(model)))
}

fn price_multiple(usage: &Value) -> f64 {
    let speed = if usage["speed"] == "fast" { FAST } else { 1.0 };
    if usage["inference_geo"] == "us" { speed * US_ONLY } else { speed }
}

/// The prices of OpenAI's `service_tier` as a multiple of its list prices.
pub fn multiple_of_tier(service_tier: &Value) -> f64 {
    if service_tier == "priority" || service_tier == "fast" { FAST } else { 1.0 }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_last_pass_is_the_prompt_and_every_pass_is_billed_at_its_own_models_price() {
        let pass = |kind, input| json!({"type": kind, "input_tokens": input, "output_tokens": 10});
        let mut advisor = pass("advisor_message", 1_000);
        advisor["model"] = "claude-opus-4-6".into();
        let passes = [pass("message", 1_000), advisor, pass("message", 1_100)];
        let usage = json!({"input_tokens": 2_100, "output_tokens": 20, "iterations": passes});
        let used = ReportedUsage::of(&usage, "claude-sonnet-4-5");
        assert_eq!(used.usage, Usage { prompt: 1_100, cached: 0, output: 20 });
        let millionths = used.charge(&ListPrices::of("claude-sonnet-4-5")) * 1e6;
        let expected = 2_100.0 * 3.0 + 20.0 * 15.0 + 1_000.0 * 5.0 + 10.0 * 25.0;
        assert!((millionths - expected).abs() < 1e-3, "{millionths}");
    }

    #[test]
    fn fast_mode_costs_double() {
        let prices = ListPrices::of("claude-opus-4-8");
        let charge = |speed| {
            ReportedUsage::of(&json!({"input_tokens": 1_000, "speed": speed}), "").charge(&prices)
        };
        assert!((charge("fast") / charge("standard") - 2.0).abs() < 1e-9);
    }
}
