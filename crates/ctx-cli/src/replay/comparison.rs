//! A classifier against the rules.

use ctx_classify::Ollama;
use ctx_core::text::{compact, counted, dollars};
use ctx_prune::ClassifierUsage;
use schemars::JsonSchema;
use serde::Serialize;

use super::figures::Figures;
use crate::output;

/// How a classifier did. The report's other figures are those with it.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Comparison {
    model: String,
    destination: String,
    /// What the classifier's calls used. These calls were really made.
    #[serde(flatten)]
    spent: ClassifierUsage,
    /// The figures for the same logs when only the rules decide, with no classifier.
    by_rules: Figures,
}

impl Comparison {
    pub(super) fn new(ollama: &Ollama, spent: ClassifierUsage, by_rules: &Figures) -> Self {
        Self {
            model: ollama.model.clone(),
            destination: ollama.endpoint.to_string(),
            spent,
            by_rules: *by_rules,
        }
    }

    pub(super) fn describe(&self, with: &Figures) -> String {
        let Self { model, spent, by_rules, .. } = self;
        let verdict = if with.bill < by_rules.bill { "beats" } else { "does not beat" };
        let cost = if spent.dollars > 0.0 {
            format!("cost {}, which is in the bill", dollars(spent.dollars))
        } else {
            "count as free".into()
        };
        format!(
            "{} {verdict} the rules here: a bill of {:.3} against {:.3}, and misses of {} against \
             {}. Its {} used {} tokens, and {cost}.",
            output::plain(model),
            with.bill,
            by_rules.bill,
            with.misses,
            by_rules.misses,
            counted(spent.calls, "call"),
            compact(spent.tokens)
        )
    }
}
