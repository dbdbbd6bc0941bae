//! The recall tool, as a model is told of it.

use serde_json::{Value, json};

use crate::agent::Agent;

/// It is in every request, so every word counts.
pub(crate) const DESCRIPTION: &str = "Get the full text of an earlier result or step shown as [ctx omitted ...], by its ref. \
    Or search all earlier work, also compacted. Prefer this to rerunning a command.";

pub(crate) fn schema() -> Value {
    let properties = json!({
        "ref": {"type": "string"},
        "search": {"type": "string", "description": "Plain text"},
        "page": {"type": "integer"},
    });
    json!({"type": "object", "properties": properties})
}

fn name_in_claude_code() -> String {
    Agent::Claude.host().profile().recall_tool
}

/// Anthropic's list of `tools`, with this one at its end.
pub(crate) fn added_to(mut tools: Value) -> Value {
    let tool = json!({"name": name_in_claude_code(), "description": DESCRIPTION, "input_schema": schema()});
    if let Some(tools) = tools.as_array_mut() {
        tools.push(tool);
    }
    tools
}

/// Whether `block` is what Claude Code answers when a subagent that lacks the tool has called it.
pub(crate) fn is_unserved(block: &Value) -> bool {
    let error = block["content"].as_str().filter(|_| block["is_error"] == true).unwrap_or_default();
    let (start, tool) = error.split_once("No such tool available: ").unwrap_or_default();
    start.starts_with("<tool_use_error>") && tool.starts_with(&name_in_claude_code())
}
