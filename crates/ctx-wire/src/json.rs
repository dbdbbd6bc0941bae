//! JSON as agents and providers write it. A field that is missing or has another type counts as
//! empty.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The upper bound on a count of tokens. No real prompt is this large, and sums of such numbers
/// stay exact.
pub const MAX_TOKENS: f64 = 1e9;

/// An escaped backslash, a surrogate pair, or (captured) half of one.
static SURROGATES: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Parses one line. JavaScript leaves a lone surrogate where it slices a string through an emoji,
/// and `serde_json` refuses those, so each is read as U+FFFD.
pub fn parse<T: DeserializeOwned>(line: &str) -> serde_json::Result<T> {
    serde_json::from_str(line).or_else(|_| serde_json::from_str(&mended(line)))
}

/// As [`parse`], for a line that may hold several records, as when two writers append at once.
pub fn parse_each<T: DeserializeOwned>(line: &str) -> serde_json::Result<Vec<T>> {
    let each =
        |line: &str| serde_json::Deserializer::from_str(line).into_iter().collect::<Result<_, _>>();
    each(line).or_else(|_| each(&mended(line)))
}

/// `line` with each lone surrogate replaced.
pub(crate) fn mended(line: &str) -> Cow<'_, str> {
    SURROGATES.replace_all(line, |found: &Captures| {
        found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned()
    })
}

/// Takes a field out of `object`, so that a long string is not copied.
pub fn field(object: &mut Value, key: &str) -> Value {
    object.get_mut(key).map(Value::take).unwrap_or_default()
}

/// The text of `value`, if it is a string.
pub fn string(value: Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text),
        _ => None,
    }
}

/// Takes a string out of `object`, if it has one under `key`.
pub fn take(object: &mut Value, key: &str) -> Option<String> {
    string(field(object, key))
}

/// Takes a string out of `object`. A missing one is empty.
pub fn text(object: &mut Value, key: &str) -> String {
    take(object, key).unwrap_or_default()
}

/// The items of a list.
pub fn items(list: Value) -> Vec<Value> {
    match list {
        Value::Array(items) => items,
        _ => Vec::new(),
    }
}

/// A count of tokens.
pub fn count(value: &Value) -> u64 {
    value.as_f64().unwrap_or(0.0).clamp(0.0, MAX_TOKENS) as u64
}

/// A parse error without its line, which is always 1.
pub fn cause(error: &serde_json::Error) -> String {
    error.to_string().replace("line 1 column", "column")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let text: String = parse(r#""\ud83d \ud83d\ude00 \uDE00 \\ud83d""#).unwrap();
        assert_eq!(text, "\u{fffd} 😀 \u{fffd} \\ud83d");
    }
}
