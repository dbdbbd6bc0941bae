//! Declarations of tools.

use ctx_prune::RECALL_TOOL;
use serde_json::Value;

/// Whether a list of tools, or something that holds one, has the recall tool ready to be called.
pub fn offers_recall(tools: &Value) -> bool {
    match tools {
        Value::Array(tools) => tools.iter().any(offers_recall),
        Value::Object(_) if tools["defer_loading"] == true => false,
        Value::Object(fields) => {
            names_recall(tools) || fields.get("tools").is_some_and(offers_recall)
        }
        _ => false,
    }
}

/// Whether a piece of history adds the recall tool to those of the request.
pub(crate) fn adds_recall(piece: &Value) -> bool {
    match piece["type"].as_str() {
        Some("additional_tools") => offers_recall(piece),
        Some("tool_addition") => {
            names_recall(&piece["tool"]) || offers_recall(&piece["tool"]["definition"])
        }
        _ => false,
    }
}

fn names_recall(tool: &Value) -> bool {
    tool["name"].as_str().is_some_and(|name| name.ends_with(RECALL_TOOL))
}
