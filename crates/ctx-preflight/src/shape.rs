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

/// What in the `data` of a response is not as it is in an idle Pi with ctx loaded.
pub(crate) fn fault(query: &str, data: &Value, support: Support) -> Option<String> {
    let idle = match query {
        "get_state" => json!({"model": {"provider": "unknown"}, "thinkingLevel": "off",
            "isStreaming": false, "isCompacting": false, "steeringMode": "one-at-a-time",
            "followUpMode": "one-at-a-time", "sessionId": "<session>",
            "autoCompactionEnabled": true, "messageCount": 0, "pendingMessageCount": 0}),
        "get_session_stats" => json!({"userMessages": 0, "assistantMessages": 0, "toolCalls": 0,
            "toolResults": 0, "totalMessages": 0, "cost": 0, "sessionId": "<session>",
            "tokens": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0}}),
        "get_messages" => json!({"messages": []}),
        _ => json!({"commands": commands(support)}),
    };
    let mut data = data.clone();
    // A model other than Pi's placeholder would mean that it had found an account.
    if let Some(model) = data.get_mut("model") {
        *model = json!({"provider": model["provider"]});
    }
    for command in data.get_mut("commands").and_then(Value::as_array_mut).into_iter().flatten() {
        *command = describe(command).into();
    }
    let keys = [&idle, &data].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys());
    let key = keys.into_iter().find(|&key| data.get(key) != idle.get(key))?;
    Some(format!("{key} is {}, and should be {}", data[key], idle[key]))
}

/// The commands of ctx, and then Pi's own.
fn commands(support: Support) -> Vec<&'static str> {
    let names = match support {
        Support::StatusOnly => "ctx-status pi:llama",
        Support::PruningAndMasking => {
            "ctx-status ctx-prune ctx-reset ctx-pin ctx-unpin ctx-settings ctx-allow ctx-reveal ctx \
             ctx-mask verify pi:llama pi:mcp"
        }
    };
    names.split(' ').collect()
}

fn describe(command: &Value) -> String {
    let source = &command["sourceInfo"];
    let own = format!("<sandbox>/{EXTENSION}");
    let owner = match source["source"].as_str() {
        Some("inline" | "builtin") => "pi:",
        _ if source["path"].as_str().is_some_and(|path| path.starts_with(&own)) => "",
        _ => "other:",
    };
    format!("{owner}{}", command["name"].as_str().unwrap_or_default())
}
