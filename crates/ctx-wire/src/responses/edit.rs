//! Edits to the items of OpenAI's Responses format.

use serde_json::{Value, json};

use crate::edit::Edit;
use crate::text::unlink;

const LATE_OUTPUT: &str = "[ctx: more output of a tool call that has been omitted above]";

pub(super) fn edited(items: Vec<Value>, edits: &[Edit]) -> Vec<Value> {
    let mut items: Vec<Value> = items.into_iter().zip(edits).filter_map(edited_item).collect();
    if edits.contains(&Edit::LeaveOut) {
        items.dedup_by(merge_updates);
    }
    items
}

fn edited_item((mut item, edit): (Value, &Edit)) -> Option<Value> {
    match edit {
        Edit::Keep => {}
        Edit::Replace(text) | Edit::Answer(text) => item["output"] = text.as_str().into(),
        Edit::Recap(text) => item = user_message(&[text_part(text)]),
        Edit::LeaveOut => return None,
        Edit::Unlink => unlink(&mut item),
        Edit::Detach(Some(stub)) => item = user_message(&[text_part(LATE_OUTPUT), text_part(stub)]),
        Edit::Detach(None) => item = user_message(&late_output(&item["output"])),
    }
    Some(item)
}

fn late_output(output: &Value) -> Vec<Value> {
    let mut parts = vec![text_part(LATE_OUTPUT)];
    match output {
        Value::Array(own) => parts.extend_from_slice(own),
        Value::String(text) => parts.push(text_part(text)),
        other => parts.push(text_part(&other.to_string())),
    }
    parts
}

fn user_message(content: &[Value]) -> Value {
    json!({"type": "message", "role": "user", "content": content})
}

fn text_part(text: &str) -> Value {
    json!({"type": "input_text", "text": text})
}

/// Merges `later` into `earlier` if both are changes of configuration, since OpenAI refuses two in
/// a row. Returns whether it merged them.
fn merge_updates(later: &mut Value, earlier: &mut Value) -> bool {
    let is_update = |item: &Value| item["type"] == "configuration_update";
    let are_updates = is_update(earlier) && is_update(later);
    if let (true, Some(earlier), Some(later)) =
        (are_updates, earlier.as_object_mut(), later.as_object_mut())
    {
        earlier.append(later);
    }
    are_updates
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_of_configuration_that_a_fold_brings_together_become_the_later_one() {
        let update =
            |effort| json!({"type": "configuration_update", "reasoning": {"effort": effort}});
        let call = json!({"type": "function_call"});
        let items = vec![update("low"), call.clone(), update("high"), call];
        let edits = [Edit::Keep, Edit::LeaveOut, Edit::Keep, Edit::LeaveOut];
        assert_eq!(edited(items, &edits), [update("high")]);
    }
}
