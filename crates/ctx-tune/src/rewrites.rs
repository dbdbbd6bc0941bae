//! What had been cached and was written again, grouped by cause.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::history::{History, Request};

/// Fewer lost tokens than this are not a rewrite, since a provider rounds the cached length down by
/// less than this.
const LEAST_LOSS: u64 = 4_096;

/// Why a request did not find its history in the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "their text is the documentation")]
pub enum Cause {
    Pause,
    Model,
    Tools,
    Unknown,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pause => "after a pause that outlasted the cache",
            Self::Model => "after a change of model; change it in a new conversation",
            Self::Tools => "after a change of tools; start MCP servers before the first prompt",
            Self::Unknown => "with no cause in the log, as when a provider loses its cache",
        })
    }
}

/// The rewrites that have one cause.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Rewrites {
    /// The cause of these rewrites.
    pub cause: Cause,
    /// The number of rewrites.
    pub count: usize,
    /// How much more the rewrites cost than cached reads would have, in dollars, worked out from
    /// the provider's counts.
    pub dollars: f64,
}

/// The rewrites from the time `since` on, grouped by cause, with the most expensive first.
pub(crate) fn by_cause(histories: &[&History], since: i64) -> Vec<Rewrites> {
    let mut sums = BTreeMap::new();
    for history in histories {
        let pairs = history.requests.iter().zip(history.requests.iter().skip(1));
        for (previous, request) in pairs.filter(|(_, request)| request.at >= since) {
            let Some(lost) = lost_since(previous, request) else { continue };
            let cause = cause_of(history, previous, request);
            let sum = sums.entry(cause).or_insert(Rewrites { cause, count: 0, dollars: 0.0 });
            sum.count += 1;
            sum.dollars +=
                lost as f64 * (request.tariff.write - request.tariff.read) * request.price;
        }
    }
    let mut sums: Vec<Rewrites> = sums.into_values().collect();
    sums.sort_by(|a, b| b.dollars.total_cmp(&a.dollars));
    sums
}

/// The tokens that `request` wrote again, if they are many. A smaller prompt follows a cut or a
/// compaction, which is a rewrite by choice.
fn lost_since(previous: &Request, request: &Request) -> Option<u64> {
    let (before, now) = (previous.usage.prompt, request.usage.prompt);
    let lost = before.min(now).saturating_sub(request.usage.cached);
    (now >= before / 10 * 9 && lost >= LEAST_LOSS.max(before / 5)).then_some(lost)
}

fn cause_of(history: &History, previous: &Request, request: &Request) -> Cause {
    let between = previous.line..request.line;
    if request.at.saturating_sub(previous.at) as f64 > request.tariff.ttl * 1e3 {
        Cause::Pause
    } else if request.model != previous.model {
        Cause::Model
    } else if history.offers.tool_changes.iter().any(|line| between.contains(line)) {
        Cause::Tools
    } else {
        Cause::Unknown
    }
}

#[cfg(test)]
mod tests {
    use ctx_logs::{Log, Offers};

    use super::*;

    #[test]
    fn each_rewrite_has_its_cause_and_a_cut_is_none() {
        let log = Log::parse(ctx_logs::sample::log(40).as_bytes()).unwrap();
        let mut history = History::of(log, Offers::default(), false);
        for (request, number) in history.requests.iter_mut().zip(0..) {
            request.at = number * 1_000 + if number >= 10 { 100_000_000 } else { 0 };
            request.usage.prompt = if number >= 30 { 20_000 } else { 50_000 };
            request.usage.cached =
                if [10, 15, 20, 25, 30].contains(&number) { 0 } else { request.usage.prompt };
            request.model = if number >= 15 { "second" } else { "first" }.into();
        }
        history.offers.tool_changes = vec![history.requests[19].line];
        let mut causes: Vec<_> =
            by_cause(&[&history], 0).iter().map(|own| (own.cause, own.count)).collect();
        causes.sort();
        assert_eq!(
            causes,
            [Cause::Pause, Cause::Model, Cause::Tools, Cause::Unknown].map(|cause| (cause, 1))
        );
    }
}
