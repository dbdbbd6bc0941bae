//! The times in a log.

use serde_json::Value;

/// An RFC 3339 time, in Unix milliseconds.
pub(crate) fn milliseconds(value: &Value) -> Option<i64> {
    Some(value.as_str()?.parse::<jiff::Timestamp>().ok()?.as_millisecond())
}
