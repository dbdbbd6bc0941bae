//! What a call was about, in one text.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::arguments::{COMMENT_KEYS, PATH_KEYS, command, patch_of, text};
use super::code_mode::calls_in;
use super::patch::patched;
use crate::conversation::message::Call;

/// The arguments in which a call describes itself, for calls that have no path or command.
const TITLE_KEYS: &[&str] = &["description", "task_name", "title", "subject"];

/// The path, command or query that says best what a call was about.
pub(crate) fn subject(call: &Call) -> Option<Cow<'_, str>> {
    let inner = calls_in(call);
    if !inner.is_empty() {
        let subjects: Vec<_> =
            inner.iter().map(|inner| subject(inner).unwrap_or((&inner.tool).into())).collect();
        return Some(subjects.join("; ").into());
    }
    if let Some(patch) = patch_of(call) {
        return Some(
            patched(patch).iter().map(|file| file.path).collect::<Vec<_>>().join(" ").into(),
        );
    }
    let Some(arguments) = call.arguments.as_object() else {
        return call.arguments.as_str().map(Cow::from);
    };
    text(arguments, &["pattern", "query", "url"])
        .or_else(|| text(arguments, PATH_KEYS))
        .map(Cow::from)
        .or_else(|| command(arguments))
        .or_else(|| text(arguments, TITLE_KEYS).map(Cow::from))
        .or_else(|| plain_values(arguments).map(Cow::from))
}

/// The string and number arguments as `name=value`, except those that only explain the call.
fn plain_values(arguments: &Map<String, Value>) -> Option<String> {
    let settings = arguments.iter().filter(|(key, _)| !COMMENT_KEYS.contains(&key.as_str()));
    // A value keeps its name, which may be all that shows it to be a secret.
    let values = settings.filter_map(|(name, value)| match value {
        Value::String(text) => Some(format!("{name}={text}")),
        Value::Number(number) => Some(format!("{name}={number}")),
        _ => None,
    });
    Some(values.collect::<Vec<_>>().join(" ")).filter(|values| !values.is_empty())
}
