//! Where the stable part of a prompt ends, and how long the cache keeps it.

use ctx_core::Ref;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The end of the stable part: the start of a prompt that cuts leave alone, and that has a cache
/// entry of its own. By default that is the system prompt and the tools, for the host's lifetime.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CacheMark {
    /// The reply that follows the stable part. If there is none, or it is not sent, the stable part
    /// ends before all messages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Ref>,
    /// The stable part is cached for an hour, although the host asks for less.
    pub is_for_an_hour: bool,
}

/// What a request must carry for its stable part to be cached. A *round* is a reply or a recap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RequestMarks {
    /// For each mark among the messages, in order, how many rounds come before it. The request that
    /// moves the mark has the old one too, since a provider looks back only a short way from a
    /// mark.
    pub after_rounds: Vec<usize>,
    /// How many rounds the request has.
    pub rounds: usize,
    /// These marks, and the host's marks before them, ask for an hour.
    pub is_for_an_hour: bool,
}
