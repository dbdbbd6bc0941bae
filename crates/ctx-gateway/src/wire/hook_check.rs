//! A harmless call that shows whether Codex runs ctx's hook.
//!
//! Codex skips a hook that is off or has lost its trust, and tells nobody. So before the first call
//! of a turn that needs the hook, the gateway adds a call of the recall tool to the answer, and
//! waits to hear of it from the hook. The provider never sees that call or its output.

use ctx_prune::RECALL_TOOL;
use memchr::memmem;
use serde::Deserialize;
use serde_json::{Value, json};

use super::body::{Body, Earlier, Unreadable};
use crate::agent::Agent;

const CALL_ID_PREFIX: &str = "ctx_hook_check_";
/// The argument by which the recall tool knows that there is nothing to recall.
pub(crate) const ARGUMENT: &str = "hook_check";

/// The event that has Codex make the check, ahead of the call with the id `before`.
pub(super) fn event(before: &str) -> Value {
    let id = ctx_core::Digest::of_bytes("call", before.as_bytes()).to_string();
    let call = json!({
        "type": "function_call",
        "call_id": format!("{CALL_ID_PREFIX}{}", &id[..16]),
        "namespace": "mcp__ctx",
        "name": RECALL_TOOL,
        "arguments": json!({ARGUMENT: true}).to_string(),
    });
    json!({"type": "response.output_item.done", "item": call})
}

/// The request `json` without the checks and their outputs, if it has any.
pub(crate) fn removed_from(json: &str) -> Result<Option<String>, Unreadable> {
    if !mentions_check(json) {
        return Ok(None);
    }
    let body = Body::parse(Agent::Codex, json, &Earlier::default())?;
    let items = body.history.iter().map(|&(item, _)| item);
    let kept: Vec<&str> = items.filter(|item| !is_check(item)).collect();
    Ok((kept.len() < body.history.len()).then(|| body.with_history(json, &kept)).flatten())
}

fn mentions_check(json: &str) -> bool {
    memmem::find(json.as_bytes(), CALL_ID_PREFIX.as_bytes()).is_some()
}

fn is_check(item: &str) -> bool {
    #[derive(Deserialize)]
    struct Item {
        call_id: String,
    }
    mentions_check(item)
        && serde_json::from_str(item)
            .is_ok_and(|item: Item| item.call_id.starts_with(CALL_ID_PREFIX))
}
