//! What the extension and the sidecar say to each other. `docs/protocol.md` is the contract.

use std::collections::BTreeMap;

use ctx_home::{Settings, SettingsError};
use ctx_prune::Query;
use ctx_session::classifier::Hosted;
use ctx_session::requests::{Gap, Ticket};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::registry::{Order, Outcome};

/// Raised with any change that the other side would misread.
pub const PROTOCOL: u32 = 2;
/// Raised with any addition that the extension cannot do without.
pub(super) const REVISION: u32 = 3;

/// One line from the extension.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct ExtensionCall {
    /// Repeated in the reply.
    pub(super) id: u64,
    /// Forget the branch: `entries` start from its root.
    #[serde(default)]
    pub(super) reset: bool,
    /// The entries of Pi's active branch that the sidecar has not seen, oldest first.
    #[serde(default)]
    pub(super) entries: Vec<Value>,
    pub(super) host: Host,
    pub(super) event: HostEvent,
    /// The requests that have left without a `leaving` call, since the last call that was answered.
    pub(super) unlogged: Option<Gap>,
}

/// Pi as it is now.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Host {
    pub(super) version: String,
    pub(super) cwd: String,
    /// The id of Pi's session.
    pub(super) session: String,
    /// The path of the session's log, if Pi keeps one.
    pub(super) log: Option<String>,
    /// Unix milliseconds.
    pub(super) now: i64,
    /// Pi's object for the selected model or, if that is virtual, for the one that last answered.
    pub(super) model: Value,
    pub(super) thinking_level: String,
    /// Pi's `compaction` settings.
    pub(super) compaction: Value,
    /// The value of `PI_CACHE_RETENTION`.
    pub(super) cache_retention: String,
    /// The value of `AWS_REGION`, or else of `AWS_DEFAULT_REGION`.
    pub(super) aws_region: String,
    pub(super) recall: Recall,
    /// The user has not switched masking off for this session.
    pub(super) masking: bool,
    /// The names of every tool, and of the commands that extensions have registered.
    pub(super) others: Vec<String>,
    /// The classifiers in Pi's registry. Only some calls list them.
    pub(super) classifiers: Option<Vec<Hosted>>,
}

/// Whether the model can call ctx's recall tool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Recall {
    Active,
    #[default]
    Inactive,
    /// Another extension owns the name.
    Taken,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub(super) enum HostEvent {
    /// More of a long branch follows.
    Part,
    /// The session has started, moved, or come to rest.
    Sync,
    /// A request is about to be made.
    Request,
    /// A prompt or a turn is about to lead to a request, and there is still time to compact.
    Boundary,
    /// Pi is about to compact, because it takes the prompt to be too large.
    Threshold { tokens: u64 },
    /// A run is about to end in an error.
    Failed,
    /// The model has called the recall tool.
    Recall { query: Query },
    /// The model has called the capability tool.
    Capabilities,
    /// The model has called a tool, with arguments that hold one of ctx's markers.
    Tool(ToolCall),
    /// A payload is about to leave.
    Screen(Screen),
    /// A request is leaving, as it now is.
    Leaving(Leaving),
    /// The answer to a logged request has ended. Of Pi's message, this has the usage and outcome.
    Answered { ticket: Ticket, message: Value },
    /// A call that a reply asked for with `classify` has ended.
    Classified(Outcome),
    /// The session is ending while the sidecar has open work.
    Closing,
    /// The user has run `/ctx-NAME` or `/ctx NAME`.
    Command(Command),
}

