//! Knows an error's body or page from an answer.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// All the fields that a plain error from a proxy or a web framework has, in lower case.
const PLAIN_FIELDS: [&str; 8] =
    ["__type", "code", "detail", "message", "status", "statuscode", "title", "type"];

static ERROR_PAGE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?is)^<(?:!doctype html|html).*?<title>([^<]*\b[45]\d\d\b[^<]*)</title>";
    Regex::new(pattern).expect("the pattern is valid")
});

/// The title of `body`, if it is a web page whose title has an error's status.
pub(super) fn title_of_error_page(body: &str) -> Option<&str> {
    Some(ERROR_PAGE.captures(body)?.get(1)?.as_str().trim())
}

/// What `value` says has gone wrong, if it is an error's body or event.
pub(super) fn error_in(value: &Value) -> Option<String> {
    let error = match &value["error"] {
        // A model may put a field of that name beside its findings.
        Value::String(text) if !text.is_empty() && value.get("findings").is_none() => {
            return Some(text.clone());
        }
        error @ Value::Object(_) => error,
        _ if value["type"] == "error" || value["object"] == "error" => value,
        _ if value["is_error"] == true => {
            return Some(value["result"].as_str().map_or_else(|| value.to_string(), String::from));
        }
        _ if is_plain_error(value) => value,
        _ => return None,
    };
    let said: Vec<&str> =
        ["type", "message"].iter().filter_map(|key| error[key].as_str()).collect();
    Some(if error["message"].is_string() { said.join(": ") } else { error.to_string() })
}

/// Whether `value` has a message, and nothing that an answer would have beside it.
fn is_plain_error(value: &Value) -> bool {
    let Some(fields) = value.as_object() else { return false };
    let is_plain = |key: &String| PLAIN_FIELDS.contains(&key.to_lowercase().as_str());
    let has_message =
        value["message"].is_string() || value["Message"].is_string() || !value["detail"].is_null();
    has_message && fields.keys().all(is_plain)
}
