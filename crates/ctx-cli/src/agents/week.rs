//! The last week of the request log, for each agent.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use ctx_home::Home;
use ctx_session::requests;
use ctx_store::{Totals, UsedRequest};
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

impl Week {
    /// Adds what a conversation has come to since its request `before`.
    fn add(&mut self, before: &Totals, now: &Totals) {
        // After a rewind the figures are those of an earlier point, and count from there.
        if now.unpruned_bill >= before.unpruned_bill {
            self.dollars += now.bill.saturating_sub(before.bill) as f64 / 1e6;
            self.unpruned_dollars += (now.unpruned_bill - before.unpruned_bill) as f64 / 1e6;
        }
        self.cuts += now.cuts.saturating_sub(before.cuts);
        self.short_reads += now.short_reads.saturating_sub(before.short_reads);
        self.recalls += now.recalls.saturating_sub(before.recalls);
    }
}

/// By the agent's name.
pub(super) fn of_each_agent(home: &Home) -> Result<BTreeMap<String, Week>> {
    let now = jiff::Timestamp::now().as_millisecond();
    let mut weeks = BTreeMap::<String, Week>::new();
    let mut latest = HashMap::<String, Totals>::new();
    let mut most_masked = HashMap::<String, u64>::new();
    for UsedRequest { at, host, session, totals, usage } in
        requests::used_between(home, now - WEEK, now)?
    {
        let before = latest.insert(session.clone(), totals);
        if at < now - WEEK {
            continue;
        }
        let week = weeks.entry(host).or_default();
        week.requests += 1;
        week.prompt += usage.prompt;
        week.cached += usage.cached;
        week.output += usage.output;
        let most = most_masked.entry(session).or_default();
        week.masked += totals.masked.saturating_sub(*most);
        *most = totals.masked.max(*most);
        if let Some(before) = before {
            week.add(&before, &totals);
        }
    }
    Ok(weeks)
}
