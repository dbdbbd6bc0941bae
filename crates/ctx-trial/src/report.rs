//! What a trial has shown. It has no code, prompt, path or name of a task, so it can be shared.

use ctx_core::{Envelope, EnvelopeError, PublicKey, Signer};
use ctx_logs::Host;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::Arm;
use crate::assumptions::Assumption;
use crate::measure::Run;
use crate::statistics::{Comparison, Pair};
use crate::trial::Trial;

const KIND: &str = "application/vnd.ctx.trial.v1+json";

/// The outcome of a trial, or of the check of ctx's assumptions.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The version of ctx.
    pub ctx: String,
    /// The agent's name.
    pub agent: String,
    /// The model of the agent's first request.
    pub model: String,
    /// What all runs cost, including those that were broken off.
    pub dollars: f64,
    /// Whether every run that was planned has been made.
    pub is_complete: bool,
    /// How many runs the provider refused after they had begun, with ctx and without.
    pub refusals: [usize; 2],
    /// What the tasks show, if there were tasks.
    pub comparison: Option<Comparison>,
    /// The two runs of each task.
    pub pairs: Vec<Pair>,
    /// The tested assumptions, if this is the report of their check and not of tasks.
    pub assumptions: Vec<Assumption>,
}

impl Report {
    /// The report on the runs that `trial` has made so far in `host`.
    pub fn of_tasks(host: Host, trial: &Trial) -> Self {
        let pairs = trial.pairs();
        let (done, all) = trial.counts();
        Self {
            model: pairs.first().map(|pair| pair.with.model.clone()).unwrap_or_default(),
            comparison: Some(Comparison::of(&pairs)),
            pairs,
            is_complete: done == all,
            refusals: [Arm::With, Arm::Without].map(|arm| trial.refusals(arm)),
            ..Self::of_assumptions(
                host,
                Vec::new(),
                &Run { dollars: trial.spent(), ..Run::default() },
            )
        }
    }

    /// The report on the `run` that tested these `assumptions`.
    pub fn of_assumptions(host: Host, assumptions: Vec<Assumption>, run: &Run) -> Self {
        Self {
            ctx: env!("CARGO_PKG_VERSION").into(),
            agent: host.name().into(),
            model: run.model.clone(),
            dollars: run.dollars,
            is_complete: true,
            refusals: [0; 2],
            comparison: None,
            pairs: Vec::new(),
            assumptions,
        }
    }

    /// The report's JSON in a signed envelope.
    pub fn signed(&self, signer: &dyn Signer) -> Result<String, String> {
        let json = serde_json::to_vec(self).map_err(|error| error.to_string())?;
        Ok(Envelope::seal(KIND, &json, signer)?.to_json())
    }

    /// Opens a signed report, which fails unless `key` has signed it. Other `bytes` give `None`.
    pub fn open(bytes: &[u8], key: PublicKey) -> Option<Result<Self, EnvelopeError>> {
        let payload = Envelope::parse(KIND, bytes).ok()?.open(key);
        Some(payload.and_then(|json| {
            serde_json::from_slice(&json).map_err(|_| EnvelopeError::Malformed(KIND))
        }))
    }
}
