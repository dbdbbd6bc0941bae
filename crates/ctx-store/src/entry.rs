//! What a journal holds.

use std::path::PathBuf;

use ctx_core::Digest;
use ctx_egress::SecretSite;
use ctx_home::ProjectRules;
use ctx_prune::{Event, Usage};
use ctx_wire::RequestOptions;
use serde::{Deserialize, Serialize};

/// Where a conversation is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    /// Its working folder.
    pub cwd: String,
    /// For a subagent's, the name of the main conversation of its session.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// Where the host keeps the log by which it can be resumed.
    pub log_folders: Vec<PathBuf>,
}

/// One thing that happened in a conversation.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Entry {
    /// One message of the history. The entries that follow it, up to the next, belong to it.
    Said {
        /// What a request knows it by.
        key: Digest,
        /// The id of its first tool call.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        call: Option<String>,
        /// The digest of its stored text.
        message: Digest,
    },
    /// The host began its history anew. What came before can still be recalled.
    Compacted,
    /// A request has been answered.
    Answered(Answer),
    /// A request on the side has read the history from the cache of `model`, which renews that.
    Renewed {
        /// The provider's name for it.
        model: String,
        /// When, in Unix milliseconds.
        at: i64,
    },
    /// A decision on what is sent.
    Ledger(Event),
    /// Where it holds secrets that only an environment has shown.
    #[serde(rename = "marks")]
    SecretSites(Vec<SecretSite>),
    /// The user lets any call have the value of this stand-in or variable.
    Granted(String),
    /// The rules of the projects that it has been in. They hold from here on, wherever it goes.
    Rules(ProjectRules),
    /// The history holds this value, which only another conversation showed to be a secret.
    Learned {
        /// The name of its kind.
        kind: String,
        /// The secret.
        value: Vec<u8>,
    },
}

/// What a request used. Its reply is in the next request.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    /// When the request left, in Unix milliseconds.
    pub at: i64,
    /// The working folder that its calls start in.
    #[serde(default)]
    pub folder: Option<String>,
    /// The model that was asked.
    pub model: String,
    /// The model that the provider named, if that is another.
    pub answered_by: Option<String>,
    /// What the request settled about its model.
    #[serde(flatten)]
    pub terms: RequestOptions,
    /// The digest of its system prompt, its tools and the settings that the cache depends on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settings: Option<Digest>,
    /// The host offered the recall tool in it.
    #[serde(default)]
    pub had_recall_tool: bool,
    /// What the provider reported.
    pub usage: Usage,
    /// The dollars for the passes that `usage` leaves out.
    #[serde(default)]
    pub other_passes: f64,
    /// Its reply calls a tool, as far as the provider's reason for its end shows.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_calls: bool,
    /// What its host's process settled.
    #[serde(default)]
    pub conditions: Conditions,
}

/// What bears on a conversation's requests, and is known only in its host's process.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Conditions {
    /// The size of prompt at which the host compacts, if that is known.
    pub limit: Option<u64>,
    /// The model is not offered the recall tool.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lacks_recall_tool: bool,
    /// A variable, or the main conversation, has switched cuts off.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cuts_off: bool,
    /// A variable, or the main conversation, has switched masking off.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub masking_off: bool,
}

impl Entry {
    /// What the user has pinned, allowed or switched, and what is known to be private, holds wherever the
    /// history goes.
    pub fn is_lasting(&self) -> bool {
        matches!(
            self,
            Self::Granted(_)
                | Self::Learned { .. }
                | Self::Rules(_)
                | Self::Ledger(Event::Pin { .. } | Event::Unpin { .. } | Event::Switch(_))
        )
    }

    /// The digest of its message, if it is one.
    pub fn message(&self) -> Option<Digest> {
        match self {
            Self::Said { message, .. } => Some(*message),
            _ => None,
        }
    }

    /// Its JSON, as it is stored.
    #[expect(clippy::missing_panics_doc, reason = "no entry can fail")]
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an entry has no key that is not text")
    }
}
