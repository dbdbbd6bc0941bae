//! The recall tool, as a model is told of it.

use serde_json::{Value, json};

use crate::agent::Agent;

/// The tool's description is sent with every request, so every word counts.
pub(crate) const DESCRIPTION: &str = "Get the full text of an earlier result or round shown as [ctx omitted ...], by its ref, \
    or a file as it was, by its path. Or search all earlier work, also compacted. Prefer this to rerunning a command.";

pub(crate) fn schema() -> Value {
    let properties = json!({
        "ref": {"type": "string"},
        "path": {"type": "string"},
        "search": {"type": "string", "description": "Text or words"},
        "page": {"type": "integer"},
    });
    json!({"type": "object", "properties": properties})
}

/// The tool's declaration, as it appears in a request of Claude Code's.
pub(crate) fn as_in_claude_code() -> Value {
    let name = Agent::Claude.host().profile().recall_tool;
    json!({"name": name, "description": DESCRIPTION, "input_schema": schema()})
}
