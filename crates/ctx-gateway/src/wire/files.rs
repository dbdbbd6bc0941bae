//! The files that a request carries in base64, such as PDFs, and the text that can take their place.

use serde_json::{Map, Value, json};

/// The base64 of each file in `value`, in order.
pub(crate) fn of(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(of).collect(),
        Value::Object(block) => {
            let inner = block.iter().filter(|(key, _)| *key != arguments_key(block));
            data_of(block)
                .map_or_else(|| inner.flat_map(|(_, inner)| of(inner)).collect(), |data| vec![data])
        }
        _ => Vec::new(),
    }
}

/// Puts a block of text in place of each file that `replacements` has one for. They are in the
/// order of [`of`]. It says whether there was any.
pub(crate) fn replace(
    value: &mut Value,
    replacements: &mut impl Iterator<Item = Option<String>>,
) -> bool {
    let inner: Vec<&mut Value> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(block) if data_of(block).is_some() => {
            let Some(text) = replacements.next().flatten() else { return false };
            *block = as_text(block, &text);
            return true;
        }
        Value::Object(block) => {
            let arguments = arguments_key(block);
            block.iter_mut().filter(|(key, _)| *key != arguments).map(|(_, inner)| inner).collect()
        }
        _ => return false,
    };
    inner.into_iter().fold(false, |is_changed, inner| replace(inner, replacements) | is_changed)
}

/// The key of a call's arguments in `block`. What is below it only looks like blocks.
fn arguments_key(block: &Map<String, Value>) -> &'static str {
    let kind = block.get("type").and_then(Value::as_str).unwrap_or_default();
    if kind.ends_with("tool_use") { "input" } else { "arguments" }
}

/// The base64 of the file that `block` is. A picture is no such file.
fn data_of(block: &Map<String, Value>) -> Option<&str> {
    let field = |key: &str| block.get(key).unwrap_or(&Value::Null);
    let is_document = |media: &str| media == "application/pdf" || media.starts_with("text/");
    let source = field("source");
    match field("type").as_str()? {
        "document" if source["type"] == "base64" => source["data"].as_str(),
        "input_file" => in_file_data(field("file_data").as_str()?),
        "file" => in_file_data(field("file")["file_data"].as_str()?),
        // A tool can hand over a PDF as if it were a picture.
        "image" if is_document(source["media_type"].as_str()?) => source["data"].as_str(),
        "input_image" => {
            let (media, data) = in_data_url(field("image_url").as_str()?)?;
            is_document(media).then_some(data)
        }
        _ => None,
    }
}

/// The media type and the base64 of a `data:` URL.
pub(super) fn in_data_url(url: &str) -> Option<(&str, &str)> {
    let (header, data) = url.strip_prefix("data:")?.split_once(',')?;
    Some((header.strip_suffix(";base64")?.split(';').next()?, data))
}

/// The base64 in OpenAI's `file_data`, which is a `data:` URL or nothing but base64.
pub(super) fn in_file_data(text: &str) -> Option<&str> {
    if text.starts_with("data:") { Some(in_data_url(text)?.1) } else { Some(text) }
}

/// The block with `text` that goes in place of `file`, under the file's name.
fn as_text(file: &Map<String, Value>, text: &str) -> Map<String, Value> {
    let is_responses = file["type"].as_str().is_some_and(|kind| kind.starts_with("input_"));
    let name = ["filename", "title"].iter().find_map(|key| file.get(*key)?.as_str());
    let text = name.map_or_else(|| text.into(), |name| format!("{name}\n{text}"));
    let mut block = Map::new();
    block.insert("type".into(), json!(if is_responses { "input_text" } else { "text" }));
    block.insert("text".into(), text.into());
    if let Some(marker) = file.get("cache_control") {
        block.insert("cache_control".into(), marker.clone());
    }
    block
}

#[cfg(test)]
mod tests {
    use super::super::strings;
    use super::*;

    fn screened(mut value: Value) -> Vec<String> {
        let mut texts = Vec::new();
        strings::each("", &mut value, |found| texts.push(found.text.clone()));
        texts
    }

    #[test]
    fn a_file_is_found_and_replaced_in_either_format() {
        let source = json!({"type": "base64", "media_type": "application/pdf", "data": "AAAA"});
        let document = json!({"type": "document", "source": source, "cache_control": {}});
        let mut value = json!([
            {"type": "tool_use", "input": {"block": document}},
            {"type": "tool_result", "content": [document]},
            {"output": [{"type": "input_file", "filename": "a.pdf", "file_data": "data:a/b;base64,BBBB"}]},
            {"content": [{"type": "input_file", "file_data": "CCCC"}]},
        ]);
        assert_eq!(of(&value), ["AAAA", "BBBB", "CCCC"]);
        assert!(replace(&mut value, &mut [Some("a".into()), Some("b".into()), None].into_iter()));
        assert_eq!(
            value[1]["content"],
            json!([{"type": "text", "text": "a", "cache_control": {}}])
        );
        assert_eq!(value[2]["output"], json!([{"type": "input_text", "text": "a.pdf\nb"}]));
        assert_eq!(of(&value), ["CCCC"]);
    }

    #[test]
    fn no_part_of_a_picture_is_screened() {
        let url = "data:image/png;base64,AAAA";
        let pictures = json!([
            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}},
            {"type": "input_image", "image_url": url, "detail": "high"},
            {"type": "input_image", "image_url": "data:application/octet-stream;base64,AAAA"},
            {"type": "image_url", "image_url": {"url": url}},
            {"type": "computer_call_output", "output": {"type": "computer_screenshot", "image_url": url}},
            {"type": "image_generation_call", "result": "AAAA"},
        ]);
        assert!(of(&pictures).is_empty() && screened(pictures).is_empty());
    }

    #[test]
    fn an_address_that_is_not_base64_is_screened_as_text() {
        let file = json!({"type": "input_file", "file_data": "data:text/plain,words"});
        assert_eq!(screened(file), ["data:text/plain,words"]);
    }
}
