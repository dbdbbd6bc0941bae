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
    /// When, in Unix milliseconds.
    pub at: i64,
    /// Each of its limits.
    pub limits: Vec<PlanLimit>,
}

/// One limit of a plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanLimit {
    /// The length of the time that it holds for, if the provider says.
    pub minutes: Option<u64>,
    /// How much of it has been used, from 0 to 100 or a little more.
    pub used_percent: f64,
    /// When it begins anew, in Unix milliseconds, if the provider says.
    pub resets_at: Option<i64>,
}

impl PlanUse {
    /// The latest that has passed through a gateway of `agent`.
    pub fn latest(home: &Home, agent: Agent) -> Option<Self> {
        serde_json::from_str(&Store::at(home).plan(agent.name()).ok()??).ok()
    }

    pub(crate) fn in_headers(headers: &HeaderMap) -> Option<Self> {
        let number = |name: String| {
            let number: f64 = headers.get(name)?.to_str().ok()?.trim().parse().ok()?;
            (0.0..1e12).contains(&number).then_some(number)
        };
        let time = |name: String| number(name).map(|seconds| (seconds * 1e3) as i64);
        let anthropics = |(window, hours): (&str, u64)| {
            let start = format!("anthropic-ratelimit-unified-{window}");
            Some(PlanLimit {
                minutes: Some(hours * 60),
                used_percent: 100.0 * number(format!("{start}-utilization"))?,
                resets_at: time(format!("{start}-reset")),
            })
        };
        let open_ais = |window: &str| {
            Some(PlanLimit {
                minutes: number(format!("x-codex-{window}-window-minutes")).map(|long| long as u64),
                used_percent: number(format!("x-codex-{window}-used-percent"))?,
                resets_at: time(format!("x-codex-{window}-reset-at")),
            })
        };
        let limits = [("5h", 5), ("7d", 7 * 24)].into_iter().filter_map(anthropics);
        let limits: Vec<_> =
            limits.chain(["primary", "secondary"].into_iter().filter_map(open_ais)).collect();
        (!limits.is_empty()).then(|| Self { at: now(), limits })
    }

    /// No request needs it, so a failure is passed over.
    pub(crate) fn keep(&self, home: &Home, agent: Agent) {
        let _ =
            serde_json::to_string(self).map(|json| Store::at(home).keep_plan(agent.name(), &json));
    }
}
