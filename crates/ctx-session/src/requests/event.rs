//! The lines of the request log.

use std::collections::BTreeMap;

use ctx_core::{Digest, Format};
use ctx_egress::ModelChain;
use derive_more::{Add, AddAssign, Sub};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::obstacle::Obstacle;

/// One line of the log.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum RequestEvent {
    /// A request is leaving.
    Sent(SentRequest),
    /// A request has ended.
    Answered {
        /// The number in the log of the request's [`RequestEvent::Sent`].
        request: u64,
        /// How the request ended.
        #[serde(flatten)]
        answered: RequestEnd,
    },
    /// Requests left, and could not be logged.
    Gap(Gap),
}

/// Requests that are not in the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Gap {
    /// When the first of the requests left, in Unix milliseconds.
    pub from: i64,
    /// When the last of the requests left, in Unix milliseconds.
    pub to: i64,
    /// How many requests there were.
    pub requests: u64,
}

impl Gap {
    pub(super) fn of_one(at: i64) -> Self {
        Self { from: at, to: at, requests: 1 }
    }

    pub(super) fn join(self, other: Self) -> Self {
        Self {
            from: self.from.min(other.from),
            to: self.to.max(other.to),
            requests: self.requests.saturating_add(other.requests),
        }
    }
}

impl Format for Gap {
    const NAME: &'static str = "gap file";
    const VERSION: u64 = 1;
}

/// What the log records of a request as it leaves.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SentRequest {
    /// When the request left, in Unix milliseconds.
    pub at: i64,
    /// The id of the host's session.
    pub session: String,
    /// The SHA-256 of the masked payload as JSON, as it was handed to the host's transport.
    pub body: String,
    /// The models that the request passes through.
    pub chain: ModelChain,
    /// The network host that the request goes to.
    pub host: String,
    /// How many stubs and recaps the request carries.
    pub omissions: usize,
    /// How many tokens all of ctx's edits leave out of the request.
    pub omitted_tokens: u64,
    /// How many different stand-ins the request holds, keyed by kind.
    pub stand_ins: BTreeMap<String, usize>,
    /// The egress policy's evidence, or null if masking and the policy were switched off.
    pub policy_evidence: Option<Digest>,
    /// The totals of the request's conversation so far. A classifier's call has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub so_far: Option<Box<RunningTotals>>,
}

/// A conversation up to one request. A fork starts from its parent's figures.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunningTotals {
    /// The agent: `pi`, `claude` or `codex`.
    pub agent: String,
    /// The modelled bill with ctx, in millionths of a dollar.
    pub bill: u64,
    /// The modelled bill without ctx, in millionths of a dollar.
    pub unpruned_bill: u64,
    /// The number of requests at which ctx changed history.
    pub cuts: u64,
    /// The number of calls of the recall tool.
    pub recalls: u64,
    /// How many values are masked.
    pub masked: u64,
    /// The end of each request says what that request has added to the figures. In the logs of
    /// 0.2.0 only these totals show that.
    #[serde(default)]
    pub is_itemized: bool,
    /// A subscription pays for this request.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub on_subscription: bool,
    /// Why this request got no cut, if one was looked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<Obstacle>,
}

/// What the provider reported.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RequestEnd {
    /// The host's reason for the reply's end.
    pub outcome: String,
    /// The model that the provider named, if it named one.
    pub answering: Option<String>,
    /// Prompt tokens, cached or not.
    pub prompt: u64,
    /// The prompt tokens that were read from the cache.
    pub cached: u64,
    /// Output tokens.
    pub output: u64,
    /// What has been added to the conversation's figures since the last request that had this
    /// field. A request that is in no bill, such as one for a summary, has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub added: Option<FigureChange>,
}

/// A change in a conversation's modelled figures.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Add,
    AddAssign,
    Sub,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(default, rename_all = "camelCase")]
pub struct FigureChange {
    /// The bill with ctx, in millionths of a dollar.
    pub bill: i64,
    /// The bill without ctx, in millionths of a dollar.
    pub unpruned_bill: i64,
    /// The prompt tokens that ctx has spared.
    pub spared: i64,
    /// Requests at which ctx changed history.
    pub cuts: i64,
    /// Calls of the recall tool.
    pub recalls: i64,
    /// Requests that read much less from the cache than was predicted.
    pub short_reads: i64,
}
