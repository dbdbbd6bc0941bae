//! A provider refuses signed text that has changed. So masked reasoning is left out, and a masked
//! call or answer, which must stay, loses its signature.

use serde_json::{Value, json};

use super::keys::{Fields, SIGNATURES, holds_tool_data, is_by_model, text_at};

/// Google's own marker for a call that has no signature.
const UNSIGNED: &str = "skip_thought_signature_validator";
/// The text that replaces a reply which had nothing but reasoning.
const NO_REASONING: &str = "(reasoning left out)";

/// Takes out of the field called `name` what masking has made invalid. `masked` is `original`
/// with some of its strings and files replaced.
pub fn drop_broken_signatures(name: &str, original: &Value, masked: &mut Value) {
    mend(name, original, masked, false);
}

/// Removes the id of `item`. OpenAI refuses an item whose id ties it to reasoning that is not sent.
pub(crate) fn unlink(item: &mut Value) {
    if let Some(fields) = item.as_object_mut() {
        fields.shift_remove("id");
    }
}

/// Mends the value under `key`, and says whether it can stay.
fn mend(key: &str, original: &Value, masked: &mut Value, is_in_reply: bool) -> bool {
    match (original, masked) {
        (original, masked) if original == masked => true,
        (Value::Array(original), Value::Array(masked)) => {
            mend_list(key, original, masked, is_in_reply);
            !masked.is_empty()
        }
        (Value::Object(original), Value::Object(masked)) => {
            let is_in_reply = is_in_reply || is_by_model(original);
            mend_fields(key, original, masked, is_in_reply)
                && (!is_in_reply || mend_signature(key, masked))
        }
        _ => true,
    }
}

fn mend_list(key: &str, original: &[Value], masked: &mut Vec<Value>, is_in_reply: bool) {
    let mut follows_dropped_reasoning = false;
    for (index, (before, mut item)) in original.iter().zip(std::mem::take(masked)).enumerate() {
        let stays = mend(key, before, &mut item, is_in_reply);
        if before["type"] == "reasoning" {
            follows_dropped_reasoning = !stays;
        } else if follows_dropped_reasoning && before.as_object().is_some_and(is_by_model) {
            unlink(&mut item);
        }
        if stays {
            masked.push(item);
        } else if before["type"] == "thought" && leads_to_call(&original[index + 1..]) {
            masked.push(json!({"type": "thought", "signature": UNSIGNED}));
        }
    }
}

/// Whether the `later` items begin with a call, apart from the model's output. Google refuses a
/// call that has no signed thought before it.
fn leads_to_call(later: &[Value]) -> bool {
    let next = later.iter().find(|item| item["type"] != "model_output");
    next.is_some_and(|item| item["type"] == "function_call")
}

/// Mends the fields of a block, and returns whether the block can stay. A block is dropped if its
/// content or a nested block is dropped. Any other list that becomes empty is just removed.
fn mend_fields(parent: &str, original: &Fields, masked: &mut Fields, is_in_reply: bool) -> bool {
    for (key, before) in original.iter().filter(|(key, _)| !holds_tool_data(parent, key)) {
        if masked.get_mut(key).is_none_or(|value| mend(key, before, value, is_in_reply)) {
            continue;
        }
        // Without the reply, a system message could come to stand before the user's, which is
        // refused.
        if key == "content" && before[0]["type"] == "thinking" {
            masked.insert(key.clone(), json!([{"type": "text", "text": NO_REASONING}]));
            continue;
        }
        if !before.is_array() || key == "content" || key == "parts" {
            return false;
        }
        masked.shift_remove(key);
    }
    true
}

/// Takes the signature off a changed `block`, and says whether the block can stay.
fn mend_signature(parent: &str, block: &mut Fields) -> bool {
    let Some(&key) = SIGNATURES.iter().find(|key| !text_at(block, key).is_empty()) else {
        return true;
    };
    let is_call_or_answer =
        ["functionCall", "text", "arguments"].iter().any(|key| block.contains_key(*key));
    let is_reasoning = !is_call_or_answer
        || block.get("thought") == Some(&Value::Bool(true))
        || parent == "reasoningText"
        || text_at(block, "type") == "reasoning.text";
    if block.contains_key("functionCall") {
        block.insert(key.into(), UNSIGNED.into());
    } else {
        block.shift_remove(key);
    }
    !is_reasoning
}
