//! Reads a call's arguments, under the names that hosts and extensions share.

use std::borrow::Cow;

use ctx_core::name::{has, words};
use serde_json::{Map, Value};

use super::literals;
use super::verbs::SHELL_WORDS;
use crate::conversation::message::Call;

pub(super) const PATH_KEYS: &[&str] = &[
    "path",
    "file_path",
    "filePath",
    "file",
    "filename",
    "target_file",
    "absolute_path",
    "notebook_path",
    "uri",
];
/// Arguments that explain a call or bound its time, and leave its result as it is.
pub(super) const COMMENT_KEYS: &[&str] = &[
    "i",
    "intent",
    "description",
    "explanation",
    "reason",
    "justification",
    "timeout",
    "timeout_ms",
    "yield_time_ms",
    "prefix_rule",
    "sandbox_permissions",
];
pub(super) const CONTENT_KEYS: &[&str] = &["content", "contents", "file_text", "text"];
pub(super) const PATCH_START: &str = "*** Begin Patch";
pub(super) const SCRIPT_KEYS: &[&str] = &["code", "script", "source"];

/// The command line that a call of a shell tool runs.
pub(crate) fn command_of(call: &Call) -> Option<Cow<'_, str>> {
    command(call.arguments.as_object()?).filter(|_| has(&words(&call.tool), SHELL_WORDS))
}

/// The folder that a call says it runs in.
pub(crate) fn folder_of(call: &Call) -> Option<&str> {
    text(call.arguments.as_object()?, &["cwd", "workdir"])
}

/// The argument of `call` that consists of a patch, if there is one.
pub(crate) fn patch_of(call: &Call) -> Option<&str> {
    let fields = call.arguments.as_object().into_iter().flat_map(Map::values);
    let mut texts = fields.chain([&call.arguments]).filter_map(Value::as_str);
    texts.find(|text| text.trim_start().starts_with(PATCH_START))
}

/// Visits the texts that an edit takes out of its file.
pub(crate) fn each_replaced(arguments: &Value, visit: &mut impl FnMut(&str)) {
    match arguments {
        Value::Array(edits) => edits.iter().for_each(|edit| each_replaced(edit, visit)),
        Value::Object(fields) => {
            text(fields, &["oldText", "old_string", "old_str"]).into_iter().for_each(&mut *visit);
            match fields.get("edits") {
                // Some models send the list as a JSON string.
                Some(Value::String(json)) => {
                    each_replaced(&serde_json::from_str(json).unwrap_or_default(), visit);
                }
                Some(edits) => each_replaced(edits, visit),
                None => {}
            }
        }
        _ => {}
    }
}

/// Visits the lines that a patch in `text` expects to find in its files.
pub(crate) fn each_patched_line(text: &str, visit: &mut impl FnMut(&str)) {
    if let Some((_, patch)) = text.split_once(PATCH_START) {
        let patch = if patch.starts_with('\\') { literals::unescaped(patch) } else { patch.into() };
        let lines = patch.lines().take_while(|line| !line.starts_with("*** End Patch"));
        lines.filter_map(|line| line.strip_prefix([' ', '-'])).for_each(visit);
    }
}

pub(super) fn text<'a>(arguments: &'a Map<String, Value>, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| arguments.get(*key)?.as_str())
}

/// The command line in `arguments`. Some tools take it as a list of words.
pub(super) fn command(arguments: &Map<String, Value>) -> Option<Cow<'_, str>> {
    match ["command", "cmd"].iter().find_map(|key| arguments.get(*key))? {
        Value::Array(words) => {
            let words: Vec<&str> = words.iter().filter_map(Value::as_str).collect();
            Some(match words[..] {
                [_, "-c" | "-lc" | "-Command", line] => line.into(),
                _ => shlex::try_join(words).ok()?.into(),
            })
        }
        line => line.as_str().map(Cow::from),
    }
}

pub(super) fn paths(arguments: &Map<String, Value>) -> Vec<&str> {
    let lists = ["paths", "files"].iter().filter_map(|key| arguments.get(*key)?.as_array());
    let listed = lists.flatten().filter_map(|item| match item {
        Value::Object(fields) => text(fields, PATH_KEYS),
        other => other.as_str(),
    });
    text(arguments, PATH_KEYS).into_iter().chain(listed).collect()
}

pub(super) fn question(call: &Call, arguments: &Map<String, Value>) -> String {
    let settings = arguments.iter().filter(|(key, _)| !COMMENT_KEYS.contains(&key.as_str()));
    let mut parts: Vec<_> = settings.map(|(key, value)| format!("{key}={value}")).collect();
    parts.sort_unstable();
    format!("{} {}", call.tool, parts.join(" "))
}
