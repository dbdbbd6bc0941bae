//! All findings for one host.

use ctx_logs::Host;
use schemars::JsonSchema;
use serde::Serialize;

use crate::edit::Setting;
use crate::finding::{Finding, is_enough};
use crate::history::{History, Request};
use crate::rewrites::{self, Rewrites};
use crate::{host_settings, unused};

/// A finding that saves less than this share of the bill is not worth reading.
const LEAST_SHARE: f64 = 0.000_5;

/// What would lower the bill of one host.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Advice {
    /// The host that the advice is for.
    pub agent: Host,
    /// How many conversations the advice is based on, including those of subagents.
    pub conversations: usize,
    /// How many requests those conversations made in the period.
    pub requests: usize,
    /// Whether there are enough conversations and requests to justify changing a setting.
    pub has_enough_evidence: bool,
    /// What the requests cost in dollars, worked out from the provider's counts at list prices.
    pub dollars: f64,
    /// The findings, with the largest saving first. Their amounts overlap, and do not add up.
    pub findings: Vec<Finding>,
    /// What was written to the cache again, grouped by cause.
    pub rewrites: Vec<Rewrites>,
}

impl Advice {
    /// The advice for each host that has made a request in `histories` from the time `since` on.
    pub fn for_each_host(histories: &[History], since: i64) -> Vec<Self> {
        let for_host = |host: Host| {
            let is_own =
                |history: &&History| history.host == host && history.since(since).next().is_some();
            let own: Vec<&History> = histories.iter().filter(is_own).collect();
            (!own.is_empty()).then(|| Self::of(host, &own, since))
        };
        Host::ALL.into_iter().filter_map(for_host).collect()
    }

    fn of(host: Host, histories: &[&History], since: i64) -> Self {
        let requests = || histories.iter().flat_map(|history| history.since(since));
        let dollars: f64 = requests().map(Request::dollars).sum();
        let mut findings = unused::findings(host, histories, since);
        findings.extend(host_settings::lifetime(host, histories, since));
        findings.extend(host_settings::window(host, histories, since));
        findings.retain(|finding| {
            let is_done = finding.setting.as_ref().is_some_and(Setting::is_in_force);
            finding.dollars > LEAST_SHARE * dollars && !is_done
        });
        findings.sort_by(|a, b| b.dollars.total_cmp(&a.dollars));
        Self {
            agent: host,
            conversations: histories.len(),
            requests: requests().count(),
            has_enough_evidence: is_enough(histories.len(), requests().count()),
            dollars,
            findings,
            rewrites: rewrites::by_cause(histories, since),
        }
    }
}
