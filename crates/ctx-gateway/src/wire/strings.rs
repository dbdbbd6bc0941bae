//! The strings of a request that must be screened: all but signatures, pictures, files and what holds it together.

use ctx_egress::Author;
use serde_json::{Map, Value};

use super::files;

/// A private term such as "user" must not break the request.
const STRUCTURE: [&str; 9] =
    ["role", "type", "model", "name", "namespace", "id", "call_id", "tool_use_id", "media_type"];
const LONGEST_NAME: usize = 512;

pub(crate) struct Found<'a> {
    pub(crate) text: &'a mut String,
    pub(crate) author: Author,
    /// A sentence can be added to it.
    pub(crate) is_prose: bool,
}

#[derive(Clone, Copy)]
struct Within {
    author: Author,
    /// A tool's own data, in which no key means anything to the provider.
    is_data: bool,
}

/// The strings of `value`, which is under `key`, in order.
pub(crate) fn of<'a>(key: &str, value: &'a mut Value) -> Vec<Found<'a>> {
    let mut texts = Vec::new();
    if !value.as_str().is_some_and(|text| is_structure(key, text)) {
        collect(key, value, Within { author: Author::Other, is_data: false }, &mut texts);
    }
    texts
}

fn collect<'a>(key: &str, value: &'a mut Value, within: Within, texts: &mut Vec<Found<'a>>) {
    match value {
        Value::String(text) => {
            let is_prose = within.author == Author::Other
                && matches!(key, "text" | "content" | "output" | "system" | "instructions");
            texts.push(Found { text, author: within.author, is_prose });
        }
        Value::Array(items) => items.iter_mut().for_each(|item| collect(key, item, within, texts)),
        Value::Object(fields) => collect_fields(key, fields, within, texts),
        _ => {}
    }
}

fn collect_fields<'a>(
    parent: &str,
    fields: &'a mut Map<String, Value>,
    within: Within,
    texts: &mut Vec<Found<'a>>,
) {
    let text = |key: &str| fields.get(key).and_then(Value::as_str).unwrap_or_default();
    let kind = text("type");
    let is_own = text("role") == "assistant" || kind == "reasoning" || kind.ends_with("_call");
    let author = if is_own && !within.is_data { Author::Model } else { within.author };
    let bytes_key = match kind {
        "base64" | "redacted_thinking" | "image" | "audio" => Some("data"),
        "image_generation_call" => Some("result"),
        _ => None,
    };
    let has_input = kind.ends_with("tool_use");
    let is_file = kind == "input_file" || parent == "file";
    let is_picture = kind == "input_image" || parent == "image_url";
    // Chat Completions has the address of a picture in an object of its own.
    let url_key = if parent == "image_url" { "url" } else { "image_url" };
    for (key, value) in fields {
        let is_opaque = |text: &str| {
            is_structure(key, text)
                || matches!(key.as_str(), "signature" | "encrypted_content" | "encrypted_index")
                || bytes_key == Some(key.as_str())
                || (key == "detail" && is_picture)
                || (key == url_key && files::in_data_url(text).is_some())
                || (key == "file_data" && is_file && files::in_file_data(text).is_some())
        };
        if within.is_data || !value.as_str().is_some_and(is_opaque) {
            let is_data = within.is_data || key == "arguments" || (has_input && key == "input");
            collect(key, value, Within { author, is_data }, texts);
        }
    }
}

fn is_structure(key: &str, text: &str) -> bool {
    STRUCTURE.contains(&key) && text.len() <= LONGEST_NAME
}

/// Takes out of `masked` the signed reasoning that is not as it was in `original`, since the
/// provider would refuse it. Both are the same list of Anthropic's messages.
pub(crate) fn drop_changed_reasoning(original: &Value, masked: &mut Value) {
    let (Some(original), Some(masked)) = (original.as_array(), masked.as_array_mut()) else {
        return;
    };
    let mut before = original.iter();
    masked.retain_mut(|message| {
        let old = before.next().and_then(|it| it["content"].as_array());
        let Some((old, new)) = old.zip(message.get_mut("content").and_then(Value::as_array_mut))
        else {
            return true;
        };
        let mut blocks = old.iter();
        new.retain(|block| blocks.next() == Some(block) || block["type"] != "thinking");
        new.len() == old.len() || !new.is_empty()
    });
}
