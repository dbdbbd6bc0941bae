//! How Claude Code talks to Anthropic.

use std::sync::LazyLock;

use ctx_wire::{Dialect, Messages, Provider};
use regex::Regex;
use serde_json::Value;

use super::profile::RECALL_TOOL;
use crate::routed::{ModelInUse, ProviderFacts};

/// The smallest context window that is assumed, in tokens.
const LEAST_WINDOW: u64 = 200_000;
/// The window, in tokens, that Claude Code assumes for a current model, whatever that model's real
/// window is.
const USUAL_WINDOW: u64 = 400_000;
/// The tokens that Claude Code keeps free for an answer and a summary.
const RESERVE: u64 = 33_000;

pub(crate) const ROUTED: ProviderFacts = ProviderFacts {
    dialect: Dialect {
        format: &Messages,
        host_texts: &[
            "<system-reminder>",
            "<local-command-",
            "<bash-",
            "<task-notification>",
            "<ide_",
            "[Request interrupted",
            "Caveat: The messages below",
        ],
        summary_start: Some("This session is being continued"),
        working_folder,
        is_unserved_recall,
    },
    provider: Provider::Anthropic,
    default_model: "claude-opus-5-6",
    least_window: LEAST_WINDOW,
    option_for_no_log: "--no-session-persistence",
    compaction_limit,
    allows_betas: |environment| !environment.is_on("CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS"),
    is_held_to_minutes: |environment| {
        environment.is_on("FORCE_PROMPT_CACHING_5M")
            || environment.get("CLAUDE_CODE_PROMPT_CACHE_TTL").is_some_and(|ttl| ttl.trim() == "5m")
    },
};

fn compaction_limit(model: &ModelInUse) -> Option<u64> {
    let environment = model.environment;
    if ["DISABLE_AUTO_COMPACT", "DISABLE_COMPACT"].iter().any(|name| environment.is_on(name)) {
        return None;
    }
    let is_older = ["-3-", "-4-"].iter().any(|generation| model.name.contains(generation));
    let usual = if is_older && !model.has_long_window { LEAST_WINDOW } else { USUAL_WINDOW };
    let chosen =
        environment.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW").and_then(|size| size.parse().ok());
    chosen.unwrap_or(usual).checked_sub(RESERVE)
}

fn working_folder(block: &Value) -> Option<String> {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?m)^ *(?:- Primary w|W)orking directory: (.+?)(?: \(was .+\))?$";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let text = block["text"].as_str()?;
    let is_hosts = block["role"] == "system"
        || (block["role"] == "user" && text.starts_with("<system-reminder>\n# Environment"));
    if !is_hosts {
        return None;
    }
    Some(NAMED.captures(text)?[1].trim().into())
}

fn is_unserved_recall(block: &Value) -> bool {
    let error = block["content"].as_str().filter(|_| block["is_error"] == true).unwrap_or_default();
    let (start, tool) = error.split_once("No such tool available: ").unwrap_or_default();
    start.starts_with("<tool_use_error>") && tool.starts_with(RECALL_TOOL)
}
