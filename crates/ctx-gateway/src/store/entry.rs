//! The lines of a thread's journal.

use std::path::PathBuf;

use ctx_core::{Digest, Format};
use ctx_egress::Mark;
use ctx_home::ProjectRules;
use ctx_logs::Terms;
use ctx_prune::{Event, Usage};
use ctx_session::Record;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agent::Agent;

/// The first line.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Header {
    pub(crate) agent: Agent,
    pub(crate) cwd: String,
    /// For a subagent, the main thread of its session.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) parent: Option<String>,
    /// Where the host keeps the log by which the thread can be resumed.
    pub(crate) log_folders: Vec<PathBuf>,
}

impl Format for Header {
    const NAME: &'static str = "conversation file";
    /// This also rises with the ledger's version, since the entries hold its events.
    const VERSION: u64 = 2;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Entry {
    /// One message of the history. The entries that follow it, up to the next, belong to it.
    Said {
        key: Digest,
        /// The id of its first tool call.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        call: Option<String>,
        pieces: Vec<Value>,
    },
    /// The host began its history anew. What came before can still be recalled.
    Compacted,
    Answered(Answer),
    /// A request on the side has read the history from the cache of `model`, which renews that.
    Renewed {
        model: String,
        at: i64,
    },
    Ledger(Event),
    Marks(Vec<Mark>),
    /// The user lets any call have the value of this stand-in or variable.
    Granted(String),
    /// The rules of the projects that it has been in. They hold from here on, wherever it goes.
    Rules(ProjectRules),
    /// The history holds this value, which only another thread showed to be a secret.
    Learned {
        kind: String,
        value: Vec<u8>,
    },
}

/// What a request used. Its reply is in the next request.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Answer {
    /// When the request left, in Unix milliseconds.
    pub(crate) at: i64,
    pub(crate) model: String,
    pub(crate) answered_by: Option<String>,
    #[serde(flatten)]
    pub(crate) terms: Terms,
    #[serde(default)]
    pub(crate) had_recall_tool: bool,
    pub(crate) usage: Usage,
    /// The dollars for the passes that `usage` leaves out.
    #[serde(default)]
    pub(crate) other_passes: f64,
}

impl From<Record> for Entry {
    fn from(record: Record) -> Self {
        match record {
            Record::Ledger(event) => Self::Ledger(event),
            Record::Marks(marks) => Self::Marks(marks),
        }
    }
}

impl Entry {
    /// A message with these `pieces`, less their pictures, signatures and declarations of tools.
    pub(crate) fn said(key: Digest, call: Option<String>, mut pieces: Vec<Value>) -> Self {
        pieces.iter_mut().for_each(slim);
        Self::Said { key, call, pieces }
    }
}

fn slim(piece: &mut Value) {
    let Some(fields) = piece.as_object_mut() else { return };
    for key in
        ["source", "data", "image_url", "file_data", "signature", "encrypted_content", "tools"]
    {
        fields.shift_remove(key);
    }
    for key in ["content", "output"] {
        fields.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten().for_each(slim);
    }
}
