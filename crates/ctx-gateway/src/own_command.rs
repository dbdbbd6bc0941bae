//! The prompts in Codex that are commands of ctx's.

use serde_json::Value;

use crate::agent::Agent;

/// The words after the command's name, if `prompt` is one of ctx's own commands.
pub(crate) fn after_name(prompt: &str) -> Option<&str> {
    let prompt = prompt.trim();
    let (name, words) = prompt.split_once(char::is_whitespace).unwrap_or((prompt, ""));
    let names = [Agent::Codex, Agent::Claude].map(Agent::own_command);
    let is_own = names.iter().any(|own| own.eq_ignore_ascii_case(name));
    is_own.then_some(words)
}

/// Whether the `json` of a request's item is a prompt that holds a command of ctx's. Codex keeps
/// such a prompt in the history if it was typed in mid-turn.
pub(crate) fn is_item(json: &str) -> bool {
    // Every item is tested, and nearly all are long or lack "ctx", so those are not parsed.
    if json.len() > 4_096 || !json.contains("ctx") {
        return false;
    }
    let item: Value = json.parse().unwrap_or_default();
    let text = match item["content"].as_array().map(Vec::as_slice) {
        Some([only]) if item["role"] == "user" => only["text"].as_str(),
        _ => None,
    };
    text.and_then(after_name).is_some()
}
