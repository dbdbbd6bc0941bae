//! The state of a run of tasks, computed from its events.

use std::collections::{BTreeMap, BTreeSet};

use ctx_core::{Digest, Reducer};
use ctx_egress::ModelChain;
use ctx_packet::Manifest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Admission, Fault, Guard};

/// All that a result depends on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Lineage {
    /// The digest of the sources.
    pub sources: Digest,
    /// The digest of the packet's task, included fragments, contradictions and number of omissions.
    pub meaning: Digest,
    /// The egress policy's evidence.
    pub policy: Digest,
    /// The version of the compiler.
    pub compiler: String,
    /// The model that answered.
    pub model: String,
}

impl Lineage {
    /// The lineage of an answer to `manifest`, from the models in `chain`.
    pub fn of(manifest: &Manifest, chain: &ModelChain) -> Self {
        Self {
            sources: manifest.snapshot,
            meaning: manifest.meaning,
            policy: manifest.policy_evidence,
            compiler: env!("CARGO_PKG_VERSION").into(),
            model: chain.answering.as_ref().unwrap_or(&chain.routed).clone(),
        }
    }
}

/// One thing that happened to a task. A [`Run`] is the state that these add up to.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum TaskEvent {
    /// The run may make this many more calls, with this many tokens in all.
    Budgeted { calls: u64, tokens: u64 },
    /// A task has been triaged.
    Triaged { admission: Admission },
    /// A packet of this size has been sent.
    Called { tokens: u64 },
    /// A model has declined this task under this projection.
    Refused { task: Digest, projection: Digest },
    /// An answer of this lineage has the certificate with this digest.
    Certified { lineage: Lineage, certificate: Digest },
}

/// The state after a series of tasks: the budget left, the refusals, and the reusable results.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Run {
    calls_left: u64,
    tokens_left: u64,
    admissions: Vec<Admission>,
    refusals: BTreeMap<Digest, BTreeSet<Digest>>,
    results: BTreeMap<Lineage, Digest>,
}

impl Reducer for Run {
    type Event = TaskEvent;

    fn apply(&mut self, event: &TaskEvent) {
        match event.clone() {
            TaskEvent::Budgeted { calls, tokens } => {
                (self.calls_left, self.tokens_left) = (calls, tokens)
            }
            TaskEvent::Triaged { admission } => self.admissions.push(admission),
            TaskEvent::Called { tokens } => {
                self.calls_left = self.calls_left.saturating_sub(1);
                self.tokens_left = self.tokens_left.saturating_sub(tokens);
            }
            TaskEvent::Refused { task, projection } => {
                self.refusals.entry(task).or_default().extend([projection])
            }
            TaskEvent::Certified { lineage, certificate } => {
                self.results.extend([(lineage, certificate)])
            }
        }
    }
}

impl Run {
    /// The digest of the whole state.
    pub fn digest(&self) -> Digest {
        let results: Vec<_> = self.results.iter().collect();
        let state = (self.calls_left, self.tokens_left, &self.admissions, &self.refusals, results);
        Digest::of_bytes("run", &ctx_core::canonical_json(&state).unwrap_or_default())
    }

    /// Whether a packet of `tokens` may be sent.
    pub fn may_call(&self, tokens: u64) -> Result<(), Fault> {
        let is_within = self.calls_left > 0 && tokens <= self.tokens_left;
        is_within
            .then_some(())
            .ok_or_else(|| Guard::Budget.fault("the run has used up its calls or tokens"))
    }

    /// Whether `task` may be sent under `projection`. A task that a model has refused may be sent
    /// again only with the same private terms masked.
    pub fn admits(&self, task: Digest, projection: Digest) -> Result<(), Fault> {
        let is_open = self.refusals.get(&task).is_none_or(|tried| tried.contains(&projection));
        is_open.then_some(()).ok_or_else(|| {
            Guard::Refusal
                .fault("a model refused it, and other private terms do not make it another task")
        })
    }

    /// The digest of the certificate that may be reused for `lineage`.
    pub fn reuse(&self, lineage: &Lineage) -> Result<Digest, Fault> {
        self.results.get(lineage).copied().ok_or_else(|| {
            Guard::Lineage.fault("no result has these sources, policy, compiler and model")
        })
    }
}
