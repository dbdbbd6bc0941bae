//! The last week of the request log, for each agent.

use std::collections::BTreeMap;

use anyhow::Result;
use ctx_home::Home;
use ctx_session::requests::{self, Used};
use schemars::JsonSchema;
use serde::Serialize;

const WEEK: i64 = 7 * 24 * 3_600_000;

/// One agent's requests.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Week {
    pub(super) requests: u64,
    /// Prompt tokens, as the provider reported them.
    pub(super) prompt: u64,
    /// Those that were read from the cache.
    pub(super) cached: u64,
    /// Output tokens.
    pub(super) output: u64,
    /// The modelled bill with ctx.
    pub(super) dollars: f64,
    /// The modelled bill without it.
    pub(super) unpruned_dollars: f64,
    pub(super) cuts: u64,
    pub(super) recalls: u64,
    /// Requests that read much less from the cache than ctx had predicted.
    pub(super) short_reads: u64,
    /// The values that were masked, counted once in each conversation.
    pub(super) masked: u64,
}

impl From<Used> for Week {
    fn from(Used { requests, prompt, cached, output, masked, added }: Used) -> Self {
        let count = |count: i64| count.try_into().unwrap_or(0);
        Self {
            requests,
            prompt,
            cached,
            output,
            dollars: added.bill as f64 / 1e6,
            unpruned_dollars: added.unpruned_bill as f64 / 1e6,
            cuts: count(added.cuts),
            recalls: count(added.recalls),
            short_reads: count(added.short_reads),
            masked,
        }
    }
}

/// By the agent's name.
pub(super) fn of_each_agent(home: &Home) -> Result<BTreeMap<String, Week>> {
    let now = jiff::Timestamp::now().as_millisecond();
    let mut weeks = BTreeMap::<String, Used>::new();
    for conversation in requests::used_since(home, now - WEEK)? {
        let week = weeks.entry(conversation.latest.agent).or_default();
        conversation.hours.into_values().for_each(|used| *week += used);
    }
    Ok(weeks.into_iter().map(|(agent, used)| (agent, used.into())).collect())
}
