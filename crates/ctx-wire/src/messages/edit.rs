//! Edits to the messages of Anthropic's format.

use serde_json::{Value, json};

use crate::edit::Edit;

pub(super) fn edited(messages: Vec<Value>, edits: &[Edit]) -> Vec<Value> {
    let mut edited = Vec::new();
    let mut remaining = edits;
    for message in messages {
        let (own, rest) = remaining.split_at(count_blocks(&message));
        remaining = rest;
        edited.extend(edited_message(message, own));
    }
    let is_folded = edits.iter().any(Edit::removes_piece);
    if is_folded { in_order(edited) } else { edited }
}

/// Takes the blocks out of a message. A plain string is one block of text.
pub(super) fn take_blocks(message: &mut Value) -> Vec<Value> {
    match message.get_mut("content").map(Value::take) {
        Some(Value::Array(blocks)) => blocks,
        Some(Value::String(text)) => vec![json!({"type": "text", "text": text})],
        _ => Vec::new(),
    }
}

fn count_blocks(message: &Value) -> usize {
    match &message["content"] {
        Value::Array(blocks) => blocks.len(),
        content => usize::from(content.is_string()),
    }
}

fn edited_message(mut message: Value, edits: &[Edit]) -> Option<Value> {
    if edits.iter().all(Edit::keeps_text) {
        return Some(message);
    }
    if matches!(edits[0], Edit::Recap(_)) {
        message = json!({"role": "user", "content": message["content"].take()});
    }
    let blocks: Vec<Value> =
        take_blocks(&mut message).into_iter().zip(edits).filter_map(edited_block).collect();
    // A system message can carry a setting as well as its text.
    if blocks.is_empty() && message.get("output_config").is_none() {
        return None;
    }
    message["content"] = blocks.into();
    Some(message)
}

fn edited_block((mut block, edit): (Value, &Edit)) -> Option<Value> {
    match edit {
        // In this format a result always comes straight after its call, so none is detached.
        Edit::Keep | Edit::Unlink | Edit::Detach(_) => {}
        Edit::Replace(text) => block["content"] = text.as_str().into(),
        Edit::Answer(text) => {
            block["content"] = text.as_str().into();
            block["is_error"] = false.into();
        }
        Edit::Recap(text) => block = json!({"type": "text", "text": text}),
        Edit::LeaveOut => return None,
    }
    Some(block)
}

/// Restores a valid order after a fold. A system message must follow the user's message and come
/// just before a reply. So all that lies between two kept replies becomes one user message,
/// followed by the system messages.
fn in_order(messages: Vec<Value>) -> Vec<Value> {
    let mut others = Vec::new();
    let mut system = Vec::<Value>::new();
    for message in messages {
        if message["role"] == "system" {
            system.push(message);
        } else {
            // Earlier one-turn system messages have expired. Moved behind this message, they would
            // be shown to the model again.
            system.retain(|earlier| !lasts_one_turn(earlier));
            others.push(message);
        }
    }
    let (for_turn, lasting) = system.into_iter().partition(lasts_one_turn);
    [others, lasting, for_turn]
        .into_iter()
        .filter_map(|alike| alike.into_iter().reduce(joined))
        .collect()
}

fn lasts_one_turn(system_message: &Value) -> bool {
    system_message["clear_at"] == "next_user_message"
}

fn joined(mut first: Value, mut next: Value) -> Value {
    let mut blocks = take_blocks(&mut first);
    blocks.extend(take_blocks(&mut next));
    if let (Some(first), Value::Object(next)) = (first.as_object_mut(), next) {
        // Of a setting that both have, such as the effort, the later one holds.
        first.extend(next);
        first.insert("content".into(), blocks.into());
    }
    first
}

/// The `thinking` field, asking for reasoning that follows an edit to be dropped and not refused.
pub fn with_binding_relaxed(mut thinking: Value) -> Value {
    if let Some(fields) = thinking.as_object_mut() {
        fields.entry("block_binding").or_insert(json!({"prefix_mismatch_behavior": "drop_block"}));
    }
    thinking
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(role: &str, text: &str) -> Value {
        json!({"role": role, "content": [{"type": "text", "text": text}]})
    }

    fn for_one_turn(text: &str) -> Value {
        let mut message = said("system", text);
        message["clear_at"] = "next_user_message".into();
        message
    }

    #[test]
    fn a_fold_keeps_the_lifetime_of_each_system_message() {
        let messages = vec![
            said("user", "Begin."),
            said("system", "Lasting."),
            for_one_turn("Expired."),
            said("assistant", "Work."),
            said("user", "Result."),
            for_one_turn("Current."),
        ];
        let edits = [
            Edit::Keep,
            Edit::Keep,
            Edit::Keep,
            Edit::Recap("Recap.".into()),
            Edit::LeaveOut,
            Edit::Keep,
        ];
        let expected = [
            joined(said("user", "Begin."), said("user", "Recap.")),
            said("system", "Lasting."),
            for_one_turn("Current."),
        ];
        assert_eq!(edited(messages, &edits), expected);
    }
}
