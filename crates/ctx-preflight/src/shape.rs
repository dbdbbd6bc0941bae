//! The records that an idle Pi with ctx's extension prints, in order.

use ctx_pi::capabilities::Support;
use serde_json::{Value, json};

use crate::host::EXTENSION;

/// All that a preflight sends. None of them starts anything.
pub(crate) const QUERIES: [&str; 4] =
    ["get_state", "get_session_stats", "get_messages", "get_commands"];

/// One expected record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Status(&'static str),
    /// The warning that this host gets status only.
    Warning,
    Response(&'static str),
    Clear(&'static str),
}

impl Shape {
    pub(crate) fn all(support: Support) -> Vec<Self> {
        let start = match support {
            Support::StatusOnly => vec![Self::Status("ctx: status only"), Self::Warning],
            Support::PruningAndMasking => vec![Self::Status("ctx: ready")],
        };
        let end = ["ctx-savings", "ctx-model"].map(Self::Clear);
        start.into_iter().chain(QUERIES.map(Self::Response)).chain(end).collect()
    }

    pub(crate) fn name(self) -> String {
        match self {
            Self::Status(text) => format!("the start-up status {text:?}"),
            Self::Warning => "the start-up notification".into(),
            Self::Response(query) => format!("the response to {query}"),
            Self::Clear(key) => format!("the clearing of {key}"),
        }
    }

    /// Whether the normalised `record` has exactly this shape's fields and values.
    pub(crate) fn fits(self, record: &Value, version: &str) -> bool {
        let ui = "extension_ui_request";
        *record
            == match self {
                Self::Status(text) => json!({"type": ui, "id": "<id>", "method": "setStatus",
                    "statusKey": "ctx-savings", "statusText": text}),
                Self::Clear(key) => {
                    json!({"type": ui, "id": "<id>", "method": "setStatus", "statusKey": key})
                }
                Self::Warning => {
                    let start = format!("ctx: status only, since Pi {version} ");
                    let message = record["message"].as_str().filter(|m| m.starts_with(&start));
                    json!({"type": ui, "id": "<id>", "method": "notify",
                        "message": message.unwrap_or(&start), "notifyType": "warning"})
                }
                Self::Response(query) => json!({"type": "response", "id": query,
                    "command": query, "success": true, "data": record["data"]}),
            }
    }
}

/// What in the `data` of a response shows activity, or an extension that did not load.
pub(crate) fn fault(query: &str, data: &Value) -> Option<String> {
    let idle = match query {
        "get_state" => json!({"isStreaming": false, "isCompacting": false, "messageCount": 0,
            "pendingMessageCount": 0, "sessionId": "<session>", "sessionFile": null}),
        "get_session_stats" => json!({"userMessages": 0, "assistantMessages": 0, "toolCalls": 0,
            "toolResults": 0, "totalMessages": 0, "cost": 0, "sessionId": "<session>",
            "tokens": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0}}),
        "get_messages" => json!({"messages": []}),
        _ => return command_fault(data["commands"].as_array().map_or(&[], Vec::as_slice)),
    };
    let (key, value) = idle.as_object()?.iter().find(|(key, value)| data[key] != **value)?;
    Some(format!("{key} is {}, and should be {value}", data[key]))
}

fn command_fault(commands: &[Value]) -> Option<String> {
    let own = format!("<sandbox>/{EXTENSION}");
    let is_own = |c: &&Value| c["sourceInfo"]["path"].as_str().is_some_and(|p| p.starts_with(&own));
    let is_pis =
        |c: &&Value| matches!(c["sourceInfo"]["source"].as_str(), Some("inline" | "builtin"));
    if let Some(foreign) = commands.iter().find(|c| !is_own(c) && !is_pis(c)) {
        return Some(format!("the command {} is neither Pi's nor ctx's", foreign["name"]));
    }
    let has_status = commands.iter().filter(is_own).any(|command| command["name"] == "ctx-status");
    (!has_status).then(|| "/ctx-status is not registered".into())
}
