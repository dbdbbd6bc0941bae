//! What the keys of a request mean, in any provider's format.

use serde_json::{Map, Value};

pub(super) type Fields = Map<String, Value>;

/// The keys of a provider's signature on what its model wrote.
pub(super) const SIGNATURES: [&str; 6] = [
    "signature",
    "thinkingSignature",
    "thoughtSignature",
    "thought_signature",
    "textSignature",
    "encrypted_content",
];

/// The keys of the address of a picture or a document.
pub(super) const ADDRESSES: [&str; 4] = ["image_url", "imageUrl", "document_url", "documentUrl"];

/// The string under `key`, or an empty string.
pub(super) fn text_at<'a>(fields: &'a Fields, key: &str) -> &'a str {
    fields.get(key).and_then(Value::as_str).unwrap_or_default()
}

/// Whether the model wrote this message, item or block.
pub(crate) fn is_by_model(fields: &Fields) -> bool {
    let kind = text_at(fields, "type");
    matches!(text_at(fields, "role"), "assistant" | "model")
        || matches!(kind, "reasoning" | "thought" | "model_output")
        || kind.ends_with("_call")
}

/// Whether a tool's own data is under `key`, in an object that is under `parent`. No key in such
/// data means anything to the provider, so an object there is never a block, even if it looks like
/// one.
pub(super) fn holds_tool_data(parent: &str, key: &str) -> bool {
    // A tool's schema can declare a parameter with any of these names.
    parent != "properties"
        && matches!(key, "input" | "args" | "arguments" | "response" | "json" | "details")
}
