//! The task and the limits of a compilation. Nothing in a fragment can change them.

use std::collections::BTreeMap;

use ctx_core::{Priority, Provenance, Trust};
use ctx_egress::Destination;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What one compilation is asked to make: the task, the budgets and the destination.
#[derive(Clone, Debug)]
pub struct Brief {
    /// The workspace and the recipe. The snapshot must have the same provenance.
    pub provenance: Provenance,
    /// A name for this run, such as a CI job's. By default it is derived from the snapshot, the
    /// recipe and `now`.
    pub run: Option<String>,
    /// The compile instant, in Unix seconds.
    pub now: i64,
    /// What the model is asked.
    pub task: Task,
    /// How much may be sent.
    pub budgets: Budgets,
    /// Where the packet is sent.
    pub destination: Destination,
    /// The trust of whatever wrote this brief.
    pub stated_by: Trust,
    /// The user has approved sending content that needs approval.
    pub approved: bool,
    /// How much each path has been changed recently, from 0 to 1. A higher value raises its rank.
    pub recency: BTreeMap<String, f64>,
}

impl Brief {
    /// A brief from the user, with the defaults.
    pub fn new(provenance: Provenance, now: i64) -> Self {
        let (task, budgets, destination) = Default::default();
        Self {
            provenance,
            run: None,
            now,
            task,
            budgets,
            destination,
            stated_by: Trust::Authority,
            approved: false,
            recency: BTreeMap::new(),
        }
    }
}

/// What the model is asked. A packet always states it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Task {
    /// The field that the task is in.
    pub domain: String,
    /// What the packet is sent for.
    pub purpose: String,
    /// What the answer must do.
    pub obligations: Vec<String>,
    /// What the fragments are ranked for. It ends the packet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
}

impl Default for Task {
    fn default() -> Self {
        Self {
            domain: "software".into(),
            purpose: "code-assistance".into(),
            obligations: Vec::new(),
            question: None,
        }
    }
}

/// Limits in tokens.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Budgets {
    /// For the whole packet, framing included.
    pub total: u64,
    /// For the fragments of each priority, with their framing.
    pub priority: BTreeMap<Priority, u64>,
    /// The model's context window.
    pub capacity: Option<u64>,
    /// How much of that window to leave for the answer.
    pub reserve: u64,
}

impl Default for Budgets {
    fn default() -> Self {
        Self { total: 100_000, priority: BTreeMap::new(), capacity: None, reserve: 0 }
    }
}

impl Budgets {
    /// The most tokens that a packet may have.
    pub(crate) fn limit(&self) -> u64 {
        self.total.min(self.room())
    }

    /// The most tokens that the fragments of `priority` may have together.
    pub(crate) fn of(&self, priority: Priority) -> u64 {
        self.priority.get(&priority).copied().unwrap_or(u64::MAX)
    }

    /// The tokens that the model has room for: `capacity` less `reserve`.
    pub(crate) fn room(&self) -> u64 {
        self.capacity.map_or(u64::MAX, |capacity| capacity.saturating_sub(self.reserve))
    }
}
