//! The report. It holds counts and names of checks, and no text of any task.

use std::fmt::Write as _;

use ctx_core::Digest;
use ctx_proof::Guard;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::corpus::{CORPUS, PROTOCOL};

pub(crate) const INCONCLUSIVE: &str = "inconclusive";

/// What a scripted run of the corpus has shown, and what it cannot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[expect(
    clippy::struct_excessive_bools,
    clippy::struct_field_names,
    reason = "the protocol names them"
)]
pub struct Report {
    pub(crate) schema_version: u32,
    corpus: String,
    protocol: String,
    corpus_digest: Digest,
    /// Whether a real model took part.
    pub empirical: bool,
    pub(crate) product_ready: bool,
    pub(crate) overall_decision: String,
    pub(crate) host_lifecycle_validated: bool,
    pub(crate) native_pi_session_validated: bool,
    pub(crate) selected_model_gate: ModelGate,
    /// The counts.
    pub metrics: Metrics,
    pub(crate) gates: Vec<Gate>,
    /// What came of each mutation.
    pub mutations: Vec<Mutation>,
    /// The digest of all the other fields.
    pub(crate) report_digest: Option<Digest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct ModelGate {
    pub(crate) status: Status,
    pub(crate) live_calls: usize,
}

/// What was counted in the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Metrics {
    pub(crate) tasks: usize,
    pub(crate) cases: usize,
    pub(crate) abstentions: usize,
    pub(crate) scripted_calls: usize,
    pub(crate) actual_live_calls: usize,
    pub(crate) findings_accepted: usize,
    /// How many mutations their own guards caught.
    pub mutations_caught: usize,
    pub(crate) sole_guards: usize,
    pub(crate) events: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Status {
    Passed,
    Failed,
    NotRun,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Gate {
    pub(crate) name: String,
    pub(crate) status: Status,
    held: usize,
    checked: usize,
}

/// One mutation, and what its guard made of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Mutation {
    pub(crate) name: String,
    pub(crate) guard: Guard,
    pub(crate) caught: bool,
    /// No other guard reports a fault for the mutation. This is found with every guard switched on.
    pub(crate) is_sole_guard: bool,
    pub(crate) applied_by: AppliedBy,
}

/// Who gets the protection of a guard.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum AppliedBy {
    /// `ctx compile` and `ctx lift`.
    Commands,
    /// Only a program that calls `ctx-proof` itself. No command reuses a result or calls a model.
    Library,
}

impl AppliedBy {
    pub(crate) fn of(guard: Guard) -> Self {
        if matches!(guard, Guard::Lineage | Guard::Budget) { Self::Library } else { Self::Commands }
    }
}

impl Gate {
    pub(crate) fn of(name: &str, outcomes: &[bool]) -> Self {
        let held = outcomes.iter().filter(|&&held| held).count();
        let checked = outcomes.len();
        let status = match checked {
            0 => Status::NotRun,
            _ if held == checked => Status::Passed,
            _ => Status::Failed,
        };
        Self { name: name.into(), status, held, checked }
    }
}

impl Report {
    pub(crate) fn new(
        corpus_digest: Digest,
        metrics: Metrics,
        gates: Vec<Gate>,
        mutations: Vec<Mutation>,
    ) -> Self {
        let report = Self {
            schema_version: 1,
            corpus: CORPUS.into(),
            protocol: PROTOCOL.into(),
            corpus_digest,
            empirical: false,
            product_ready: false,
            overall_decision: INCONCLUSIVE.into(),
            host_lifecycle_validated: false,
            native_pi_session_validated: false,
            selected_model_gate: ModelGate { status: Status::NotRun, live_calls: 0 },
            metrics,
            gates,
            mutations,
            report_digest: None,
        };
        Self { report_digest: report.digest(), ..report }
    }

    pub(crate) fn digest(&self) -> Option<Digest> {
        Digest::of_json("report", &Self { report_digest: None, ..self.clone() }).ok()
    }

    pub(crate) fn results_digest(&self) -> Option<Digest> {
        let results =
            (&self.protocol, self.corpus_digest, self.metrics, &self.gates, &self.mutations);
        Digest::of_json("results.v1", &results).ok()
    }

    /// Whether some gate was run, and none failed.
    pub fn has_passed(&self) -> bool {
        let any_is = |status| self.gates.iter().any(|gate| gate.status == status);
        any_is(Status::Passed) && !any_is(Status::Failed)
    }

    /// The report as JSON.
    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }

    /// The report as Markdown.
    pub fn to_markdown(&self) -> String {
        let Self { corpus, protocol, overall_decision, metrics: m, .. } = self;
        let mut text = format!(
            "# {corpus} under {protocol}\n\nScripted, with {} live calls and model-labelled ground \
             truth. The decision is **{overall_decision}**:\nthis shows that the checks work, and \
             nothing about a real model or a Pi session.\n\n{} tasks in {} tellings gave {} \
             abstentions, {} scripted calls and {} accepted findings.\n\n\
             | gate | status | held |\n|---|---|---|\n",
            m.actual_live_calls,
            m.tasks,
            m.cases,
            m.abstentions,
            m.scripted_calls,
            m.findings_accepted
        );
        for Gate { name, status, held, checked } in &self.gates {
            let status = ["passed", "FAILED", "not run"][*status as usize];
            let _ = writeln!(text, "| {name} | {status} | {held} of {checked} |");
        }
        text += "\n| mutation | guard | caught | by no other guard | applied by |\n|---|---|---|---|---|\n";
        for Mutation { name, guard, caught, is_sole_guard, applied_by } in &self.mutations {
            let [caught, alone] = [caught, is_sole_guard].map(|&is| if is { "yes" } else { "NO" });
            let by = ["the commands", "the library only"][*applied_by as usize];
            let _ = writeln!(text, "| {name} | {guard} | {caught} | {alone} | {by} |");
        }
        text.extend(self.report_digest.map(|digest| format!("\nReport digest: `{digest}`\n")));
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_passes_only_if_a_gate_was_run_and_none_failed() {
        let has_passed = |outcomes: &[&[bool]]| {
            let gates = outcomes.iter().map(|outcomes| Gate::of("gate", outcomes)).collect();
            let digest = Digest::from_bytes([0; 32]);
            Report::new(digest, Metrics::default(), gates, Vec::new()).has_passed()
        };
        assert!(has_passed(&[&[true], &[]]));
        assert!(!has_passed(&[&[true], &[true, false]]));
        assert!(!has_passed(&[&[]]));
    }
}
