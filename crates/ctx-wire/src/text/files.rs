//! The files that a request carries in base64, such as PDFs, and the text that can take their
//! place.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use ctx_egress::{STAND_IN_NOTE, STAND_IN_PREFIX};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::keys::{ADDRESSES, Fields, holds_tool_data, text_at};

/// The base64 of each file in the field called `name`, in order. Pictures do not count as files.
pub fn files_in<'a>(name: &str, value: &'a Value) -> Vec<&'a str> {
    match value {
        Value::Array(items) => items.iter().flat_map(|item| files_in(name, item)).collect(),
        Value::Object(block) => {
            if let Some(base64) = base64_of(block) {
                return vec![base64];
            }
            let blocks = block.iter().filter(|(key, _)| !holds_tool_data(name, key));
            blocks.flat_map(|(key, inner)| files_in(key, inner)).collect()
        }
        _ => Vec::new(),
    }
}

/// A picture or a document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Media {
    /// The media type, such as `image/png`.
    pub media_type: String,
    /// The content, in base64.
    pub base64: String,
}

/// The pictures and documents in a piece of a message, in Anthropic's or OpenAI's format.
pub fn media_in(value: &Value) -> Vec<Media> {
    let source = value["source"]["media_type"].as_str().zip(value["source"]["data"].as_str());
    match (source.or_else(|| in_data_url(value["image_url"].as_str()?)), value) {
        (Some((media_type, base64)), _) => {
            vec![Media { media_type: media_type.into(), base64: base64.into() }]
        }
        (None, Value::Array(items)) => items.iter().flat_map(media_in).collect(),
        (None, Value::Object(fields)) => fields.values().flat_map(media_in).collect(),
        (None, _) => Vec::new(),
    }
}

/// Puts a block of text in place of each file that `texts` has one for, in the order of
/// [`files_in`].
pub fn replace_files(
    name: &str,
    value: &mut Value,
    texts: &mut impl Iterator<Item = Option<String>>,
) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| replace_files(name, item, texts)),
        Value::Object(block) if base64_of(block).is_some() => {
            if let Some(text) = texts.next().flatten() {
                *value = text_in_place_of(block, &text);
            }
        }
        Value::Object(block) => {
            let blocks = block.iter_mut().filter(|(key, _)| !holds_tool_data(name, key));
            blocks.for_each(|(key, inner)| replace_files(key, inner, texts));
        }
        _ => {}
    }
}

/// The base64 content of `block`, if the block is a file.
fn base64_of(block: &Fields) -> Option<&str> {
    // `inlineData` is Google's and `document` is Bedrock's. Their blocks have no type.
    if let Some(inline) = block.get("inlineData") {
        return inline["data"]
            .as_str()
            .filter(|_| inline["mimeType"].as_str().is_some_and(is_document));
    }
    if let Some(document) = block.get("document") {
        return document["source"]["bytes"].as_str();
    }
    match text_at(block, "type") {
        kind @ ("document" | "image") => {
            let source = block.get("source").and_then(Value::as_object).unwrap_or(block);
            // A tool can hand over a PDF as if it were a picture.
            let media = ["media_type", "mimeType", "mime_type"].map(|key| text_at(source, key));
            let is_file = kind == "document" || media.into_iter().any(is_document);
            source.get("data")?.as_str().filter(|_| is_file && text_at(source, "type") != "text")
        }
        "input_file" => base64_in_file_data(block.get("file_data")?.as_str()?),
        "file" => base64_in_file_data(block.get("file")?["file_data"].as_str()?),
        "input_image" | "image_url" | "document_url" => {
            let address = ADDRESSES.iter().find_map(|key| block.get(*key))?;
            let (media, base64) = in_data_url(address.as_str().or(address["url"].as_str())?)?;
            is_document(media).then_some(base64)
        }
        _ => None,
    }
}

fn is_document(media_type: &str) -> bool {
    media_type.starts_with("text/")
        || (media_type.starts_with("application/") && media_type != "application/octet-stream")
}

/// The media type and the base64 of a `data:` URL.
pub(super) fn in_data_url(url: &str) -> Option<(&str, &str)> {
    let (header, data) = url.strip_prefix("data:")?.split_once(',')?;
    Some((header.strip_suffix(";base64")?.split(';').next()?, data))
}

/// The base64 in OpenAI's `file_data`, which is a `data:` URL or nothing but base64.
pub(super) fn base64_in_file_data(text: &str) -> Option<&str> {
    if text.starts_with("data:") { Some(in_data_url(text)?.1) } else { Some(text) }
}

/// The text block that replaces `file`: the file's name, if it has one, and then `text`.
fn text_in_place_of(file: &Fields, text: &str) -> Value {
    if file.contains_key("inlineData") {
        return as_inline_file(text);
    }
    if file.contains_key("document") {
        return json!({"text": text});
    }
    let kind = if text_at(file, "type").starts_with("input_") { "input_text" } else { "text" };
    let name = ["filename", "title"].iter().find_map(|key| file.get(*key)?.as_str());
    let text = name.map_or_else(|| text.into(), |name| format!("{name}\n{text}"));
    let mut block = json!({"type": kind, "text": text});
    if let Some(mark) = file.get("cache_control") {
        block["cache_control"] = mark.clone();
    }
    block
}

/// Wraps `text` as an inline file, since a tool's response in Google's format takes no text part.
fn as_inline_file(text: &str) -> Value {
    // Once it is base64, the note on stand-ins can no longer be added.
    let explained = text.contains(STAND_IN_PREFIX).then(|| format!("{text}\n\n{STAND_IN_NOTE}"));
    let data = BASE64_STANDARD.encode(explained.as_deref().unwrap_or(text));
    json!({"inlineData": {"mimeType": "text/plain", "data": data}})
}