impl HostEvent {
    /// Whether the extension may apply the edits in force before its next call.
    pub(super) fn wants_edits(&self) -> bool {
        matches!(self, Self::Sync | Self::Request | Self::Threshold { .. })
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct ToolCall {
    pub(super) name: String,
    pub(super) input: Value,
    /// The `grants` that the user has agreed to, and the stand-ins that they allow in any call.
    pub(super) granted: Vec<String>,
}

/// The kind of a payload. Each payload is mostly the same as the last one of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Series {
    /// The body of a chat request.
    Payload,
    /// The input from which an extension's provider makes the body of a chat request.
    Context,
    /// Anything else, such as a classifier's input.
    Other,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Screen {
    pub(super) series: Series,
    /// Pi's name for the payload's format.
    #[serde(default)]
    pub(super) api: String,
    /// The payload's JSON is this many bytes of the last one in its series, and then `added`.
    pub(super) kept: usize,
    pub(super) added: String,
    /// Where the payload is going. Without a target it is only masked, and no policy is asked.
    pub(super) target: Option<Target>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Leaving {
    pub(super) session: String,
    /// The SHA-256 of the request's JSON, in hex.
    pub(super) body: String,
    pub(super) target: Target,
    /// The distinct stand-ins in the request.
    pub(super) stand_ins: Vec<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Target {
    pub(super) provider: String,
    pub(super) model: String,
    /// The host name in the provider's base URL.
    pub(super) host: String,
    /// The virtual model that routed the request here, as `provider/model`.
    pub(super) requested: Option<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Command {
    pub(super) name: String,
    pub(super) args: String,
    /// The compaction that the last reply asked for has been tried.
    pub(super) compacted: bool,
    /// The extension's latest failure.
    pub(super) last_error: Option<String>,
    /// The median time that the extension has added to a request, in milliseconds.
    pub(super) added_ms: Option<f64>,
}

/// One line to the extension.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SidecarReply {
    pub(super) id: u64,
    /// The data of `ctx-ledger` entries to append. They come back with the next call.
    pub(super) record: Vec<Value>,
    /// The data of a `ctx-edits` entry to append.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) edits: Option<Value>,
    /// The data of a `ctx-marks` entry to append.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) marks: Option<Value>,
    pub(super) notices: Vec<Notice>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) footer: Option<String>,
    /// A second footer item, while another model answers than the one that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) model_footer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) action: Option<Action>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) classify: Option<Order>,
    /// A classifier's call is open.
    pub(super) is_scoring: bool,
    /// A classifier's call is open, or the request log is behind. The extension then says when it
    /// is closing.
    pub(super) has_open_work: bool,
    /// The call could not be served.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) error: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct Notice {
    level: &'static str,
    text: String,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub(super) enum Action {
    /// Have Pi compact now.
    Compact,
    /// Cancel Pi's compaction.
    Cancel,
    /// Leave this failed reply out, and make the request again.
    Retry { entry: String },
    /// The tool's result.
    Answer {
        /// The text of the result.
        text: String,
        /// The results whose pictures go with it, each written as its call's id, a space and its
        /// time.
        pictures_of: Vec<String>,
    },
    /// Send the payload with these changes.
    Masked {
        /// The JSON of each field that has changed.
        fields: BTreeMap<String, String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        history: Option<ChangedHistory>,
    },
    /// The request is in the log, or is waiting for it.
    Logged { ticket: Ticket },
    /// Run the tool with these arguments.
    Restore { input: Value },
    /// Ask the user, and call again with these `grants` or block the call with `refusal`.
    Consent {
        title: String,
        choices: Choices,
        grants: Vec<String>,
        /// For the `allow` command, if the user says that they are not secrets.
        stand_ins: Vec<String>,
        refusal: String,
        /// For standard error, where there is no user to ask.
        unattended: String,
    },
    /// Fail or block the tool call, or the request.
    Refuse { text: String },
    /// Let the user choose, and run the command again with the choice's `args`.
    Ask { title: String, choices: Vec<Choice> },
}

#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct ChangedHistory {
    /// The name of the payload's field that holds the history.
    pub(super) field: String,
    pub(super) items: Vec<HistoryItem>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum HistoryItem {
    /// The index of an item that stays as it is.
    Own(usize),
    /// The JSON of an item that has changed.
    Changed(String),
}

/// The label of each answer to a question of consent.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Choices {
    pub(super) block: String,
    pub(super) once: String,
    pub(super) session: String,
    pub(super) not_secret: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct Choice {
    pub(super) label: String,
    pub(super) args: String,
}

impl SidecarReply {
    pub(super) fn tell(&mut self, text: impl Into<String>) {
        self.notices.push(Notice { level: "info", text: text.into() });
    }

    /// Adds a notice that the user must not miss. Without a UI, it goes to standard error.
    pub(super) fn alarm(&mut self, text: impl Into<String>) {
        self.notices.push(Notice { level: "error", text: text.into() });
    }

    pub(super) fn warn(&mut self, text: impl Into<String>) {
        self.notices.push(Notice { level: "warning", text: text.into() });
    }

    /// The user's settings or, since a command must not write over invalid ones, a warning.
    pub(super) fn unless_invalid(
        &mut self,
        read: Result<Settings, SettingsError>,
    ) -> Option<Settings> {
        read.map_err(|error| self.warn(format!("Fix the settings first: {error}"))).ok()
    }
}
