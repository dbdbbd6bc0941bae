//! A message as it is stored: one line of JSON for each of its pieces.

use ctx_core::Digest;
use serde_json::Value;

/// The keys that are removed before storing: pictures, signatures and declarations of tools.
/// Pictures inside a result are kept, since a recall returns only those.
const NOT_STORED: [&str; 7] =
    ["source", "data", "image_url", "file_data", "signature", "encrypted_content", "tools"];
/// A piece with one of these keys is a tool's result, or its call.
const CALL_IDS: [&str; 2] = ["tool_use_id", "call_id"];

pub(crate) fn text_of(mut pieces: Vec<Value>) -> String {
    pieces.iter_mut().for_each(remove_unstored_fields);
    pieces.iter().map(Value::to_string).collect::<Vec<_>>().join("\n")
}

pub(crate) fn digest_of(text: &[u8]) -> Digest {
    Digest::of_bytes("stored-message", text)
}

/// The pieces in `text`, if that is the text which has this `digest`.
pub(crate) fn pieces_in(text: &[u8], digest: Digest) -> Option<Vec<Value>> {
    if digest_of(text) != digest {
        return None;
    }
    serde_json::Deserializer::from_slice(text).into_iter().collect::<Result<_, _>>().ok()
}

fn remove_unstored_fields(piece: &mut Value) {
    let Some(fields) = piece.as_object_mut() else { return };
    for key in NOT_STORED {
        fields.shift_remove(key);
    }
    if CALL_IDS.iter().any(|key| fields.contains_key(*key)) {
        return;
    }
    for key in ["content", "output"] {
        fields
            .get_mut(key)
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
            .for_each(remove_unstored_fields);
    }
}
