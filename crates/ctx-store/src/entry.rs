//! What a journal holds.

use std::path::PathBuf;

use ctx_core::Digest;
use ctx_egress::SecretSite;
use ctx_home::ProjectRules;
use ctx_prune::{Event, Usage};
use ctx_wire::RequestOptions;
use serde::{Deserialize, Serialize};

/// A conversation's folders and parent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    /// The conversation's working folder.
    pub cwd: String,
    /// For a subagent's conversation, the name of the session's main conversation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// The folders of the host's own log, from which the host can resume the conversation.
    pub log_folders: Vec<PathBuf>,
}

/// One thing that happened in a conversation.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Entry {
    /// One message of the history. The entries that follow it, up to the next message, belong to
    /// it.
    Said {
        /// The key by which the message is recognised in a request.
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
    /// A request on the side has read the history from the cache of `model`, which renews that
    /// cache.
    Renewed {
        /// The provider's name for the model.
        model: String,
        /// When, in Unix milliseconds.
        at: i64,
    },
    /// A decision on what is sent.
    Ledger(Event),
    /// Where the conversation holds secrets that only a process's environment has shown.
    #[serde(rename = "marks")]
    SecretSites(Vec<SecretSite>),
    /// The user lets any call have the value of this stand-in or variable.
    Granted(String),
    /// The rules of the projects that the conversation has been in. They apply from here on, in any
    /// folder.
    Rules(ProjectRules),
    /// The history holds this value, which only another conversation showed to be a secret.
    Learned {
        /// The name of the secret's kind.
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
    /// The working folder that the reply's calls start in.
    #[serde(default)]
    pub folder: Option<String>,
    /// The model that was asked.
    pub model: String,
    /// The model that the provider named, if it differs from `model`.
    pub answered_by: Option<String>,
    /// The request's options for its model.
    #[serde(flatten)]
    pub terms: RequestOptions,
    /// The digest of the request's system prompt, tools and the settings that the cache depends on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settings: Option<Digest>,
    /// The host offered the recall tool in the request.
    #[serde(default)]
    pub had_recall_tool: bool,
    /// What the provider reported.
    pub usage: Usage,
    /// The dollars for the passes that `usage` leaves out.
    #[serde(default)]
    pub other_passes: f64,
    /// The reply calls a tool, as far as the provider's stop reason shows.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_calls: bool,
    /// The conditions in the host's process at the time of the request.
    #[serde(default)]
    pub conditions: Conditions,
}

/// What bears on a conversation's requests, and is known only in its host's process.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Conditions {
    /// The prompt size in tokens at which the host compacts, if that is known.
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
    /// Whether the entry stays in force on every branch and after every rewind. That is so for what
    /// the user has pinned, allowed or switched, and for what is known to be private.
    pub fn is_lasting(&self) -> bool {
        matches!(
            self,
            Self::Granted(_)
                | Self::Learned { .. }
                | Self::Rules(_)
                | Self::Ledger(Event::Pin { .. } | Event::Unpin { .. } | Event::Switch(_))
        )
    }

    /// The digest of the message's stored text, if the entry is a message.
    pub fn message(&self) -> Option<Digest> {
        match self {
            Self::Said { message, .. } => Some(*message),
            _ => None,
        }
    }

    /// The entry's JSON, as it is stored.
    #[expect(clippy::missing_panics_doc, reason = "no entry can fail")]
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an entry has no key that is not text")
    }
}
