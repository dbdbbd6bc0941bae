//! The strings that must be screened: all but signatures, pictures, files and structural values
//! such as roles and ids.

use ctx_egress::Author;
use serde_json::Value;

use super::files::{base64_in_file_data, in_data_url};
use super::keys::{ADDRESSES, Fields, SIGNATURES, holds_tool_data, is_by_model, text_at};

/// The keys whose values are a request's structure. They are not masked, so that a private term
/// such as "user" cannot break the request.
const STRUCTURE: [&str; 18] = [
    "role",
    "type",
    "model",
    "modelId",
    "api",
    "provider",
    "name",
    "namespace",
    "toolName",
    "id",
    "call_id",
    "tool_use_id",
    "tool_call_id",
    "toolUseId",
    "toolCallId",
    "media_type",
    "mime_type",
    "mimeType",
];
/// A longer value under a `STRUCTURE` key is treated as text after all.
const LONGEST_NAME: usize = 512;
/// The keys of strings that a sentence can be added to.
const PROSE: [&str; 9] = [
    "text",
    "content",
    "output",
    "error",
    "result",
    "system",
    "instructions",
    "system_instruction",
    "systemInstruction",
];
/// Where Google's format has a tool's text among that tool's data.
const PROSE_IN_DATA: [&str; 2] = ["output", "error"];

/// The keys of objects that a user or a tool's author fills freely. Inside them, even a value under
/// a `STRUCTURE` key is screened.
const FREE_FORM: [&str; 5] = ["metadata", "client_metadata", "default", "examples", "const"];

/// One string of a request.
pub struct Text<'a> {
    /// The string, which may be changed.
    pub text: &'a mut String,
    /// Who wrote the string.
    pub author: Author,
    /// The string is prose, so a sentence can be added to it.
    pub is_prose: bool,
}

/// Visits the strings of the field called `name`, in order. The keys of a tool's data are among
/// them.
pub fn each_text(name: &str, value: &mut Value, mut visit: impl FnMut(Text)) {
    if FREE_FORM.contains(&name) {
        walk_values(value, Author::Other, &mut visit);
    } else if !value.as_str().is_some_and(|text| is_structure(name, text)) {
        walk(name, value, Author::Other, &mut visit);
    }
}

fn walk(key: &str, value: &mut Value, author: Author, visit: &mut impl FnMut(Text)) {
    match value {
        Value::String(text) => {
            visit(Text { text, author, is_prose: author == Author::Other && PROSE.contains(&key) });
        }
        Value::Array(items) => items.iter_mut().for_each(|item| walk(key, item, author, visit)),
        Value::Object(fields) => walk_block(key, fields, author, visit),
        _ => {}
    }
}

fn walk_block(parent: &str, fields: &mut Fields, outer: Author, visit: &mut impl FnMut(Text)) {
    let author = if is_by_model(fields) { Author::Model } else { outer };
    let kind = text_at(fields, "type").to_owned();
    for (key, value) in fields {
        if value.as_str().is_some_and(|text| is_opaque(parent, &kind, key, text)) {
            continue;
        }
        if holds_tool_data(parent, key) {
            walk_data(key, value, author, visit);
        } else if FREE_FORM.contains(&key.as_str()) && !["properties", "sections"].contains(&parent)
        {
            walk_values(value, author, visit);
        } else {
            // The sections of a system prompt are prose, whatever they are called.
            walk(if parent == "sections" { "text" } else { key }, value, author, visit);
        }
    }
}

fn walk_values(value: &mut Value, author: Author, visit: &mut impl FnMut(Text)) {
    match value {
        Value::String(text) => visit(Text { text, author, is_prose: false }),
        Value::Array(items) => items.iter_mut().for_each(|item| walk_values(item, author, visit)),
        Value::Object(fields) => {
            fields.values_mut().for_each(|field| walk_values(field, author, visit));
        }
        _ => {}
    }
}

fn walk_data(key: &str, value: &mut Value, author: Author, visit: &mut impl FnMut(Text)) {
    match value {
        Value::String(text) => {
            let is_prose = author == Author::Other && PROSE_IN_DATA.contains(&key);
            visit(Text { text, author, is_prose });
        }
        Value::Array(items) => {
            items.iter_mut().for_each(|item| walk_data(key, item, author, visit))
        }
        Value::Object(fields) => {
            for (mut key, mut value) in std::mem::take(fields) {
                visit(Text { text: &mut key, author, is_prose: false });
                walk_data(&key, &mut value, author, visit);
                fields.insert(key, value);
            }
        }
        _ => {}
    }
}

/// Whether `text` must be sent unchanged. `text` is under `key`, in a block of the type `kind` that
/// is under `parent`.
fn is_opaque(parent: &str, kind: &str, key: &str, text: &str) -> bool {
    match key {
        "data" => {
            let has_bytes = ["base64", "image", "audio", "document"].contains(&kind);
            let is_encrypted = ["redacted_thinking", "reasoning.encrypted"].contains(&kind);
            has_bytes || is_encrypted || ["inlineData", "input_audio"].contains(&parent)
        }
        "bytes" => parent == "source" || kind == "image",
        "detail" => kind == "input_image" || parent == "image_url",
        "result" => kind == "image_generation_call",
        "file_data" => {
            (kind == "input_file" || parent == "file") && base64_in_file_data(text).is_some()
        }
        "url" => ADDRESSES.contains(&parent) && in_data_url(text).is_some(),
        "encrypted_index" | "redactedContent" => true,
        _ if ADDRESSES.contains(&key) => in_data_url(text).is_some(),
        _ => SIGNATURES.contains(&key) || is_structure(key, text),
    }
}

fn is_structure(key: &str, text: &str) -> bool {
    STRUCTURE.contains(&key) && text.len() <= LONGEST_NAME
}
