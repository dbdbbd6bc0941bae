//! Knows an error's body or page from an answer.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// How the message of a proxy or a web framework begins. It has no other sign of being an error.
static STOCK_MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)^(unauthori[sz]ed|forbidden|not found|too many|internal server error|bad (gateway|request)|service unavailable|gateway time|missing authentication|access denied|rate (limit|exceeded))";
    Regex::new(pattern).expect("the pattern is valid")
});

/// A web page whose title or heading has an error's status, or the line that `claude -p` prints.
static ERROR_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let page = r"<(?:!doctype html|html).*?<(?:title|h1)>([^<]*\b[45]\d\d\b[^<]*)<";
    Regex::new(&format!(r"(?is)^\s*(?:{page}|(API Error: [^\n]*))")).expect("the pattern is valid")
});

/// What has gone wrong, if `saved` is an error that is not JSON.
pub(super) fn error_in_text(saved: &str) -> Option<&str> {
    let found = ERROR_TEXT.captures(saved)?;
    Some(found.get(1).or(found.get(2))?.as_str().trim())
}

/// What `value` says has gone wrong, if it is an error's body or event.
pub(super) fn error_in(value: &Value) -> Option<String> {
    let error = match &value["error"] {
        // Claude Code's stream has only a code here. Its result follows, with the cause.
        Value::String(_) if value["type"] == "assistant" => return None,
        // A model may put a field of that name beside its findings.
        Value::String(text) if !text.is_empty() && value.get("findings").is_none() => {
            return Some(text.clone());
        }
        error @ Value::Object(_) => error,
        _ if value["type"] == "error" || value["object"] == "error" => value,
        _ if value["is_error"] == true && value["stop_reason"] != "refusal" => {
            return Some(value["result"].as_str().map_or_else(|| value.to_string(), String::from));
        }
        _ if is_plain_error(value) => value,
        _ => return None,
    };
    let said: Vec<&str> =
        ["type", "message"].iter().filter_map(|key| error[key].as_str()).collect();
    Some(if error["message"].is_string() { said.join(": ") } else { error.to_string() })
}

/// Whether `value` has a message beside an error's status, or one of the stock messages.
fn is_plain_error(value: &Value) -> bool {
    let message = ["message", "Message", "detail"].iter().find_map(|key| value[key].as_str());
    let statuses = ["status", "statusCode", "code"].map(|key| value[key].as_u64());
    let has_status = statuses.into_iter().flatten().any(|status| (400..600).contains(&status));
    value.get("findings").is_none()
        && message.is_some_and(|message| has_status || STOCK_MESSAGE.is_match(message))
}
