//! The custom entries that ctx keeps in Pi's log.

use std::collections::{BTreeMap, BTreeSet};

use ctx_core::Format;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(super) const LEDGER_ENTRY: &str = "ctx-ledger";
pub(super) const EDITS_ENTRY: &str = "ctx-edits";
pub(super) const SITES_ENTRY: &str = "ctx-marks";

/// The data of a `ctx-edits` custom entry: the edits that result from the ledger, for the extension
/// to apply.
///
/// It holds the changes since the entries before it. It is stored so that the edits in force
/// follow Pi's branch even while there is no sidecar.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EditsEntry {
    /// By the id of a result's entry: the text to send for it, or null to send it as Pi has it.
    pub texts: BTreeMap<String, Option<String>>,
    /// The ids of replies that are sent without their reasoning.
    pub without_reasoning: BTreeSet<String>,
    /// By the id of a fold's first entry: that fold, or null where it has ended.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub folds: BTreeMap<String, Option<FoldedEntries>>,
}

/// Entries that are sent as one recap.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FoldedEntries {
    /// The ids of its replies and results.
    pub entries: Vec<String>,
    /// The recap.
    pub text: String,
}

impl Format for EditsEntry {
    const NAME: &'static str = "edits entry";
    const VERSION: u64 = 2;
}

/// The data of a `ctx-marks` custom entry.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct SecretSitesEntry {
    /// The sites that no earlier entry holds.
    #[serde(rename = "marks")]
    pub sites: Vec<ctx_egress::SecretSite>,
}

impl Format for SecretSitesEntry {
    const NAME: &'static str = "marks entry";
    const VERSION: u64 = 1;
}
