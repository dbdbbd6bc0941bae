//! A harmless call that shows whether Codex runs ctx's hook.
//!
//! Codex skips a hook that is off or has lost its trust, also in mid-turn, and tells nobody. So
//! before the first call of an answer that needs the hook, the gateway adds a call of its own, and
//! waits to hear of it from the hook. The provider never sees that call or its output.

use ctx_prune::{Call, RECALL_TOOL};
use memchr::memmem;
use serde::Deserialize;
use serde_json::{Value, json};

const CALL_ID_PREFIX: &str = "ctx_hook_check_";
const ID_DIGITS: usize = 16;
/// The argument that tells the recall tool that the call is a check, with nothing to recall.
pub(crate) const ARGUMENT: &str = "hook_check";

pub(crate) struct HookCheck {
    /// The id of the check's call. The call's arguments hold the id too.
    pub(crate) id: String,
    /// The call, as an item of an answer.
    pub(crate) item: Value,
}

impl HookCheck {
    /// The check to make ahead of `call`. It calls the recall tool or, if the model has no such
    /// tool, runs a harmless `echo`.
    pub(crate) fn before(call: &Call, has_recall_tool: bool) -> Self {
        let digest = ctx_core::Digest::of_bytes("call", call.id.as_bytes()).to_string();
        let id = format!("{CALL_ID_PREFIX}{}", &digest[..ID_DIGITS]);
        let command = json!({"cmd": format!("echo {id}")});
        let mut item = if has_recall_tool {
            let arguments = json!({ARGUMENT: id}).to_string();
            json!({"type": "function_call", "namespace": "mcp__ctx", "name": RECALL_TOOL, "arguments": arguments})
        } else if call.tool == "exec" {
            let script = format!("await tools.exec_command({command})");
            json!({"type": "custom_tool_call", "name": "exec", "input": script})
        } else {
            json!({"type": "function_call", "name": "exec_command", "arguments": command.to_string()})
        };
        item["call_id"] = id.clone().into();
        Self { id, item }
    }
}

/// The id of the check that a hook's `tool_input` belongs to, if it belongs to one.
pub(crate) fn id_in(tool_input: &Value) -> Option<String> {
    let text = tool_input[ARGUMENT].as_str().or(tool_input["command"].as_str())?;
    let id = text.strip_prefix("echo ").unwrap_or(text);
    (id.strip_prefix(CALL_ID_PREFIX)?.len() == ID_DIGITS).then(|| id.into())
}

/// Whether an `item` of a request is a check or its output.
pub(crate) fn is_check(item: &str) -> bool {
    #[derive(Deserialize)]
    struct Item {
        call_id: String,
    }
    memmem::find(item.as_bytes(), CALL_ID_PREFIX.as_bytes()).is_some()
        && serde_json::from_str(item)
            .is_ok_and(|item: Item| item.call_id.starts_with(CALL_ID_PREFIX))
}
