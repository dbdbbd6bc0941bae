//! The request log: a record of each request that leaves Pi, with none of its content.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ctx_core::{Digest, Store};
use ctx_egress::Chain;
use ctx_home::{FileError, Home};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const FOLDER: &str = "requests";
/// What a request from Pi is for, as `egress.purposes` sees it.
pub(crate) const PURPOSE: &str = "coding-agent";

/// One line of the log.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Event {
    /// A request is leaving.
    Sent(Sent),
    /// It has ended.
    Answered {
        /// The number of its [`Event::Sent`].
        request: u64,
        /// How.
        #[serde(flatten)]
        answered: Answered,
    },
}

/// A request.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Sent {
    /// When, in Unix milliseconds.
    pub at: i64,
    /// The id of Pi's session.
    pub session: String,
    /// The SHA-256 of the masked payload as JSON, as it was handed to Pi's transport.
    pub body: String,
    /// The models that it passes.
    pub chain: Chain,
    /// The host that it goes to.
    pub host: String,
    /// How many results of the branch are sent as stubs.
    pub omissions: usize,
    /// How many tokens those leave out.
    pub omitted_tokens: u64,
    /// How many different stand-ins it holds, by kind.
    pub stand_ins: BTreeMap<String, usize>,
    /// The egress policy's evidence, or null if masking and the policy were switched off.
    pub policy_evidence: Option<Digest>,
}

/// What the provider reported.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Answered {
    /// Pi's reason for the reply's end.
    pub outcome: String,
    /// The model that the provider named, if it named one.
    pub answering: Option<String>,
    /// Prompt tokens, cached or not.
    pub prompt: u64,
    /// Those read from the cache.
    pub cached: u64,
    /// Output tokens.
    pub output: u64,
}

/// An event that is not in the log.
#[derive(Debug, thiserror::Error)]
#[error("cannot write the request log: {0}")]
pub struct AppendError(String);

/// Appends `event` to the log for the month of `at`, and returns its number.
pub(crate) fn append(home: &Home, at: i64, event: &Event) -> Result<u64, AppendError> {
    let append = || -> Result<u64, Box<dyn std::error::Error>> {
        Ok(Store::at(&path(home, at)?).append(event, &home.signing_key()?)?)
    };
    append().map_err(|error| AppendError(error.to_string()))
}

/// The log for the month of `at`. Old months can be deleted without breaking a chain.
fn path(home: &Home, at: i64) -> Result<PathBuf, FileError> {
    let month =
        jiff::Timestamp::from_millisecond(at).unwrap_or_default().strftime("%Y-%m").to_string();
    Ok(home.data_folder(FOLDER)?.join(format!("{month}.jsonl")))
}

/// The latest month's log, if there is any.
pub fn latest(home: &Home) -> Option<PathBuf> {
    let paths = home.data_path(FOLDER).read_dir().ok()?.flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension() == Some("jsonl".as_ref())).max()
}
