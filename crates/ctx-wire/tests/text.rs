//! What is screened in each provider's format, and what masking takes with it.

use ctx_wire::text::{drop_broken_signatures, each_text, files_in, replace_files};
use serde_json::{Value, json};

const PDF: &str = "application/pdf";
const DATA: &str = "QUJD";

fn url(media: &str) -> String {
    format!("data:{media};base64,{DATA}")
}

fn screened(mut value: Value) -> Vec<String> {
    let mut texts = Vec::new();
    each_text("", &mut value, |found| texts.push(found.text.clone()));
    texts
}

/// A run of items after the word "secret" has been masked in it.
fn masked(original: &Value) -> Value {
    let mut value = original.clone();
    each_text("", &mut value, |found| *found.text = found.text.replace("secret", "X"));
    drop_broken_signatures("", original, &mut value);
    value
}

/// Where each format has a picture of this media type, and what takes the place of a file there.
fn pictures(media: &str) -> Vec<(Value, Value)> {
    let text = json!({"type": "text", "text": "masked"});
    let source = json!({"type": "base64", "media_type": media, "data": DATA});
    vec![
        (json!({"type": "image", "source": source}), text.clone()),
        (json!({"type": "image", "mimeType": media, "data": DATA}), text.clone()),
        (json!({"type": "image", "mime_type": media, "data": DATA}), text.clone()),
        (json!({"type": "image_url", "image_url": {"url": url(media)}}), text.clone()),
        (json!({"type": "image_url", "imageUrl": url(media)}), text),
        (
            json!({"type": "input_image", "detail": "auto", "image_url": url(media)}),
            json!({"type": "input_text", "text": "masked"}),
        ),
        (
            json!({"inlineData": {"mimeType": media, "data": DATA}}),
            json!({"inlineData": {"mimeType": "text/plain", "data": "bWFza2Vk"}}),
        ),
    ]
}

#[test]
fn a_file_is_replaced_or_goes_as_it_is() {
    let source = json!({"type": "base64", "media_type": PDF, "data": DATA});
    let files = [
        (
            json!({"type": "document", "source": source, "cache_control": {}}),
            json!({"type": "text", "text": "masked", "cache_control": {}}),
        ),
        (
            json!({"type": "input_file", "filename": "a.pdf", "file_data": url(PDF)}),
            json!({"type": "input_text", "text": "a.pdf\nmasked"}),
        ),
        (
            json!({"type": "input_file", "file_data": DATA}),
            json!({"type": "input_text", "text": "masked"}),
        ),
        (
            json!({"type": "file", "file": {"file_data": url(PDF)}}),
            json!({"type": "text", "text": "masked"}),
        ),
        (json!({"document": {"source": {"bytes": DATA}}}), json!({"text": "masked"})),
    ];
    for (file, replacement) in pictures(PDF).into_iter().chain(files) {
        let call = json!({"type": "tool_use", "input": {"block": file}});
        let mut value = json!([call, {"content": [file, file]}]);
        assert_eq!(files_in("", &value), [DATA; 2], "{file}");
        assert!(!screened(file.clone()).concat().contains(DATA), "{file}");
        replace_files("", &mut value, &mut [Some("masked".into()), None].into_iter());
        assert_eq!(value, json!([call, {"content": [replacement, file]}]));
    }
}

#[test]
fn no_part_of_a_picture_is_screened() {
    let others = [
        json!({"type": "image_generation_call", "result": DATA}),
        json!({"image": {"source": {"bytes": DATA}}}),
        json!({"type": "input_image", "image_url": url("image/svg+xml;charset=utf-8")}),
        json!({"type": "input_image", "image_url": url("application/octet-stream")}),
        json!({"output": {"type": "computer_screenshot", "image_url": url("image/png")}}),
    ];
    for picture in pictures("image/png").into_iter().map(|(picture, _)| picture).chain(others) {
        assert!(files_in("", &picture).is_empty(), "{picture}");
        assert_eq!(screened(picture), [""; 0]);
    }
}

#[test]
fn what_only_looks_opaque_is_screened_as_text() {
    let file = json!({"type": "input_file", "file_data": "data:text/plain,words"});
    assert_eq!(screened(file), ["data:text/plain,words"]);
    let call = json!({"type": "tool_use", "name": "Bash", "input": {"signature": "a", "id": "b"}});
    assert_eq!(screened(call), ["signature", "a", "id", "b"]);
    let schema = json!({"properties": {"args": {"type": "string", "description": "Words"}}});
    assert_eq!(screened(schema), ["Words"]);
}

#[test]
fn masked_reasoning_goes_and_a_masked_call_or_answer_loses_its_signature() {
    let unsigned = "skip_thought_signature_validator";
    let thinking = json!({"type": "thinking", "thinking": "secret", "signature": "s"});
    let summary = json!([{"type": "summary_text", "text": "secret"}]);
    let bedrock =
        json!({"reasoningContent": {"reasoningText": {"text": "secret", "signature": "s"}}});
    let details = json!([{"type": "reasoning.text", "text": "secret", "signature": "s"}]);
    let call = |text| json!({"name": "bash", "args": {"command": text}});
    let kept = json!({"type": "reasoning", "id": "r", "encrypted_content": "e"});
    for (original, expected) in [
        (
            json!([{"role": "assistant", "content": [thinking, {"type": "text", "text": "a"}]}]),
            json!([{"role": "assistant", "content": [{"type": "text", "text": "a"}]}]),
        ),
        (
            json!([{"role": "assistant", "content": [bedrock, {"text": "a"}]}]),
            json!([{"role": "assistant", "content": [{"text": "a"}]}]),
        ),
        (
            json!([{"role": "assistant", "content": "a", "reasoning_details": details}]),
            json!([{"role": "assistant", "content": "a"}]),
        ),
        (
            json!([
                {"type": "reasoning", "encrypted_content": "e", "summary": summary},
                {"type": "function_call", "id": "a"},
                kept,
                {"type": "function_call", "id": "b"},
            ]),
            json!([{"type": "function_call"}, kept, {"type": "function_call", "id": "b"}]),
        ),
        (
            json!([{"role": "model", "parts": [
                {"functionCall": call("secret"), "thoughtSignature": "s"},
                {"text": "secret", "thoughtSignature": "s"},
                {"text": "secret", "thought": true, "thoughtSignature": "s"},
            ]}]),
            json!([{"role": "model", "parts": [
                {"functionCall": call("X"), "thoughtSignature": unsigned},
                {"text": "X"},
            ]}]),
        ),
        (
            json!([{"type": "thought", "summary": summary, "signature": "s"}, {"type": "function_call"}]),
            json!([{"type": "thought", "signature": unsigned}, {"type": "function_call"}]),
        ),
    ] {
        assert_eq!(masked(&original), expected);
    }
}

#[test]
fn no_key_hides_a_value_where_keys_are_free() {
    let free = json!({"provider": "a", "inner": [{"signature": "b"}]});
    let schema = json!({"type": "object", "properties": {"default": {"default": free}}});
    assert_eq!(screened(schema), ["a", "b"]);
    let mut texts = Vec::new();
    each_text("metadata", &mut free.clone(), |found| texts.push(found.text.clone()));
    assert_eq!(texts, ["a", "b"]);
}

#[test]
fn a_reply_of_nothing_but_masked_reasoning_keeps_its_place() {
    let thinking = json!({"type": "thinking", "thinking": "a secret", "signature": "s"});
    let reply = masked(&json!([{"role": "assistant", "content": [thinking]}]));
    assert_eq!(reply[0]["content"], json!([{"type": "text", "text": "(reasoning left out)"}]));
}
