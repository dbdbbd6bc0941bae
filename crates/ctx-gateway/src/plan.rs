//! How much of a subscription has been used, as the headers of its provider's answers say.

use axum::http::HeaderMap;
use ctx_home::Home;
use ctx_store::Store;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::Agent;
use crate::clock::now;

/// What a provider last said of the user's plan.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PlanUse {
    /// When the provider said so, in Unix milliseconds.
    pub at: i64,
    /// The plan's limits.
    pub limits: Vec<PlanLimit>,
}

/// One limit of a plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanLimit {
    /// The length of the limit's period, if the provider says.
    pub minutes: Option<u64>,
    /// How much of the limit has been used, from 0 to 100 or a little more.
    pub used_percent: f64,
    /// When the next period begins, in Unix milliseconds, if the provider says.
    pub resets_at: Option<i64>,
}

impl PlanUse {
    /// The latest figures that have passed through a gateway of `agent`.
    pub fn latest(home: &Home, agent: Agent) -> Option<Self> {
        serde_json::from_str(&Store::at(home).plan(agent.name()).ok()??).ok()
    }

    pub(crate) fn in_headers(headers: &HeaderMap) -> Option<Self> {
        let number = |name: String| {
            let number: f64 = headers.get(name)?.to_str().ok()?.trim().parse().ok()?;
            (0.0..1e12).contains(&number).then_some(number)
        };
        let time = |name: String| number(name).map(|seconds| (seconds * 1e3) as i64);
        let anthropic_limit = |(window, hours): (&str, u64)| {
            let start = format!("anthropic-ratelimit-unified-{window}");
            Some(PlanLimit {
                minutes: Some(hours * 60),
                used_percent: 100.0 * number(format!("{start}-utilization"))?,
                resets_at: time(format!("{start}-reset")),
            })
        };
        let openai_limit = |window: &str| {
            Some(PlanLimit {
                minutes: number(format!("x-codex-{window}-window-minutes")).map(|long| long as u64),
                used_percent: number(format!("x-codex-{window}-used-percent"))?,
                resets_at: time(format!("x-codex-{window}-reset-at")),
            })
        };
        let mut limits = Vec::new();
        limits.extend([("5h", 5), ("7d", 7 * 24)].into_iter().filter_map(anthropic_limit));
        limits.extend(["primary", "secondary"].into_iter().filter_map(openai_limit));
        (!limits.is_empty()).then(|| Self { at: now(), limits })
    }

    /// Stores the figures. No request depends on them, so a failure is ignored.
    pub(crate) fn keep(&self, home: &Home, agent: Agent) {
        if let Ok(json) = serde_json::to_string(self) {
            let _ = Store::at(home).keep_plan(agent.name(), &json);
        }
    }
}
