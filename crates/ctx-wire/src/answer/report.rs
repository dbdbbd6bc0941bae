//! The usage, model and stop reason that an answer reports.

use serde_json::Value;

use crate::usage::{ReportedUsage, multiple_of_tier};

/// What the provider has reported so far.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The `usage` objects so far, merged.
    counts: Value,
    service_tier: Value,
    /// The model that the provider named as answering.
    pub model: Option<String>,
    /// Why the answer ended, in the provider's word.
    pub stop_reason: Option<String>,
    /// The answer has come to its end.
    pub is_complete: bool,
}

impl Report {
    /// Takes in a message or a response, or a part of one.
    pub fn note(&mut self, about: &Value) {
        let text = |value: &Value| value.as_str().map(String::from);
        merge_counts(&mut self.counts, &about["usage"]);
        if about["service_tier"].is_string() {
            self.service_tier = about["service_tier"].clone();
        }
        self.model = text(&about["model"]).or(self.model.take());
        let reasons = [&about["stop_reason"], &about["delta"]["stop_reason"], &about["status"]];
        self.stop_reason = reasons.into_iter().find_map(text).or(self.stop_reason.take());
    }

    /// What the request to `model` has used.
    pub fn used(&self, model: &str) -> ReportedUsage {
        let used = ReportedUsage::of(&self.counts, model);
        ReportedUsage {
            price_multiple: used.price_multiple * multiple_of_tier(&self.service_tier),
            ..used
        }
    }
}

/// Merges the `later` counts into `known`, keeping the larger of each. Later events may repeat a
/// count, leave it out, or give 0 for it.
fn merge_counts(known: &mut Value, later: &Value) {
    match (known, later) {
        (Value::Object(known), Value::Object(later)) => {
            for (name, count) in later {
                merge_counts(known.entry(name).or_insert(Value::Null), count);
            }
        }
        (_, Value::Null) => {}
        (known, later) if later.as_u64() < known.as_u64() => {}
        (known, later) => *known = later.clone(),
    }
}
