//! One thing that would lower the bill.

use ctx_logs::OfferName;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::edit::Setting;

/// With fewer conversations or requests than these two limits, a finding is shown, but `--apply`
/// does not offer its setting.
const LEAST_CONVERSATIONS: usize = 3;
const LEAST_REQUESTS: usize = 100;

/// One thing that would lower the bill.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// What the finding is about.
    pub subject: Subject,
    /// What to do, in a few words.
    pub what: String,
    /// What the change would have saved in the period. The amount is modelled.
    pub dollars: f64,
    /// How many tokens the change takes out of every request, or 0.
    pub tokens: u64,
    /// The evidence for the finding, in words.
    pub evidence: String,
    /// Whether enough conversations and requests support the finding.
    pub is_well_founded: bool,
    /// What the user gives up by making the change, if anything.
    pub trade: Option<&'static str>,
    /// The change to the host's settings, where one is known to take effect.
    pub setting: Option<Setting>,
    /// What to do by hand if there is no `setting`.
    pub by_hand: Option<&'static str>,
}

/// What a [`Finding`] is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Subject {
    /// Something that is sent with every request.
    Offer(OfferName),
    /// The host's lifetime for the cache.
    CacheLifetime,
    /// The size at which the host compacts.
    CompactionWindow,
}

pub(crate) fn is_enough(conversations: usize, requests: usize) -> bool {
    conversations >= LEAST_CONVERSATIONS && requests >= LEAST_REQUESTS
}
