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

/// Visits the strings of `value`, which is under `key`, in order. The keys of a tool's data are among them.
pub(crate) fn each(key: &str, value: &mut Value, mut visit: impl FnMut(Found)) {
    if !value.as_str().is_some_and(|text| is_structure(key, text)) {
        walk(key, value, Within { author: Author::Other, is_data: false }, &mut visit);
    }
}

fn walk(key: &str, value: &mut Value, within: Within, visit: &mut impl FnMut(Found)) {
    match value {
        Value::String(text) => {
            let is_prose = within.author == Author::Other
                && matches!(key, "text" | "content" | "output" | "system" | "instructions");
            visit(Found { text, author: within.author, is_prose });
        }
        Value::Array(items) => items.iter_mut().for_each(|item| walk(key, item, within, visit)),
        Value::Object(fields) if within.is_data => walk_data(fields, within, visit),
        Value::Object(fields) => walk_block(key, fields, within.author, visit),
        _ => {}
    }
}

fn walk_data(fields: &mut Map<String, Value>, within: Within, visit: &mut impl FnMut(Found)) {
    for (mut key, mut value) in std::mem::take(fields) {
        visit(Found { text: &mut key, author: within.author, is_prose: false });
        walk(&key, &mut value, within, visit);
        fields.insert(key, value);
    }
}

fn walk_block(
    parent: &str,
    fields: &mut Map<String, Value>,
    outer_author: Author,
    visit: &mut impl FnMut(Found),
) {
    let text = |key: &str| fields.get(key).and_then(Value::as_str).unwrap_or_default();
    let kind = text("type");
    let is_own = text("role") == "assistant" || kind == "reasoning" || kind.ends_with("_call");
    let author = if is_own { Author::Model } else { outer_author };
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
        if !value.as_str().is_some_and(is_opaque) {
            let is_data = key == "arguments" || (has_input && key == "input");
            walk(key, value, Within { author, is_data }, visit);
        }
    }
}

fn is_structure(key: &str, text: &str) -> bool {
    STRUCTURE.contains(&key) && text.len() <= LONGEST_NAME
}
