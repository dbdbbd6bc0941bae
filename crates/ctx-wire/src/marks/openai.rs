//! OpenAI's explicit cache breakpoints. A request writes three of them beside its implicit one.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::slot::{Place, Slot};
use crate::body::Body;
use crate::json;
use crate::text::is_by_model;

const MARK: &str = "prompt_cache_breakpoint";

/// The field that holds the parts of `item`.
fn parts_field(item: &Value) -> &'static str {
    if item.get("output").is_some() { "output" } else { "content" }
}

/// Whether `item` can have a list of parts in place of a string.
fn takes_parts(item: &Value) -> bool {
    item["role"].is_string()
        || item["type"] == "function_call_output"
        || item["type"] == "custom_tool_call_output"
}

pub(super) fn slots(item: &Value) -> Vec<Slot> {
    if item.as_object().is_some_and(is_by_model) {
        let is_text_or_call = item["role"] == "assistant" || item["call_id"].is_string();
        return vec![if is_text_or_call { Slot::Reply } else { Slot::Other }];
    }
    let parts = match &item[parts_field(item)] {
        Value::Array(parts) => parts,
        Value::String(_) if takes_parts(item) => return vec![Slot::Markable],
        _ => return vec![Slot::Unmarkable],
    };
    let slot = |(index, part): (usize, &Value)| match part["type"].as_str() {
        Some("input_text") if index == 0 && item["role"] == "user" => Slot::of_users(part),
        Some("input_text" | "input_image" | "input_file") => Slot::Markable,
        _ => Slot::Unmarkable,
    };
    parts.iter().enumerate().map(slot).collect()
}

pub(super) fn marked(body: &Body, places: &[Place]) -> Option<String> {
    // A host that places breakpoints itself could lose one of them if ctx added more.
    let has_own =
        body.items().iter().any(|item| item.json.contains(r#""prompt_cache_breakpoint""#));
    if places.is_empty() || has_own || body.value("prompt_cache_options")["mode"] == "explicit" {
        return None;
    }
    let mut items = BTreeMap::new();
    for place in places {
        let mut item = match items.remove(&place.item) {
            Some(marked) => marked,
            None => json::parse::<Value>(body.items()[place.item].json).ok()?,
        };
        let field = parts_field(&item);
        if item[field].is_string() {
            item[field] = json!([{"type": "input_text", "text": item[field].take()}]);
        }
        let part = item[field].get_mut(place.block)?.as_object_mut()?;
        part.insert(MARK.into(), json!({"mode": "explicit"}));
        items.insert(place.item, item);
    }
    Some(body.with_replaced(&[], &items))
}
